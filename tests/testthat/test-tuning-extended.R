# 200 x 4,000: eight causes, each on in 35% of samples, each moving its own 50 features.
module_data <- function(family) {
  causes <- matrix(rbinom(200L * 8L, 1L, 0.35), 200L)
  shift <- cbind(causes[, rep(1:8, each = 50L)] - 0.5, matrix(0, 200L, 3600L)) *
    rep(sample(c(-1, 1), 4000L, TRUE), each = 200L)
  if (family == "gaussian") 1.2 * shift + rnorm(length(shift)) else
    (runif(length(shift)) < plogis(2.4 * shift)) + 0
}

module_f1 <- function(cv, ...) {
  support <- as.matrix(coef(cv, ...)[-1L, ] != 0) + 0
  hits <- rowsum(support[1:400, ], rep(1:8, each = 50L))
  mean(apply(2 * t(hits) / (colSums(support) + 50), 2L, max))
}

test_that("tuning recovers planted modules, and stability tells their genes from noise", {
  extended_path()
  withr::local_seed(1L)
  x <- module_data("gaussian")
  cv <- without_advice(cv.rbmnet(x, nhidden = c(4, 8, 16), relax = TRUE))
  expect_true(cv$nhidden.min != 4L)
  expect_gte(module_f1(cv), 0.85)
  expect_gte(module_f1(cv, nhidden = 8), 0.85)
  stable <- stability.rbmnet(cv, x, nsubsamples = 20L, nhidden = 8)
  expect_gt(min(stable$units$reproducibility), 0.8)
  expect_gt(mean(stable$features$frequency[1:400] >= 0.8), 0.9)
  expect_lt(max(stable$features$frequency[-(1:400)]), 0.8)
})

test_that("tuning recovers planted modules of binomial features", {
  extended_path()
  withr::local_seed(1L)
  cv <- cv.rbmnet(module_data("binomial"), nhidden = 8L, relax = TRUE, dfmax = 1500L)
  expect_gte(module_f1(cv), 0.85)
})

test_that("the curve on a whole transcriptome is smooth, with its minimum inside the path", {
  x <- extended_cohort("gbm_rsem")$x
  cv <- withr::with_seed(1L, cv.rbmnet(x))
  best <- cv$index[["min", 1L]]
  expect_true(best > 2L && best < length(cv$lambda) - 1L)
  # It falls to the minimum and then rises: no step the wrong way reaches 1% of the gain.
  wrong_way <- diff(cv$cvm) * ifelse(seq_along(cv$cvm[-1L]) < best, 1, -1)
  expect_lt(max(wrong_way), 0.01 * (cv$cvm.null - cv$cvm[best]))
  expect_lt(cv$cvsd[best], 0.25 * (cv$cvm.null - cv$cvm[best]))
})
