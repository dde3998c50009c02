# An input is the user's data, converted and checked once. It is a list of
#   blocks    named list of double matrices or dgCMatrix, transformed, all with the same rows
#   layout    for each block: family, nfeatures, has.offset, has.names and transform
#   features  see feature_table()
#   samples   the row names, or NULL
#   present   samples x blocks: does the sample have the block?
#   is.joined whether the rows were rearranged to join the blocks
#   rows      each sample's row in the whole input, which subsets keep
#   weights   one for each sample
#   offset    one for each sample, or NULL
#   assay     as the user gave it
# With covariates it also has
#   design    a row for each sample, and their `coding`: see input-covariates.R
#   factors   a data frame of those that are factors, for the whole input
#   effects   once they are estimated: see fit-covariates.R
# A view is a subset whose blocks are still whole, so they are read through as_core_data() or
# copy_view(). It has
#   view      each sample's row in the blocks

# `nhidden` lets a fit that cannot be held in memory be refused before any pass over the data.
as_input <- function(x, family = NULL, assay = NULL, weights = NULL, offset = NULL, nhidden = 1L,
                     transform = NULL, covariates = NULL) {
  input <- join_blocks(split_blocks(x, "x", assay), "x")
  blocks <- input$blocks
  check_fit_size(nrow(input$present), sum(vapply(blocks, ncol, 1)), nhidden)
  titles <- block_title("x", names(blocks), is_multi_block(x))
  transforms <- lapply(one_by_block(transform, "transform", names(blocks)), check_transform)
  input$layout <- Map(describe_block, blocks, titles, one_by_block(family, "family", names(blocks)),
                      transforms)
  input$blocks <- Map(transform_block, blocks, transforms, titles)
  Map(warn_of_depth, input$blocks, input$layout, titles)
  input$features <- feature_table(blocks, is_multi_block(x))
  input$rows <- seq_len(nrow(input$present))
  input$assay <- assay
  input$weights <- check_sample_weights(weights, input)
  input$layout <- mark_offset_blocks(input$layout, offset)
  input$offset <- check_offset(offset, "offset", input)
  warn_of_repeated_patients(input$samples)
  with_covariates(input, covariates, x)
}

describe_block <- function(x, title, family, transform) {
  family <- check_block_values(x, title, family)
  if (family == "binomial" && !is.null(transform)) {
    abort("`transform` is for the Gaussian `family`. ", title, " is binomial, so leave it out of ",
          '`transform`, which takes a list named by block, or set `family = "gaussian"`.')
  }
  if (anyNA(x) && all_values(x, is.na) && length(stored_values(x)) == prod(dim(x))) {
    abort(title, " has only missing values. Check how it was read.")
  }
  warn_of_layout(x, title)
  block <- list(family = family, nfeatures = ncol(x), has.offset = FALSE,
                has.names = !is.null(colnames(x)))
  block$transform <- transform
  block
}

subset_input <- function(input, rows) {
  copy_view(view_input(input, rows))
}

# The core frees its copy of dense rows at once, where R's would set off a full garbage collection.
view_input <- function(input, rows) {
  rows <- seq_along(input$rows)[rows]
  if (identical(rows, seq_along(input$rows))) {
    return(input)
  }
  input$view <- if (is.null(input$view)) rows else input$view[rows]
  input$present <- input$present[rows, , drop = FALSE]
  input$design <- input$design[rows, , drop = FALSE]
  for (field in c("samples", "rows", "weights", "offset")) input[[field]] <- input[[field]][rows]
  input
}

copy_view <- function(input) {
  if (!is.null(input$view)) input$blocks <- lapply(input$blocks, take_rows, input$view)
  input$view <- NULL
  input
}

# The `data` argument of the core's entry points.
as_core_data <- function(input) {
  blocks <- Map(function(x, block) {
    own <- c(list(x = x), block[c("family", "has.offset")])
    if (!is_sparse(x)) own$view <- input$view
    if (is_sparse(x) && !is.null(input$view)) own$x <- take_rows(x, input$view)
    own
  }, input$blocks, input$layout)
  list(blocks = unname(blocks), weights = input$weights, offset = as.double(input$offset),
       covariates = core_covariates(input))
}

column_symbols <- function(x) {
  symbols <- colnames(x)
  if (is.null(symbols)) symbols <- character(ncol(x))
  blank <- which(is.na(symbols) | !nzchar(symbols))
  replace(symbols, blank, sprintf("V%d", blank))
}

# A row for each feature: its block, its symbol as given, its name (unique within the block) and
# its label ("block:name" when the data came as blocks).
feature_table <- function(blocks, is_multi) {
  symbols <- lapply(blocks, column_symbols)
  block <- factor(rep(names(blocks), lengths(symbols)), names(blocks))
  name <- unlist(lapply(symbols, make.unique), use.names = FALSE)
  data.frame(block = block, symbol = unlist(symbols, use.names = FALSE), name = name,
             label = if (is_multi) paste0(block, ":", name) else name)
}

# The positions of each block's features among all.
block_columns <- function(features) {
  split(seq_len(nrow(features)), features$block)
}

# One of the layout's fields, for each block or for each feature.
layout_field <- function(layout, field) {
  unlist(lapply(layout, `[[`, field))
}

feature_field <- function(layout, field) {
  rep(unname(layout_field(layout, field)), layout_field(layout, "nfeatures"))
}

sample_labels <- function(input) {
  if (is.null(input$samples)) paste("row", input$rows) else input$samples
}

# One value for each sample of the input: by name if both have names, with NA for those not named.
match_to_samples <- function(value, name, input) {
  if (is.matrix(value) && ncol(value) == 1L) value <- value[, 1L]
  given <- names(value)
  if (is.null(given) || is.null(input$samples) || identical(given, input$samples)) {
    check_sample_count(value, name, input)
    return(unname(value))
  }
  keys <- list(input$samples, given)
  if (!all(input$samples %in% given)) keys <- sample_keys(keys)
  repeated <- intersect(keys[[2L]][duplicated(keys[[2L]])], keys[[1L]])
  if (length(repeated) > 0L) {
    abort("`", name, "` is matched to the samples by name, but repeats ", list_some(repeated),
          ". Give each sample once.")
  }
  unname(value[match(keys[[1L]], keys[[2L]])])
}

check_sample_count <- function(value, name, input) {
  if (input$is.joined && is.null(names(value))) {
    abort("`", name, "` must be named by sample, because the blocks differ in their rows.")
  }
  if (length(value) != length(input$rows)) {
    abort("`", name, "` must have one value for each of the ",
          count_of(length(input$rows), "sample"), ", not ", length(value), ".")
  }
}

# Samples for which `optional` is TRUE may go without.
check_sample_numbers <- function(value, name, input, min = -1e100, optional = FALSE) {
  if (!is.numeric(value)) abort("`", name, "` must be numeric, not ", describe_value(value), ".")
  value <- as.double(match_to_samples(value, name, input))
  is_valid <- in_range(value, min, 1e100, FALSE) | (optional & is.na(value))
  if (!all(is_valid)) {
    abort("`", name, "` must give each sample a finite number", if (min == 0) " of at least 0",
          ", but has ", list_some(paste(value, "for", sample_labels(input))[!is_valid]), ".")
  }
  value
}

check_sample_weights <- function(weights, input) {
  if (is.null(weights)) {
    return(rep(1, length(input$rows)))
  }
  weights <- check_sample_numbers(weights, "weights", input, min = 0)
  if (!any(weights > 0)) abort("`weights` must not all be zero.")
  weights
}

mark_offset_blocks <- function(layout, offset) {
  Map(function(block, own) replace(block, "has.offset", list(!is.null(own))),
      layout, by_block(offset, "offset", names(layout)))
}

# A sample that has none of the offset's blocks needs no offset, and gets `usual`.
check_offset <- function(offset, name, input, usual = NULL) {
  given <- unique(Filter(Negate(is.null), by_block(offset, name, names(input$layout))))
  if (length(given) == 0L) {
    return(NULL)
  }
  if (length(given) > 1L) {
    abort("`", name, "` must be the same for all blocks that have one. Give it for one block.")
  }
  has_block <- rowSums(input$present[, layout_field(input$layout, "has.offset"), drop = FALSE]) > 0
  offset <- check_sample_numbers(given[[1L]], name, input, optional = !has_block)
  replace(offset, is.na(offset), if (is.null(usual)) mean(offset, na.rm = TRUE) else usual)
}
