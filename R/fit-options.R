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
    key = draw_key(),
    start = start$model,
    size = start$size,
    start.lambda = if (is.null(start)) NA_real_ else start$lambda
  ))
}
