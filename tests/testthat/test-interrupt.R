# Repeats `work` until a signal from another process stops it, as Ctrl-C would.
interrupt_work <- function(work) {
  signal <- paste("sleep 1; kill -INT", Sys.getpid())
  system2("sh", c("-c", shQuote(signal)), wait = FALSE)
  tryCatch(repeat work(), interrupt = function(condition) "stopped")
}

test_that("an interrupt stops every solver and its threads, and R goes on", {
  skip_on_cran()
  skip_if_not(dir.exists("/proc/self/task"), "Threads are counted through /proc")
  withr::local_options(rbmnet.threads = 2L)
  small <- caused_data("gaussian")
  expected <- tight_fit(small)$models
  threads <- length(dir("/proc/self/task"))
  gaussian <- planted_support_data("gaussian", 1L, p = 2000L)$x
  binomial <- planted_support_data("binomial", 1L, p = 2000L)$x
  works <- list(
    function() rbmnet(gaussian, nlambda = 2000L),
    function() rbmnet(gaussian, nhidden = 40L, nlambda = 500L),
    function() rbmnet(binomial, nlambda = 500L),
    # This one would run for days.
    function() rbmnet(binomial, lambda = 0.01, control = rbmnet.control("cd", epochs = 1e8)),
    function() cardinality_marginals(numeric(3e5), 1e5),
    function() dbnet(gaussian, gaussian[, 1L])
  )
  for (work in works) {
    expect_identical(interrupt_work(function() without_advice(work())), "stopped")
    expect_length(dir("/proc/self/task"), threads)
  }
  expect_identical(tight_fit(small)$models, expected)
})
