for (family in c("gaussian", "binomial")) {
  x <- caused_data(family)

  test_that(paste("solutions are stationary for every alpha:", family), {
    for (alpha in c(1, 0.5, 0)) {
      expect_stationary(tight_fit(x, alpha = alpha), x, 0.03)
    }
    withr::local_options(rbmnet.kernels = "portable")
    expect_stationary(tight_fit(x), x, 0.03)
  })

  test_that(paste("solutions are stationary under limits and penalty factors:", family), {
    fit <- tight_fit(x, lower.limits = 0, upper.limits = 1.2)
    expect_stationary(fit, x, 0.03, lower = 0, upper = 1.2)
    expect_equal(range(oracle_parameters(fit, 0.03)$w), c(0, 1.2))
    factor <- c(0.5, 1, 1, 1.5, 0.5, 1.5, 1, 1, 1)
    expect_stationary(tight_fit(x, penalty.factor = 7 * factor), x, 0.03, factor = factor)
    expect_stationary(tight_fit(x, standardize = FALSE, alpha = 0.5), x, 0.03)
  })

  test_that(paste("sparse and cardinality models are stationary:", family), {
    fit <- expecting_advice(tight_fit(x, sparsity = 0.35, sparsity.weight = 5), "dead examples")
    expect_stationary(fit, x, 0.03, sparsity = 0.35, weight = 5)
    fit <- expecting_advice(tight_fit(x, cardinality = 1), "dead examples")
    expect_stationary(fit, x, 0.03, oracle_states(2L, 0, 1))
    fit <- tight_fit(x, nhidden = 3L, cardinality = c(min = 1, max = 2), sparsity = 0.4,
                     sparsity.weight = 5)
    expect_stationary(fit, x, 0.03, oracle_states(3L, 1, 2), sparsity = 0.4, weight = 5)
  })

  test_that(paste("solutions are stationary with missing cells and offsets:", family), {
    holed <- replace(x, seq(3L, length(x), by = 11L), NA)
    expect_stationary(tight_fit(holed), holed, 0.03)
    fit <- tight_fit(holed, sparsity = 0.35, sparsity.weight = 5)
    expect_stationary(fit, holed, 0.03, sparsity = 0.35, weight = 5)
    offset <- rep_len(c(-0.3, 0, 0.5), nrow(x))
    expect_stationary(tight_fit(holed, offset = offset), holed, 0.03, offset = offset)
    offset <- seq(-0.4, 0.4, length.out = nrow(x))
    expect_stationary(tight_fit(x, offset = offset), x, 0.03, offset = offset, within = 1e-3)
  })

  test_that(paste("solutions are nearly stationary at the default threshold:", family), {
    # The objective may stall while the slopes are ten times the threshold of 1e-3.
    check <- function(x, ..., oracle = list()) {
      fit <- expecting_advice(rbmnet(x, nhidden = 2L, lambda = 0.03, ...), "dead examples")
      expect_true(fit$converged)
      do.call(expect_stationary, c(list(fit, x, 0.03, within = 0.01), oracle))
    }
    for (alpha in c(1, 0.5, 0)) check(x, alpha = alpha)
    check(x, lower.limits = 0, upper.limits = 1.2, oracle = list(lower = 0, upper = 1.2))
    check(x, cardinality = 1, oracle = list(oracle_states(2L, 0, 1)))
    check(x, sparsity = 0.35, sparsity.weight = 5, oracle = list(sparsity = 0.35, weight = 5))
    offset <- seq(-0.4, 0.4, length.out = nrow(x))
    check(x, offset = offset, oracle = list(offset = offset))
    check(replace(x, seq(3L, length(x), by = 11L), NA))
  })

  test_that(paste("a relaxed fit is stationary on the penalised fit's support:", family), {
    fit <- tight_fit(x, alpha = 0.7, relax = TRUE)
    expect_stationary(fit, x, 0.03, gamma = 0)
    expect_identical(oracle_parameters(fit, 0.03, gamma = 0)$w != 0,
                     oracle_parameters(fit, 0.03, gamma = 1)$w != 0)
  })
}

test_that("blocks of both families are stationary together", {
  blocks <- list(g = caused_data("gaussian"), b = caused_data("binomial"))
  expect_stationary(tight_fit(blocks), do.call(cbind, blocks), 0.03)
  expect_stationary(rbmnet(blocks, nhidden = 2L, lambda = 0.03), do.call(cbind, blocks), 0.03,
                    within = 0.01)
})

test_that("features outside the active set meet the optimality conditions", {
  x <- cbind(caused_data("gaussian", p = 15L), withr::with_seed(2L, matrix(rnorm(50L * 30L), 50L)))
  colnames(x) <- paste0("g", seq_len(ncol(x)))
  fit <- tight_fit(x, lambda = 0.13)
  expect_lt(fit$nfeatures, ncol(x) / 2.5)
  expect_stationary(fit, x, 0.13)
})

test_that("at the default threshold, single precision leaves solutions nearly stationary", {
  x <- caused_data("gaussian", p = 15L)
  holed <- replace(x, seq(3L, length(x), by = 11L), NA)
  default_fit <- function(x, ...) {
    rbmnet(x, nhidden = 3L, lambda = 0.03, ...)
  }
  for (data in list(x, holed)) {
    expect_stationary(default_fit(data), data, 0.03, within = 0.01)
    expect_stationary(default_fit(data, cardinality = 1), data, 0.03, oracle_states(3L, 0, 1),
                      within = 0.01)
  }
  limited <- default_fit(x, lower.limits = -0.1, upper.limits = 1.2)
  expect_stationary(limited, x, 0.03, lower = -0.1, upper = 1.2, within = 0.01)
  expect_equal(max(oracle_parameters(limited, 0.03)$w), 1.2, tolerance = 1e-12)
})

test_that("the descent is nearly stationary with its products in single precision", {
  x <- caused_data("gaussian", p = 15L)
  offset <- rep_len(c(-0.3, 0, 0.5), nrow(x))
  single_fit <- function(x, ...) {
    withr::with_seed(1L, rbmnet(x, nhidden = 2L, lambda = 0.03, ..., control = list(thresh = 1e-4)))
  }
  expect_stationary(single_fit(x, sparsity = 0.3, sparsity.weight = 5, offset = offset), x, 0.03,
                    sparsity = 0.3, weight = 5, offset = offset, within = 2e-3)
  blocks <- list(g = x, b = caused_data("binomial"))
  expect_stationary(single_fit(blocks), do.call(cbind, blocks), 0.03, within = 2e-3)
})

test_that("a sparse RBM's path begins where its last unit dies", {
  # Every 30th tumour is hypermutated.
  x <- withr::with_seed(1L, {
    rates <- outer(rep_len(c(rep(1, 29L), 30), 240L), stats::rexp(600L) / 100)
    matrix(stats::rbinom(length(rates), 1L, pmin(rates, 1)), nrow(rates))
  })
  fit <- withr::with_seed(1L, without_advice(rbmnet(x, nhidden = 6L, sparsity = 0.2, nlambda = 8L)))
  expect_identical(fit$df > 0L, c(FALSE, rep(TRUE, 7L)))
})

test_that("a large sparse layer finds more modules than can be summed over, at its target", {
  modules <- 20L
  causes <- withr::with_seed(1L, matrix(stats::rbinom(300L * modules, 1L, 0.1), 300L))
  x <- withr::with_seed(2L, 2 * causes[, rep(seq_len(modules), each = 15L)] + stats::rnorm(9e4))
  for (data in list(x, replace(x, seq(3L, length(x), by = 23L), NA))) {
    fit <- rbmnet(data, nhidden = modules, sparsity = 0.1, alpha = 1, lambda = 0.02)
    means <- predict(fit, data, type = "response")
    expect_true(fit$converged)
    expect_gt(min(apply(stats::cor(causes, means), 1L, max)), 0.8)
    expect_lt(abs(mean(means) - 0.1), 0.02)
  }
})

test_that("a constant feature adds nothing to the deviance, whatever the offset", {
  x <- caused_data("gaussian")
  offset <- seq(-1, 1, length.out = nrow(x))
  fits <- lapply(list(x, cbind(x, flat = 1)), function(data) {
    without_advice(rbmnet(data, nhidden = 2L, lambda = 0.03, offset = offset))
  })
  expect_equal(deviance(fits[[2L]]), deviance(fits[[1L]]), tolerance = 1e-3)
})

test_that("a solver that runs out of iterations says so", {
  control <- rbmnet.control(thresh = 1e-9, maxit = 2L)
  x <- caused_data("binomial")
  expect_warning(fit <- rbmnet(x, nhidden = 2L, lambda = 0.02, control = control),
                 "converge", class = "rbmnet_warning")
  expect_false(fit$converged)
})
