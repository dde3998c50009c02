# The path of a file of the extended test data; skips the test where that data is absent.
extended_path <- function(...) {
  root <- Sys.getenv("RBMNET_DATA")
  testthat::skip_if(!nzchar(root) || !dir.exists(root), "RBMNET_DATA is not set")
  file.path(root, ...)
}

extended_cohort <- function(name) {
  loadNamespace("Matrix")
  readRDS(extended_path("tcga", paste0(name, ".rds")))
}
