test_that("objects saved in every format version still work", {
  paths <- list.files(test_path("fixtures"), "^format-[0-9]+\\.rds$", full.names = TRUE)
  expect_length(paths, small_fit()$format.version)
  local_null_device()
  for (path in paths) {
    saved <- readRDS(path)
    expect_equal(predict(saved$fit, saved$newx), saved$expected$link)
    expect_equal(predict(saved$fit, saved$newx, type = "loglik"), saved$expected$loglik)
    expect_equal(predict(saved$cv, saved$newx), saved$expected$cv)
    expect_equal(predict(saved$net, saved$newx), saved$expected$net)
    expect_identical(coef(saved$fit, 0.07, layer = "units")$type[1L], "binary")
    expect_identical(shorten(saved$fit, tcga_laml$expression[1:60, 1:25], 4, 0.05)$df,
                     4L * saved$fit$nunits[2L])
    for (object in saved[c("fit", "cv", "net", "stable")]) {
      expect_output(print(object))
      plot(object)
    }
  }
})
