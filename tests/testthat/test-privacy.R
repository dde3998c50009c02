# What a saved object holds of its samples, and of the workspace.
x <- two_cause_data()
rownames(x) <- paste0("secret", 1:60)
age <- setNames(50 + 10 * sin(1:60), rownames(x))

# Text, or any one of some numbers.
holds <- function(object, wanted) {
  bytes <- serialize(object, NULL)
  if (is.numeric(wanted)) wanted <- lapply(unname(wanted), writeBin, raw(), endian = "big")
  any(vapply(wanted, function(one) length(grepRaw(one, bytes, fixed = TRUE)) > 0L, NA))
}

test_that("a fit and a cross-validation hold no name, fingerprint or value from the call", {
  given <- list(x, nhidden = 2, lambda = 0.1, weights = age / 50, covariates = age,
                offset = age / 99)
  folds <- list(foldid = setNames(rep(1:2, 30L), rownames(x)))
  expect_true(holds(given, "secret"))
  for (made in list(do.call(rbmnet, given), do.call(cv.rbmnet, c(given, folds)))) {
    expect_false(holds(made, "secret"))
    expect_false(holds(made, fingerprint(as_input(x))))
    expect_false(holds(made$call, age))
    expect_identical(made$call$nhidden, 2)
  }
  typed <- cv.rbmnet(x[order(rownames(x) != "secret7"), ], nhidden = 2, lambda = 0.1, nfolds = 2,
                     weights = rep(c(1, 2), 30))
  expect_false(holds(typed, "secret"))
  expect_identical(typed$call$weights, quote(rep(c(1, 2), 30)))
  named <- quote(rbmnet(x = x[-1, ], weights = c(`TCGA-ZZ-0001` = 2)))
  expect_identical(detach_call(named, "rbmnet"), quote(rbmnet(x = x[-1, ], weights = `<not kept>`)))
})

test_that("a stored function takes from the workspace what it reads, and nothing else", {
  keep <- i <- limit <- rank <- median <- inner <- age
  options <- list(limit = 2)
  rules <- list(
    function(x) {
      keep <- colMeans(x) > options$limit
      !keep
    },
    function(x) vapply(seq_len(ncol(x)), function(inner) rank(x[, inner])[1L] > 99, NA),
    function(x) {
      if (anyNA(x)) keep <- 1L else keep <- 2L
      for (i in 1:2) keep <- c(keep, stats::median(i))
      keep
    }
  )
  for (rule in rules) {
    frozen <- freeze_function(rule)
    expect_false(holds(frozen, "secret"))
    expect_identical(thaw_function(frozen)(x), rule(x))
  }
  step <- 2
  counts <- c(1, 1)
  updating <- function(x, by = step) {
    counts[1L] <- by
    if (is.null(x)) options <- NULL
    step <- step + options$limit
    c(counts, step)
  }
  expect_identical(thaw_function(freeze_function(updating))(1), c(2, 1, 4))
})

test_that("a stripped fit has no value of a sample, and refits only if it needs none", {
  offset <- cos(1:60)
  whole <- small_fit(x, covariates = age, weights = age / 50, offset = offset,
                     exclude = function(x) which(cor(x, age[rownames(x)]) > 0.05))
  stripped <- strip_samples(whole)
  expect_true(holds(whole, age))
  expect_false(holds(stripped, c(age, age / 50, offset)) || holds(stripped, "secret"))
  expect_identical(stripped$settings$exclude$x, which(cor(x, age) > 0.05))
  expect_identical(coef(stripped, 0.07), coef(whole, 0.07))
  expect_identical(coef(stripped, layer = "covariates"), coef(whole, layer = "covariates"))
  expect_refusal(coef(stripped, 0.07, exact = TRUE, x = x), "`weights`, `offset`, `covariates`")
  plain <- small_fit(x, weights = rep(2, 60L))
  expect_identical(training_input(strip_samples(plain), x), training_input(plain, x))
  expect_refusal(training_input(strip_samples(plain), x + 1), "other values")
})

test_that("a recipe's step holds only the variables that it uses", {
  withr::local_envvar(TZ = "UTC")
  skip_if_not_installed("recipes")
  make <- function(data, patients) {
    force(patients)
    wanted <- names(data)[1:12]
    spread <- function(x, depth = 1L) if (depth > 0L) spread(x, depth - 1L) else apply(x, 2L, sd)
    step_rbmnet(recipes::recipe(data), all_of(wanted), nhidden = 2, penalty = 0.1,
                options = list(exclude = function(x) which.min(spread(x))))
  }
  environment(make) <- topenv()
  steps <- make(data.frame(x, row.names = NULL), age)
  prepared <- recipes::prep(steps, retain = FALSE)
  expect_false(holds(steps, "secret"))
  expect_false(holds(prepared, "secret") || holds(prepared$steps, x[1:5]))
  expect_identical(prepared$steps[[1L]]$res$training$excluded,
                   unname(which.min(apply(x[, 1:12], 2L, sd))))
})
