odd_tuning <- function(n) {
  options <- odd_options(n)
  extras <- list(alpha = c(0, 1), nhidden = c(1, 3), foldid = sample(3L, n, TRUE), keep = TRUE,
                 type.measure = one_of("deviance", "mse"), likelihood = "ais")
  extras <- extras[runif(length(extras)) < 0.3]
  c(replace(options, names(extras), extras), nfolds = one_of(2L, 3L))
}

expect_valid_tuning <- function(cv, x) {
  testthat::expect_true(all(is.finite(as.matrix(cv$grid))))
  testthat::expect_true(cv$lambda.1se >= cv$lambda.min && cv$lambda.min %in% cv$rbmnet.fit$lambda)
  testthat::expect_output(print(cv), "1se")
  testthat::expect_true(all(is.finite(as.matrix(coef(cv)))))
  testthat::expect_s3_class(unless_refused(plot(cv)), "data.frame")
  testthat::expect_s3_class(unless_refused(plot(cv, type = "surface")), "data.frame")
  stable <- unless_refused(stability.rbmnet(cv, x, nsubsamples = one_of(1L, 3L)))
  if (!is.null(stable)) {
    shares <- c(stable$features$frequency, stable$similarity[, stable$units$nfeatures > 0L])
    testthat::expect_true(all(shares >= 0 & shares <= 1))
    testthat::expect_true(all(stable$features$unit.frequency <= stable$features$frequency))
    testthat::expect_output(unless_refused(plot(print(stable))), "Stability")
  }
  !is.null(stable)
}

test_that("odd shapes and options give a valid result or a refusal", {
  local_null_device()
  completed <- 0L
  for (seed in 1:40) {
    withr::local_seed(seed)
    n <- one_of(2L, 4L, 9L, 25L, 25L)
    x <- one_of(odd_block(n), odd_block(n), list(a = odd_block(n), b = odd_block(n)))
    cv <- unless_refused(do.call(cv.rbmnet, c(list(x), odd_tuning(n))))
    if (!is.null(cv)) completed <- completed + expect_valid_tuning(cv, x)
  }
  expect_gt(completed, 15L)
})
