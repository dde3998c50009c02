odd_covariates <- function(n) {
  level <- sample(rep_len(letters[1:3], n), replace = TRUE)
  one_of(level, level == "a", data.frame(level, again = level, other = seq_len(n) %% 2L == 0L),
         1e9 + rnorm(n), cbind(one = 1, dose = rpois(n, 1)), c("rare", rep("usual", n - 1L)))
}

test_that("odd data, options and covariates give a usable fit or a refusal", {
  withr::local_seed(1L)
  usable <- 0L
  for (round in 1:60) {
    n <- one_of(4L, 12L, 30L)
    x <- one_of(odd_block(n), odd_block(n), list(a = odd_block(n), b = odd_block(n)))
    known <- odd_covariates(n)
    options <- c(odd_options(n), list(covariates = known, ntop = one_of(NULL, 2),
                                      transform = one_of("none", "none", "none", "rank", "logcpm")))
    # The options allow only 30 iterations.
    fit <- unless_refused(expecting_advice(do.call(rbmnet, c(list(x), options)), "converge"))
    if (is.null(fit)) next
    usable <- usable + 1L
    s <- min(fit$lambda)
    with_new <- function(method, ...) {
      without_advice(method(fit, ..., s = s, newcovariates = known, newoffset = options$offset))
    }
    numbers <- c(fit$dev.ratio, coef(fit, s, layer = "covariates"), with_new(predict, x),
                 with_new(predict, x, type = "reconstruction"), with_new(assess.rbmnet, x)$loglik,
                 with_new(simulate, n))
    expect_true(all(is.finite(numbers)), label = paste("round", round))
  }
  expect_gt(usable, 25L)
})
