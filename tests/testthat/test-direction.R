x <- two_cause_data()
x[, c(2L, 8L)] <- 10 - x[, c(2L, 8L)]

test_that("every feature that is printed or drawn has its sign", {
  fit <- small_fit(x, lambda = 0.1)
  top <- signatures(fit, n = 6)
  signed <- paste0(ifelse(top$weight > 0, "+", "-"), top$feature)
  expect_setequal(signed, paste0(c("+", "-", "+", "+", "+", "+"), "g", 1:12))
  expect_identical(summary(fit)$units$top, c(toString(signed[1:3]), toString(signed[7:9])))
  expect_output(print(summary(fit)), toString(signed[1:3]), fixed = TRUE)
  expect_true(all(signed %in% drawn_text(plot(fit, type = "genes", n = 6))))
  expect_true(all(signed %in% drawn_text(plot(fit, type = "signatures", newx = x, n = 6))))
  expect_true(all(signed %in% sub(" .*", "", drawn_text(plot(fit)))))

  calls <- two_cause_calls()
  calls[, 2L] <- 1 - calls[, 2L]
  fit <- small_fit(calls, lambda = 0.05)
  labels <- drawn_text(plot(fit, type = "oncoprint", newx = calls, n = 6))
  expect_true(any(grepl("^\\+m1 \\d+%$", labels)) && any(grepl("^-m2 \\d+%$", labels)))
})

test_that("a flip turns the units round, and leaves the distribution as it was", {
  blocks <- list(expression = replace(x, 1:5 * 70L, NA), calls = two_cause_calls())
  batch <- rep(c("a", "b"), 30L)
  fit <- small_fit(blocks, nhidden = 3L, linear = 1, relax = TRUE, covariates = batch)
  flipped <- flip_units(fit, c("H1", "H3"))
  for (gamma in 0:1) {
    for (s in c(0.05, 0.04)) {
      both <- function(type) {
        lapply(list(fit, flipped), predict, blocks, s, type, gamma = gamma, newcovariates = batch)
      }
      for (type in c("loglik", "reconstruction")) {
        expect_equal(both(type)[[2L]], both(type)[[1L]], tolerance = if (s == 0.05) 1e-8 else 1e-2)
      }
      expect_equal(both("link")[[2L]], sweep(both("link")[[1L]], 2L, c(-1, 1, -1), "*"),
                   tolerance = if (s == 0.05) 1e-8 else 1e-2)
    }
  }
  expect_equal(flip_units(flipped, c(1, 3))$models, fit$models)
  expect_equal(summary(flipped)$units$activity[1L], 1 - summary(fit)$units$activity[1L])
  expect_equal(summary(flipped)$units$share, summary(fit)$units$share)
  expect_false(any(grepl("dead examples", utils::capture.output(summary(flipped)))))
  expect_identical(flip_units(fit, 3)$dead.examples, fit$dead.examples)
  local_null_device()
  expect_refusal(plot(flipped, type = "activity"), "`newx`")
})

test_that("a flip reaches a cross-validation and the tests, and survives shorten()", {
  cv <- small_cv(x)
  expect_equal(predict(flip_units(cv, 2), x)[, 2L], -predict(cv, x)[, 2L])
  fit <- small_fit(x, lambda = 0.05)
  short <- signatures(flip_units(shorten(fit, x, 4), 1))
  expect_identical(sign(short$statistic), sign(short$weight))
  expect_equal(signatures(shorten(flip_units(fit, 1), x, 4)), short, tolerance = 1e-2)
})

test_that("a flip that would be another model is refused", {
  expect_refusal(flip_units(small_fit(x, lambda = 0.1, sparsity = 0.4), 1), "`sparsity`")
  expect_refusal(flip_units(small_fit(x, lambda = 0.1, lower.limits = 0), 1), "`lower.limits`")
  limited <- small_fit(x, nhidden = 3L, lambda = 0.1, linear = 1,
                       cardinality = c(min = 1, max = 1))
  expect_refusal(flip_units(limited, 1), "`cardinality`")
  expect_equal(predict(flip_units(limited, 3), x, type = "loglik"),
               predict(limited, x, type = "loglik"))
  expect_refusal(flip_units(limited, 4), "H1 to H3")
  expect_refusal(flip_units(limited), "`units` is needed")
  expect_refusal(flip_units(x, 1), "must be a fit")
})
