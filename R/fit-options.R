# The `options` argument of the core's entry points that fit.

core_options <- function(settings, input, start) {
  count <- nrow(input$features)
  options <- c(settings[c("nhidden", "alpha", "nlambda", "lambda.min.ratio", "standardize", "relax",
                          "sparsity", "sparsity.weight", "cardinality")], unclass(settings$control))
  options[vapply(options, is.null, NA)] <- NA_real_
  c(options, list(
    lambda = as.double(settings[["lambda"]]),
    linear = settings$nhidden - count_binary(settings),
    dfmax = as.double(settings$dfmax),
    penalty.factor = scaled_penalty_factor(settings, input),
    emphasis = unname(settings$block.weights)[as.integer(input$features$block)],
    lower.limits = rep_len(settings$lower.limits, count),
    upper.limits = rep_len(settings$upper.limits, count),
    key = fit_key(settings$control),
    start = start$model,
    start.lambda = if (is.null(start)) NA_real_ else start$lambda
  ))
}

# Only a random start and contrastive divergence follow R's seed. Maximum likelihood samples the
# states of a large layer from a fixed stream, so that it too gives the same fit on every run.
fit_key <- function(control) {
  if (control$init == "random" || control$method %in% c("cd", "pcd")) draw_key() else c(0, 0)
}
