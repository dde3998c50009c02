test_that("the separation is that of the most likely pair of normals", {
  withr::local_seed(1L)
  values <- 7 + 3 * c(rnorm(150L), rnorm(50L, 3.5))
  loss <- function(p) {
    -sum(log(plogis(p[1L]) * dnorm(values, p[2L], exp(p[4L])) +
               plogis(-p[1L]) * dnorm(values, p[3L], exp(p[4L]))))
  }
  best <- stats::optim(c(1, 7, 17, 1), loss, method = "BFGS", control = list(reltol = 1e-12))
  single <- sum(dnorm(values, mean(values), sqrt(mean((values - mean(values))^2)), log = TRUE))
  expect_equal(two_normals(values),
               c(separation = diff(best$par[2:3]) / exp(best$par[4L]),
                 smaller = 200 * plogis(-best$par[1L]), gain = -best$value - single),
               tolerance = 1e-3)
})

test_that("chance, outliers and constants make no switch", {
  withr::local_seed(1L)
  for (n in c(12L, 30L, 100L)) {
    expect_lt(mean(link_shapes(matrix(rnorm(n * 100L), n))$shape == "switch"), 0.1)
  }
  odd <- link_shapes(cbind(c(rnorm(98L), 20, 21), 3, rep(0:1, 50L)))
  expect_identical(odd$shape, c("gradient", NA, "switch"))
  expect_identical(link_shapes(cbind(1, 2))$separation, c(NA_real_, NA_real_))
})

test_that("a unit that cuts a gradient is sure of its samples, and is no switch", {
  withr::local_seed(1L)
  n <- 200L
  x <- matrix(rnorm(n * 200L), n) + cbind(rnorm(n), 2 * (1:n %% 3L == 0L))[, rep(1:2, each = 100L)]
  for (linear in c(FALSE, TRUE)) {
    fit <- small_fit(x, lambda = 0.05, linear = linear)
    is_subtype <- abs(stats::cor(predict(fit, x), 1:n %% 3L == 0L))[, 1L] > 0.9
    units <- summary(fit, newx = x)$units
    expect_identical(units$shape, unname(ifelse(is_subtype, "switch", "gradient")))
    if (!linear) expect_gt(mean(abs(predict(fit, x, type = "response") - 0.5) > 0.49), 0.9)
  }
  expect_output(print(summary(fit, newx = x)), "separation +shape")
  expect_false("shape" %in% names(summary(fit)$units))
})

test_that("sex is a switch in the leukaemias", {
  x <- tcga_laml$expression
  fit <- rbmnet(x, lambda = 0.05, linear = TRUE)
  unit <- which.max(abs(stats::cor(predict(fit, x), as.integer(tcga_laml$clinical$sex))))
  expect_identical(summary(fit, newx = x)$units$shape[unit], "switch")
})

test_that("summary() reads new samples as predict() does", {
  x <- two_cause_data()
  batch <- rep(c("a", "b"), 30L)
  cv <- small_cv(x + 9 * (batch == "a"), covariates = batch)
  found <- summary(cv, newx = x + 9 * (batch == "a"), newcovariates = batch)
  expect_identical(found$units$shape, c("switch", "switch"))
  expect_refusal(summary(cv, newx = x), "newcovariates")
  expect_refusal(summary(cv, absent = "missing"), "`newx`")
  expect_refusal(summary(cv, nwex = x), "Did you mean `newx`")
})
