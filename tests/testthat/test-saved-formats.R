paths <- list.files(test_path("fixtures"), "^format-[0-9]+\\.rds$", full.names = TRUE)
x <- tcga_laml$expression[1:60, 1:25]

test_that("objects saved in every format version still work", {
  expect_gte(length(paths), 2L)
  local_null_device()
  for (path in paths) {
    saved <- readRDS(path)
    expect_equal(predict(saved$fit, saved$newx), saved$expected$link)
    expect_equal(predict(saved$fit, saved$newx, type = "loglik"), saved$expected$loglik)
    expect_equal(predict(saved$cv, saved$newx), saved$expected$cv)
    expect_equal(predict(saved$net, saved$newx), saved$expected$net)
    expect_identical(coef(saved$fit, 0.07, layer = "units")$type[1L], "binary")
    expect_identical(shorten(saved$fit, x, 4, 0.05, fdr = 1)$df, 4L * saved$fit$nunits[2L])
    expect_equal(coef(saved$fit, 0.0501, exact = TRUE, x = x, gamma = 1),
                 coef(saved$fit, 0.05, gamma = 1), tolerance = 0.05)
    expect_refusal(shorten(saved$fit, x[60:1, ], 4, 0.05), "data of the fit")
    for (object in saved[c("fit", "cv", "net", "stable")]) {
      expect_output(print(object))
      plot(object)
    }
  }
})

test_that("an old object gets every field that a new one has", {
  fit <- small_fit(x)
  parts <- function(fit) {
    list(fit, fit$settings, fit$training[c("weights", "mean.offset", "excluded")], fit$null,
         fit$models[[1L]], fit$layout[[1L]])
  }
  for (path in paths) {
    saved <- readRDS(path)
    net <- check_network(saved$net)
    for (old in list(check_fit(saved$fit), check_cv(saved$cv)$rbmnet.fit, net$pretrained[[2L]])) {
      expect_identical(old$format.version, fit$format.version)
      expect_identical(unlist(Map(setdiff, lapply(parts(fit), names), lapply(parts(old), names))),
                       character())
      expect_null(old$training$fingerprint)
    }
    expect_type(net$layers[[1L]]$linear, "integer")
  }
})

test_that("a fit of format 2 keeps its covariates, offset, transform and assay", {
  counts <- round(2^x)
  known <- data.frame(batch = rep(c("a", "b"), 30L), age = sin(1:60))
  new <- small_fit(counts, covariates = known, offset = cos(1:60) / 9, weights = rep(1:2, 30L),
                   transform = "logcpm", exclude = 2:3)
  old <- new
  old$format.version <- 2L
  old$layout$x[c("kind", "shares")] <- NULL
  old$covariates$coding[c("mean", "covariance")] <- NULL
  old$training <- c(new$training[c("weights", "offset", "design")],
                    list(assay = "raw", fingerprint = fingerprint(training_input(new, counts))))
  opened <- check_fit(old)
  expect_identical(opened$training[names(new$training)], new$training)
  expect_identical(opened$covariates, new$covariates)
  expect_identical(opened$layout$x[c("assay", "kind")], list(assay = "raw", kind = "counts"))
  expect_equal(predict(old, counts, newcovariates = known),
               predict(new, counts, newcovariates = known))
  expect_refusal(predict(replace(old, "format.version", 99L), counts), "does not read")
  expect_refusal(predict(replace(old, "features", list(NULL)), counts), "altered or damaged")
})
