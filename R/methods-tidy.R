#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' A fit as data frames
#'
#' The columns are those that broom gives for glmnet, with `unit` added.
#'
#' @inheritParams coef.rbmnet
#' @param x A fit from [rbmnet()].
#' @param return_zeros `TRUE` to keep the weights that are zero.
#'
#' @return `tidy()` returns a data frame with a row for each weight and hidden bias at each `s`:
#'   `term`, `unit`, `step` (the position in `s`, or on the path), `estimate`, `lambda` and
#'   `dev.ratio`. `glance()` returns one row: `nulldev`, `npasses` (in all) and `nobs`.
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, lambda = c(0.2, 0.1))
#' head(tidy(fit))
#' glance(fit)
#' @export
tidy.rbmnet <- function(x, s = NULL, ..., return_zeros = FALSE, gamma = NULL) {
  return_zeros <- check_flag(return_zeros, "return_zeros")
  chosen <- select_models(x, s, ..., gamma = gamma)
  fit <- chosen$fit
  terms <- c("(Intercept)", fit$features$label)
  units <- reported_units(chosen, FALSE)
  if (return_zeros) {
    check_memory(80 * length(terms) * length(units) * length(chosen$models),
                 "A table of all weights", "Give fewer values of `s`, or leave out the zeros.")
  }
  parts <- lapply(chosen$models, function(model) {
    coefficients <- hidden_coefficients(model, fit, units)
    if (!return_zeros) {
      return(weight_entries(list(weights = coefficients)))
    }
    data.frame(feature = seq_along(terms), unit = rep(unname(units), each = length(terms)),
               weight = as.vector(coefficients))
  })
  column <- function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  step <- rep(seq_along(parts), vapply(parts, nrow, 1L))
  ratio <- along_path(path_dev_ratio(fit, chosen$is.relaxed), fit$lambda, chosen$lambda)
  data.frame(term = terms[column("feature")], unit = names(units)[column("unit")], step = step,
             estimate = column("weight"), lambda = chosen$lambda[step], dev.ratio = ratio[step])
}

# What is known at each lambda of a path, at `s`.
along_path <- function(values, lambda, s) {
  if (length(values) > 1L) stats::approx(lambda, values, s)$y else rep_len(values, length(s))
}

#' @rdname tidy.rbmnet
#' @export
glance.rbmnet <- function(x, ...) {
  fit <- select_fit(x, ...)
  data.frame(nulldev = fit$nulldev, npasses = sum(fit$npasses), nobs = fit$nobs)
}

#' Refit with other arguments, and get the number of samples or the deviance
#'
#' @param object A fit from [rbmnet()].
#' @param ... For `update()`, named arguments to change; `NULL` restores a default. For `nobs()` and
#'   `deviance()`, nothing.
#' @param evaluate `FALSE` to return the new call without running it.
#' @param use.fallback Ignored: a fit always knows its number of samples.
#'
#' @details A fit's call keeps no data: not the values and functions that [do.call()] puts there,
#'   and no argument that spells out samples' names or values. `update()` must be given these again.
#'
#' @return `update()` returns the new fit, and `nobs()` the number of samples. `deviance()` returns
#'   `(1 - dev.ratio) * nulldev` for each lambda, as in glmnet.
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, lambda = 0.1)
#' update(fit, alpha = 0.5)
#' nobs(fit)
#' deviance(fit)
#' @importFrom stats update
#' @method update rbmnet
#' @export
update.rbmnet <- function(object, ..., evaluate = TRUE) {
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) > 0L && !has_distinct_names(changes)) {
    abort("update() takes the arguments to change by name, as in update(fit, alpha = 1).")
  }
  call <- as.list(object$call)
  call[names(changes)] <- changes
  call <- call[!vapply(call, is.null, NA)]
  is_lost <- vapply(call, function(part) "<not kept>" %in% all.names(part), NA)
  if (any(is_lost)) {
    abort("The fit keeps no copy of ", list_some(paste0("`", names(call)[is_lost], "`")),
          ". Give update() each again.")
  }
  if (check_flag(evaluate, "evaluate")) eval(as.call(call), parent.frame()) else as.call(call)
}

#' @rdname update.rbmnet
#' @importFrom stats nobs
#' @export
nobs.rbmnet <- function(object, ..., use.fallback = FALSE) {
  select_fit(object, ...)$nobs
}

#' @rdname update.rbmnet
#' @importFrom stats deviance
#' @export
deviance.rbmnet <- function(object, ...) {
  fit <- select_fit(object, ...)
  (1 - fit$dev.ratio) * fit$nulldev
}
