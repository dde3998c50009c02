# For each unit of `model`, the share of its absolute standardised weights that lies on the
# features marked in `is_measured`. NA for a unit without weights.
unit_coverage <- function(fit, model, is_measured) {
  size <- abs(model$weights) * feature_scale(fit)
  total <- Matrix::colSums(size)
  unname(ifelse(total > 0, Matrix::colSums(size * is_measured) / total, NA_real_))
}

# For each of the fit's features: has any sample of this result of match_newx() a value for it?
measured_features <- function(input) {
  input$given & unlist(lapply(input$blocks, has_values), use.names = FALSE)
}

has_values <- function(x) {
  if (anyNA(x)) Matrix::colSums(is.na(x)) < nrow(x) else rep(TRUE, ncol(x))
}
