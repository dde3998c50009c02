# Layers too large for exact sums.

# Each of `causes` switches moves `size` features of its own.
switched_data <- function(family, causes, n = 120L, size = 8L) {
  states <- matrix(rbinom(n * causes, 1L, 0.35), n)
  effect <- states[, rep(seq_len(causes), each = size)]
  gaussian <- 2.5 * effect + rnorm(length(effect))
  binomial <- (runif(length(effect)) < plogis(5 * effect - 2.5)) + 0 * effect
  is_odd <- seq_len(ncol(effect)) %% 2L == 1L
  switch(family, gaussian = gaussian, binomial = binomial,
         mixed = list(a = gaussian[, is_odd], b = binomial[, !is_odd]))
}

# The penalised objective less the null model's, for the lasso.
training_objective <- function(fit, x) {
  scores <- without_advice(assess.rbmnet(fit, x))
  penalty <- vapply(fit$lambda, function(s) {
    visible <- coef(fit, s, layer = "visible")
    scale <- ifelse(visible$family == "gaussian", visible$scale, 1)
    s * sum(abs(coef(fit, s)[-1L, ] * scale))
  }, 1)
  penalty - scores$loglik + scores$null.loglik
}

test_that("17 causes get more units than can be enumerated, which beat ten", {
  withr::local_seed(1L)
  cases <- list(list("gaussian"), list("binomial"), list("mixed"),
                list("gaussian", cardinality = 9L), list("gaussian", sparsity = 0.35))
  for (case in cases) {
    x <- switched_data(case[[1L]], 17L)
    fit_with <- function(nhidden) {
      settings <- list(x, nhidden = nhidden, alpha = 1, lambda = 0.05)
      without_advice(do.call(rbmnet, c(settings, case[-1L])))
    }
    many <- fit_with(20L)
    expect_gt(many$nunits, 15L)
    expect_true(many$converged)
    fewer <- training_objective(fit_with(10L), x)
    expect_lt(fewer, 0)
    expect_lt(training_objective(many, x), 1.2 * fewer)
  }
})

test_that("sampled states find planted modules, the same on every run", {
  withr::local_seed(10L)
  x <- switched_data("binomial", 17L, size = 10L)
  seed <- .Random.seed
  fit <- rbmnet(x, nhidden = 17L, lambda = c(0.08, 0.05))
  expect_identical(.Random.seed, seed)
  expect_gt(fit$nunits[1L], 15L)
  expect_identical(fit$nunits[2L], 17L)
  expect_gt(best_support_f1(fit, diag(17L)[rep(1:17, each = 10L), ] == 1), 0.9)
  expect_identical(withr::with_seed(11L, update(fit))$models, fit$models)
})

test_that("more causes than can be enumerated are all found", {
  withr::local_seed(2L)
  x <- switched_data("gaussian", 24L, n = 200L)
  fit <- without_advice(rbmnet(x, nhidden = 24L, alpha = 1, lambda = 0.08))
  top <- signatures(fit, n = 8L)
  cause <- (as.integer(sub("V", "", top$feature)) - 1L) %/% 8L
  expect_identical(nrow(unique(data.frame(top$unit, cause))), 24L)
  expect_setequal(cause, 0:23)
})

test_that("a solver that is cut short says so, and keeps what beats the null model", {
  withr::local_seed(3L)
  x <- switched_data("gaussian", 18L)
  control <- rbmnet.control(maxit = 1L, thresh = 1e-8)
  expect_warning(fit <- rbmnet(x, nhidden = 18L, alpha = 1, lambda = c(0.05, 0.03), relax = TRUE,
                               control = control), "did not converge")
  expect_identical(fit$converged, c(FALSE, FALSE))
  expect_identical(fit$nunits, c(18L, 18L))
  for (gamma in 0:1) {
    scores <- assess.rbmnet(fit, x, gamma = gamma)
    expect_gt(min(scores$loglik - scores$null.loglik), 10)
  }
})

test_that("the likelihood is exact where the units factorise or the states are few", {
  withr::local_seed(4L)
  x <- switched_data("binomial", 3L, size = 2L)
  fit <- without_advice(rbmnet(x, nhidden = 40L, lambda = 1e3))
  every <- oracle_states(6L)
  fit$models[[1L]]$hidden.bias <- rnorm(40L)
  apart <- Matrix::sparseMatrix(rep_len(1:6, 40L), 1:40, x = rnorm(40L))
  together <- Matrix::drop0(matrix(rnorm(240L), 6L))
  for (case in list(list(apart, c(0L, 40L)), list(apart, c(2L, 9L)), list(together, c(0L, 4L)))) {
    fit$models[[1L]]$weights <- case[[1L]]
    fit$settings$cardinality[] <- case[[2L]]
    loglik <- predict(fit, every, type = "loglik")
    expect_null(attr(loglik, "se"))
    expect_equal(sum(exp(loglik)), 1, tolerance = 1e-9)
  }
  expect_identical(assess.rbmnet(fit, every)$ess, NA_real_)
})

test_that("the annealed error agrees with the spread between seeds", {
  withr::local_seed(5L)
  x <- switched_data("gaussian", 6L)
  fit <- without_advice(rbmnet(x, nhidden = 6L, lambda = 0.02))
  exact <- assess.rbmnet(fit, x)$loglik
  runs <- do.call(rbind, replicate(12L, assess.rbmnet(fit, x, likelihood = "ais"), FALSE))
  ratio <- sqrt(mean((runs$loglik - exact)^2) / mean(runs$loglik.se^2))
  expect_lt(abs(log(ratio)), log(2))
  expect_true(all(runs$ess > 5 & runs$ess <= 128))
})

test_that("a mode that annealing misses is counted, with a warning", {
  withr::local_seed(6L)
  x <- switched_data("binomial", 3L, size = 1L)
  fit <- without_advice(rbmnet(x, nhidden = 16L, lambda = 1e3))
  fit$models[[1L]][c("weights", "hidden.bias", "visible.bias", "activity")] <-
    list(Matrix::drop0(matrix(20, 3L, 16L)), rep(-12, 16L), rep(-250, 3L), numeric(16L))
  expect_warning(annealed <- predict(fit, x, type = "loglik", likelihood = "ais"),
                 "cannot be trusted", class = "rbmnet_warning")
  expect_equal(c(annealed), predict(fit, x, type = "loglik"), tolerance = 1e-4)
})

test_that("a sample's prediction does not depend on the other rows", {
  withr::local_seed(7L)
  x <- switched_data("gaussian", 4L)
  fit <- without_advice(rbmnet(x, nhidden = 13L, lambda = 0.02))
  newx <- x[rep(1:120, 3L), ]
  newx[runif(length(newx)) < 0.8] <- NA
  expect_equal(without_advice(predict(fit, newx))[1:3, ], predict(fit, newx[1:3, ]),
               tolerance = 1e-12)
})

test_that("dead examples are reported at the lambda in use", {
  withr::local_seed(8L)
  x <- switched_data("gaussian", 3L)
  fit <- rbmnet(x, nhidden = 3L, cardinality = 2L, lambda = c(0.1, 0.05))
  fit$dead.examples[1L] <- 0.7
  expect_warning(predict(fit, x, s = 0.1), "70% of the samples .* lambda = 0.1")
  expect_silent(predict(fit, x, s = 0.05))
})

test_that("units that compete for a place all reach their target activity", {
  withr::local_seed(9L)
  x <- switched_data("gaussian", 10L, size = 40L)
  fit <- without_advice(rbmnet(x, nhidden = 20L, cardinality = 5L, sparsity = 0.25, lambda = 0.03))
  on <- predict(fit, x, type = "response")
  expect_lte(max(rowSums(on)), 5 + 1e-9)
  expect_lt(max(abs(colMeans(on) - 0.25)), 0.1)
  expect_gt(fit$dev.ratio, 0.3)
})
