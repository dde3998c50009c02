#' Use a cross-validation as a fit
#'
#' Every method of a fit works on a cross-validation, as does every function that takes a fit, such
#' as [signatures()] and [associate()]. They use a path that was fitted to all samples.
#'
#' @param object,x A cross-validation from [cv.rbmnet()].
#' @param s For every method that takes it: lambdas, or the string `"lambda.min"` or `"lambda.1se"`.
#'   `NULL` is `"lambda.1se"`.
#' @param nsim,seed As in [simulate.rbmnet()].
#' @param digits The whole number of significant digits.
#' @param ... The arguments of the method for a fit, among which:
#'   * `alpha` and `nhidden`, a number each, pick another setting, with its own tuned lambdas. If
#'     one is left out, it takes its best value given the other.
#'   * `gamma = 1` after `relax = TRUE` picks the penalised fits, with their own best setting and
#'     tuned lambdas.
#' @return As for a fit: see [coef.rbmnet()], [predict.rbmnet()], [summary.rbmnet()],
#'   [simulate.rbmnet()], [fitted.rbmnet()], [tidy.rbmnet()] and [update.rbmnet()]. `update()`
#'   cross-validates again. `print()` shows the tuned lambdas and each setting's least loss, and
#'   returns `x` invisibly.
#'
#'   `glance()` adds `lambda.min` and `lambda.1se`. `tidy()` adds what [cv.rbmnet()] found at the
#'   row's lambda: the held-out loss `cvm`, its standard error `cvsd`, the loss less and plus that,
#'   `cvlo` and `cvup`, and the number of features `nzero`.
#' @examples
#' x <- tcga_laml$expression[, 1:200]
#' cv <- cv.rbmnet(x, nhidden = c(2, 4), nlambda = 8, nfolds = 3)
#' predict(cv, x[1:3, ])
#' head(coef(cv, s = "lambda.min", nhidden = 2))
#' @export
predict.cv.rbmnet <- function(object, ...) predict.rbmnet(object, ...)

#' @rdname predict.cv.rbmnet
#' @export
coef.cv.rbmnet <- function(object, ...) coef.rbmnet(object, ...)

#' @rdname predict.cv.rbmnet
#' @method summary cv.rbmnet
#' @export
summary.cv.rbmnet <- function(object, ...) summary.rbmnet(object, ...)

#' @rdname predict.cv.rbmnet
#' @export
simulate.cv.rbmnet <- function(object, nsim = 1, seed = NULL, s = NULL, ...) {
  simulate.rbmnet(object, nsim, seed, s, ...)
}

#' @rdname predict.cv.rbmnet
#' @export
tidy.cv.rbmnet <- function(x, ...) {
  table <- tidy.rbmnet(x, ...)
  curve <- chosen_curve(x, ...)
  along <- function(values) along_path(values, curve$lambda, table$lambda)
  nearest <- vapply(unique(table$lambda), nearest_step, 1L, fit = curve)
  data.frame(table, cvm = along(curve$cvm), cvsd = along(curve$cvsd),
             cvlo = along(curve$cvm - curve$cvsd), cvup = along(curve$cvm + curve$cvsd),
             nzero = curve$nzero[nearest][match(table$lambda, unique(table$lambda))])
}

#' @rdname predict.cv.rbmnet
#' @export
glance.cv.rbmnet <- function(x, ...) {
  table <- glance.rbmnet(x, ...)
  curve <- chosen_curve(x, ...)
  tuned <- curve$lambda[tuned_steps(curve)]
  data.frame(table, lambda.min = tuned[1L], lambda.1se = tuned[2L])
}

# The curve of the setting that a method's arguments pick.
chosen_curve <- function(cv, ..., alpha = NULL, nhidden = NULL, gamma = NULL) {
  best_curve(cv$grid, alpha, nhidden, gamma)
}

#' @rdname predict.cv.rbmnet
#' @export
augment.cv.rbmnet <- function(x, ...) augment.rbmnet(x, ...)

#' @rdname predict.cv.rbmnet
#' @export
fitted.cv.rbmnet <- function(object, ...) fitted.rbmnet(object, ...)

#' @rdname predict.cv.rbmnet
#' @export
residuals.cv.rbmnet <- function(object, ...) residuals.rbmnet(object, ...)

#' @rdname predict.cv.rbmnet
#' @export
nobs.cv.rbmnet <- function(object, ...) nobs.rbmnet(object, ...)

#' @rdname predict.cv.rbmnet
#' @export
deviance.cv.rbmnet <- function(object, ...) deviance.rbmnet(object, ...)

#' @rdname predict.cv.rbmnet
#' @method update cv.rbmnet
#' @export
update.cv.rbmnet <- function(object, ...) {
  # The changes must arrive unevaluated, and the new call must run in the caller's frame.
  call <- match.call()
  call[[1L]] <- update.rbmnet
  call$object <- object["call"]
  eval(call, parent.frame())
}

#' @rawNamespace S3method(select_path, cv.rbmnet, select_tuned_path)
select_tuned_path <- function(object, s, ..., alpha = NULL, nhidden = NULL, gamma = NULL, known) {
  object <- check_cv(object)
  curve <- best_curve(object$grid, alpha, nhidden, gamma)
  fit <- object$other.fits[[setting_position(object$grid, curve)]]
  if (is.null(s)) s <- "lambda.1se"
  if (is.character(s)) {
    rules <- vapply(s, check_choice, "", "s", c("lambda.1se", "lambda.min"))
    s <- curve$lambda[tuned_steps(curve)[sub("lambda.", "", rules, fixed = TRUE)]]
  }
  select_path(if (is.null(fit)) object$rbmnet.fit else fit, s, ...,
              known = c(known, "alpha", "nhidden"))
}

#' @rdname predict.cv.rbmnet
#' @method print cv.rbmnet
#' @export
print.cv.rbmnet <- function(x, digits = 4, ...) {
  digits <- check_count(digits, "digits", max = 22L)
  check_cv(x)
  cat("Call: ", paste(deparse(x$call), collapse = "\n"), "\n\n", sep = "")
  cat("Measure: ", x$name, " (", x$nfolds, " folds; null model ",
      format(x$cvm.null, digits = digits, nsmall = 1L), ")\n", sep = "")
  is_relaxed <- any(x$grid$gamma == 0)
  for (gamma in sort(unique(x$grid$gamma))) {
    curve <- best_curve(x$grid, gamma = gamma)
    kind <- if (is_relaxed) c("Refits (gamma = 0): ", "Penalised fits (gamma = 1): ")[gamma + 1]
    cat("\n", kind, setting_label(curve[1L, ]), "\n", sep = "")
    print(step_table(curve, tuned_steps(curve), x, digits))
  }
  curves <- split_curves(grid_rows(x$grid))
  if (length(curves) > 1L) {
    cat("\nEach setting at its lambda.min:\n")
    print(do.call(rbind, lapply(curves, function(curve) {
      cbind(curve[1L, c("alpha", "nhidden")],
            step_table(curve, tuned_steps(curve)[["min"]], x, digits))
    })), row.names = FALSE)
  }
  if (x$nzero[x$index[["1se", 1L]]] == 0L) {
    cat("\nThe choice at lambda.1se is the null model: every weight is zero.\n")
  }
  invisible(x)
}

step_table <- function(curve, steps, cv, digits) {
  rows <- curve[steps, ]
  table <- data.frame(Lambda = signif(rows$lambda, digits), Index = steps,
                      Measure = format(rows$cvm, digits = digits, nsmall = 1L),
                      Gain = signif(round(cv$cvm.null - rows$cvm, 9L), digits),
                      SE = signif(round(rows$cvsd, 9L), digits), `MC SE` = signif(rows$mc.se, 2L),
                      Features = rows$nzero, Units = rows$nunits, check.names = FALSE)
  if (any(cv$grid$mc.se > 0)) table else table[names(table) != "MC SE"]
}
