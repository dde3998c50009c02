# A short, seeded cross-validation of two units.
small_cv <- function(x = two_cause_data(), ..., nhidden = 2L, lambda = c(5, 0.1, 0.02),
                     nfolds = 3L) {
  withr::with_seed(1L, cv.rbmnet(x, ..., nhidden = nhidden, lambda = lambda, nfolds = nfolds))
}

# Rows named as two aliquots from each of the first `repeated` patients, and one from the rest.
with_aliquots <- function(x, repeated = 20L) {
  patients <- c(seq_len(nrow(x) - repeated), seq_len(repeated))
  rownames(x) <- sprintf("TCGA-AB-%04d-01%s", patients, ifelse(duplicated(patients), "B", "A"))
  x
}

local_two_workers <- function(frame = parent.frame()) {
  testthat::skip_on_cran()
  testthat::skip_if_not_installed("future.apply")
  old <- future::plan(future::multisession, workers = 2L)
  withr::defer(future::plan(old), envir = frame)
}
