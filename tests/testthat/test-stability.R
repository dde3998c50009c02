test_that("the assignment is the best of all permutations", {
  withr::local_seed(1L)
  orders <- as.matrix(expand.grid(rep(list(1:5), 5L)))
  orders <- orders[apply(orders, 1L, anyDuplicated) == 0L, ]
  for (trial in 1:60) {
    cost <- matrix(round(runif(25L), one_of(0L, 1L, 8L)), 5L)
    total <- function(order) sum(cost[cbind(1:5, order)])
    found <- cheapest_assignment(cost)
    expect_setequal(found, 1:5)
    expect_equal(total(found), min(apply(orders, 1L, total)))
  }
})

test_that("units are matched up to order and flips, and a dead unit matches nothing", {
  withr::local_seed(1L)
  weights <- cbind(matrix(rnorm(90L), 30L), 0)
  other <- weights[, c(3L, 4L, 1L, 2L)] %*% diag(c(-2, 1, 1, -1))
  expect_equal(match_by_cosine(as_dgc(weights), as_dgc(other)),
               list(unit = c(3L, 4L, 1L, 2L), similarity = c(1, 1, 1, 0)))
})

test_that("true features are selected every time, by their own unit", {
  x <- two_cause_data(n = 120L)
  fit <- small_fit(x, lambda = 0.15)
  stable <- withr::with_seed(1L, stability.rbmnet(fit, x, nsubsamples = 10L))
  expect_true(all(stable$units$reproducibility > 0.95))
  expect_identical(stable$units$nstable, c(6L, 6L))
  expect_identical(stable$features$unit.frequency[1:12], rep(1, 12L))
  expect_lt(max(stable$features$frequency[13:24]), 0.6)
  owner <- colnames(coef(fit))[max.col(abs(last_weights(fit))[1:12, ])]
  expect_identical(stable$features$unit[1:12], owner)
  expect_identical(unname(apply(stable$frequency, 1L, max)), stable$features$unit.frequency)
  expect_identical(stable$features$selected, unname(rowSums(last_weights(fit) != 0) > 0))
  expect_output(print(stable), "10 subsamples of 50%")
  local_null_device()
  expect_identical(plot(stable, units = "H2", main = "Title"), stable)
  expect_refusal(plot(stable, units = 3), "from H1 to H2")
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
  expect_refusal(stability.rbmnet(x, x), "must be a fit")
})
