x <- two_cause_data()
held <- two_cause_data(30L, seed = 9L)
fit <- small_fit(x)

test_that("the likelihood is the mean of predict()'s, beside that of independent features", {
  scores <- assess.rbmnet(fit, held)
  expect_named(scores, c("lambda", "loglik", "loglik.se", "null.loglik", "deviance", "mse", "ess"))
  expect_identical(scores$ess, rep(NA_real_, 3L))
  expect_equal(scores$loglik, unname(colMeans(predict(fit, held, type = "loglik"))))
  expect_identical(scores$loglik.se, numeric(3L))
  independent <- dnorm(t(held), colMeans(x), apply(x, 2L, sd) * sqrt(59 / 60), log = TRUE)
  expect_equal(scores$null.loglik, rep(mean(colSums(independent)), 3L))
  expect_equal(assess.rbmnet(fit, held, weights = rep(1:0, c(20L, 10L))),
               assess.rbmnet(fit, held[1:20, ]))
  expect_refusal(assess.rbmnet(x, held), "must be a fit")
  expect_refusal(assess.rbmnet(fit), "`newx` is needed")
})

test_that("deviance and mse score entries that the model did not see", {
  calls <- two_cause_calls()
  both <- small_fit(list(rna = x, mut = calls))
  truth <- unname(cbind(x, calls))
  truth[3L, 1:20] <- NA
  is_hidden <- outer((0:59) %% 10L + 1L, masking_groups(48L), `==`) & !is.na(truth)
  means <- unname(predict(both, replace(truth, is_hidden, NA), 0.05, "reconstruction"))
  squares <- (truth - means)^2
  deviance <- cbind(sweep(squares[, 1:24], 2L, apply(x, 2L, var) * 59 / 60, "/"),
                    -2 * dbinom(calls, 1L, means[, 25:48], log = TRUE))
  hidden_mean <- function(loss) rowMeans(replace(loss, !is_hidden, NA), na.rm = TRUE)
  for (form in list(truth, Matrix::Matrix(truth, sparse = TRUE))) {
    scores <- assess.rbmnet(both, form, 0.05)
    expect_equal(scores$mse, mean(hidden_mean(squares)), tolerance = 1e-6)
    expect_equal(scores$deviance, mean(hidden_mean(deviance) * rowSums(!is.na(truth))),
                 tolerance = 1e-6)
  }
})

test_that("exact scores neither use nor disturb the random seed", {
  withr::local_seed(1L)
  before <- .Random.seed
  scores <- assess.rbmnet(fit, held)
  expect_identical(.Random.seed, before)
  expect_identical(withr::with_seed(2L, assess.rbmnet(fit, held)), scores)
  sampled <- assess.rbmnet(fit, held, likelihood = "ais")
  expect_identical(sampled[c("deviance", "mse")], scores[c("deviance", "mse")])
  expect_lt(max(abs(sampled$loglik - scores$loglik)), 0.3)
  expect_false(identical(.Random.seed, before))
})

test_that("a gene seen in one tumour does not dominate the held-out loss", {
  trace <- small_fit(cbind(x, rare = c(0.01, numeric(59L))))
  usual <- assess.rbmnet(trace, cbind(held, rare = 0), 0.05)
  for (row in 1:10) {
    seen <- assess.rbmnet(trace, cbind(held, rare = replace(numeric(30L), row, 1)), 0.05)
    expect_lt(usual$loglik - seen$loglik, 1)
    expect_lt(seen$deviance, 1.5 * usual$deviance)
  }
  calls <- two_cause_calls()
  never <- small_fit(cbind(calls, rare = 0))
  scores <- assess.rbmnet(never, cbind(calls, rare = 1))
  expect_true(all(is.finite(as.matrix(scores[names(scores) != "ess"]))))
})

test_that("a fit's settings can be run again on some of the rows", {
  rule <- function(x) which.max(x[1L, ])
  whole <- small_fit(x, exclude = rule, weights = rep(1:2, 30L))
  part <- subset_input(training_input(whole, x), 11:60)
  expect_identical(coef(withr::with_seed(1L, refit_path(whole, part))),
                   coef(small_fit(x[11:60, ], exclude = rule, weights = rep(1:2, 25L))))
})
