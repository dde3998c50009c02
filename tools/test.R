# Installs rbmnet and runs its tests, or those whose file names match a pattern. Those of the C++
# core, in tests/core, go by the name "core", and run under each instruction set of the processor.
# Run from the package root: Rscript tools/test.R [pattern]
# Tests that need Bioconductor run where it is installed. The extended tests run where the variable
# RBMNET_DATA names the folder of their data.
source(file.path("tools", "setup.R"))
set_up(needed = "testthat",
       optional = c("future", "future.apply", "progressr", "survival", "tibble"))

# Builds the core's tests against the installed objects, and gives the numbers that pass and fail.
test_core <- function() {
  config <- function(name) system2(file.path(R.home("bin"), "R"), c("CMD", "config", name), TRUE)
  program <- tempfile()
  headers <- file.path(find.package(c("RcppEigen", "testthat")), "include")
  ours <- grep("^PKG_CPPFLAGS", readLines(file.path("src", "Makevars")), value = TRUE)
  command <- c(config("CXX17"), config("CXX17STD"), "-Isrc -DNDEBUG -pthread",
               sub("^[^=]*=", "", ours), paste("-isystem", shQuote(headers)), "tests/core/main.cpp",
               shQuote(list.files(objects_folder(), full.names = TRUE)), "-o", shQuote(program))
  if (system(paste(command, collapse = " ")) != 0L) {
    return(c(passed = 0L, failed = 1L))
  }
  names <- suppressWarnings(system2(program, "--list-test-names-only", TRUE))
  # In a name, Catch would take a comma for "or".
  is_failed <- vapply(chartr(",", "*", sub(",.*", ",", names)), function(name) {
    output <- suppressWarnings(system2(program, shQuote(name), TRUE, TRUE))
    if (!is.null(attr(output, "status"))) writeLines(output)
    !is.null(attr(output, "status")) || !any(startsWith(output, "All tests passed"))
  }, NA)
  c(passed = sum(!is_failed), failed = sum(is_failed))
}

Sys.setenv(NOT_CRAN = "true")
pattern <- c(commandArgs(trailingOnly = TRUE), ".")[1L]
counts <- if (grepl(pattern, "core")) test_core() else c(passed = 0L, failed = 0L)
if (pattern != "core") {
  results <- as.data.frame(testthat::test_dir(
    file.path("tests", "testthat"), filter = pattern, reporter = "check", package = "rbmnet",
    load_package = "installed", stop_on_failure = FALSE
  ))
  # A warning that no test expects, such as that of a fit which did not converge, is a failure.
  failed <- results$failed > 0L | results$error | results$warning > 0L
  skipped <- results$skipped & !failed
  cat(sum(skipped), "skipped\n")
  counts <- counts + c(sum(!failed & !skipped), sum(failed))
}
cat(counts[["passed"]], " passed, ", counts[["failed"]], " failed\n", sep = "")
quit(status = as.integer(counts[["failed"]] > 0L))
