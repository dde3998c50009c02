#' Turn hidden units round
#'
#' A unit's direction is a convention. [rbmnet()] makes a linear unit high where its strongest
#' features are up, and calls a binary unit's rarer state "on". So a unit may stand for the loss of
#' a programme. `flip_units()` swaps high and low, or on and off, at every lambda.
#'
#' @param object A fit from [rbmnet()] or [shorten()], or a cross-validation.
#' @param units The units to turn, by number or name.
#' @param ... For a cross-validation, `alpha`, `nhidden` and `gamma` pick a setting other than the
#'   best.
#'
#' @details The units' weights and links change sign, and every likelihood and reconstruction stays
#'   as it was. Under `sparsity` or `cardinality`, "on" is part of the model, so a binary unit
#'   cannot be turned. Nor can a unit whose weights would then break their limits.
#'
#'   A fit keeps no copy of its data, so once a binary unit is turned it cannot count the units that
#'   are on in each training sample: `dead.examples` in [summary.rbmnet()] is then `NA`.
#' @return `object`, with those units turned round.
#' @seealso [unitnames()]
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 3, linear = TRUE, lambda = 0.1)
#' summary(fit)$units$top
#' summary(flip_units(fit, "H2"))$units$top
#' @export
flip_units <- function(object, units, ...) {
  if (inherits(object, "dbnet")) {
    abort("flip_units() takes a fit or a cross-validation, not a network, whose later layers rest ",
          "on each unit's direction.")
  }
  fit <- select_fit(object, ...)
  if (missing(units)) abort("`units` is needed: those to turn round, by number or name.")
  is_flipped <- seq_len(fit$nhidden) %in% check_units(units, "units", fit)
  check_flip(fit, is_flipped)
  change_fit(object, ..., change = function(fit) flip_fit(fit, is_flipped))
}

check_flip <- function(fit, is_flipped) {
  settings <- fit$settings
  is_binary <- !is_linear_unit(fit$null)
  rules <- c(sparsity = !is.null(settings[["sparsity"]]),
             cardinality = diff(unname(settings$cardinality)) < sum(is_binary))
  if (any(rules) && any(is_flipped & is_binary)) {
    abort("A binary unit cannot be turned round under `", names(which(rules))[1L], "`, which ",
          "counts the units that are on. Leave ",
          list_some(unit_names(fit)[is_flipped & is_binary]),
          " as fitted, and put the direction in the name with unitnames().")
  }
  is_lopsided <- rep_len(settings$lower.limits != -settings$upper.limits, nrow(fit$features))
  if (any(is_lopsided)) {
    abort("A unit cannot be turned round unless `lower.limits` and `upper.limits` mirror each ",
          "other, and they do not for ", list_some(fit$features$label[is_lopsided], 3L),
          ". Fit again with the limits turned round.")
  }
}

flip_fit <- function(fit, is_flipped) {
  if (!is.null(fit[["tests"]])) {
    is_turned <- is_flipped[weight_entries(fit$models[[1L]])$unit]
    fit$tests$statistic[is_turned] <- -fit$tests$statistic[is_turned]
  }
  fit$models <- lapply(fit$models, flip_model, is_flipped)
  if (!is.null(fit[["relaxed"]])) fit$relaxed <- lapply(fit$relaxed, flip_model, is_flipped)
  is_switched <- vapply(fit$models, function(model) {
    any(is_flipped & is_live(model) & !is_linear_unit(model))
  }, NA)
  fit$dead.examples[is_switched] <- NA
  fit$units.on[, is_switched] <- NA
  fit
}

# A linear unit h becomes -h. A binary one becomes 1 - h, which leaves w'v for the visible biases.
flip_model <- function(model, is_flipped) {
  is_switched <- is_flipped & !is_linear_unit(model)
  dispersion <- ifelse(is.na(model$sd), 1, model$sd^2)
  model$visible.bias <- model$visible.bias +
    dispersion * as.vector(model$weights %*% as.double(is_switched))
  sign <- 1 - 2 * is_flipped
  model$weights@x <- model$weights@x * sign[weight_entries(model)$unit]
  model$hidden.bias <- sign * model$hidden.bias
  model$activity <- is_switched + sign * model$activity
  model$correlation <- model$correlation * outer(sign, sign)
  model
}
