# Large data are cut into panels and read in single precision, which small tests never reach.

test_that("links and deviances of wide and of tall data equal plain R's", {
  for (shape in list(c(130L, 8003L), c(2101L, 500L))) {
    for (family in c("gaussian", "binomial")) {
      x <- planted_support_data(family, 1L, shape[1L], shape[2L], modules = 2L, size = 150L)$x
      fit <- withr::with_seed(1L, rbmnet(x, nhidden = 2L, lambda = 0.05))
      expect_gte(fit$nfeatures, 250L)
      expect_equal(predict(fit, x, 0.05), as.matrix(cbind(1, x) %*% coef(fit, 0.05)),
                   ignore_attr = TRUE)

      x[seq(5L, length(x), by = 4999L)] <- NA
      fit <- withr::with_seed(1L, rbmnet(x, nhidden = 2L, lambda = c(1e3, 0.05)))
      deviance <- vapply(fit$lambda, function(s) {
        means <- predict(fit, x, s, "reconstruction")
        losses <- if (family == "gaussian") t(t(x - means) / fit$scale)^2 else
          -2 * log(ifelse(x == 1, means, 1 - means))
        sum(losses, na.rm = TRUE)
      }, 0)
      expect_equal(fit$nulldev, deviance[1L], tolerance = 1e-6)
      expect_equal(fit$dev.ratio[2L], 1 - deviance[2L] / deviance[1L], tolerance = 1e-4)
    }
  }
})

test_that("merging like samples leaves the deviance as it is, with weights and an offset", {
  withr::local_seed(1L)
  causes <- matrix(rbinom(6000L, 1L, 0.3), 3000L)
  offset <- sample(c(-0.5, 0, 1), 3000L, TRUE) + rnorm(3000L, sd = 0.01)
  weights <- runif(3000L, 0.1, 3)
  logits <- offset - 3 + cbind(causes[, rep(1:2, 10L)] * 3, matrix(0, 3000L, 330L))
  x <- matrix(rbinom(length(logits), 1L, plogis(logits)), 3000L)
  fit <- rbmnet(x, nhidden = 2L, lambda = c(1e3, 0.01, 0.001), weights = weights, offset = offset)
  deviance <- vapply(fit$lambda, function(s) {
    means <- predict(fit, x, s, "reconstruction", newoffset = offset)
    -2 * sum(weights * log(ifelse(x == 1, means, 1 - means)))
  }, 0)
  expect_identical(fit$nunits, c(0L, 2L, 2L))
  expect_equal(fit$nulldev * (1 - fit$dev.ratio), deviance, tolerance = 1e-6)
})
