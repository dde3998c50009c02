folds <- rep_len(c("a", "b", "c", "c"), 60L)
lambda <- c(5, 0.1, 0.02)

# A row for each fold, from fits and scores made by hand.
assessed_folds <- function(x, column, weights = rep(1, 60L), gamma = NULL, ...) {
  withr::local_seed(1L)
  t(vapply(unique(folds), function(fold) {
    out <- folds == fold
    fit <- rbmnet(x[!out, ], weights = weights[!out], nhidden = 2L, lambda = lambda, ...)
    assess.rbmnet(fit, x[out, ], weights = weights[out], gamma = gamma)[[column]]
  }, lambda))
}

test_that("the curve equals fits and scores made by hand", {
  x <- two_cause_data()
  weights <- rep_len(c(1, 2, 0.5), 60L)
  cv <- small_cv(x, foldid = folds, weights = weights, keep = TRUE)
  loss <- -assessed_folds(x, "loglik", weights)
  excess <- loss + assessed_folds(x, "null.loglik", weights)
  totals <- as.vector(tapply(weights, folds, sum))
  expect_equal(cv$cvm, apply(loss, 2L, weighted.mean, totals), tolerance = 1e-4)
  expect_equal(cv$cvsd, sqrt(diag(cov.wt(excess, totals, method = "ML")$cov) / 2), tolerance = 1e-2)
  expect_equal(cv$cvm.null, cv$cvm[1L])
  expect_equal(cv$cvup - cv$cvlo, 2 * cv$cvsd)
  expect_identical(cv$nzero, cv$rbmnet.fit$nfeatures)
  expect_identical(cv$foldid, folds)
  expect_identical(rownames(cv$fit.preval), rownames(x))
  expect_equal(unname(apply(cv$fit.preval, 2L, weighted.mean, weights)), cv$cvm)
  expect_null(small_cv(x)$fit.preval)
})

test_that("a fold fits its own rows of positive weight, whether R or the core picks them", {
  x <- two_cause_data()
  x[x < 0] <- 0
  x[seq(3L, length(x), by = 97L)] <- NA
  weights <- rep_len(c(1, 0, 2, 1, 1), 60L)
  totals <- as.vector(tapply(weights, folds, sum))
  for (ntop in list(NULL, 15L)) {
    loss <- -assessed_folds(x, "loglik", weights, ntop = ntop)
    for (stored in list(x, as_dgc(x))) {
      cv <- small_cv(stored, foldid = folds, weights = weights, ntop = ntop)
      expect_equal(cv$cvm, apply(loss, 2L, weighted.mean, totals), tolerance = 1e-4)
    }
  }
})

test_that("the tuned lambdas follow glmnet's rules", {
  cv <- small_cv(lambda = NULL, nlambda = 20L)
  best <- which.min(cv$cvm)
  expect_identical(cv$lambda.min, cv$lambda[best])
  expect_identical(cv$lambda.1se, max(cv$lambda[cv$cvm <= cv$cvup[best]]))
  expect_gt(cv$lambda.1se, cv$lambda.min)
  expect_identical(cv$lambda[cv$index[c("min", "1se"), "Lambda"]], c(cv$lambda.min, cv$lambda.1se))
})

test_that("the null model takes no credit for units that a fold keeps", {
  # Without fold "c", in which the causes are absent, they are strong enough for this lambda.
  x <- two_cause_data(n = 120L)
  foldid <- rep(c("a", "b", "c"), c(20L, 20L, 80L))
  x[foldid == "c", 1:12] <- x[foldid == "c", 13:24] + 1
  top <- small_fit(x, lambda = NULL)$lambda[1L]
  expect_gt(small_fit(x[foldid != "c", ], lambda = top)$df, 0L)
  expect_advice(cv <- small_cv(x, lambda = top / c(1, 4), foldid = foldid, relax = TRUE),
                "chose the null model")
  expect_identical(cv$grid$cvm[cv$grid$lambda == top], rep(cv$cvm.null, 2L))
})

test_that("hidden entries are predicted better by the model than by the null", {
  for (measure in c("deviance", "mse")) {
    cv <- small_cv(type.measure = measure)
    expect_named(cv$name, measure)
    expect_equal(cv$cvm[1L], cv$cvm.null)
    expect_lt(min(cv$cvm), 0.8 * cv$cvm.null)
    # The noise has variance 1, so much less would mean that the entries were seen.
    if (measure == "mse") expect_gt(min(cv$cvm), 0.8)
  }
})

test_that("a held-out sample has no effect on the scores of the rest of its fold", {
  x <- two_cause_data()
  quiet <- function(x) order(apply(x, 2L, var))[1:6]
  scores <- function(x) {
    without_advice(small_cv(x, foldid = folds, exclude = quiet, keep = TRUE))$fit.preval
  }
  before <- scores(x)
  x[1L, 13:24] <- 100 * 1:12
  after <- scores(x)
  neighbours <- which(folds == "a")[-1L]
  expect_identical(after[neighbours, ], before[neighbours, ])
  expect_true(all(after[folds != "a", ] != before[folds != "a", ]))
})

test_that("an exclude function sees each training set once, and stays with the fit", {
  x <- two_cause_data()
  log <- new.env()
  rule <- function(x) {
    log$seen <- c(log$seen, list(rownames(x)))
    1L
  }
  cv <- small_cv(x, foldid = folds, exclude = rule, alpha = c(0.5, 1))
  expect_identical(log$seen, lapply(c("none", "a", "b", "c"), function(k) rownames(x)[folds != k]))
  expect_true(all(coef(cv)["g1", ] == 0))
  expect_identical(cv$rbmnet.fit$settings$exclude, small_fit(x, exclude = rule)$settings$exclude)
  picky <- function(x) if (nrow(x) == 30L) stop("too few") else 1L
  expect_refusal(small_cv(x, foldid = folds, exclude = picky), "In fold c: .*too few")
})

test_that("settings share the folds, and each can be reached", {
  x <- two_cause_data()
  cv <- small_cv(x, alpha = c(0.1, 1), nhidden = 1:2, foldid = folds)
  expect_identical(nrow(cv$grid), 12L)
  best <- cv$grid[which.min(cv$grid$cvm), ]
  expect_identical(list(cv$alpha.min, cv$nhidden.min, cv$lambda.min),
                   list(best$alpha, 2L, best$lambda))
  for (alpha in c(0.1, 1)) {
    alone <- small_cv(x, alpha = alpha, nhidden = 1L, foldid = folds)
    expect_equal(cv$grid$cvm[cv$grid$alpha == alpha & cv$grid$nhidden == 1L], alone$cvm,
                 tolerance = 1e-4)
    expect_equal(coef(cv, alpha = alpha, nhidden = 1), coef(alone), tolerance = 1e-2)
  }
  expect_identical(ncol(coef(cv, alpha = 0.1)), 2L)
  expect_output(print(cv), "Each setting at its lambda.min")
  expect_refusal(coef(cv, alpha = 0.3), "cross-validated \\(0.1, 1\\)")
  expect_refusal(predict(cv, x, nhiden = 1), "Did you mean `nhidden`")
})

test_that("every method of a fit works, at lambda.1se", {
  x <- two_cause_data()
  cv <- small_cv(x, lambda = NULL, nlambda = 20L)
  fit <- cv$rbmnet.fit
  gmt <- function(object, ...) readLines(write_gmt(object, withr::local_tempfile(), ...))
  methods <- list(coef, summary, function(...) tidy(...)[1:6], signatures, gmt,
                  function(object, ...) predict(object, x, ..., type = "loglik"),
                  function(object, ...) simulate(object, 2, 1, ...),
                  function(object, ...) assess.rbmnet(object, x, ...))
  for (method in methods) {
    expect_identical(method(cv), method(fit, s = cv$lambda.1se))
    expect_identical(method(cv, s = "lambda.min", alpha = 0.9), method(fit, s = cv$lambda.min))
  }
  expect_identical(coef(cv, 0.07, exact = TRUE, x = x), coef(fit, 0.07, exact = TRUE, x = x))
  expect_identical(glance(cv)[1:3], glance(fit))
  expect_identical(nobs(cv), 60L)
  expect_refusal(coef(cv, s = "best"), "lambda.1se")
})

test_that("a cross-validation and its fit can be updated, and hold no data", {
  x <- two_cause_data()
  cv <- cv.rbmnet(x, nhidden = 1:2, lambda = 0.1, nfolds = 3)
  count <- 4L
  expect_identical(update(cv, nfolds = count)$nfolds, 4L)
  expect_identical(update(cv, x = x[1:30, ], evaluate = FALSE)$x, quote(x[1:30, ]))
  expect_identical(update(cv$rbmnet.fit, alpha = 1)$nhidden, 2L)
  called <- do.call(cv.rbmnet, list(x, nhidden = 2, lambda = 0.1, exclude = function(x) 1L))
  expect_length(grepRaw(writeBin(x[[7L]], raw(), endian = "big"), serialize(called, NULL),
                        fixed = TRUE), 0L)
})

test_that("refits are scored, and the penalised fits beside them", {
  x <- two_cause_data()
  cv <- small_cv(x, relax = TRUE, foldid = folds, keep = TRUE)
  for (gamma in 0:1) {
    loss <- -assessed_folds(x, "loglik", gamma = gamma, relax = TRUE)
    expect_equal(cv$grid$cvm[cv$grid$gamma == gamma], colSums(loss * c(1, 1, 2) / 4),
                 tolerance = 1e-3)
  }
  expect_identical(cv$cvm, cv$grid$cvm[cv$grid$gamma == 0])
  expect_equal(unname(colMeans(cv$fit.preval)), cv$cvm)
  penalised <- cv$grid[cv$grid$gamma == 1, ]
  own <- penalised$lambda[which.min(penalised$cvm)]
  expect_lt(own, cv$lambda.min)
  expect_identical(coef(cv, "lambda.min", gamma = 1), coef(cv$rbmnet.fit, own, gamma = 1))
  expect_identical(summary(cv, "lambda.min", gamma = 1)$lambda, own)
  expect_output(print(cv), "Refits.*Penalised")
  expect_refusal(coef(small_cv(x), gamma = 0), "relax = TRUE")
})

test_that("aliquots of a patient are flagged and kept in one fold", {
  x <- with_aliquots(two_cause_data())
  rownames(x)[60L] <- "TCGA.AB.0020.11A"
  expect_advice(cv <- small_cv(x, nfolds = 5L, keep = TRUE), "several from 20 patients")
  expect_identical(cv$foldid[41:60], cv$foldid[1:20])
  expect_identical(tabulate(cv$foldid), rep(12L, 5L))
  by_patient <- setNames(rep_len(1:3, 40L), sprintf("TCGA-AB-%04d", 1:40))
  cv <- without_advice(small_cv(x, foldid = rev(by_patient), keep = TRUE))
  expect_identical(cv$foldid, unname(by_patient[c(1:40, 1:20)]))
  without_advice(expect_advice(small_cv(x, foldid = rep(1:2, each = 30L)), "parts those of TCGA"))
  expect_refusal(without_advice(small_cv(x, nfolds = 41L)), "at most 40, the number of patients")
})

test_that("a gene mutated or expressed in one tumour does not dominate the loss", {
  for (x in list(two_cause_calls(), two_cause_data())) {
    plain <- small_cv(x, foldid = folds)
    cv <- small_cv(cbind(x, rare = c(max(x), numeric(59L))), foldid = folds)
    expect_lt(max(abs(cv$cvm / plain$cvm - 1)), 0.05)
    expect_identical(cv$lambda.min, plain$lambda.min)
  }
})

test_that("pure noise gives the null model or the next, and says so", {
  withr::local_seed(1L)
  for (values in list(rnorm(60L * 300L), rbinom(60L * 300L, 1L, 0.2))) {
    cv <- without_advice(cv.rbmnet(matrix(values, 60L), nhidden = 3L, nlambda = 15L))
    expect_lte(max(cv$index), 2L)
  }
  expect_advice(cv <- small_cv(lambda = c(1e6, 1e5)), "null model")
  expect_identical(cv$lambda.min, 1e6)
  expect_output(print(cv), "is the null model")
})

test_that("Monte Carlo error is reported, and warns only when it could change the choice", {
  cv <- expect_silent(small_cv(lambda = c(5, 0.05), likelihood = "ais"))
  exact <- small_cv(lambda = c(5, 0.05))
  expect_identical(exact$grid$mc.se, c(0, 0))
  expect_gt(cv$grid$mc.se[2L], 0)
  expect_lt(abs(cv$cvm[2L] - exact$cvm[2L]), 4 * cv$grid$mc.se[2L])
  expect_output(print(cv), "MC SE")
  expect_advice(small_cv(lambda = c(5, 0.05, 0.05 - 1e-7), likelihood = "ais"), "could change")
})

test_that("unconverged folds are named", {
  expect_advice(expect_advice(small_cv(control = rbmnet.control(maxit = 1)), "at lambda"), "fold 1")
})

test_that("bad arguments are refused", {
  x <- two_cause_data()
  expect_refusal(cv.rbmnet(), "`x` is needed")
  expect_refusal(cv.rbmnet(x, x[, 1L]), "dbnet")
  expect_refusal(cv.rbmnet(x, nfold = 3), "Did you mean `nfolds`")
  expect_refusal(cv.rbmnet(x, lamda = 3), "Did you mean `lambda`")
  expect_refusal(cv.rbmnet(x, maxit = 3), "rbmnet.control")
  expect_refusal(cv.rbmnet(x, relax = TRUE, relax = FALSE), "once")
  expect_refusal(cv.rbmnet(x, alpha = c(1, 2)), "between 0 and 1, not 2")
  expect_refusal(cv.rbmnet(x, nhidden = c(2, 2.5)), "whole number")
  expect_refusal(cv.rbmnet(x, nfolds = 1), "at least 2")
  expect_refusal(cv.rbmnet(x, foldid = 1:3), "each of the 60 samples")
  expect_refusal(cv.rbmnet(x, foldid = rep(1, 60L)), "at least 2 folds")
  expect_refusal(cv.rbmnet(x, foldid = replace(folds, 2L, NA)), "none for t2")
  expect_refusal(small_cv(x, foldid = c(1, rep(2, 59L))), "In fold 2: A fit needs at least 2")
  expect_refusal(cv.rbmnet(x, type.measure = "auc"), "loglik")
})

test_that("plots draw what was asked for, and leave the device as it was", {
  local_null_device()
  x <- two_cause_data()
  cv <- small_cv(x, alpha = c(0.5, 1), nhidden = 1:2, relax = TRUE)
  before <- par("mar", "las")
  expect_identical(plot(cv, gamma = 0, main = "Title", las = 1)$cvm, cv$cvm)
  curve <- plot(cv, alpha = 0.5, nhidden = 1)
  expect_identical(lapply(curve[1:3], unique), list(alpha = 0.5, nhidden = 1L, gamma = c(0, 1)))
  expect_identical(nrow(plot(cv, type = "surface")), 12L)
  expect_identical(nrow(plot(cv, type = "surface", nhidden = 2)), 6L)
  expect_identical(plot(cv, type = "units", newx = x), predict(cv, x))
  expect_identical(unique(plot(cv, type = "path", nhidden = 1)$unit), "H1")
  expect_identical(par("mar", "las"), before)
  expect_refusal(plot(cv, mian = "Title"), "Did you mean `main`")
})

test_that("rows of one name share a fold", {
  twice <- two_cause_data()
  rownames(twice) <- rep(paste0("P", 1:30), 2L)
  folds <- withr::with_seed(1L, draw_folds(5L, without_advice(as_input(twice))))
  expect_identical(folds[1:30], folds[31:60])
})

test_that("the default transform and offset are chosen once, and serve every fold", {
  withr::local_seed(1L)
  counts <- matrix(rpois(60L * 60L, 2^two_cause_data(p = 60L)), 60L)
  calls <- matrix(rbinom(120L * 80L, 1L, rep(c(0.01, 0.03, 0.15), 40L)), 120L)
  calls[1:40, 1:5] <- rbinom(200L, 1L, 0.8)
  run <- function(x, ...) {
    withr::with_seed(1L, cv.rbmnet(x, nhidden = 1, lambda = c(0.05, 0.02), nfolds = 3, ...))
  }
  expect_length(capture_messages(logged <- run(counts)), 1L)
  expect_equal(logged$grid, run(log2(1 + 1e6 * counts / rowSums(counts)))$grid, tolerance = 1e-5)
  expect_length(grep("burden", capture_messages(adjusted <- run(calls))), 1L)
  expect_equal(adjusted$grid, run(calls, offset = log1p(rowSums(calls)))$grid)
  expect_equal(predict(adjusted, calls, type = "loglik"),
               predict(adjusted, calls, type = "loglik", newoffset = log1p(rowSums(calls))))
  masked <- run(calls, offset = "burden", type.measure = "deviance")
  expect_lt(min(masked$cvm), masked$cvm.null)
})

test_that("deviance() and tidy() have glmnet's meanings", {
  cv <- small_cv()
  fit <- cv$rbmnet.fit
  expect_identical(deviance(fit), (1 - fit$dev.ratio) * fit$nulldev)
  expect_equal(deviance(cv), colSums(fit$deviance) * nobs(fit))
  table <- tidy(cv, s = "lambda.min")
  expect_equal(unlist(table[1L, c("cvm", "cvsd", "cvlo", "cvup")]),
               vapply(cv[c("cvm", "cvsd", "cvlo", "cvup")], `[`, 1, cv$index[1L]))
})
