# A fit whose one model is replaced, so that inference can be checked on any weights.
with_weights <- function(fit, weights, hidden.bias, activity = rep(0.3, ncol(weights))) {
  fit$models[[1L]]$weights <- methods::as(methods::as(weights, "CsparseMatrix"), "generalMatrix")
  fit$models[[1L]]$hidden.bias <- hidden.bias
  fit$models[[1L]]$activity <- activity
  fit
}

any_fit <- function(x, nhidden, ...) {
  without_advice(rbmnet(x, nhidden = nhidden, lambda = 1e3, ...))
}

for (family in c("gaussian", "binomial")) {
  x <- caused_data(family, p = 12L)

  test_that(paste("the likelihood and posterior equal brute force:", family), {
    withr::local_seed(1L)
    holed <- replace(x, seq(2L, length(x), by = 7L), NA)
    offset <- rnorm(nrow(x), sd = 0.3)
    for (limits in list(c(min = 0, max = 5), c(min = 1, max = 2))) {
      fit <- with_weights(any_fit(x, 5L, cardinality = limits, offset = offset),
                          matrix(rnorm(60L, sd = 0.4), 12L), rnorm(5L))
      states <- oracle_states(5L, limits[1L], limits[2L])
      expected <- oracle_infer(oracle_parameters(fit, 1e3), states, holed, offset)
      for (kernels in instruction_sets) {
        withr::local_options(rbmnet.kernels = kernels)
        predicted <- function(type) unname(predict(fit, holed, 1e3, type, newoffset = offset))
        expect_equal(drop(predicted("loglik")), expected$loglik, tolerance = 1e-10)
        expect_equal(predicted("response"), expected$means, tolerance = 1e-10)
      }
    }
  })

  test_that(paste("annealing agrees with enumeration:", family), {
    withr::local_seed(2L)
    for (limits in list(NULL, 3L, c(min = 2, max = 2))) {
      fit <- with_weights(any_fit(x, 9L, cardinality = limits), matrix(rnorm(108L, sd = 0.5), 12L),
                          rnorm(9L) - 2)
      annealed <- assess.rbmnet(fit, x, likelihood = "ais")
      expect_gt(annealed$loglik.se, 0)
      expect_lt(abs(annealed$loglik - assess.rbmnet(fit, x, likelihood = "exact")$loglik),
                4 * annealed$loglik.se + 0.01)
    }
  })

  test_that(paste("draws have the model's exact means and correlations:", family), {
    fit <- tight_fit(x)
    model <- oracle_parameters(fit, 0.03)
    states <- oracle_states(2L)
    energy <- oracle_hidden_energy(model, states)
    chance <- exp(energy - log_sum_exp(energy))
    inputs <- model$w %*% t(states)
    given <- if (family == "gaussian") model$b + model$sd^2 * inputs else plogis(model$b + inputs)
    noise <- if (family == "gaussian") model$sd^2 else drop((given * (1 - given)) %*% chance)
    means <- drop(given %*% chance)
    covariance <- given %*% (chance * t(given)) - tcrossprod(means) + diag(noise)
    draws <- as.matrix(simulate(fit, 40000L, seed = 1L, s = 0.03))
    expect_lt(max(abs(colMeans(draws) - means) / sqrt(diag(covariance))), 0.02)
    expect_lt(max(abs(cor(draws) - cov2cor(covariance))), 0.025)
  })
}

test_that("binomial probabilities sum to one, even with huge weights", {
  withr::local_seed(3L)
  every <- oracle_states(6L)
  for (size in c(1, 200)) {
    fit <- with_weights(any_fit(unname(caused_data("binomial", p = 6L)), 4L),
                        matrix(rnorm(24L, sd = size), 6L), rnorm(4L))
    expect_equal(sum(exp(predict(fit, every, s = 1e3, type = "loglik"))), 1, tolerance = 1e-9)
  }
})

test_that("chains in the hidden space have the exact frequencies", {
  # Only the first three of 24 units have weights, so their distribution is known.
  withr::local_seed(4L)
  for (family in c("gaussian", "binomial")) {
    weights <- cbind(matrix(rnorm(18L, sd = 0.4), 6L), matrix(0, 6L, 21L))
    fit <- with_weights(any_fit(caused_data(family, p = 6L), 24L), weights,
                        c(-1, 0, -2, numeric(21L)))
    model <- oracle_parameters(fit, 1e3)
    energy <- oracle_hidden_energy(model, cbind(oracle_states(3L), matrix(0, 8L, 21L)))
    drawn <- core_simulate(fit$models[[1L]], fit$layout, numeric(4000L), c(0L, 24L), rep(NA, 24L),
                           c(1, 2), 2L)$hidden
    frequency <- tabulate(drawn[, 1:3] %*% c(1, 2, 4) + 1, 8L) / 4000
    expect_lt(max(abs(frequency - exp(energy - log_sum_exp(energy)))), 0.03)
  }
})

test_that("mean field gives a close lower bound where the states are too many", {
  for (family in c("gaussian", "binomial")) {
    x <- caused_data(family, p = 12L)
    small <- tight_fit(x)
    large <- any_fit(x, 24L)
    large$models[[1L]][c("visible.bias", "sd")] <- small$models[[1L]][c("visible.bias", "sd")]
    model <- oracle_parameters(small, 0.03)
    large <- with_weights(large, cbind(model$w, matrix(0, 12L, 22L)), c(model$c, numeric(22L)))
    holed <- replace(x, seq(1L, length(x), by = 7L), NA)
    energy <- function(fit, s) without_advice(predict(fit, holed, s = s, type = "free.energy"))
    gap <- energy(large, 1e3) + 22 * log(2) - energy(small, 0.03)
    expect_gt(min(gap), -1e-8)
    expect_lt(mean(gap), 0.1)
  }
})
