test_that("units are matched up to order and flips, and a dead unit matches nothing", {
  withr::local_seed(1L)
  weights <- cbind(matrix(rnorm(90L), 30L), 0)
  other <- weights[, c(3L, 4L, 1L, 2L)] %*% diag(c(-2, 1, 1, -1))
  expect_equal(match_by_cosine(as_dgc(weights), as_dgc(other)),
               list(unit = c(3L, 4L, 1L, 2L), similarity = c(1, 1, 1, 0), sign = c(1, -1, -1, 0)))
})

test_that("true features are selected every time, by their own unit", {
  x <- two_cause_data(n = 120L)
  x[, 2L] <- -x[, 2L]
  fit <- small_fit(x, lambda = 0.02)
  stable <- withr::with_seed(1L, stability.rbmnet(fit, x, nsubsamples = 10L))
  expect_true(all(stable$units$reproducibility > 0.95))
  expect_identical(stable$units$nstable, c(6L, 6L))
  expect_identical(stable$features$unit.frequency[1:12], rep(1, 12L))
  expect_lt(max(stable$features$frequency[13:24]), 0.6)
  expect_lt(mean(stable$features$frequency[13:24]), 0.05)
  owner <- colnames(coef(fit))[max.col(abs(last_weights(fit))[1:12, ])]
  expect_identical(stable$features$unit[1:12], owner)
  expect_identical(unname(apply(stable$frequency, 1L, max)), stable$features$unit.frequency)
  expect_identical(stable$features$selected, colnames(x) %in% signatures(shorten(fit, x))$feature)
  expect_identical(stable$features$direction[1:12], replace(rep("up", 12L), 2L, "down"))
  expect_match(stable$units$top, "^[+-]g\\d+, [+-]g\\d+, [+-]g\\d+$")
  expect_gt(mean(stable$samples, na.rm = TRUE), 0.99)
  expect_output(print(stable), "10 subsamples of 50%")
  local_null_device()
  expect_identical(plot(stable, units = "H2", main = "Title"), stable)
  expect_refusal(plot(stable, units = 3), "from H1 to H2")
})

test_that("the counts are those of shorten() and predict() on each subsample", {
  x <- two_cause_data()
  x[, 1:6] <- x[, 1:6] + 1.5 * sin(1:60)
  batch <- rep(c("a", "b"), 30L)
  x <- x + 2 * (batch == "a")
  fit_to <- function(rows) small_fit(x[rows, ], lambda = 0.05, covariates = batch[rows])
  fit <- flip_units(fit_to(1:60), 2)
  states <- function(fit) predict(fit, x, type = "state", newcovariates = batch)
  subsamples <- withr::with_seed(1L, draw_subsamples(4L, 0.7, training_input(fit, x)))
  counts <- agreed <- 0
  for (rows in subsamples) {
    refit <- fit_to(rows)
    correlation <- stats::cor(last_weights(fit), last_weights(refit))
    match <- max.col(abs(correlation))
    short <- shorten(refit, x[rows, ], c(3, 5)[order(match)], fdr = 0.01)
    counts <- counts + (last_weights(short)[, match] != 0)
    is_same <- states(refit)[, match] == states(fit)
    agreed <- agreed + (!rows) * sweep(is_same, 2L, correlation[cbind(1:2, match)] > 0, "==")
  }
  stable <- withr::with_seed(1L, stability.rbmnet(fit, x, nsubsamples = 4L, fraction = 0.7,
                                                  size = c(3, 5), fdr = 0.01))
  expect_equal(as.matrix(stable$frequency), counts / 4, ignore_attr = TRUE)
  expect_equal(stable$samples, agreed / (4 - Reduce(`+`, subsamples)), ignore_attr = TRUE)
  expect_identical(dimnames(stable$samples), list(NULL, c("H1", "H2")))
  expect_output(print(stable), "sure is the share")
})

test_that("`ntop` on a matrix read in blocks gives what `exclude` does in memory", {
  skip_if_not_installed("DelayedArray")
  x <- two_cause_data(n = 80L, p = 40L)[, 40:1]
  lazy <- DelayedArray::DelayedArray(x)
  fit <- small_fit(lazy, lambda = 0.05, ntop = 16)
  oracle <- small_fit(x, lambda = 0.05, exclude = function(x) rank(-apply(x, 2L, var)) > 16)
  expect_equal(signatures(shorten(fit, lazy, 4)), signatures(shorten(oracle, x, 4)),
               tolerance = 1e-3)
  expect_equal(withr::with_seed(1L, stability.rbmnet(fit, lazy, nsubsamples = 3L, size = 4)),
               withr::with_seed(1L, stability.rbmnet(oracle, x, nsubsamples = 3L, size = 4)),
               tolerance = 1e-3)
})

test_that("only binary units have states, and `fdr = 1` counts every weight", {
  x <- two_cause_data()
  for (linear in 1:2) {
    fit <- small_fit(x, lambda = 0.05, linear = linear)
    stable <- withr::with_seed(1L, stability.rbmnet(fit, x, nsubsamples = 2L, size = Inf, fdr = 1))
    expect_identical(dim(stable$samples), c(60L, 2L - linear))
    expect_identical(sum(stable$units$nfeatures), fit$df)
  }
})

test_that("a unit fitted to noise is not reproducible", {
  x <- two_cause_data(p = 200L)
  fit <- small_fit(x, nhidden = 3L, lambda = 0.04)
  stable <- withr::with_seed(1L, stability.rbmnet(fit, x, nsubsamples = 6L))
  scores <- sort(stable$units$reproducibility)
  expect_lt(scores[1L], scores[2L] / 2)
})

test_that("subsamples keep patients whole, and use the fit's settings", {
  x <- with_aliquots(two_cause_data())
  # The fit keeps the function without its frame, so it reports through a condition.
  rule <- function(x) {
    signalCondition(structure(list(rows = rownames(x)), class = c("seen", "condition")))
    "g1"
  }
  cv <- without_advice(small_cv(x, exclude = rule, nhidden = 1:2))
  patients <- table(substr(rownames(x), 1L, 12L))
  count <- 0L
  stable <- withCallingHandlers(
    stability.rbmnet(cv, x, nsubsamples = 3L, nhidden = 1, fraction = 0.75),
    seen = function(seen) {
      drawn <- table(substr(seen$rows, 1L, 12L))
      expect_identical(c(drawn), c(patients[names(drawn)]))
      expect_length(drawn, 30L)
      count <<- count + 1L
    }
  )
  expect_identical(count, 3L)
  expect_identical(stable$units$unit, "H1")
  expect_identical(stable$features$frequency[1L], 0)
  expect_identical(stable$lambda, summary(cv, nhidden = 1)$lambda)
})

test_that("the null model has no reproducibility, and bad arguments are refused", {
  x <- two_cause_data()
  fit <- small_fit(x, lambda = c(100, 0.1))
  stable <- stability.rbmnet(fit, x, 100, 2L)
  expect_identical(stable$units$reproducibility, c(NA_real_, NA_real_))
  expect_output(print(stable), "null model")
  expect_refusal(stability.rbmnet(fit, x), "one value of `s`")
  expect_refusal(stability.rbmnet(fit, s = 0.1), "as `x`")
  expect_refusal(stability.rbmnet(fit, x[60:1, ], 0.1), "data of the fit")
  expect_refusal(stability.rbmnet(fit, x, 0.1, fraction = 0.02), "at least 2 patients")
  expect_refusal(stability.rbmnet(fit, x, 0.1, fractoin = 0.2), "Did you mean `fraction`")
  expect_refusal(stability.rbmnet(fit, x, 0.1, size = 0), "`size`")
  expect_refusal(stability.rbmnet(fit, x, 0.1, fdr = 2), "`fdr`")
  expect_refusal(stability.rbmnet(x, x), "must be a fit")
})
