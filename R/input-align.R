# Values that belong to samples, brought into the order of the samples.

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
