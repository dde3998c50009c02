tuned <- function(x, ...) {
  withr::with_seed(1L, cv.rbmnet(x, nhidden = 2, nlambda = 5, foldid = rep(1:3, each = 20L), ...))
}

test_that("a sample that decides the choice is named, with its features and the remedy", {
  betas <- plogis(two_cause_data() / 4 - 6)
  betas[5L, c(2L, 8L)] <- 0.9
  said <- capture_warnings(cv <- tuned(betas))
  expect_match(said, "1 held-out sample.* t5 \\(.*in g[28], g[28].*mvalue", all = FALSE)
  expect_match(said, "chose the null model", all = FALSE)
  expect_identical(sum(coef(cv, "lambda.min")[-1L, ] != 0), 0L)
  expect_silent(tuned(betas, weights = as.numeric(1:60 != 5L)))
  expect_silent(tuned(two_cause_data()))
})

test_that("the null model at lambda.1se alone gets a message", {
  cv <- tuned(two_cause_data())
  cv$index[2L] <- match(0L, cv$nzero)
  expect_message(report_null_choice(cv), "lambda.1se.*null model", class = "rbmnet_message")
})
