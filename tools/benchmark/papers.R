# The papers' models at the papers' sizes, and the two experiments that the papers call for, on one
# seed. The experiments draw the manual's two figures.
#
#   Rscript tools/benchmark/papers.R [models] [paths] [zhang] [swersky]

source("tools/benchmark/common.R")

draw <- function(name, plot) {
  grDevices::png(file.path(sized("vignettes", tempdir()), name), 900L, 480L, res = 130L)
  on.exit(grDevices::dev.off())
  graphics::par(mar = c(4, 5, 2, 1), mgp = c(2.8, 0.7, 0), las = 1L, bty = "l")
  plot()
}
colours <- c("#0072B2", "#D55E00")

# A fit, its time, and its held-out gain at each lambda. `model` lists arguments of rbmnet().
scored_fit <- function(data, model, ...) {
  quietly <- function(work) suppressMessages(suppressWarnings(work))
  set.seed(1)
  time <- seconds(fit <- quietly(do.call(rbmnet, c(list(data$train, alpha = 1, ...), model))))
  loglik <- quietly(predict(fit, data$test, type = "loglik"))
  list(fit = fit, time = time, gain = colMeans(cbind(loglik)) - independent_loglik(data))
}

describe <- function(model) {
  toString(paste(names(model), "=", model))
}

models_table <- function() {
  data <- split_cohort("pancan_rnaseq_3k", count = 1000L)
  models <- list(list(nhidden = 50), list(nhidden = 50, cardinality = 5),
                 list(nhidden = 50, sparsity = 0.1), list(nhidden = 100, cardinality = 10),
                 list(nhidden = 100, sparsity = 0.1))
  solvers <- list("Maximum likelihood" = rbmnet.control(), CD = rbmnet.control("cd"),
                  "CD, not calibrated" = rbmnet.control("cd", calibrate = FALSE))
  table_header("1,000 pan-cancer genes at lambda = 0.015", "Model", "Solver", "Live units", "Gain",
               "Mean activity", "Converged", "Time (s)")
  for (model in sized(models, models[1:3])) for (solver in names(solvers)) {
    run <- scored_fit(data, model, lambda = 0.015, control = solvers[[solver]])
    activity <- mean(predict(run$fit, data$train, type = "response", drop.dead = TRUE))
    table_row(describe(model), solver, run$fit$nunits, run$gain, activity, run$fit$converged,
              run$time)
  }
}

# Does a coarse path reach what a fine one does, and is a tight limit as quick as a loose one?
paths_table <- function() {
  data <- split_cohort("pancan_rnaseq_3k")
  table_header("Paths on 3,000 pan-cancer genes", "Model", "Best gain", "Time (s)")
  for (model in list(list(nhidden = 50, sparsity = 0.1, nlambda = 30),
                     list(nhidden = 50, sparsity = 0.1, nlambda = 8),
                     list(nhidden = 50, cardinality = 5), list(nhidden = 32, cardinality = 3))) {
    run <- scored_fit(data, model)
    table_row(describe(model), max(run$gain), run$time)
  }
}

# Zhang: does the penalty let the number of units grow?
zhang_experiment <- function() {
  data <- split_cohort("brca_rnaseq_3k", count = 1000L)
  sizes <- sized(c(5, 10, 20, 50, 100, 200), c(5, 20))
  table_header("Held-out gain against the number of units", "Units", "Best lambda", "Live",
               "lambda = 0")
  gains <- vapply(sizes, function(nhidden) {
    run <- scored_fit(data, list(nhidden = nhidden), lambda = c(0.04, 0.025, 0.015, 0.01, 0))
    best <- which.max(run$gain[-5L])
    table_row(nhidden, run$gain[[best]], run$fit$nunits[best], run$gain[[5L]])
    run$gain[c(best, 5L)]
  }, numeric(2L))
  draw("units-and-penalty.png", function() {
    graphics::matplot(sizes, t(gains), "b", log = "x", pch = 16:17, lty = 1L, col = colours,
                      xlab = "Hidden units", ylab = "Held-out gain (nats)")
    graphics::legend("bottomleft", c("Best lambda", "No penalty"), col = colours, pch = 16:17,
                     bty = "n")
  })
}

# Swersky et al.: a target activity against a cardinality limit, at 10% of 100 units.
swersky_experiment <- function() {
  data <- split_cohort("pancan_rnaseq_3k", count = 1000L)
  table_header("SpRBM and CaRBM", "Model", "Gain", "Dead units (%)", "Dead examples (%)",
               "Accuracy (%)")
  models <- list(SpRBM = list(sparsity = 0.1), CaRBM = list(cardinality = 10))
  results <- vapply(names(models), function(name) {
    run <- scored_fit(data, models[[name]], nhidden = 100, lambda = 0.015)
    means <- lapply(data[1:2], predict, object = run$fit, type = "response", drop.dead = TRUE)
    classifier <- glmnet::cv.glmnet(means$train, data$train.label, family = "multinomial",
                                    alpha = 0, nfolds = 5L)
    is_right <- predict(classifier, means$test, s = "lambda.min", type = "class") == data$test.label
    about <- summary(run$fit)
    shares <- c(about$dead.units, 100 * about$dead.examples, 100 * mean(is_right))
    table_row(name, run$gain, shares[1L], shares[2L], shares[3L])
    shares
  }, numeric(3L))
  draw("sparse-and-cardinality.png", function() {
    places <- graphics::barplot(t(results), beside = TRUE, col = colours, border = NA,
                                ylim = c(0, 110), ylab = "Percent", legend.text = names(models),
                                names.arg = c("Dead units", "Dead examples", "Accuracy"),
                                args.legend = list(x = "top", bty = "n", border = NA))
    graphics::text(places, t(results), round(t(results)), pos = 3L)
  })
}

parts <- list(models = models_table, paths = paths_table, zhang = zhang_experiment,
              swersky = swersky_experiment)
wanted <- commandArgs(trailingOnly = TRUE)
if (length(wanted) == 0L) wanted <- names(parts)
for (name in match.arg(wanted, names(parts), several.ok = TRUE)) parts[[name]]()
