# The held-out gain of linear units, and of their short signatures.
source("tools/benchmark/common.R")

# The gain over independent Gaussians at the best lambda, then that of 50 genes a unit.
gain_row <- function(name, data, units, linear) {
  gain <- function(fit) {
    colMeans(cbind(predict(fit, data$test, type = "loglik"))) - independent_loglik(data)
  }
  # Only the annealed likelihood of a large binary layer uses random numbers.
  set.seed(1)
  time <- seconds(fit <- rbmnet(data$train, alpha = 1, nhidden = units, linear = linear))
  curve <- gain(fit)
  s <- fit$lambda[which.max(curve)]
  short <- suppressMessages(shorten(fit, data$train, 50, s))
  left <- !is.na(short$fidelity)
  fidelity <- stats::cor(predict(fit, data$test, s)[, left], predict(short, data$test)[, left])
  table_row(name, units, linear, max(curve), time, gain(short), stats::median(diag(fidelity)))
}

table_header("Linear units", "Cohort", "Units", "Linear", "Gain", "Seconds", "Gain, 50 genes",
             "Fidelity")
for (name in expression_cohorts) {
  data <- split_cohort(name)
  for (layer in list(c(10, 0), c(10, 5), c(10, 10), c(30, 30))) {
    gain_row(name, data, layer[1L], layer[2L])
  }
}

units <- sized(100, 12)
for (name in c("brca_rnaseq_3k", "pancan_rnaseq_3k")) {
  data <- split_cohort(name)
  for (linear in c(0, units)) gain_row(name, data, units, linear)
}
