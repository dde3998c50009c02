# What the user should know about a finished fit.

warn_of_fit <- function(fit) {
  control <- fit$settings$control
  warn_of_convergence(fit)
  of_cd <- control[c("batch.size", "learning.rate", "momentum", "calibrate")]
  unused <- c(names(Filter(Negate(is.null), of_cd)), if (control$cd.steps != 1L) "cd.steps")
  if (fit$method == "ml" && length(unused) > 0L) {
    warn("The maximum-likelihood solver ignores ", toString(paste0("`", unused, "`")),
         '. For contrastive divergence, add `method = "cd"` to rbmnet.control().')
  }
  if (count_binary(fit$settings) == 0L && any(fit$family != "gaussian")) {
    warn("With every unit `linear`, the binomial features get no weights. Give `linear` a count ",
         "below `nhidden`, so that they have binary units.")
  }
  if (is_null_fit(fit)) {
    warn_of_null_fit(fit)
  } else {
    report_dead_units(fit)
    warn_of_dead_examples(fit, seq_along(fit$lambda), "every lambda")
  }
}

warn_of_convergence <- function(fit) {
  control <- fit$settings$control
  limit <- if (is.null(control$epochs)) "maxit" else "epochs"
  if (!all(fit$converged)) {
    warn("The solver did not converge at lambda = ",
         list_some(signif(fit$lambda[!fit$converged], 3L)), ": it stalled, fell below the null ",
         "model, or reached `", limit, "` = ", control[[limit]], ". Raise `", limit, "` or ",
         "`thresh` in rbmnet.control(), or use larger lambdas or fewer units.")
  }
}

# A solver that has failed says nothing about the data.
warn_of_null_fit <- function(fit) {
  if (is_cut_short(fit)) {
    warn("The fit is the null model: the next lambda gives more than `dfmax` = ",
         fit$settings$dfmax, " features. Raise `dfmax`, or `nlambda` for finer steps.")
  } else if (all(fit$converged)) {
    warn("The fit is the null model: every weight is zero at every lambda. Try smaller lambdas; ",
         "if they are already small, the data show no structure.")
  }
}

is_cut_short <- function(fit) {
  length(fit$lambda) < planned_lambdas(fit$settings)
}

is_null_fit <- function(fit) {
  all(fit$df == 0L)
}

# Spare units do no harm, so this is no warning. Large lambdas are meant to silence units, so the
# path is judged where it has the most.
report_dead_units <- function(fit) {
  in_use <- max(vapply(fit$models, function(model) sum(is_in_use(model, fit$nobs)), 1L))
  if (in_use < fit$nhidden / 2) {
    inform("No lambda uses more than ", in_use, " of the ", count_of(fit$nhidden, "hidden unit"),
           ". The others are dead: without weights, or the same in all samples.")
  }
}

warn_of_dead_examples <- function(fit, steps, where) {
  settings <- fit$settings
  is_restrained <- !is.null(settings[["sparsity"]]) ||
    settings$cardinality[[2L]] < count_binary(settings)
  share <- min(fit$dead.examples[steps])
  if (is_restrained && share > 0.5 && any(fit$df[steps] > 0L)) {
    warn("At least ", floor(100 * share), "% of the samples are dead examples, with no unit on, ",
         "at ", where, ". Raise `sparsity`, lower `sparsity.weight` or lambda, or give ",
         "`cardinality` a `min` of 1.")
  }
}

# Of a lambda that is put to use. If all are alike, the fit has warned already.
warn_of_lambda_in_use <- function(fit, s) {
  if (length(s) == 1L && isTRUE(min(fit$dead.examples) <= 0.5)) {
    warn_of_dead_examples(fit, nearest_step(fit, s), paste("lambda =", signif(s, 3L)))
  }
}
