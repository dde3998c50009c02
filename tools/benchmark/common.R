# Shared by the benchmark scripts, which run from the package's root.
#
# RBMNET_DATA names the folder that holds tcga/*.rds. RBMNET_QUICK=true shrinks the work, to check
# that a script runs; its figures then mean nothing. RBMNET_THREADS replaces our two threads, and
# RBMNET_SEEDS the five seeds.

library(rbmnet)
invisible(loadNamespace("Matrix"))

threads <- as.integer(Sys.getenv("RBMNET_THREADS", "2"))
options(rbmnet.threads = threads)
is_quick <- isTRUE(as.logical(Sys.getenv("RBMNET_QUICK")))

sized <- function(full, quick) {
  if (is_quick) quick else full
}

seeds <- seq_len(sized(as.integer(Sys.getenv("RBMNET_SEEDS", "5")), 1L))

# A list of `x` (tumours in rows), `label`, `time` and `event`.
cohort <- function(name) {
  path <- file.path(Sys.getenv("RBMNET_DATA"), "tcga", paste0(name, ".rds"))
  if (!file.exists(path)) {
    stop("Set RBMNET_DATA to the folder that holds tcga/", name, ".rds.", call. = FALSE)
  }
  readRDS(path)
}

# The first columns, for a quick run.
trimmed <- function(x) {
  sized(x, x[seq_len(min(nrow(x), 300L)), 1:1000])
}

held_out_rows <- function(x) {
  seq(4L, NROW(x), by = 4L)
}

# Every fourth row is held out, and the features are chosen on the rest.
split_cohort <- function(name, family = "gaussian",
                         count = if (family == "gaussian") 3000L else 2000L) {
  data <- cohort(name)
  test <- held_out_rows(data$x)
  train <- data$x[-test, ]
  score <- if (family == "gaussian") apply(train, 2L, stats::var) else Matrix::colSums(train)
  kept <- order(score, decreasing = TRUE)[seq_len(sized(count, 300L))]
  list(train = train[, kept], test = data$x[test, kept], family = family,
       train.label = data$label[-test], test.label = data$label[test])
}

# The top 1,000 genes of pancan_rnaseq_3k, split at their training medians.
binarised_cohort <- function() {
  data <- split_cohort("pancan_rnaseq_3k", "gaussian", 1000L)
  medians <- apply(data$train, 2L, stats::median)
  c(lapply(data[1:2], function(x) sweep(x, 2L, medians, ">") + 0), family = "binomial")
}

independent_loglik <- function(data) {
  test <- Matrix::t(data$test)
  if (data$family == "binomial") {
    rate <- (Matrix::colSums(data$train) + 0.5) / (nrow(data$train) + 1)
    return(sum(Matrix::rowMeans(test) * stats::qlogis(rate) + log1p(-rate)))
  }
  centre <- colMeans(data$train)
  spread <- sqrt(rowMeans((t(data$train) - centre)^2))
  mean(colSums(stats::dnorm(test, centre, spread, log = TRUE)))
}

seconds <- function(work) {
  system.time(work)[["elapsed"]]
}

# Calls the named functions in turn, `times` over, and gives each one's median time in seconds.
median_seconds <- function(..., times = sized(3L, 1L)) {
  rivals <- list(...)
  rounds <- lapply(seq_len(times), function(round) vapply(rivals, function(f) seconds(f()), 0))
  apply(do.call(rbind, rounds), 2L, stats::median)
}

# This process's memory in MB: "VmRSS" now, or "VmHWM" at its peak. It is NA except on Linux.
resident_megabytes <- function(field) {
  if (!file.exists("/proc/self/status")) {
    return(NA_real_)
  }
  line <- grep(paste0("^", field), readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) / 1024
}

# The time that `work` takes, and how far memory rises meanwhile.
measure <- function(work) {
  gc()
  if (file.exists("/proc/self/clear_refs")) writeLines("5", "/proc/self/clear_refs")
  before <- resident_megabytes("VmRSS")
  c(seconds = seconds(work), megabytes = resident_megabytes("VmHWM") - before)
}

peak_megabytes <- function(work) {
  measure(work)[["megabytes"]]
}

# measure(work(...)) in a new process, where no memory that was freed earlier can hide the rise.
measure_afresh <- function(work, ..., packages = character()) {
  path <- tempfile()
  on.exit(unlink(path))
  saveRDS(list(work = work, arguments = list(...), packages = packages), path, compress = FALSE)
  script <- paste("source('tools/benchmark/common.R'); path <- commandArgs(TRUE); set.seed(1);",
                  "job <- readRDS(path); loaded <- lapply(job$packages, loadNamespace);",
                  "run <- measure(value <- do.call(job$work, job$arguments));",
                  "saveRDS(c(as.list(run), list(value = value)), path, compress = FALSE)")
  libraries <- paste0("R_LIBS=", shQuote(paste(.libPaths(), collapse = ":")))
  arguments <- c("-e", shQuote(script), shQuote(path))
  if (system2(file.path(R.home("bin"), "Rscript"), arguments, env = libraries) != 0L) {
    stop("The measured work failed: see above.", call. = FALSE)
  }
  readRDS(path)
}

# Numbers get three significant digits.
table_row <- function(...) {
  cells <- vapply(list(...), function(cell) {
    if (is.na(cell)) "" else format(cell, digits = 3L, big.mark = ",", scientific = FALSE)
  }, "")
  cat("|", paste(cells, collapse = " | "), "|\n")
  flush(stdout())
}

table_header <- function(title, ...) {
  cat("\n## ", title, "\n\n", sep = "")
  table_row(...)
  cat("|", strrep("---|", ...length()), "\n", sep = "")
}

expression_cohorts <- c("gbm_rsem", "brca_rnaseq_3k", "pancan_rnaseq_3k")
