# The tolerances are about five standard errors of the sampling in the two chains.

test_that("the mean update is the paper's, in both kernel builds", {
  set.seed(1)
  cases <- list(
    list(problem = cd_problem(0L, 6L), steps = 1L),
    list(problem = cd_problem(5L, 0L), steps = 1L),
    list(problem = cd_problem(offset = TRUE), steps = 3L),
    list(problem = cd_problem(units = 4L, cardinality = 1:2), steps = 2L)
  )
  for (case in cases) {
    problem <- cd_repeat_rows(case$problem, 2500L)
    model <- problem$model
    expected <- cd_gradient(problem, model, case$steps)
    penalty <- 0.2 * (0.6 * sign(model$weights) + 0.4 * model$weights)
    cd_with_each_build(function() {
      update <- cd_core_update(problem, 0.2, alpha = 0.6, cd.steps = case$steps)
      expect_cd_within(update$weights, expected$weights - penalty, 0.02)
      expect_cd_within(update$hidden.bias, expected$hidden.bias, 0.01)
      expect_cd_within(update$visible.bias, expected$visible.bias, 0.025)
      if (any(problem$is_gaussian)) expect_cd_within(update$squares, expected$squares, 0.1)
    })
  }
})

test_that("the update is right for any number of units, on dense and on sparse tiles", {
  set.seed(2)
  for (units in c(1L, 8L, 23L, 120L)) {
    for (density in c(0.15, 0.7)) {
      problem <- cd_problem(0L, 70L, rows = 77L, units = units)
      problem$x[] <- stats::rbinom(length(problem$x), 1L, density) * stats::runif(length(problem$x))
      problem$weights <- stats::runif(77L, 1, 3)
      # Biases this large decide every visible unit, so that the update has no noise.
      on <- stats::rbinom(70L, 1L, 0.5)
      weights <- matrix(stats::rnorm(70L * units, sd = 0.1), 70L)
      problem$model <- list(weights = weights, hidden.bias = stats::rnorm(units),
                            visible.bias = 80 * on - 40, sd = rep(NA_real_, 70L))
      share <- problem$weights / sum(problem$weights)
      means <- function(v) stats::plogis(sweep(v %*% weights, 2L, problem$model$hidden.bias, "+"))
      expected <- crossprod(problem$x, share * means(problem$x)) - on %*% means(t(on))
      cd_with_each_build(function() {
        expect_cd_within(cd_core_update(problem, rate = 1)$weights, expected, 1e-4)
      })
    }
  }
})

test_that("a long chain has the model's exact moments", {
  set.seed(3)
  for (cardinality in list(c(0L, 3L), 1:2)) {
    problem <- cd_repeat_rows(cd_problem(0L, 5L, cardinality = cardinality), 1500L)
    model <- problem$model
    v <- unname(as.matrix(expand.grid(rep(list(0:1), 5L))))
    h <- cd_states(problem)
    joint <- exp(v %*% model$weights %*% t(h) +
                   outer(drop(v %*% model$visible.bias), drop(h %*% model$hidden.bias), "+"))
    joint <- joint / sum(joint)
    means <- cd_posterior(problem, model, problem$x) %*% h
    cd_with_each_build(function() {
      update <- cd_core_update(problem, cd.steps = 25L)
      expect_cd_within(crossprod(problem$x, means) / nrow(means) - update$weights,
                       t(v) %*% joint %*% h, 0.01)
      expect_cd_within(colMeans(problem$x) - update$visible.bias, drop(rowSums(joint) %*% v), 0.01)
    })
  }
})

test_that("every row counts once in an epoch, by its weight", {
  set.seed(4)
  for (rows in c(13L, 11L, 3L)) {
    # Each row has a feature of its own, which the chain never turns on.
    problem <- cd_problem(0L, rows, rows = rows, units = 2L)
    problem$x <- diag(rows)
    problem$weights <- as.double(seq_len(rows))
    problem$model$visible.bias[] <- -30
    counts <- cd_core_update(problem, rate = 1, batch.size = 10L)$visible.bias / ceiling(rows / 10)
    expect_cd_within(counts - cd_prior_gradient(problem, problem$model),
                     problem$weights / sum(problem$weights), 1e-4)
  }
})

test_that("momentum carries each step into the next", {
  set.seed(5)
  problem <- cd_problem(0L, 4L, rows = 4L, units = 2L)
  problem$x <- diag(4L)
  problem$model$visible.bias[] <- -30
  model <- cd_solve(problem, 0, l1 = "subgradient", epochs = 3L, learning.rate = 0.1,
                    momentum = 0.8)
  gradient <- 1 / 4 + cd_prior_gradient(problem, problem$model)
  expect_cd_within(model$visible.bias + 30, 0.1 * gradient * (1 + 1.8 + 2.44), 1e-4)
})

test_that("the proximal step comes to rest where the mean update meets the optimality conditions", {
  set.seed(6)
  cases <- list(
    list(problem = cd_problem(8L, 0L, 200L), alpha = 1),
    list(problem = cd_problem(0L, 12L, 200L), alpha = 0.5),
    list(problem = cd_problem(5L, 5L, 200L, offset = TRUE), alpha = 0.9, steps = 2L),
    list(problem = cd_problem(5L, 5L, 200L), alpha = 1, lower = -0.3),
    list(problem = cd_problem(5L, 5L, 200L, cardinality = 1:2), alpha = 1, weight = 2)
  )
  for (case in cases) {
    case <- utils::modifyList(list(steps = 1L, lower = -Inf, weight = 0), case)
    problem <- case$problem
    model <- cd_solve(problem, 0.02, alpha = case$alpha, cd.steps = case$steps, epochs = 3000L,
                      lower.limits = rep(case$lower, ncol(problem$x)),
                      sparsity = if (case$weight > 0) 0.4 else NA_real_,
                      sparsity.weight = case$weight)
    gradient <- cd_gradient(cd_repeat_rows(problem, 1000L), model, case$steps)
    pull <- cd_sparsity_gradient(problem, model, 0.4, case$weight)
    w <- model$weights
    aim <- w + gradient$weights + pull$weights - 0.02 * (1 - case$alpha) * w
    expect_gt(sum(w != 0), 5L)
    expect_cd_within(pmax(sign(aim) * pmax(abs(aim) - 0.02 * case$alpha, 0), case$lower), w, 0.012)
    expect_cd_within(gradient$hidden.bias + pull$hidden.bias, 0, 0.01)
    expect_cd_within(gradient$visible.bias + cd_prior_gradient(problem, model), 0, 0.015)
    expect_cd_within(c(0, gradient$squares[problem$is_gaussian]), 0, 0.05)
  }
})

test_that("persistent chains reach the maximum of the likelihood, with missing cells and offsets", {
  set.seed(7)
  for (offset in c(FALSE, TRUE)) {
    problem <- cd_problem(5L, 6L, 400L, units = 2L, offset = offset)
    problem$x[sample(length(problem$x), 800L)] <- NA
    exact <- cd_solve(problem, 0.02, alpha = 0.2, method = "ml", thresh = 1e-5)
    problem$model <- exact[names(problem$model)]
    problem$model$weights <- 0.7 * exact$weights
    sampled <- cd_solve(problem, 0.02, alpha = 0.2, method = "pcd", epochs = 1500L)
    expect_gt(max(abs(exact$weights)), 1)
    expect_cd_within(sampled$weights, exact$weights, 0.12)
    expect_cd_within(sampled$sd, exact$sd, 0.03)
  }
})
