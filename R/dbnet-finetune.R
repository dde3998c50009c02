#' Fine-tuning settings
#'
#' Controls the supervised stage of [dbnet()]. There is no learning rate or batch size: each
#' iteration is a quasi-Newton step on all the training samples, with a line search.
#'
#' @param lambda The penalty during fine-tuning: a number of at least 0, or a numeric vector from
#'   which the validation samples choose. `NULL` starts at `1 / N`, for `N` the total weight of the
#'   training samples, and moves by up to two factors of 3 while the validation loss falls.
#' @param maxit The most iterations at each lambda, a whole number. 0 leaves the pre-trained layers
#'   frozen, and fits only the output layer.
#' @param patience The whole number of iterations to wait for a lower validation loss.
#' @param refit `TRUE` to repeat the chosen run on all labelled samples, the validation samples
#'   included, and keep the result unless it predicts those samples worse. `NULL` does so when
#'   `validation` is a share, and not when it gives rows.
#' @param jacobian How to back-propagate through a layer with a cardinality limit, a string:
#'   `"exact"`, or `"difference"` for the central difference of Swersky et al. See
#'   [cardinality_jvp()].
#' @param ... Must be empty.
#'
#' @return A list of the settings, of class `finetune.control`.
#' @examples
#' x <- tcga_laml$expression[, 1:100]
#' npm1 <- tcga_laml$mutations[, "NPM1"]
#' set.seed(1)
#' dbnet(x, npm1, layers = 4, finetune = finetune.control(lambda = c(0.03, 0.01), refit = FALSE))
#' @export
finetune.control <- function(lambda = NULL, maxit = 500, patience = 25, refit = NULL,
                             jacobian = c("exact", "difference"), ...) {
  check_dots_empty(...)
  structure(class = "finetune.control", list(
    lambda = unless_null(lambda, check_lambda),
    maxit = check_count(maxit, "maxit", min = 0L),
    patience = check_count(patience, "patience"),
    refit = unless_null(refit, check_flag, "refit"),
    jacobian = check_choice(jacobian, "jacobian", c("exact", "difference"))
  ))
}

check_finetune <- function(finetune) {
  is_own <- !is.object(finetune) || inherits(finetune, "finetune.control")
  if (!is.list(finetune) || !is_own || (length(finetune) > 0L && !has_distinct_names(finetune))) {
    abort("`finetune` must come from finetune.control(), not be ", describe_value(finetune),
          ". To keep the layers frozen, use finetune.control(maxit = 0).")
  }
  do.call(finetune.control, unclass(finetune), quote = TRUE)
}

# All that fine-tuning needs besides the stack. It is checked before any layer is trained.
plan_finetuning <- function(y, family, validation, finetune, input, settings) {
  response <- as_response(y, family, input)
  if (is.null(validation)) validation <- 0
  # Whoever gives rows, a penalty or frozen layers has chosen how the network is to be fitted.
  is_few <- has_few_labels(response) && is_share(validation) && is.null(finetune$lambda) &&
    finetune$maxit > 0L
  is_held <- validation_samples(if (is_few) 0 else validation, response, input)
  if (!any(is_held) && length(finetune$lambda) > 1L) {
    abort("Choosing among several `lambda` in finetune.control() needs `validation` samples. ",
          "Give some, or one lambda.")
  }
  if (is.null(finetune$refit)) finetune$refit <- is_share(validation)
  check_memory(8 * 50 * nrow(input$features) * settings$nhidden, "Fine-tuning",
               "Use fewer features, or fewer units in the first layer.")
  list(response = response, is.held = is_held, has.few.labels = is_few, control = finetune,
       penalty.factor = scaled_penalty_factor(settings, subset_input(input, input$weights > 0)))
}

finetune_network <- function(net, input, plan, trace.it) {
  fit <- net$pretrained[[1L]]
  is_labelled <- plan$response$is.labelled
  rows <- which(if (plan$has.few.labels) input$weights > 0 else is_labelled)
  used <- subset_input(input, rows)
  label_weights <- used$weights * is_labelled[rows]
  response <- core_response(plan$response, rows, label_weights)
  varies <- feature_scale(fit) > 0
  is_scaled <- fit$settings$standardize & varies & feature_field(fit$layout, "family") == "gaussian"
  data <- network_data(used, fit, ifelse(is_scaled, fit$scale, 1))
  options <- c(plan$control[c("maxit", "patience", "refit")], list(
    lambda = as.double(plan$control$lambda),
    exact.jacobian = plan$control$jacobian == "exact",
    alpha = vapply(net$pretrained, `[[`, 1, "alpha"),
    penalty.factor = ifelse(varies, plan$penalty.factor, Inf),
    training = label_weights * !plan$is.held[rows],
    validation = label_weights * plan$is.held[rows],
    has.few.labels = plan$has.few.labels,
    threads = fit$settings$control$threads,
    key = draw_key()
  ))
  layers <- core_layers(net$layers, data)
  layers[[1L]]$weights[is.infinite(options$penalty.factor), ] <- 0
  if (trace.it) inform("Fine-tuning")
  result <- with_bar(trace.it, function(show) {
    in_core(core_finetune(layers, data, response, options, show))
  })
  net$layers <- user_layers(result$layers, net$layers, data, response)
  net[c("family", "classes", "nlabelled")] <- list(response$family, plan$response$classes,
                                                   sum(is_labelled))
  net$validation <- which(plan$is.held)
  c(net, describe_runs(result, response$scale))
}

# Gaussian labels are standardised, so that the penalty does not depend on their unit. A sample
# without a label has a weight of zero, and any finite values will do for it.
core_response <- function(response, rows, weights) {
  filled <- function(values) replace(values[rows], weights == 0, values[rows][weights > 0][1L])
  values <- filled(response$values)
  center <- 0
  scale <- 1
  if (response$family == "gaussian") {
    center <- stats::weighted.mean(values, weights)
    reach <- max(abs(values - center))
    scale <- reach * sqrt(stats::weighted.mean(((values - center) / reach)^2, weights))
  }
  targets <- switch(response$family,
    multinomial = 1 * outer(values, seq_along(response$classes), `==`),
    binomial = cbind(values - 1),
    cbind((values - center) / scale)
  )
  c(list(family = response$family, targets = targets, center = center, scale = scale),
    if (response$family == "cox") lapply(response[c("times", "strata")], filled))
}

# The fine-tuned layers, on the scale of the user's `x` and `y`.
user_layers <- function(layers, stack, data, response) {
  first <- layers[[1L]]
  first$weights <- first$weights / data$scale
  first$bias <- first$bias - mean_input(first$weights, data)
  output <- layers[[length(layers)]]
  layers[[1L]] <- first
  layers[[length(layers)]] <- list(weights = output$weights * response$scale,
                                   bias = output$bias * response$scale + response$center)
  Map(function(layer, kind) {
    c(list(weights = as_dgc(Matrix::drop0(layer$weights)), bias = layer$bias), kind)
  }, layers, c(lapply(stack, `[`, c("cardinality", "linear")), list(list(cardinality = NULL))))
}

# Losses are reported as deviances: twice the loss, which for Gaussian is the mean squared error.
describe_runs <- function(result, scale) {
  curve <- function(run) {
    validation <- if (length(run$validation) > 0L) run$validation else NA_real_
    data.frame(lambda = run$lambda, iteration = seq_along(run$training) - 1L,
               training = 2 * scale^2 * run$training, validation = 2 * scale^2 * validation)
  }
  frozen <- curve(result$frozen)
  is_tuned <- result$chosen > 0L
  chosen <- if (is_tuned) result$runs[[result$chosen]] else result$frozen
  parts <- c("training", "validation")
  list(
    history = do.call(rbind, c(list(frozen[0L, ]), lapply(result$runs, curve))),
    deviance = rbind(frozen = unlist(frozen[parts]),
                     chosen = unlist(curve(chosen)[chosen$iteration + 1L, parts])),
    finetune = list(lambda = chosen$lambda, iterations = chosen$iteration, is.frozen = !is_tuned,
                    converged = !is_tuned || !chosen$is.cut.short, refit = result$is.refit)
  )
}
