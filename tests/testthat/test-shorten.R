test_that("a shortened fit is the optimum on each unit's strongest features", {
  for (family in c("gaussian", "binomial")) {
    x <- caused_data(family, n = 80L, p = 12L)
    fit <- tight_fit(x, lambda = 0.01)
    short <- shorten(fit, x, size = c(3, 4))
    full <- as.matrix(coef(fit)[-1L, ])
    kept <- apply(-abs(full) * apply(x, 2L, stats::sd), 2L, rank) <= rep(3:4, each = 12L)
    expect_identical(as.matrix(coef(short)[-1L, ]) != 0, kept)
    short$relaxed <- short$models
    short$relaxed.deviance <- short$deviance
    expect_stationary(short, x, 0.01, gamma = 0)
    expect_equal(short$fidelity, diag(stats::cor(predict(fit, x), predict(short, x))))
    expect_gt(min(short$fidelity), 0.9)
  }
})

test_that("shorten() keeps names, transforms and covariates, and takes any fit", {
  x <- two_cause_data()
  batch <- rep(c("a", "b"), 30L)
  fit <- small_fit(2^(x - min(x)), transform = "log2", covariates = batch)
  unitnames(fit) <- c("first", "second")
  short <- shorten(fit, 2^(x - min(x)), size = c(second = 2, first = 5), s = 0.03)
  expect_identical(lengths(predict(short, type = "nonzero")), c(first = 5L, second = 2L))
  expect_identical(short$lambda, 0.03)
  expect_equal(coef(short, layer = "covariates"), coef(fit, s = 0.05, layer = "covariates"))
  expect_named(short$fidelity, c("first", "second"))

  holed <- replace(x, seq(1L, length(x), 17L), NA)
  others <- list(small_cv(x), small_fit(x, lambda = 0.05, relax = TRUE),
                 small_fit(x, lambda = 0.05, cardinality = 1),
                 small_fit(x, lambda = 0.05, sparsity = 0.4),
                 small_fit(x, lambda = 0.05, control = rbmnet.control(method = "cd")))
  for (other in others) expect_identical(shorten(other, x, 6)$df, 12L)
  expect_gt(min(shorten(small_fit(holed), holed, 6, 0.05)$fidelity), 0.9)
})

test_that("correlated units that are too many to enumerate keep their meaning", {
  withr::local_seed(1L)
  n <- 150L
  shared <- matrix(rnorm(n * 4L), n) %*% matrix(rnorm(4L * 24L), 4L)
  states <- (shared + rnorm(length(shared)) > 0) + 0
  x <- 2 * states[, rep(1:24, each = 40L)] + rnorm(n * 24L * 40L)
  short <- shorten(rbmnet(x, nhidden = 24L, alpha = 1, lambda = 0.04), x, size = 8L)
  expect_true(short$converged)
  expect_identical(short$df, 24L * 8L)
  expect_gt(min(short$fidelity), 0.9)

  # A mixture for each cause, taken as independent, is one model with signatures of that length.
  kept <- x[, rep(0:23 * 40L, each = 8L) + 1:8]
  planted <- sum(vapply(1:24, function(cause) {
    own <- kept[, (cause - 1L) * 8L + 1:8]
    density <- function(centre) exp(rowSums(stats::dnorm(own, centre, log = TRUE)))
    mean(log((density(0) + density(2)) / 2))
  }, 1))
  independent <- -sum(log(2 * pi * exp(1) * colMeans(scale(kept, scale = FALSE)^2))) / 2
  scores <- assess.rbmnet(short, x)
  expect_gt(scores$loglik - scores$null.loglik, planted - independent)
})

test_that("shorten() refuses what it cannot do", {
  x <- two_cause_data()
  fit <- small_fit(x, lambda = c(5, 0.05))
  expect_refusal(shorten(fit, x), "one value of `s`")
  expect_refusal(shorten(fit, s = 0.05), "training data")
  expect_refusal(shorten(fit, x + 1, s = 0.05), "data of the fit")
  expect_refusal(shorten(fit, x, s = 5), "no unit to shorten")
  for (size in list(0, 2.5, NA_real_, 1:3, "5", c(H1 = 2), c(H1 = 2, H3 = 2))) {
    expect_refusal(shorten(fit, x, size, 0.05), "`size`")
  }
  short <- shorten(fit, x, 5, 0.05)
  expect_refusal(coef(short, s = 0.1, exact = TRUE, x = x), "shorten")
  expect_refusal(stability.rbmnet(short, x), "shorten")
})

test_that("a unit that has lost its meaning is named", {
  expect_advice(warn_of_fidelity(c(H1 = 0.9, H2 = -0.31, H3 = NA)), "is -0.31 for H2\\.")
})
