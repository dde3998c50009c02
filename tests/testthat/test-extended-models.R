held_out <- function(x) seq(4L, nrow(x), by = 4L)

most_mutated <- function(x, count) x[, order(-Matrix::colSums(x))[seq_len(count)]]

test_that("sparse and cardinality units reach their targets on tumours", {
  x <- extended_cohort("pancan_rnaseq_3k")$x
  test <- x[held_out(x), ]
  train <- x[-held_out(x), ]
  fitted <- function(...) {
    fit <- without_advice(rbmnet(train, nhidden = 50L, lambda = 0.02, ...))
    error <- mean((predict(fit, test, s = 0.02, type = "reconstruction") - test)^2)
    expect_lt(error / mean(sweep(test, 2L, colMeans(train))^2), 0.7)
    fit
  }
  sparse <- fitted(sparsity = 0.1)
  for (rows in list(train, test)) {
    expect_lt(abs(mean(predict(sparse, rows, s = 0.02, type = "response")) - 0.1), 0.02)
  }
  expect_lte(max(rowSums(predict(fitted(cardinality = 5L), x, s = 0.02, type = "state"))), 5)
  both <- fitted(cardinality = 5L, sparsity = 0.1)
  on <- predict(both, train, s = 0.02, type = "state")
  expect_lte(max(rowSums(on)), 5)
  has_weights <- Matrix::colSums(coef(both, s = 0.02)[-1L, ] != 0) > 0
  expect_gte(mean(has_weights & colMeans(on) > 0 & colMeans(on) < 1), 0.9)
})

test_that("a layer that loses many units in one long step still converges", {
  x <- extended_cohort("pancan_rnaseq_3k")$x
  train <- x[-held_out(x), ]
  train <- train[, order(-apply(train, 2L, stats::var))[1:3000]]
  fit <- without_advice(rbmnet(train, nhidden = 20L, nlambda = 8L))
  expect_lte(fit$nunits[2L], 15L)
  expect_true(all(fit$converged))
})

test_that("a hundred linear units, which are nearly collinear, fit better than thirty", {
  x <- extended_cohort("pancan_rnaseq_3k")$x
  x <- x[, order(-apply(x[-held_out(x), ], 2L, stats::var))[1:3000]]
  loglik <- vapply(c(30L, 100L), function(units) {
    fit <- rbmnet(x[-held_out(x), ], nhidden = units, linear = TRUE, alpha = 1, lambda = 0.02)
    expect_gte(fit$nunits, 0.9 * units)
    mean(predict(fit, x[held_out(x), ], type = "loglik"))
  }, 0)
  expect_gt(loglik[2L], loglik[1L])
})

test_that("simulated states have the exact frequencies at 3,000 genes", {
  x <- extended_cohort("brca_rnaseq_3k")$x[, 1:3000]
  fit <- rbmnet(x, nhidden = 4L, lambda = 0.05)
  energy <- oracle_hidden_energy(oracle_parameters(fit, 0.05), oracle_states(4L))
  draws <- as.matrix(simulate(fit, 4000L, seed = 1L, s = 0.05))
  states <- predict(fit, draws, s = 0.05, type = "state")
  frequency <- tabulate(states %*% 2^(0:3) + 1, 16L) / 4000
  expect_lt(max(abs(frequency - exp(energy - log_sum_exp(energy)))), 0.02)
})

expect_annealing_near <- function(annealed, exact, se) {
  testthat::expect_lt(abs(annealed - exact), max(1, 3 * se))
}

test_that("annealing agrees with enumeration at 16 units, and at 64 in four blocks", {
  withr::local_seed(1L)
  cohorts <- list(list(x = extended_cohort("brca_rnaseq_3k")$x, lambda = 0.05),
                  list(x = most_mutated(extended_cohort("glioma_mut")$x, 2000L), lambda = 0.002))
  for (cohort in cohorts) {
    fit <- without_advice(rbmnet(cohort$x, nhidden = 16L, lambda = cohort$lambda, offset = FALSE))
    annealed <- assess.rbmnet(fit, cohort$x, likelihood = "ais")
    exact <- assess.rbmnet(fit, cohort$x, likelihood = "exact")
    expect_annealing_near(annealed$loglik, exact$loglik, annealed$loglik.se)

    model <- fit$models[[1L]]
    copies <- c(list(weights = Matrix::bdiag(rep(list(model$weights), 4L))),
                lapply(model[-1L], rep, 4L))
    score <- function(model, count, likelihood) {
      block <- list(x = cohort$x[1:2, ], family = fit$family, has.offset = FALSE)
      data <- list(blocks = rep(list(block), count), weights = c(1, 1), offset = numeric())
      core_loglik(list(model), data, c(0L, 16L * count), likelihood, c(1, 1), 2L, invisible)
    }
    four <- score(copies, 4L, "ais")
    expect_annealing_near(-four$loglik[1L], -4 * score(model, 1L, "exact")$loglik[1L], four$se)
  }
})

test_that("annealing agrees with enumeration for 64 units of which three are on", {
  withr::local_seed(1L)
  x <- extended_cohort("brca_rnaseq_3k")$x
  fit <- without_advice(rbmnet(x, nhidden = 64L, cardinality = 3L, lambda = 0.05))
  annealed <- assess.rbmnet(fit, x, likelihood = "ais")
  exact <- assess.rbmnet(fit, x, likelihood = "exact")
  expect_annealing_near(annealed$loglik, exact$loglik, annealed$loglik.se)
})

test_that("imputation beats column means", {
  withr::local_seed(1L)
  x <- extended_cohort("brca_rnaseq_3k")$x
  hidden <- sample(length(x), length(x) / 10)
  holed <- replace(x, hidden, NA)
  imputed <- predict(rbmnet(holed, lambda = 0.02), holed, s = 0.02, type = "reconstruction")
  means <- colMeans(holed, na.rm = TRUE)[col(x)[hidden]]
  expect_lt(mean((imputed[hidden] - x[hidden])^2) / mean((means - x[hidden])^2), 0.8)
})

test_that("a default path of mutations spends only its first lambda on the null model", {
  x <- extended_cohort("pancan_mut")$x
  train <- most_mutated(x[-held_out(x), ], 2000L)
  fit <- rbmnet(train, alpha = 1, nlambda = 10L, offset = FALSE)
  expect_identical(which(fit$df == 0L), 1L)
})

test_that("without an offset, units whose links all follow the burden are not merged", {
  x <- extended_cohort("glioma_mut")$x
  train <- most_mutated(x[-held_out(x), ], 2000L)
  expect_gte(rbmnet(train, alpha = 1, lambda = 0.0026, offset = FALSE)$nunits, 8L)
})
