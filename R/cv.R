#' Choose lambda, alpha and the number of units by cross-validation
#'
#' Fits a path for each setting of `alpha` and `nhidden`, refits it without each fold in turn, and
#' scores the samples that were held out.
#'
#' @inheritParams rbmnet
#' @param ... Other arguments of [rbmnet()], by name.
#' @param alpha,nhidden Numeric vectors of the values to try: see [rbmnet()]. Every combination is
#'   a setting, with its own lambdas. All settings share the folds.
#' @param nfolds The whole number of folds, at least 2. The samples of one patient, or of one name,
#'   stay in one fold, and each level of the `covariates` is spread over the folds.
#' @param foldid A vector or factor with each sample's fold, in place of `nfolds`. If named, it is
#'   [matched to the samples][sample-matching] by name.
#' @param type.measure The loss, a string. `"loglik"` is minus the log-likelihood, in nats a sample.
#'   `"deviance"` and `"mse"` score entries that are hidden from the model, as in [assess.rbmnet()];
#'   with `ntop`, those of the Gaussian features that the fold keeps.
#' @param keep `TRUE` to return the folds and each sample's held-out loss. Only then does the
#'   result hold the samples' names.
#' @param parallel `TRUE` to spread the fits over the workers of the current [future::plan()]. It
#'   needs the package future.apply.
#' @param likelihood How `"loglik"` is normalised, a string: see [predict.rbmnet()].
#'
#' @details Standardisation, the effects of `covariates`, `ntop`, `exclude` functions and the start
#'   are redone in each fold. The lambdas come from the fit to all samples, and so does the choice
#'   of a default `transform` or `offset`, since every fold must score the same values. Where that
#'   fit is the null model, the folds score the null model too. A level of a covariate that occurs
#'   in one fold alone is scored there as the average level, with a warning.
#'
#'   With `offset = "burden"`, a held-out sample is scored given its own burden, and so is the null
#'   model. The gain is then what the units tell of which genes are mutated, beyond how many.
#'
#'   Some samples are unlikely under any model, and which fold they fall in says nothing about
#'   lambda. So `cvsd` is the standard error, over folds, of the *difference* between a model's loss
#'   and the null model's on the same samples.
#'
#'   One sample with extreme values can still outweigh all the others. If the choice hangs on a few
#'   such samples, a warning names them and their features; a `transform` is the usual remedy. The
#'   choice of the null model is reported too.
#'
#'   With too many hidden states to enumerate, the likelihood is estimated by annealed importance
#'   sampling. There is a warning if two of its Monte Carlo errors could change the best setting,
#'   `lambda.min` or `lambda.1se`.
#'
#' @section Parallel work:
#' The package sets no plan. Results are the same on any plan as in sequence. Each worker is sent
#' `x` once for all its folds or subsamples, and once more if there are several settings' paths to
#' fit first. With `ntop` it is sent only the features that some fold keeps, and needs no access to
#' data on disk. A single path is fitted in the calling process, where `exclude` functions also run.
#'
#' Workers on the caller's machine divide its cores, and none uses more than `threads` (see
#' [rbmnet.control()]). Progress is reported through the package progressr, if it is installed.
#'
#' @return A list of class `cv.rbmnet`, on which [every method of a fit][predict.cv.rbmnet] works.
#'   These components describe the setting with the least loss and, with `relax = TRUE`, its refits:
#'   \item{lambda}{The penalties.}
#'   \item{cvm, cvsd, cvup, cvlo}{The mean loss, its standard error, and the mean plus and minus
#'     that.}
#'   \item{nzero}{The number of features with non-zero weights.}
#'   \item{lambda.min, lambda.1se}{The lambda with the least loss, and the largest whose loss is
#'     within one standard error of that.}
#'   \item{index}{Their positions, as a matrix of one column.}
#'   \item{name}{The name of the loss.}
#'   \item{rbmnet.fit}{The path, fitted to all samples.}
#'   \item{alpha.min, nhidden.min}{The setting.}
#'   \item{fit.preval, foldid}{With `keep = TRUE`: the held-out losses, as a matrix of samples by
#'     lambdas, and the folds.}
#'   The others describe the whole search:
#'   \item{grid}{A data frame with a row for each `alpha`, `nhidden`, `gamma` (1 for the penalised
#'     fit, 0 for the refit) and `lambda`. It has `cvm`, `cvsd`, `mc.se` (the Monte Carlo error of
#'     `cvm`, 0 when exact), `nzero` and `nunits`.}
#'   \item{cvm.null}{The mean loss of the null model.}
#'   `call`, `nfolds` and `format.version` are as named. Other components are internal.
#' @seealso [plot.cv.rbmnet()], [stability.rbmnet()], `vignette("tuning", package = "rbmnet")`
#' @examples
#' set.seed(1)
#' x <- tcga_laml$expression[, 1:200]
#' cv <- cv.rbmnet(x, nhidden = c(2, 4), nlambda = 8, nfolds = 3)
#' cv
#' plot(cv)
#' signatures(cv, n = 3)
#' @export
cv.rbmnet <- function(x, ..., alpha = 0.9, nhidden = 10, nfolds = 5, foldid = NULL,
                      type.measure = c("loglik", "deviance", "mse"), keep = FALSE, parallel = FALSE,
                      likelihood = c("auto", "exact", "ais"), trace.it = interactive()) {
  given <- check_cv_dots(...)
  if (missing(x)) abort("`x` is needed: the data, with samples in rows.")
  scoring <- list(measure = check_choice(type.measure, "type.measure", names(loss_names)),
                  likelihood = check_choice(likelihood, "likelihood", c("auto", "exact", "ais")))
  keep <- check_flag(keep, "keep")
  parallel <- check_parallel(parallel)
  trace.it <- check_trace(trace.it)
  nhidden <- unique(vapply(check_numbers(nhidden, "nhidden"), check_nhidden, 1L))
  choices <- expand.grid(alpha = unique(check_numbers(alpha, "alpha", 0, 1)), nhidden = nhidden)
  input <- as_input(x, given[["family"]], given[["assay"]], given[["weights"]], given[["offset"]],
                    max(nhidden), given[["transform"]], given[["covariates"]], given[["ntop"]])
  settings <- Map(function(...) as_settings(input, c(list(...), given)),
                  alpha = choices$alpha, nhidden = choices$nhidden)
  foldid <- if (is.null(foldid)) draw_folds(nfolds, input) else check_foldid(foldid, input)
  folds <- split(input$rows, foldid, drop = TRUE)
  folds <- Filter(function(rows) any(input$weights[rows] > 0), folds)
  warn_of_unseen_levels(folds, input)

  call <- detach_call(match.call(), "cv.rbmnet", input$samples)
  total <- length(settings) * (length(folds) + 1L)
  screened <- screen_folds(input, settings[[1L]], folds, scoring$measure, trace.it)
  result <- with_bar(trace.it, total = total, parallel = parallel, function(tick) {
    run <- function(tasks, work) run_tasks(tasks, work, screened$input, parallel, tick)
    fits <- fit_settings(settings, screened$screens[[1L]], input, call, run)
    scores <- score_folds(fits, screened$screens[-1L], folds, scoring, input, run)
    list(fits = fits, scores = scores)
  })
  cv <- new_cv(result$fits, result$scores, folds, input, scoring$measure, call, keep)
  if (keep) cv$foldid <- foldid
  warn_of_cv(cv, result$scores, folds, screened$input)
  cv
}

loss_names <- c(loglik = "Negative log-likelihood", deviance = "Deviance of hidden entries",
                mse = "Mean squared error of hidden entries")

check_cv_dots <- function(...) {
  given <- list(...)
  others <- given[!is_named_in(given, names(formals(rbmnet)))]
  misplaced <- c("y", names(formals(rbmnet.control)))
  if (!has_distinct_names(others) || any(names(others) %in% misplaced)) {
    do.call(check_fit_dots, others, quote = TRUE)
  }
  known <- c(names(formals(cv.rbmnet)), names(formals(rbmnet)))
  do.call(check_dots_empty, c(others, list(known = known)), quote = TRUE)
  repeated <- names(given)[duplicated(names(given))]
  if (length(repeated) > 0L) abort("Each argument may be given once, unlike `", repeated[1L], "`.")
  given
}

setting_label <- function(setting) {
  paste0("alpha = ", setting$alpha, ", nhidden = ", setting$nhidden)
}

task_name <- function(part, setting, nsettings) {
  if (nsettings == 1L) part else paste0(part, " (", setting_label(setting), ")")
}

# `exclude` functions and `ntop`, for all samples and then for each fold, in one pass over the data.
screen_folds <- function(input, settings, folds, measure, trace.it) {
  sets <- c(list(TRUE), lapply(folds, function(rows) !input$rows %in% rows))
  names(sets) <- c("the fit to all samples", paste("fold", names(folds)))
  uses <- c("fit", rep(if (measure == "loglik") "fold" else "ranking", length(folds)))
  screen_input(input, settings, sets, uses, trace.it)
}

# Each setting's path on all samples, as rbmnet() would return it.
fit_settings <- function(settings, screen, input, call, run) {
  tasks <- lapply(settings, function(own) {
    list(name = task_name("the fit to all samples", own, length(settings)),
         settings = narrow_settings(own, screen, input))
  })
  Map(function(fit, own) {
    fit <- widen_fit(fit, screen$whole, own)
    fit$settings[c("exclude", "control")] <- frozen_settings(own)[c("exclude", "control")]
    fit$call <- path_call(call, own)
    fit
  }, run(tasks, fit_task), settings)
}

fit_task <- function(task, input) {
  fit_path(input, task$settings)
}

path_call <- function(call, setting) {
  parts <- as.list(call)
  parts[c("alpha", "nhidden")] <- list(setting$alpha, as.double(setting$nhidden))
  name <- if (is.name(call[[1L]])) quote(rbmnet) else quote(rbmnet::rbmnet)
  as.call(c(name, parts[names(parts) %in% names(formals(rbmnet))]))
}

# A matrix of lists, settings by folds. Settings vary fastest, so that workers get even shares.
score_folds <- function(fits, screens, folds, scoring, input, run) {
  tasks <- Map(function(rows, screen, part) {
    lapply(fits, function(fit) {
      c(scoring, list(name = task_name(part, fit, length(fits)), lambda = fit$lambda,
                      settings = narrow_settings(fit$settings, screen, input),
                      is.null = fit$df == 0L, rows = rows, rest.loss = screen$rest.loss))
    })
  }, folds, screens, paste("fold", names(folds)))
  matrix(run(unlist(unname(tasks), recursive = FALSE), fold_task), length(fits))
}

# The columns of `loss`, and the entries of `se`, are the null model, the path and then its refits.
fold_task <- function(task, input) {
  score <- if (task$measure == "loglik") fold_loglik else fold_entry_losses
  c(score(task, refit_settings(task$settings, task$lambda), input), list(name = task$name))
}

# Which of a fold's models stands for each column. A fold can keep units where the whole fit has
# none, which must not take the credit for them.
scored_models <- function(task) {
  is_null <- c(TRUE, task$is.null, if (task$settings$relax) task$is.null)
  replace(seq_along(is_null), is_null, 1L)
}

fold_loglik <- function(task, settings, input) {
  used <- fitted_part(view_input(input, -task$rows), settings)
  held_out <- view_input(input, task$rows)
  held_out$effects <- used$effects
  held_out <- without_trends(held_out)
  options <- core_options(settings, used, NULL)
  scores <- in_core(core_fit_and_score(as_core_data(used), options, as_core_data(held_out),
                                       task$likelihood, draw_key()))
  models <- scored_models(task)
  # The features that `ntop` left out add the same loss to every model.
  rest <- if (length(task$rest.loss) > 0L) task$rest.loss else 0
  list(loss = rest - scores$loglik[, models, drop = FALSE], se = scores$se[models],
       nbound = sum(scores$is.bound), converged = scores$converged,
       doubtful = rep_len(task$lambda, length(models) - 1L)[!scores$is.reliable[models[-1L]]])
}

fold_entry_losses <- function(task, settings, input) {
  fit <- fit_path(subset_input(input, -task$rows), settings)
  held_out <- subset_input(input, task$rows)
  held_out$effects <- fit$covariates$effects
  models <- c(list(fit$null), fit$models, fit$relaxed)[scored_models(task)]
  list(loss = adjusted_entry_losses(fit, models, held_out)[[task$measure]],
       se = numeric(length(models)), nbound = 0L, converged = fit$converged)
}
