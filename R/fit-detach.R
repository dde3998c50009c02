# A fit records its call, which could carry the data along: do.call() puts values in it.

is_plain_vector <- function(value) {
  if (is.list(value) && (!is.object(value) || inherits(value, "rbmnet.control"))) {
    return(is.null(dim(value)) && all(vapply(value, is_plain_vector, NA)))
  }
  is.null(value) || (is.atomic(value) && is.null(dim(value)))
}

# Code without its source references, and with a placeholder for each large value in it.
detach_code <- function(code, most_bytes = 4096) {
  if (is.call(code) || (is.pairlist(code) && !is.null(code))) {
    parts <- lapply(as.list(code), detach_code, most_bytes)
    if (identical(parts[[1L]], quote(`function`))) parts <- parts[1:3]
    return(if (is.call(code)) as.call(parts) else as.pairlist(parts))
  }
  is_small <- is.name(code) || (is_plain_vector(code) && utils::object.size(code) <= most_bytes)
  if (is_small) code else as.name("<not kept>")
}

# The arguments that hold something for each sample.
sample_arguments <- c("x", "y", "weights", "offset", "covariates", "foldid", "validation")

# `name` is the exported function that was called, however the user reached it. `samples` are the
# names of the samples.
detach_call <- function(call, name, samples = NULL) {
  if (!identical(call[[1L]], as.name(name))) call[[1L]] <- call("::", quote(rbmnet), as.name(name))
  for (argument in intersect(names(call), sample_arguments)) {
    if (spells_out_samples(call[[argument]], samples)) call[[argument]] <- as.name("<not kept>")
  }
  detach_code(call)
}

# Does code hold a sample's name, a value that do.call() put there, or a long list typed by hand?
spells_out_samples <- function(code, samples) {
  if (!is.call(code) && !identical(class(code), "list")) {
    return(is_sample_value(code, samples))
  }
  parts <- as.list(code)
  any(length(parts) > 12L, names_sample(names(parts), samples),
      vapply(parts, spells_out_samples, NA, samples))
}

# A typed function's arguments and source reference are left to detach_code().
is_sample_value <- function(leaf, samples) {
  if (is.name(leaf) || is.pairlist(leaf) || inherits(leaf, "srcref")) {
    return(FALSE)
  }
  is_constant <- all(is.atomic(leaf), length(leaf) == 1L, is.null(attributes(leaf)))
  !is_constant || names_sample(leaf, samples)
}

names_sample <- function(text, samples) {
  is.character(text) && any(text %in% samples | is_tcga_barcode(text))
}
