# Held-out likelihood on five cohorts, and the recovery of planted modules.

source("tools/benchmark/common.R")

nlambda <- sized(30L, 5L)

# Maximum likelihood uses no random numbers, so one seed will do.
median_gain <- function(data, method) {
  best <- vapply(if (method == "ml") 1L else seeds, function(seed) {
    set.seed(seed)
    fit <- rbmnet(data$train, family = data$family, nhidden = 10, alpha = 1, nlambda = nlambda,
                  offset = FALSE, control = rbmnet.control(method = method))
    max(assess.rbmnet(fit, data$test, likelihood = "exact")$loglik)
  }, 0)
  stats::median(best) - independent_loglik(data)
}

table_header("Gain in held-out log-likelihood over independent features, nats a tumour",
             "Data", "Default", "eCD")
for (name in c(expression_cohorts, "glioma_mut", "pancan_mut")) {
  data <- split_cohort(name, if (endsWith(name, "_mut")) "binomial" else "gaussian")
  table_row(name, median_gain(data, "ml"), median_gain(data, "cd"))
}

# Eight causes, each on in 35% of 200 samples and moving 50 features of its own.
plant_modules <- function(family, features = sized(4000L, 600L)) {
  members <- outer(seq_len(features), 1:8, function(i, module) (i - 1L) %/% 50L + 1L == module)
  causes <- matrix(stats::rbinom(200L * 8L, 1L, 0.35), 200L)
  effect <- tcrossprod(causes, members * sample(c(-1, 1), features, replace = TRUE))
  if (family == "gaussian") {
    x <- 1.2 * effect + stats::rnorm(length(effect))
  } else {
    logits <- 2.4 * sweep(effect, 2L, colMeans(effect))
    x <- (stats::runif(length(effect)) < stats::plogis(logits)) + 0
  }
  list(x = x, members = members)
}

# The mean over modules of the best unit's F1, at the best lambda.
best_f1 <- function(fit, members) {
  max(vapply(fit$lambda, function(s) {
    support <- as.matrix(coef(fit, s = s))[-1L, ] != 0
    f1 <- 2 * crossprod(members, support) / outer(colSums(members), colSums(support), "+")
    mean(apply(f1, 1L, max))
  }, 0))
}

worst_recovery <- function(family, method) {
  min(vapply(seeds, function(seed) {
    set.seed(seed)
    planted <- plant_modules(family)
    fit <- rbmnet(planted$x, family = family, nhidden = 8, nlambda = nlambda,
                  control = rbmnet.control(method = method))
    best_f1(fit, planted$members)
  }, 0))
}

table_header("Support F1 on planted modules, on the worst seed",
             "Family", "Default", "Target", "eCD")
for (family in c("gaussian", "binomial")) {
  table_row(family, worst_recovery(family, "ml"), 0.99, worst_recovery(family, "cd"))
}
