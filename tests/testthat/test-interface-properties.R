# Whatever is thrown at a function, it gives a valid result or an rbmnet_error.

# The random options allow few iterations.
fit_or_refusal <- function(x, options) {
  unless_refused(expecting_advice(do.call(rbmnet, c(list(x), options)), "converge"))
}

test_that("odd shapes, values and options give a usable fit or a refusal", {
  local_null_device()
  fitted <- 0L
  for (seed in seq_len(as.integer(Sys.getenv("RBMNET_CASES", "50")))) {
    withr::local_seed(seed)
    n <- one_of(2L, 3L, 7L, 20L)
    x <- one_of(odd_block(n), odd_block(n), list(a = odd_block(n), b = odd_block(one_of(n, 2L))))
    options <- odd_options(n)
    fit <- fit_or_refusal(x, options)
    if (!is.null(fit)) expect_usable(fit, x, options$offset)
    fitted <- fitted + !is.null(fit)
  }
  expect_gt(fitted, 25L)
})

test_that("so do linear units, covariates, transforms and ntop, among the other options", {
  used <- character()
  for (seed in seq_len(as.integer(Sys.getenv("RBMNET_CASES", "120")))) {
    withr::local_seed(seed)
    n <- one_of(7L, 20L)
    x <- one_of(odd_block(n), abs(two_cause_data(n, seed = seed)),
                list(a = abs(two_cause_data(n)), b = odd_block(n)))
    extra <- list(linear = one_of(TRUE, 1), covariates = one_of(rep_len(c("a", "b"), n), rnorm(n)),
                  transform = one_of("log2", "logcpm", "rank"), ntop = one_of(1, 4))
    extra <- extra[runif(4L) < 0.5]
    options <- c(odd_options(n), extra)
    if (!is.null(extra$linear)) options$control$method <- "ml"
    fit <- fit_or_refusal(x, options)
    if (is.null(fit)) next
    used <- c(used, names(extra))
    s <- runif(1L, min(fit$lambda), max(fit$lambda))
    numbers <- lapply(c("link", "response", "reconstruction", "loglik"), function(type) {
      without_advice(predict(fit, x, s, type, newoffset = options$offset,
                             newcovariates = extra$covariates))
    })
    expect_true(all(is.finite(c(fit$dev.ratio, unlist(numbers)))), label = paste("seed", seed))
  }
  expect_length(which(table(used) >= 10L), 4L)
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
