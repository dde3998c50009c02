cd_control <- function(method = "cd", ...) {
  rbmnet.control(method = method, ...)
}

seeded_fit <- function(x, ..., seed = 1L) {
  set.seed(seed)
  rbmnet(x, ...)
}

# Three causes, each moving 20 features of its own.
three_modules <- function(family, rows = 150L, features = 300L, base = -1.2) {
  members <- outer((seq_len(features) - 1L) %/% 20L + 1L, 1:3, "==")
  effect <- tcrossprod(matrix(stats::rbinom(rows * 3L, 1L, 0.35), rows), members)
  x <- if (family == "gaussian") {
    1.5 * effect + stats::rnorm(length(effect))
  } else {
    (stats::runif(length(effect)) < stats::plogis(base + 3 * effect)) + 0
  }
  list(x = x, members = members)
}

all_coefficients <- function(fit, s = min(fit$lambda)) {
  visible <- coef(fit, s = s, layer = "visible")
  c(as.vector(coef(fit, s = s)), visible$bias, stats::na.omit(visible$sd))
}

test_that("the path finds planted modules, with exact zeros elsewhere", {
  set.seed(1)
  for (family in c("gaussian", "binomial")) {
    planted <- three_modules(family)
    for (method in c("cd", "pcd")) {
      fit <- seeded_fit(planted$x, nhidden = 3, nlambda = 15, control = cd_control(method))
      f1 <- vapply(fit$lambda, function(s) {
        support <- as.matrix(coef(fit, s = s))[-1L, ] != 0
        sizes <- outer(colSums(planted$members), colSums(support), "+")
        mean(apply(2 * crossprod(planted$members, support) / sizes, 1L, max))
      }, 0)
      expect_gt(max(f1), 0.95)
      expect_true(all(fit$converged))
      expect_identical(fit$df[1L], 0L)
    }
  }
})

test_that("calibration maximises the objective in the scales and biases, and turns no unit", {
  set.seed(5)
  states <- oracle_states(3L)
  for (family in c("gaussian", "binomial")) {
    x <- three_modules(family)$x
    fit <- function(...) {
      seeded_fit(x, nhidden = 3, alpha = 1, lambda = 0.02, standardize = FALSE,
                 control = cd_control(thresh = 1e-4, ...))
    }
    objective <- function(model) {
      0.02 * sum(abs(model$w)) - mean(oracle_infer(model, states, x)$loglik)
    }
    imbalance <- function(model) {
      energy <- oracle_hidden_energy(model, states)
      expected <- drop(exp(energy - log_sum_exp(energy)) %*% states)
      max(abs(expected - colMeans(oracle_infer(model, states, x)$means)))
    }
    calibrated <- oracle_parameters(fit(), 0.02)
    raw <- oracle_parameters(fit(calibrate = FALSE), 0.02)
    expect_lt(imbalance(calibrated), 2e-3)
    expect_gt(imbalance(raw), 1e-2)
    expect_lt(objective(calibrated), objective(raw))
    expect_cd_within(apply(abs(stats::cor(calibrated$w, raw$w)), 1L, max), 1, 1e-9)
  }
})

test_that("a calibrated model is never below the null model, as the chain's own can be", {
  set.seed(1)
  # Along a skewed gradient the modes lie far apart.
  x <- replace(outer(stats::rexp(40L), stats::rnorm(600L, sd = 6)) + stats::rnorm(24000L), 1L, NA)
  gains <- function(...) {
    fit <- suppressMessages(
      seeded_fit(x, nhidden = 6, lambda = c(10, 0.1, 0.001), control = cd_control(...))
    )
    loglik <- vapply(fit$lambda, function(s) {
      mean(oracle_infer(oracle_parameters(fit, s), oracle_states(6L), x)$loglik)
    }, 0)
    loglik[-1L] - loglik[1L]
  }
  expect_gt(min(gains()), 100)
  expect_lt(min(gains(calibrate = FALSE)), 0)
})

test_that("the support hardly depends on the sampling noise, and the paper's step has no zeros", {
  set.seed(2)
  x <- three_modules("binomial", rows = 400L)$x
  problem <- cd_problem(0L, 300L, rows = 400L)
  problem$x <- x
  start <- seeded_fit(x, nhidden = 3, alpha = 1, lambda = 0.03)
  coefficients <- unname(as.matrix(coef(start)))
  problem$model[1:3] <- list(coefficients[-1L, ], coefficients[1L, ],
                             coef(start, layer = "visible")$bias)
  supports <- replicate(2L, cd_solve(problem, 0.03, batch.size = 40L)$weights != 0)
  expect_lt(sum(supports[, , 1L] != supports[, , 2L]), 0.05 * sum(supports[, , 1L]))
  # One batch's gradient has a standard error of 0.03, so a plain threshold would free hundreds.
  expect_cd_within(colSums(supports, dims = 2L), start$df, 6)
  expect_true(all(cd_solve(problem, 0.03, l1 = "subgradient", epochs = 20L)$weights != 0))
})

test_that("threads change nothing, and storage changes only the rounding", {
  set.seed(3)
  x <- list(rna = pmax(three_modules("gaussian", 70L)$x - 1, 0),
            mutations = three_modules("binomial", 70L, base = -3)$x)
  x <- lapply(x, function(block) {
    dimnames(block) <- list(paste0("s", 1:70), paste0("g", 1:300))
    replace(block, sample(length(block), 200L), NA)
  })
  sparse <- lapply(x, Matrix::Matrix, sparse = TRUE)
  for (method in c("cd", "pcd")) {
    for (l1 in c("proximal", "subgradient")) {
      fit <- function(x, threads) {
        control <- cd_control(method, l1 = l1, epochs = 8, batch.size = 30, threads = threads)
        all_coefficients(seeded_fit(x, nhidden = 4, lambda = c(0.05, 0.02), control = control))
      }
      dense <- fit(x, 1L)
      expect_identical(fit(x, 2L), dense)
      expect_equal(fit(sparse, 2L), dense, tolerance = 1e-5)
    }
  }
})

test_that("too long a step gives a finite, unconverged fit or an error with the remedy", {
  set.seed(4)
  for (family in c("gaussian", "binomial")) {
    x <- three_modules(family, 60L, 60L)$x
    for (l1 in c("proximal", "subgradient")) {
      control <- cd_control(l1 = l1, learning.rate = 1000, maxit = 100)
      fit <- tryCatch(
        suppressMessages(suppressWarnings(
          seeded_fit(x, nhidden = 3, lambda = 0.01, control = control)
        )),
        rbmnet_error = identity
      )
      if (inherits(fit, "error")) {
        expect_match(conditionMessage(fit), "Lower `learning.rate`")
      } else {
        expect_true(all(is.finite(all_coefficients(fit))))
        expect_true(!fit$converged || fit$df == 0L)
      }
    }
  }
})

test_that("the solver keeps to `epochs` and `maxit`, and says when it has not converged", {
  set.seed(5)
  x <- three_modules("gaussian")$x
  fit <- function(...) seeded_fit(x, nhidden = 3, lambda = c(0.1, 0.05), control = cd_control(...))
  expect_identical(fit(epochs = 7)$npasses, c(7L, 7L))
  expect_warning(short <- fit(maxit = 5), "converge", class = "rbmnet_warning")
  expect_identical(short$npasses, c(5L, 5L))
  expect_false(any(short$converged))
  expect_warning(fit(learning.rate = 1e-4, maxit = 200), "converge", class = "rbmnet_warning")
})

test_that("two tight, distant clusters are found, from 3 rows or 2 features upwards", {
  set.seed(6)
  for (size in list(c(3L, 50L), c(11L, 50L), c(13L, 50L), c(60L, 2L), c(300L, 10L))) {
    group <- seq_len(size[1L]) %% 2L
    x <- matrix(stats::rnorm(prod(size), 100 * group, 0.1), size[1L])
    fit <- seeded_fit(x, nhidden = 1, lambda = 0.01, control = cd_control(batch.size = 10))
    expect_equal(abs(stats::cor(drop(predict(fit, x, type = "state")), group)), 1)
  }
})

test_that("a heavy KL term holds every unit near its target", {
  set.seed(7)
  x <- three_modules("gaussian", 300L)$x
  for (method in c("cd", "pcd")) {
    fit <- seeded_fit(x, nhidden = 6, lambda = 0.02, sparsity = 0.25, sparsity.weight = 5000,
                      control = cd_control(method))
    expect_cd_within(colMeans(predict(fit, x, type = "response")), 0.25, 0.03)
    expect_gte(fit$nunits, 3L)
  }
})

test_that("both sparse models learn with missing values, from either family", {
  set.seed(10)
  for (family in c("gaussian", "binomial")) {
    x <- three_modules(family, 260L, 90L)$x
    holed <- replace(x[1:160, ], sample(160L * 90L, 1500L), NA)
    for (model in list(list(sparsity = 0.35), list(cardinality = 2))) {
      fit <- do.call(seeded_fit, c(list(holed, nhidden = 3, lambda = 0.02, control = cd_control()),
                                   model))
      scores <- assess.rbmnet(fit, x[161:260, ])
      expect_true(fit$converged)
      expect_identical(fit$nunits, 3L)
      expect_gt(scores$loglik - scores$null.loglik, 5)
    }
  }
})

test_that("samples that lack a whole block are judged by the other", {
  set.seed(8)
  group <- stats::rbinom(200L, 1L, 0.25)
  block <- function(features) {
    matrix(stats::rnorm(200L * features, 2 * group), 200L,
           dimnames = list(paste0("s", 1:200), paste0("g", seq_len(features))))
  }
  x <- list(large = block(200L), small = block(20L))
  x$large[1:100, ] <- NA
  fit <- seeded_fit(x, nhidden = 1, lambda = 0.01, control = cd_control())
  visible <- coef(fit, layer = "visible")
  shifts <- abs(coef(fit)[-1L, 1L] * visible$sd^2)
  expect_cd_within(c(mean(shifts[1:200]), mean(shifts[201:220])), 2, 0.2)
})

test_that("options combine, and keep their promises", {
  set.seed(9)
  for (case in 1:16) {
    maybe <- function(value, otherwise = NULL) if (stats::runif(1L) < 0.5) value else otherwise
    x <- three_modules(maybe("gaussian", "binomial"), 50L, 70L)$x
    x[maybe(sample(length(x), 100L))] <- NA
    lower <- maybe(0, -Inf)
    most <- maybe(2L, 4L)
    control <- cd_control(maybe("cd", "pcd"), cd.steps = maybe(2, 1), epochs = 30,
                          l1 = maybe("proximal", "subgradient"), batch.size = maybe(7),
                          momentum = maybe(0.9), init = maybe("spectral", "random"))
    offset <- maybe(stats::rnorm(50L, sd = 0.3))
    fit <- suppressWarnings(rbmnet(
      x, nhidden = 4, alpha = maybe(1, 0.3), lambda = c(0.04, 0.01), exclude = 5L, relax = TRUE,
      weights = maybe(stats::rexp(50L)), offset = offset,
      lower.limits = lower, upper.limits = 0.9, sparsity = maybe(0.3), cardinality = most,
      control = control
    ))
    penalised <- as.matrix(coef(fit, s = 0.01, gamma = 1))[-1L, ]
    relaxed <- as.matrix(coef(fit, s = 0.01, gamma = 0))[-1L, ]
    expect_true(all(is.finite(all_coefficients(fit))))
    expect_true(any(penalised != 0) && all(penalised[5L, ] == 0))
    expect_true(all(relaxed[penalised == 0] == 0))
    expect_true(all(c(penalised, relaxed) >= lower & c(penalised, relaxed) <= 0.9 + 1e-12))
    states <- expecting_advice(predict(fit, x, s = 0.01, type = "state", newoffset = offset),
                               "dead examples")
    expect_lte(max(rowSums(states)), most)
  }
})

test_that("eCD beats the fixed-variance reference on held-out glioblastomas", {
  x <- extended_cohort("gbm_rsem")$x
  test <- seq(4L, nrow(x), by = 4L)
  x <- x[, order(apply(x[-test, ], 2L, stats::var), decreasing = TRUE)[1:3000]]
  scores <- assess.rbmnet(seeded_fit(x[-test, ], alpha = 1, control = cd_control()), x[test, ])
  expect_gt(max(scores$loglik - scores$null.loglik), 303)
})

test_that("a large sparse RBM keeps its units and its target, and gains on held-out tumours", {
  x <- extended_cohort("pancan_rnaseq_3k")$x
  test <- seq(4L, nrow(x), by = 4L)
  x <- x[, order(apply(x[-test, ], 2L, stats::var), decreasing = TRUE)[1:1000]]
  fit <- seeded_fit(x[-test, ], nhidden = 50, alpha = 1, lambda = 0.015, sparsity = 0.1,
                    control = cd_control())
  scores <- assess.rbmnet(fit, x[test, ])
  expect_true(fit$converged)
  expect_gt(fit$nunits, 25L)
  expect_cd_within(mean(predict(fit, x[-test, ], type = "response")), 0.1, 0.02)
  expect_gt(scores$loglik - scores$null.loglik, 150)
})
