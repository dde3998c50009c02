x <- two_cause_data()
fit <- small_fit(x)

test_that("coefficients give the link, and the link gives the other types", {
  weights <- coef(fit, s = 0.05)
  expect_s4_class(weights, "dgCMatrix")
  expect_identical(dimnames(weights), list(c("(Intercept)", colnames(x)), c("H1", "H2")))
  link <- as.matrix(cbind(1, x) %*% weights)
  expect_equal(predict(fit, x, 0.05), link)
  expect_equal(predict(fit, x, 0.05, "response"), plogis(link), tolerance = 1e-6)
  expect_equal(predict(fit, x, 0.05, "state"), (link > 0) + 0)
  expect_identical(predict(fit, s = 0.05, type = "coefficients"), weights)
  expect_identical(predict(fit, s = 0.05, type = "nonzero")$H2, which(weights[-1L, 2L] != 0))
  visible <- coef(fit, 0.05, layer = "visible")
  expect_named(visible, c("feature", "family", "bias", "sd", "center", "scale"))
  expect_equal(visible$center, unname(colMeans(x)))
  means <- t(visible$bias + visible$sd^2 * as.matrix(weights[-1L, ] %*% t(plogis(link))))
  expect_equal(predict(fit, x, 0.05, "reconstruction"), means, tolerance = 1e-6)
  energy <- colSums((t(x) - visible$bias)^2 / (2 * visible$sd^2)) - rowSums(log1p(exp(link)))
  expect_equal(predict(fit, x, 0.05, "free.energy"), energy)
  expect_lt(sd(predict(fit, x, 0.05, "loglik") + energy), 1e-8)
})

test_that("several lambdas add a last dimension, in the order given", {
  expect_identical(dim(predict(fit, x)), c(60L, 2L, 3L))
  expect_identical(predict(fit, x, c(0.02, 0.1))[, , 2L], predict(fit, x, 0.1))
  expect_identical(predict(fit, x, type = "loglik")[, 3L], predict(fit, x, 0.02, "loglik"))
  expect_length(coef(fit), 3L)
  expect_refusal(predict(fit, x, type = "reconstruction"), "one value of `s`")
  expect_refusal(coef(fit, "lambda.min"), "cv.rbmnet")
  expect_refusal(coef(fit, NA), "`s`")
})

test_that("a lambda between two is interpolated, and one outside warns", {
  ends <- coef(fit, c(0.1, 0.05))
  expect_equal(coef(fit, 0.06)[-1L, ], 0.2 * ends[[1L]][-1L, ] + 0.8 * ends[[2L]][-1L, ])
  loglik <- colMeans(predict(fit, x, c(0.1, 0.075, 0.05), "loglik"))
  expect_true(all(diff(loglik) > 0))
  expect_advice(outside <- coef(fit, 1), "outside the path")
  expect_identical(outside, ends[[1L]])
  birth <- small_fit(x, lambda = c(10, 0.05))
  expect_identical(coef(birth, 1), coef(birth, 0.05))
  expect_identical(coef(birth, 9), coef(birth, 10))
})

test_that("exact = TRUE refits with the fit's own settings and units", {
  weights <- rep(1:3, 20L)
  control <- rbmnet.control(thresh = 1e-6)
  coarse <- small_fit(x, weights = weights, exclude = 1, lambda = c(0.15, 0.02), control = control)
  direct <- small_fit(x, weights = weights, exclude = 1, lambda = c(0.15, 0.07, 0.02),
                      control = control)
  expect_equal(coef(coarse, 0.07, exact = TRUE, x = x), coef(direct, 0.07), tolerance = 1e-3)
  expect_silent(predict(coarse, x, 0.01, exact = TRUE, x = x[, 24:1]))
  expect_refusal(coef(coarse, 0.07, exact = TRUE), "needs the training data")
  expect_refusal(coef(coarse, 0.07, exact = TRUE, x = x[60:1, ]), "data of the fit")
  expect_refusal(predict(coarse, x = x), "`newx`")
})

test_that("gamma selects the refit or the penalised fit", {
  relaxed <- small_fit(x, relax = TRUE)
  expect_identical(coef(relaxed), coef(relaxed, gamma = 0))
  expect_equal(coef(relaxed, gamma = 1), coef(fit))
  expect_gt(sum(abs(last_weights(relaxed))), sum(abs(last_weights(fit))))
  expect_output(print(relaxed), "%Dev R")
  expect_refusal(coef(relaxed, gamma = 0.5), "not a valid model")
  expect_refusal(coef(fit, gamma = 0), "relax = TRUE")
})

test_that("dead units keep their columns unless dropped", {
  spare <- without_advice(small_fit(x, nhidden = 5L, lambda = c(10, 0.12)))
  live <- names(which(colSums(last_weights(spare) != 0) > 0))
  expect_length(live, 2L)
  expect_identical(ncol(predict(spare, x, 0.12)), 5L)
  expect_identical(colnames(coef(spare, 0.12, drop.dead = TRUE)), live)
  expect_identical(predict(spare, x, 0.12, drop.dead = TRUE), predict(spare, x, 0.12)[, live])
  expect_identical(dim(predict(spare, x, 10, drop.dead = TRUE)), c(60L, 0L))
})

test_that("new samples are matched by name", {
  link <- predict(fit, x, 0.1)
  expect_identical(predict(fit, cbind(extra = 1, x[, 24:1]), 0.1), link)
  expect_equal(predict(fit, Matrix::Matrix(x[, 24:1], sparse = TRUE), 0.1), link)
  expect_equal(predict(fit, x[3L, , drop = FALSE], 0.1), link[3L, , drop = FALSE])
  expect_equal(predict(fit, rev(x[3L, ]), 0.1)[1L, ], link[3L, ])
  expect_equal(unname(predict(fit, unname(x), 0.1)), unname(link))
  expect_refusal(predict(fit, x[, -c(1L, 7L)]), "lacks 2 features that the model uses: g1, g7")
  expect_refusal(predict(fit, unname(x)[, -1L]), "24 features")
  expect_refusal(predict(fit, t(x)), "Transpose")
  expect_refusal(predict(fit), "`newx` is needed")
  expect_refusal(predict(fit, newdata = x), "Unknown argument: `newdata`")
  expect_refusal(predict(fit, x, rescal = TRUE), "Did you mean `rescale`")
  expect_refusal(predict(fit, replace(x, 1L, Inf)), "Inf at \\[t1, g1\\]")
  expect_refusal(predict(fit, cbind(x, g1 = 0)), "repeats the features g1")
})

test_that("absent features are missing, never zero", {
  unused <- which(rowSums(as.matrix(coef(fit, 0.1))[-1L, ] != 0) == 0)[1L]
  expect_equal(predict(fit, x[, -unused], 0.1), predict(fit, x, 0.1))
  expect_refusal(predict(fit, x[, -unused], 0.1, "loglik"), "lacks 1 feature")
  size <- abs(last_weights(fit)) * coef(fit, 0.02, layer = "visible")$scale
  shares <- round(100 * colSums(size[-(1:2), ]) / colSums(size))
  expect_message(link <- predict(fit, x[, -(1:2)], 0.02, absent = "missing"),
                 sprintf("H1 %d%%, H2 %d%%", shares[1L], shares[2L]))
  holed <- x
  holed[, 1:2] <- NA
  expect_equal(link, predict(fit, holed, 0.02))
  sparse <- Matrix::Matrix(x[, -(1:2)], sparse = TRUE)
  expect_equal(without_advice(predict(fit, sparse, 0.02, absent = "missing")), link)
  expect_gt(cor(predict(fit, holed, 0.02, "reconstruction")[, 1L], x[, 1L]), 0.7)
})

test_that("genes that a new MAF lacks count as zero on request", {
  calls <- two_cause_calls()
  mutated <- small_fit(calls)
  expect_refusal(predict(mutated, calls[, -(1:3)]), 'not mutated.*absent = "zero"')
  for (type in c("link", "loglik")) {
    expect_identical(predict(mutated, calls[, -(1:3)], type = type, absent = "zero"),
                     predict(mutated, calls * (col(calls) > 3L), type = type))
  }
})

test_that("another platform is rescaled, or refused", {
  other <- t(t(x) * (1:24) / 4 + 20)
  expect_refusal(predict(fit, other), "rescale = TRUE")
  expect_refusal(predict(fit, x + 3), "off by")
  expect_advice(predict(fit, x + rep(c(3, -3), each = 60L)), "off by")
  expect_advice(predict(fit, scale(x, scale = FALSE) / 10 + rep(colMeans(x), each = 60L)), "sd is")
  expect_message(rescaled <- predict(fit, other, rescale = TRUE), "same mix.*rank",
                 class = "rbmnet_message")
  expect_equal(rescaled, predict(fit, x))
  expect_refusal(predict(fit, other[1L, ], rescale = TRUE), "needs a cohort")
  for (row in 1:15) expect_silent(predict(fit, x[row, ]))
})

test_that("an offset is asked for only where it matters", {
  calls <- two_cause_calls()
  burden <- setNames(seq(-0.5, 0.5, length.out = 60L), rownames(calls))
  adjusted <- small_fit(calls, offset = burden)
  expect_identical(predict(adjusted, calls), predict(adjusted, calls, newoffset = burden))
  expect_refusal(predict(adjusted, calls, type = "loglik"), "needs `newoffset`")
  expect_refusal(predict(adjusted, replace(calls, 1L, NA)), "needs `newoffset`")
  expect_identical(predict(adjusted, calls, type = "loglik", newoffset = rev(burden)),
                   predict(adjusted, calls, type = "loglik", newoffset = unname(burden)))
  expect_refusal(predict(fit, x, newoffset = burden), "has none")
  expect_refusal(simulate(adjusted, s = 0.05), "needs `newoffset`")
  expect_gt(mean(simulate(adjusted, 200, 1, 0.05, newoffset = 2)),
            mean(simulate(adjusted, 200, 1, 0.05, newoffset = -2)) + 0.2)
})

test_that("simulate() is seeded, and clamps units", {
  withr::local_seed(5L)
  before <- .Random.seed
  draws <- simulate(fit, 400, seed = 1, s = 0.02, hidden = c(H2 = 1))
  expect_identical(.Random.seed, before)
  expect_identical(simulate(fit, 400, seed = 1, s = 0.02, hidden = c(NA, 1)), draws)
  expect_identical(dimnames(draws), list(NULL, colnames(x)))
  expect_true(all(attr(draws, "hidden")[, "H2"] == 1))
  expect_gt(mean(predict(fit, draws, 0.02, "state")[, "H2"]), 0.95)
  expect_refusal(simulate(fit), "one value of `s`")
  expect_refusal(simulate(fit, s = 0.02, hidden = c(H3 = 1)), "H1 to H2")
  expect_refusal(simulate(fit, s = 0.02, hidden = c(0.5, 1)), "0, 1 or NA")
  expect_refusal(simulate(small_fit(x, cardinality = 1), s = 0.02, hidden = c(1, 1)), "cardinality")
})

test_that("a fit in another format is refused", {
  fit$format.version <- fit$format.version + 1L
  expect_refusal(coef(fit), "format")
})

test_that("under a cardinality limit the state is the most probable allowed one", {
  x <- caused_data("gaussian", p = 30L)
  newx <- withr::with_seed(1L, x + rnorm(length(x), sd = 4))
  for (limits in list(c(min = 0, max = 1), c(min = 2, max = 3))) {
    fit <- withr::with_seed(1L, without_advice(
      rbmnet(x, nhidden = 4L, lambda = 0.01, cardinality = limits)
    ))
    states <- oracle_states(4L, limits[["min"]], limits[["max"]])
    link <- predict(fit, newx, 0.01)
    state <- predict(fit, newx, 0.01, "state")
    expect_true(all(rowSums(state) >= limits[["min"]] & rowSums(state) <= limits[["max"]]))
    expect_equal(rowSums(link * state), apply(tcrossprod(link, states), 1L, max))
  }
})
