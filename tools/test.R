# Installs rbmnet and runs its tests, or those whose file names match a pattern.
# Run from the package root: Rscript tools/test.R [pattern]
# Tests that need Bioconductor run where it is installed. The extended tests run where the variable
# RBMNET_DATA names the folder of their data.
source(file.path("tools", "setup.R"))
set_up(needed = c("testthat", "withr"),
       optional = c("future", "future.apply", "progressr", "survival", "tibble"))

Sys.setenv(NOT_CRAN = "true")
pattern <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  file.path("tests", "testthat"), filter = if (length(pattern) > 0L) pattern[1L],
  reporter = "check", package = "rbmnet", load_package = "installed", stop_on_failure = FALSE
))

failed <- results$failed > 0L | results$error
skipped <- results$skipped & !failed
cat(sum(skipped), " skipped\n", sum(!failed & !skipped), " passed, ", sum(failed), " failed\n",
    sep = "")
quit(status = as.integer(any(failed)))
