# `ntop` fits the kept features alone. The oracle is the same fit with the others in `exclude`,
# where the solver sees every feature.
x <- two_cause_data(p = 40L)
x[, 38L] <- 0.001 * (1:60 %% 9L == 0L)
x[, 39L] <- 7
x[cbind(c(3L, 8L, 9L), c(2L, 30L, 30L))] <- NA
x[, 40L] <- NA
batch <- factor(rep(1:3, 20L)[order(sin(1:60))])
below_top <- function(x, weights) {
  variance <- apply(x, 2L, function(v) {
    weighted.mean((v - weighted.mean(v, weights, na.rm = TRUE))^2, weights, na.rm = TRUE)
  })
  order(-variance)[-(1:14)]
}
options <- list(
  plain = list(), weights = list(weights = rep(c(0, 1, 2.5), c(5L, 25L, 30L)), relax = TRUE),
  covariates = list(covariates = batch), offset = list(offset = sin(1:60), covariates = batch),
  factors = list(penalty.factor = c(g1 = 3, g2 = 0.5, g30 = 9), upper.limits = c(g3 = 0.1))
)

test_that("the rest get the null model that the solver would give them", {
  for (given in options) {
    fit <- do.call(small_fit, c(list(x, ntop = 14), given))
    oracle <- do.call(small_fit, c(list(x, exclude = below_top), given))
    expect_length(fit$kept, 14L)
    expect_equal(coef(fit), coef(oracle), tolerance = 1e-3)
    expect_equal(coef(fit, 0.05, layer = "visible")[-fit$kept, ],
                 coef(oracle, 0.05, layer = "visible")[-fit$kept, ])
    for (part in c("nulldev", "null.deviance", "center", "scale", "features", "layout")) {
      expect_equal(fit[[part]], oracle[[part]], tolerance = 1e-6, label = part)
    }
    expect_equal(fit$dev.ratio, oracle$dev.ratio, tolerance = 1e-3)
    expect_equal(fit$covariates$effects, oracle$covariates$effects, ignore_attr = TRUE)
    expect_identical(fit$training$excluded, oracle$training$excluded)
  }
})

test_that("cross-validation scores every feature, whichever a fold keeps", {
  tuned <- function(...) {
    withr::local_seed(1L)
    without_advice(cv.rbmnet(x, nhidden = 2, lambda = 0.05, foldid = rep(1:3, each = 20L),
                             keep = TRUE, ...))
  }
  for (given in options) {
    cv <- do.call(tuned, c(list(ntop = 14), given))
    oracle <- do.call(tuned, c(list(exclude = below_top), given))
    expect_equal(cv$cvm.null, oracle$cvm.null)
    expect_equal(cv$fit.preval, oracle$fit.preval, tolerance = 1e-3)
    expect_equal(coef(cv), coef(oracle), tolerance = 1e-3)
  }
})

test_that("a fit with `ntop` is refitted and shortened as one with `exclude` is", {
  fit <- small_fit(x, ntop = 14)
  oracle <- small_fit(x, exclude = below_top)
  expect_equal(coef(fit, 0.07, exact = TRUE, x = x), coef(oracle, 0.07, exact = TRUE, x = x),
               tolerance = 1e-3)
  short <- lapply(list(fit, oracle), function(own) without_advice(shorten(own, x, 4, 0.05)))
  expect_equal(assess.rbmnet(short[[1L]], x), assess.rbmnet(short[[2L]], x), tolerance = 1e-3)
  expect_equal(short[[1L]]$dev.ratio, short[[2L]]$dev.ratio, tolerance = 1e-3)
  expect_refusal(shorten(fit, x[60:1, ], 4, 0.05), "data of the fit")
})

test_that("a block may be screened beside others, or be excluded whole", {
  parts <- list(a = x[-(1:5), ], calls = two_cause_calls(), b = two_cause_data(seed = 3L))
  fit <- without_advice(small_fit(parts, ntop = list(a = 14, calls = 5, b = 3),
                                  exclude = list(b = 1:24)))
  expect_equal(as.vector(table(fit$features$block[-fit$training$excluded])), c(14, 5, 0))
  expect_true(all(is.finite(without_advice(predict(fit, parts, type = "loglik")))))
})
