x <- two_cause_data()
fit <- small_fit(x)

test_that("a fit describes its path", {
  path <- small_fit(x, lambda = NULL, nlambda = 8L)
  expect_length(path$lambda, 8L)
  expect_true(all(diff(path$lambda) < 0))
  expect_identical(path$df[1L], 0L)
  expect_equal(path$dev.ratio[1L], 0, tolerance = 1e-6)
  nonzero <- lapply(unname(coef(path)), function(w) as.matrix(w)[-1L, ] != 0)
  expect_identical(path$df, vapply(nonzero, sum, 1L))
  expect_identical(path$nfeatures, vapply(nonzero, function(w) sum(rowSums(w) > 0), 1L))
  expect_identical(path$nunits, vapply(nonzero, function(w) sum(colSums(w) > 0), 1L))
  errors <- x - predict(path, x, path$lambda[8L], "reconstruction")
  expect_equal(path$dev.ratio[8L], 1 - mean(colSums(errors^2) / colSums(scale(x, scale = FALSE)^2)),
               tolerance = 1e-4)
  expect_identical(small_fit(x, lambda = c(0.02, 0.1, 0.05, 0.1))$lambda, fit$lambda)
})

test_that("wrong, unknown and misplaced arguments are refused", {
  expect_refusal(rbmnet(x, rep(0:1, 30L)), "dbnet")
  expect_refusal(rbmnet(x, y = 1), "dbnet")
  expect_refusal(rbmnet(x, nhiden = 3), "Did you mean `nhidden`")
  expect_refusal(rbmnet(x, epochs = 3), "rbmnet.control\\(epochs")
  wrong <- list(nhidden = 2.5, alpha = 2, nlambda = 0, lambda = -1, lambda.min.ratio = 1,
                standardize = NA, penalty.factor = -1, exclude = 25, lower.limits = 1,
                upper.limits = c(1, 2), dfmax = -1, relax = "yes", sparsity = 1,
                sparsity.weight = 1, cardinality = c(1, 2), control = "cd", trace.it = NA)
  for (name in names(wrong)) expect_refusal(do.call(rbmnet, c(list(x), wrong[name])), name)
  expect_refusal(rbmnet(x, sparsity = 0.5, cardinality = 2), "between 0 and 0.2")
})

test_that("solver settings are checked", {
  wrong <- list(method = "sgd", cd.steps = 0, l1 = "subgradient", epochs = 1.5, batch.size = 0,
                learning.rate = 0, momentum = 1, thresh = 0, maxit = NA, init = 1, threads = 0,
                treads = 2)
  for (name in names(wrong)) expect_refusal(do.call(rbmnet.control, wrong[name]), name)
  paper <- rbmnet.control("cd", l1 = "subgradient")
  expect_refusal(rbmnet(x, dfmax = 5, control = paper), "no zeros")
  expect_advice(small_fit(x, control = list(momentum = 0.5)), "ignores `momentum`")
})

test_that("features are excluded by position, name, flag, function or an infinite penalty", {
  by_position <- small_fit(x, exclude = c(1, 7))
  expect_true(all(last_weights(by_position)[c(1L, 7L), ] == 0))
  for (rule in list(c("g7", "g1"), 1:24 %in% c(1L, 7L), function(x, ...) c(1L, 7L))) {
    expect_identical(coef(small_fit(x, exclude = rule)), coef(by_position))
  }
  expect_identical(coef(small_fit(x, penalty.factor = c(g1 = Inf, g7 = Inf))), coef(by_position))
  expect_refusal(rbmnet(x, exclude = "TP53"), "unlike TP53")
  expect_refusal(rbmnet(x, exclude = 1:24), "no feature")
  expect_refusal(rbmnet(x, exclude = function(x) stop("no such gene")), "no such gene")
})

test_that("penalty factors are relative, and limits and dfmax hold", {
  expect_identical(coef(small_fit(x, penalty.factor = rep(8, 24L))), coef(fit))
  expect_true(any(last_weights(small_fit(x, penalty.factor = c(g24 = 0)))["g24", ] != 0))
  limited <- last_weights(small_fit(x, lower.limits = 0, upper.limits = c(g1 = 0.1)))
  expect_gte(min(limited), 0)
  expect_equal(max(limited["g1", ]), 0.1)
  expect_lte(max(small_fit(x, lambda = NULL, dfmax = 13)$nfeatures), 13L)
  expect_refusal(small_fit(x, lambda = 0.01, dfmax = 2), "dfmax")
  expect_advice(small_fit(x, lambda = NULL, dfmax = 1), "more than `dfmax` = 1")
})

test_that("a fit warns of non-convergence, dead units and dead examples", {
  expect_advice(short <- small_fit(x, control = list(maxit = 1, thresh = 1e-12)), "not converge")
  expect_output(print(short), "did not converge")
  expect_advice(small_fit(x, control = list(epochs = 1, thresh = 1e-12)), "reached `epochs` = 1")
  expect_silent(small_fit(x, control = list(method = "cd", epochs = 1)))
  expect_message(small_fit(x, nhidden = 8L, lambda = 0.12), "more than 2 of the 8 hidden units")
  rare <- x[, 13:24]
  rare[1:6, 1:6] <- rare[1:6, 1:6] + 8
  expect_advice(small_fit(rare, nhidden = 1L, sparsity = 0.1), "dead examples")
})

test_that("units that would cut one gradient twice are not left as copies", {
  withr::local_seed(1L)
  gradient <- 3 * rnorm(100L) + matrix(rnorm(3000L), 100L)
  for (data in list(gradient, tcga_laml$expression)) {
    expect_no_warning(path <- suppressMessages(rbmnet(data, nlambda = 10L)))
    expect_gt(min(path$nunits[-1L]), 0L)
    for (s in path$lambda[path$nunits > 1L]) {
      links <- predict(path, data, s)
      correlation <- cor(links[, apply(links, 2L, sd) > 0])
      expect_lt(max(abs(correlation[upper.tri(correlation)])), 0.95)
    }
  }
})

test_that("opposite links are no copies where a unit cannot be flipped", {
  withr::local_seed(1L)
  sides <- outer(rep(c(-2, 2), 30L), rep(c(-1, 1), 10L)) + rnorm(1200L)
  subtypes <- small_fit(sides, cardinality = c(min = 1, max = 1))
  expect_identical(subtypes$nunits, rep(2L, 3L))
  expect_lt(cor(predict(subtypes, sides, s = 0.02))[1L, 2L], -0.95)
})

test_that("a fit ends although units that a least cardinality needs cannot be retired", {
  data <- caused_data("gaussian", p = 30L)
  path <- rbmnet(data, nhidden = 4L, lambda = 0.01, cardinality = c(min = 2, max = 3))
  expect_true(path$converged)
})

test_that("spare linear units do not split a factor", {
  withr::local_seed(1L)
  loadings <- diag(3L)[rep(1:3, c(60L, 30L, 20L)), ] * runif(110L, 0.5, 1.5)
  scores <- matrix(rnorm(600L), 200L)
  data <- cbind(tcrossprod(scores, loadings), matrix(0, 200L, 190L)) + rt(60000L, 4) / sqrt(2)
  links <- predict(rbmnet(data, nhidden = 10L, linear = TRUE, lambda = 0.03), data)
  expect_identical(unname(rowSums(abs(cor(scores, links)) > 0.5)), c(1, 1, 1))
})

test_that("a linear unit rises with its strongest features, unless limits forbid it", {
  withr::local_seed(1L)
  # The many weak features outweigh the few strong ones, in their sum and in their cubes.
  data <- outer(rnorm(300L), rep(c(1.3, -0.7), c(15L, 200L))) + rnorm(300L * 215L)
  for (sign in c(1, -1)) {
    path <- small_fit(sign * data, nhidden = 1L, linear = TRUE)
    for (weights in coef(path)) expect_true(all(weights[2:16, 1L] > 0))
  }
  expect_lte(max(last_weights(small_fit(data, nhidden = 1L, linear = TRUE, upper.limits = 0))), 0)
})

test_that("null and oversized fits print, plot and predict", {
  local_null_device()
  expect_advice(null <- small_fit(x, lambda = 1e6), "null model")
  expect_output(print(null), "null model")
  expect_output(print(summary(null)), "null model")
  noise <- without_advice(small_fit(x[, 13:24], lambda = NULL, nlambda = 4L))
  oversized <- without_advice(small_fit(x[1:4, 1:3], nhidden = 6L))
  for (odd in list(null, noise, oversized)) {
    expect_output(print(odd), "Lambda")
    expect_s3_class(plot(odd), "data.frame")
    expect_true(all(is.finite(without_advice(predict(odd, x, type = "loglik")))))
  }
})

test_that("units separate two groups in sparse binary data", {
  withr::local_seed(1L)
  group <- rep(0:1, 50L)
  rates <- matrix(0.006, 100L, 5000L)
  rates[group == 0L, 1:50] <- rates[group == 1L, 51:100] <- 0.4
  calls <- Matrix::Matrix(matrix(rbinom(length(rates), 1L, rates), 100L), sparse = TRUE)
  states <- predict(without_advice(small_fit(calls, lambda = 0.02)), calls, type = "state")
  expect_gt(max(abs(colMeans(states == group) - 0.5)), 0.45)
  expect_false(all(states == 1))
})

test_that("two tight, distant clusters are found, and a huge step never gives NaN", {
  cluster <- rep(0:1, 20L)
  points <- withr::with_seed(1L, matrix(rnorm(80L, 100 * cluster, 0.1), 40L))
  states <- predict(small_fit(points, nhidden = 1L, lambda = 0.01), points, type = "state")
  expect_true(mean(states == cluster) %in% 0:1)
  control <- rbmnet.control("cd", learning.rate = 1000, epochs = 20)
  outcome <- tryCatch(without_advice(small_fit(points, control = control)), rbmnet_error = identity)
  if (inherits(outcome, "rbmnet_error")) {
    expect_match(conditionMessage(outcome), "learning.rate")
  } else {
    expect_true(all(is.finite(predict(outcome, points, type = "loglik"))))
  }
})

test_that("every row counts once, whatever the batch size", {
  control <- rbmnet.control("cd", batch.size = 10, epochs = 200)
  for (n in c(13L, 11L, 3L)) {
    # Only the last row has the feature, and no weight can explain it.
    calls <- cbind(two_cause_calls(n), last = seq_len(n) == n)
    batched <- without_advice(small_fit(calls, exclude = "last", lambda = 0.05, control = control))
    expect_equal(plogis(coef(batched, layer = "visible")$bias[25L]), 1.5 / (n + 1), tolerance = 0.1)
  }
})

test_that("a fit holds no data and no closure, however it was called", {
  large <- two_cause_data(2000L)
  rownames(large) <- NULL
  make <- function(data, keep) {
    spread <- function(x) apply(x, 2L, sd)
    do.call(rbmnet, list(data, nhidden = 2, lambda = 0.05,
                         exclude = function(x) order(-spread(x))[-seq_len(keep)]))
  }
  made <- make(large, 12L)
  expect_lt(length(serialize(made, NULL)), object.size(large) / 8)
  holds_code <- function(part) {
    is.function(part) || is.environment(part) ||
      (is.recursive(part) && any(vapply(as.list(part), holds_code, NA)))
  }
  expect_false(holds_code(made))
  expect_refusal(update(made, alpha = 1), "no copy of `x`, `exclude`")
  expect_identical(update(made, x = x, exclude = NULL, alpha = 1)$alpha, 1)

  # The stored rule is run again on the rows of a refit.
  large[, 24L] <- 10 * large[, 24L]
  expect_false(24L %in% excluded_features(made$settings$exclude, as_input(large)))
  expect_length(excluded_features(made$settings$exclude, as_input(large)), 12L)
})

test_that("a stored function may recurse, and use primitives and other packages", {
  step <- 2
  total <- sum
  middle <- stats::median
  count_down <- function(n) if (n <= 0) middle(0:2) else total(step, count_down(n - 1))
  expect_identical(thaw_function(freeze_function(count_down))(3), 7)
})

test_that("update() changes the call", {
  made <- rbmnet(x, nhidden = 2, lambda = 0.05, alpha = 0.5)
  expect_identical(update(made, alpha = NULL, nhidden = 1, evaluate = FALSE),
                   quote(rbmnet(x = x, nhidden = 1, lambda = 0.05)))
  expect_identical(update(made, lambda = 0.1)$lambda, 0.1)
  expect_refusal(update(made, 3), "by name")
  expect_refusal(update(made, alfa = 1), "Unknown argument")
})

test_that("a new R process without library() fits and predicts identically", {
  files <- withr::local_tempfile(fileext = c(".rds", ".R"))
  saveRDS(list(fit = fit, x = x), files[1L])
  writeLines(c(
    paste0(".libPaths(", deparse1(.libPaths()), ")"),
    paste("path <-", deparse(files[1L])),
    kernels_line(),
    "saved <- readRDS(path)",
    "invisible(loadNamespace('rbmnet'))",
    "old <- predict(saved$fit, saved$x, s = 0.07)",
    "new <- rbmnet::rbmnet(saved$x, nhidden = 2, lambda = saved$fit$lambda)",
    "saveRDS(list(old, predict(new, saved$x, s = 0.07)), path)"
  ), files[2L])
  withr::local_envvar(R_TESTS = "")
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), shQuote(files[2L])), 0L)
  expect_identical(readRDS(files[1L]), rep(list(predict(fit, x, s = 0.07)), 2L))
})
