# The held-out gain of linear units and of short signatures, as the median over seeds.
source("tools/benchmark/common.R")

# The gain over independent Gaussians at the best lambda, then that of 50 genes a unit.
gains <- function(seed, data, ...) {
  center <- colMeans(data$train)
  sd <- sqrt(colMeans(sweep(data$train, 2L, center)^2))
  null <- mean(colSums(stats::dnorm(t(data$test), center, sd, log = TRUE)))
  gain <- function(fit) colMeans(cbind(predict(fit, data$test, type = "loglik"))) - null
  set.seed(seed)
  time <- seconds(fit <- rbmnet(data$train, alpha = 1, ...))
  curve <- gain(fit)
  s <- fit$lambda[which.max(curve)]
  short <- shorten(fit, data$train, 50, s)
  units <- !is.na(short$fidelity)
  fidelity <- stats::cor(predict(fit, data$test, s)[, units], predict(short, data$test)[, units])
  c(max(curve), time, gain(short), stats::median(diag(fidelity)))
}

table_header("Linear units", "Cohort", "Units", "Linear", "Gain", "Seconds", "Gain, 50 genes",
             "Fidelity")
for (name in expression_cohorts) {
  data <- split_expression(name)
  for (layer in list(c(10, 0), c(10, 5), c(10, 10), c(30, 30))) {
    runs <- vapply(seeds, gains, numeric(4L), data, nhidden = layer[1L],
                   linear = layer[2L])
    do.call(table_row, c(list(name), as.list(c(layer, apply(runs, 1L, stats::median)))))
  }
}

# These take a minute, so they have one seed.
units <- sized(100, 12)
for (name in c("brca_rnaseq_3k", "pancan_rnaseq_3k")) {
  data <- split_expression(name)
  for (linear in c(0, units)) {
    run <- gains(1L, data, nhidden = units, linear = linear)
    do.call(table_row, c(list(name, units, linear), as.list(run)))
  }
}
