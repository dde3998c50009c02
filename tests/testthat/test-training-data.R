x <- two_cause_data()

test_that("a refit refuses other data with the same shape, names and margins", {
  fit <- small_fit(x)
  swapped <- x
  swapped[3:4, 5:6] <- x[3:4, 5:6] + c(1, -1, -1, 1) * 1e-4
  expect_refusal(coef(fit, 0.07, exact = TRUE, x = swapped), "but has other values")
  expect_refusal(training_input(fit, x[c(2:1, 3:60), ]), "same order")
  expect_refusal(stability.rbmnet(fit, swapped, 0.05), "data of the fit")
  expect_refusal(training_input(fit, x[-1L, ]), "its 60 samples")
  calls <- two_cause_calls()
  expect_refusal(training_input(small_fit(calls), replace(calls, which(calls == 0)[1L], NA)),
                 "other values")
})

test_that("the same data are accepted in another storage, column order or rounding", {
  x[c(2L, 100L)] <- NA
  fit <- small_fit(x)
  for (same in list(as_dgc(x), x[, 24:1], signif(x, 15L), as.data.frame(x))) {
    expect_equal(as.matrix(training_input(fit, same)$blocks$x), x)
  }
})

test_that("a fit of format 1 knows its data by their margins", {
  shares <- function(x) x / rowSums(x)
  fit <- small_fit(shares(x), weights = rep(0:2, 20L))
  fit$training$digest <- NULL
  fit$training$checksum <- sum(2 + sin(1:60))
  expect_identical(training_input(fit, shares(x))$blocks$x, shares(x))
  expect_refusal(training_input(fit, shares(x + 1)), "data of the fit")
})
