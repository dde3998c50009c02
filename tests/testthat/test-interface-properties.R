# Whatever is thrown at a function, it gives a valid result or an rbmnet_error.

test_that("odd shapes, values and options give a usable fit or a refusal", {
  local_null_device()
  fitted <- 0L
  for (seed in seq_len(as.integer(Sys.getenv("RBMNET_CASES", "50")))) {
    withr::local_seed(seed)
    n <- one_of(2L, 3L, 7L, 20L)
    x <- one_of(odd_block(n), odd_block(n), list(a = odd_block(n), b = odd_block(one_of(n, 2L))))
    options <- odd_options(n)
    fit <- unless_refused(do.call(rbmnet, c(list(x), options)))
    if (!is.null(fit)) expect_usable(fit, x, options$offset)
    fitted <- fitted + !is.null(fit)
  }
  expect_gt(fitted, 25L)
})

test_that("any value in any argument is taken or refused", {
  local_null_device()
  withr::local_dir(withr::local_tempdir())
  x <- two_cause_data(12L, 12L)
  fit <- without_advice(small_fit(x))
  junk <- list(NULL, NA, NaN, -1, Inf, "a", character(), c(1, 2), list(1), list(x = "a"), sum,
               factor("a"), matrix(1, 2L, 2L), data.frame(x = 1), c(a = 1))
  calls <- list(
    list(rbmnet, x = x, nhidden = 1, lambda = 0.2), list(rbmnet.control),
    list(coef.rbmnet, object = fit), list(predict.rbmnet, object = fit, newx = x, s = 0.1),
    list(assess.rbmnet, object = fit, newx = x[1:2, ], s = 0.1), list(summary.rbmnet, object = fit),
    list(simulate.rbmnet, object = fit, s = 0.1), list(signatures, object = fit, s = 0.1),
    list(write_gmt, object = fit, file = "sets.gmt", s = 0.1), list(tidy.rbmnet, x = fit),
    list(plot.rbmnet, x = fit), list(plot.rbmnet, x = fit, type = "heatmap", newx = x)
  )
  failures <- character()
  for (call in calls) {
    for (name in setdiff(names(formals(call[[1L]])), "...")) {
      for (value in junk) {
        arguments <- replace(call[-1L], name, list(value))
        tryCatch(utils::capture.output(invisible(unless_refused(do.call(call[[1L]], arguments)))),
                 error = function(e) {
                   failures <<- c(failures, paste(name, "=", deparse1(value), conditionMessage(e)))
                 })
      }
    }
  }
  expect_identical(unique(failures), character())
})
