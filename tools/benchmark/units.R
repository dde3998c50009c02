# Many binary units: held-out gain and time beside ten units.

source("tools/benchmark/common.R")

# The best held-out gain of a path, its time, and how many lambdas did not converge.
score_path <- function(data, ...) {
  set.seed(1)
  time <- seconds(fit <- suppressWarnings(rbmnet(data$train, alpha = 1, offset = FALSE, ...)))
  gain <- suppressWarnings(colMeans(cbind(predict(fit, data$test, type = "loglik")))) -
    independent_loglik(data)
  list(gain = max(gain), time = time, unconverged = sum(!fit$converged),
       units = fit$nunits[which.max(gain)])
}

cohorts <- list(binarised = binarised_cohort(), glioma_mut = split_cohort("glioma_mut", "binomial"),
                brca_rnaseq_3k = split_cohort("brca_rnaseq_3k", "gaussian"),
                pancan_rnaseq_3k = split_cohort("pancan_rnaseq_3k", "gaussian"))
rows <- list(
  list("brca_rnaseq_3k", 660, nhidden = 20), list("pancan_rnaseq_3k", 1090, nhidden = 50),
  list("pancan_rnaseq_3k", 950, nhidden = 50, cardinality = 5),
  list("pancan_rnaseq_3k", 950, nhidden = 50, sparsity = 0.1),
  list("pancan_rnaseq_3k", NA, nhidden = 32, cardinality = 3),
  list("glioma_mut", 16.5, nhidden = 20), list("glioma_mut", 16.5, nhidden = 64),
  list("binarised", 222, nhidden = 20), list("binarised", 200, nhidden = 32, cardinality = 3),
  list("binarised", 245, nhidden = 64)
)

table_header("Many binary units", "Data", "Model", "Gain", "Target", "Live units", "Unconverged",
             "Time (s)", "Times ten units", "Limit")
ten <- lapply(cohorts, score_path)
for (name in names(ten)) {
  run <- ten[[name]]
  table_row(name, "nhidden = 10", run$gain, NA, run$units, run$unconverged, run$time, 1, NA)
}
for (row in rows) {
  model <- row[-(1:2)]
  run <- do.call(score_path, c(list(cohorts[[row[[1L]]]]), model))
  table_row(row[[1L]], toString(paste(names(model), "=", model)), run$gain, row[[2L]], run$units,
            run$unconverged, run$time, run$time / ten[[row[[1L]]]]$time,
            3 * (row$nhidden / 10)^2)
}
