# Rare calls of a Rasch model, in which every third sample also has six drivers.
burdened <- function(spread = 1, n = 150L, p = 120L) {
  withr::local_seed(1L)
  logits <- outer(rnorm(n, sd = spread), rnorm(p, -3.3, 0.4), `+`)
  logits[seq_len(n) %% 3L == 0L, 1:6] <- logits[seq_len(n) %% 3L == 0L, 1:6] + 4 * (spread > 0)
  matrix(rbinom(n * p, 1L, plogis(logits)), n, dimnames = list(paste0("t", 1:n), paste0("m", 1:p)))
}
calls <- burdened()
burden <- log1p(rowSums(calls))
one_unit <- function(x, ...) without_advice(small_fit(x, nhidden = 1L, lambda = 0.01, ...))
fit <- one_unit(calls)
by_hand <- one_unit(calls, offset = burden)
offset_of <- function(...) without_advice(as_input(...))$offset

test_that("the burden is the default only for rare calls whose totals are overdispersed", {
  expect_message(input <- as_input(as_dgc(calls)), 'offset = "burden"`.*`offset = FALSE`')
  expect_identical(input$offset, unname(burden))
  expect_null(expect_silent(as_input(calls, offset = FALSE))$offset)
  subtype <- burdened(0)
  subtype[1:50, 1:12] <- 1
  for (x in list(burdened(0), subtype, two_cause_calls(), tcga_laml$mutations, two_cause_data())) {
    expect_null(expect_silent(as_input(x))$offset)
  }
  expect_identical(expect_silent(as_input(subtype, offset = "burden"))$offset,
                   unname(log1p(rowSums(subtype))))
  expect_refusal(as_input(two_cause_data(), offset = "burden"), "binomial")
  expect_refusal(as_input(calls, offset = "depth"), '"burden" or FALSE')
  expect_refusal(as_input(calls, offset = TRUE), "numeric")
})

test_that("scores need no `newoffset`, and equal those with the offset given by hand", {
  expect_identical(coef(fit), coef(by_hand))
  expect_setequal(signatures(fit, n = 6)$feature, paste0("m", 1:6))
  for (type in c("link", "loglik", "free.energy", "reconstruction")) {
    expect_identical(predict(fit, cbind(extra = 1, calls[, 120:1]), type = type),
                     predict(by_hand, calls, type = type, newoffset = burden))
  }
  expect_identical(predict(fit, calls, type = "loglik", newoffset = burden + 1),
                   predict(by_hand, calls, type = "loglik", newoffset = burden + 1))
  expect_identical(assess.rbmnet(fit, calls)$loglik,
                   assess.rbmnet(by_hand, calls, newoffset = burden)$loglik)
})

test_that("the burden does not give away hidden entries", {
  expect_gt(assess.rbmnet(fit, calls)$deviance,
            assess.rbmnet(fit, calls, newoffset = burden)$deviance)
})

test_that("refits, folds and `ntop` share the burden", {
  seeded <- function(code) withr::with_seed(1L, without_advice(code))
  tuned <- function(...) seeded(cv.rbmnet(calls, nhidden = 1, lambda = 0.01, nfolds = 2, ...))$cvm
  expect_identical(tuned(), tuned(offset = burden))
  expect_identical(tuned(ntop = 30), tuned(ntop = 30, offset = burden))
  short <- seeded(shorten(fit, calls, 5))
  expect_identical(predict(short, calls, type = "loglik"),
                   predict(seeded(shorten(by_hand, calls, 5)), calls, type = "loglik",
                           newoffset = burden))
  expect_identical(seeded(stability.rbmnet(fit, calls, nsubsamples = 2))$frequency,
                   seeded(stability.rbmnet(by_hand, calls, nsubsamples = 2))$frequency)
})

test_that("genes that are missing or absent do not lower the burden", {
  holed <- replace(calls, row(calls) <= 75L & col(calls) > 60L, NA)
  expect_equal(mean(expm1(offset_of(holed))[1:75]), mean(rowSums(calls)[1:75]), tolerance = 0.1)
  expect_identical(offset_of(holed)[76:150], unname(burden[76:150]))
  absent <- without_advice(predict(fit, calls[1:75, 1:60], type = "loglik", absent = "missing"))
  expect_equal(absent, predict(fit, holed[1:75, ], type = "loglik"))
})

test_that("simulated samples have about the training burden", {
  totals <- log1p(rowSums(simulate(fit, 2000, seed = 1)))
  expect_equal(c(mean(totals), sd(totals)), c(mean(burden), sd(burden)), tolerance = 0.15)
})

test_that("among several blocks the calls have the burden, and a sample may lack them", {
  parts <- list(rna = two_cause_data(150L), mut = calls[1:120, ])
  both <- one_unit(parts)
  expect_identical(layout_field(both$layout, "has.offset"), c(rna = FALSE, mut = TRUE))
  expect_equal(offset_of(parts), unname(c(burden[1:120], rep(mean(burden[1:120]), 30L))))
  expect_identical(offset_of(parts, offset = "burden"), offset_of(parts))
  for (newx in list(parts, parts["rna"], parts["mut"])) {
    scores <- without_advice(predict(both, newx, type = "loglik", absent = "missing"))
    expect_true(all(is.finite(scores)))
  }
  twice <- list(a = calls, b = burdened(0))
  expect_refusal(as_input(twice, offset = "burden"), 'list\\(a = "burden"\\)')
  expect_identical(offset_of(twice), offset_of(twice, offset = list(a = "burden", b = FALSE)))
})
