x <- two_cause_data()

test_that("a recipe's step scores new data by a fit to the training data", {
  # Without a time zone, a package that recipes loads asks the system, which may warn.
  withr::local_envvar(TZ = "UTC")
  skip_if_not_installed("recipes")
  data <- data.frame(y = 1:60, x)
  start <- recipes::recipe(y ~ ., data)
  add_step <- function(..., recipe = start) {
    step_rbmnet(recipe, recipes::all_numeric_predictors(), nhidden = 2, ...)
  }
  prepare <- function(steps, data) withr::with_seed(1L, recipes::prep(steps, data[1:40, ]))
  steps <- add_step(penalty = 0.05)
  prepared <- prepare(steps, data)
  fit <- small_fit(x[1:40, ], lambda = 0.05)
  baked <- recipes::bake(prepared, data[41:60, ])
  expect_named(baked, c("y", "H1", "H2"))
  expect_equal(as.matrix(baked[-1L]), predict(fit, x[41:60, ]), ignore_attr = TRUE)
  expect_identical(dim(recipes::bake(prepared, data[0L, ])), c(0L, 3L))
  expect_identical(tidy(prepared, 1L)$value, signatures(fit)$weight)
  expect_identical(nrow(tidy(steps, 1L)), 1L)
  expect_match(c(capture_messages(text <- capture_output(print(prepared))), text), "Hidden units",
               all = FALSE)
  expect_true("rbmnet" %in% generics::required_pkgs(steps))

  tuned <- add_step(penalty = quote(tune()), options = list(nlambda = 4L, nfolds = 3L))
  expect_identical(generics::tunable(tuned)$name, c("nhidden", "alpha", "penalty"))
  expect_identical(generics::tune_args(tuned)$name, "penalty")
  # Later versions of recipes search every field for tune(), and stop at an environment.
  expect_false(any(vapply(tuned$steps[[1L]], is.environment, NA)))
  tuned$steps[[1L]] <- update(tuned$steps[[1L]], penalty = 0.05, options = list())
  expect_identical(recipes::bake(prepare(tuned, data), data[41:60, ]), baked)
  chosen <- prepare(add_step(options = list(nlambda = 4L, nfolds = 3L)), data)
  expect_s3_class(chosen$steps[[1L]]$res, "cv.rbmnet")
  linear <- prepare(add_step(penalty = 0.05, linear = TRUE), data)
  expect_identical(summary(linear$steps[[1L]]$res)$units$type, c("linear", "linear"))
  expect_refusal(add_step(options = list(lambda = 1)), "`options`")
  expect_refusal(add_step(options = list(offset = 1:40)), "burden")
  expect_refusal(add_step(num_comp = 2), "no argument `num_comp`.*`nhidden`")
  expect_error(prepare(add_step(penalty = 0.05, prefix = "g", keep_original_cols = TRUE), data),
               "another `prefix`")

  data$count <- recipes::frequency_weights(rep(1:2, 30L))
  weighted <- prepare(add_step(penalty = 0.05, recipe = recipes::recipe(y ~ ., data)), data)
  expect_same_model(weighted$steps[[1L]]$res,
                    small_fit(x[1:40, ], lambda = 0.05, weights = rep(1:2, 20L)))

  skip_on_cran()
  files <- c(withr::local_tempfile(), withr::local_tempfile())
  saveRDS(list(prepared, data[41:60, ]), files[1L])
  code <- "f <- commandArgs(TRUE); saveRDS(do.call(recipes::bake, readRDS(f[1])), f[2])"
  code <- paste0(kernels_line(), "; ", code)
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(c(code, files))))
  expect_identical(readRDS(files[2L]), baked)
})

test_that("runRBM() stores the scores of the log counts as a reduced dimension", {
  skip_if_not_installed("SingleCellExperiment")
  sce <- SingleCellExperiment::SingleCellExperiment(list(counts = t(2^x), logcounts = t(x)))
  run <- function(...) withr::with_seed(1L, runRBM(sce, nhidden = 2, ...))
  scores <- SingleCellExperiment::reducedDim(run(lambda = 0.05), "RBM")
  fit <- small_fit(x, lambda = 0.05)
  expect_equal(scores[, ], predict(fit, x))
  expect_equal(as.matrix(attr(scores, "rotation")), last_weights(fit))
  expect_equal(sum(attr(scores, "percentVar")), 100 * fit$dev.ratio)
  tuned <- SingleCellExperiment::reducedDim(run(nlambda = 4, nfolds = 3, name = "units"), "units")
  expect_identical(attr(tuned, "lambda"), attr(tuned, "fit")$lambda.1se)
  expect_length(capture_warnings(run(lambda = 0.05, s = 0.01)), 1L)
  expect_refusal(run(assay = "absent"), "counts, logcounts")
  expect_refusal(runRBM(x), "SingleCellExperiment")
})
