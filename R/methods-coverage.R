# How much of each unit new data have measured.

# For each unit of `model`, the share of its absolute standardised weights that lies on the
# features marked in `is_measured`. NA for a unit without weights.
unit_coverage <- function(fit, model, is_measured) {
  size <- abs(model$weights) * feature_scale(fit)
  total <- Matrix::colSums(size)
  unname(ifelse(total > 0, Matrix::colSums(size * is_measured) / total, NA_real_))
}

# For each of the fit's features: has any sample of this result of match_newx() a value for it?
measured_features <- function(input) {
  input$given & unlist(lapply(input$blocks, is_measured), use.names = FALSE)
}
