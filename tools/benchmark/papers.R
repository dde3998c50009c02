# The experiments that the two papers call for, on one seed. It draws the manual's two figures.

source("tools/benchmark/common.R")

draw <- function(name, plot) {
  grDevices::png(file.path(sized("vignettes", tempdir()), name), 900L, 480L, res = 130L)
  on.exit(grDevices::dev.off())
  graphics::par(mar = c(4, 5, 2, 1), mgp = c(2.8, 0.7, 0), las = 1L, bty = "l")
  plot()
}
colours <- c("#0072B2", "#D55E00")

held_out_gains <- function(fit, data) {
  loglik <- suppressWarnings(predict(fit, data$test, type = "loglik"))
  colMeans(cbind(loglik)) - independent_loglik(data)
}

# Zhang: does the penalty let the number of units grow?
data <- split_cohort("brca_rnaseq_3k", "gaussian", 1000L)
sizes <- sized(c(5, 10, 20, 50, 100, 200), c(5, 20))
table_header("Held-out gain against the number of units", "Units", "Best lambda", "Live",
             "lambda = 0")
gains <- vapply(sizes, function(nhidden) {
  set.seed(1)
  fit <- suppressWarnings(rbmnet(data$train, nhidden = nhidden, alpha = 1,
                                 lambda = c(0.04, 0.025, 0.015, 0.01, 0)))
  gain <- held_out_gains(fit, data)
  table_row(nhidden, max(gain[-5L]), fit$nunits[which.max(gain[-5L])], gain[[5L]])
  c(max(gain[-5L]), gain[[5L]])
}, numeric(2L))
draw("units-and-penalty.png", function() {
  graphics::matplot(sizes, t(gains), "b", log = "x", pch = 16:17, lty = 1L, col = colours,
                    xlab = "Hidden units", ylab = "Held-out gain (nats)")
  graphics::legend("bottomleft", c("Best lambda", "No penalty"), col = colours, pch = 16:17,
                   bty = "n")
})

# Swersky et al.: a target activity against a cardinality limit, at 10% of 100 units.
data <- split_cohort("pancan_rnaseq_3k", "gaussian", 1000L)
label <- cohort("pancan_rnaseq_3k")$label
test <- held_out_rows(cbind(label))
table_header("SpRBM and CaRBM", "Model", "Gain", "Dead units (%)", "Dead examples (%)",
             "Accuracy (%)")
models <- list(SpRBM = list(sparsity = 0.1), CaRBM = list(cardinality = 10))
results <- vapply(names(models), function(name) {
  set.seed(1)
  settings <- list(data$train, nhidden = 100, alpha = 1, lambda = 0.015)
  fit <- suppressWarnings(do.call(rbmnet, c(settings, models[[name]])))
  means <- lapply(data[1:2], predict, object = fit, type = "response", drop.dead = TRUE)
  classifier <- glmnet::cv.glmnet(means$train, label[-test], family = "multinomial", alpha = 0,
                                  nfolds = 5L)
  is_right <- predict(classifier, means$test, s = "lambda.min", type = "class") == label[test]
  shares <- c(summary(fit)$dead.units, 100 * summary(fit)$dead.examples, 100 * mean(is_right))
  table_row(name, held_out_gains(fit, data), shares[1L], shares[2L], shares[3L])
  shares
}, numeric(3L))
draw("sparse-and-cardinality.png", function() {
  places <- graphics::barplot(t(results), beside = TRUE, col = colours, border = NA,
                              ylim = c(0, 110), ylab = "Percent", legend.text = names(models),
                              names.arg = c("Dead units", "Dead examples", "Accuracy"),
                              args.legend = list(x = "top", bty = "n", border = NA))
  graphics::text(places, t(results), round(t(results)), pos = 3L)
})
