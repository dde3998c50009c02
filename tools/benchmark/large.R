# Large data, data on disk and data with holes: what each costs beside the plain job.
# Run from the package's root: see common.R. The file on disk takes 7 GB in tempdir().

source("tools/benchmark/common.R")

# Samples by features, in which each of three causes shifts 100 features.
planted <- function(n, p) {
  x <- matrix(stats::rnorm(n * p), n)
  causes <- outer(seq_len(n), c(3L, 5L, 7L), `%%`) < 2L
  x[, 1:300] <- x[, 1:300] + 2 * causes[, rep(1:3, 100L)]
  x
}

ratio_row <- function(work, found, plain, unit) {
  table_row(work, found, plain, unit, found / plain)
}

# Betas in an HDF5 file with features in rows, written by blocks so that they are never in memory.
write_betas <- function(path, n, p) {
  sink <- HDF5Array::HDF5RealizationSink(c(p, n), filepath = path, name = "betas", level = 0L)
  grid <- DelayedArray::RegularArrayGrid(c(p, n), c(DelayedArray::chunkdim(sink)[1L], n))
  for (viewport in as.list(grid)) {
    betas <- matrix(stats::runif(prod(dim(viewport)), 0.2, 0.8), nrow(viewport))
    is_first <- DelayedArray::start(viewport)[1L] == 1L
    if (is_first) betas[1:300, ] <- t(stats::plogis(planted(n, 300L)))
    DelayedArray::write_block(sink, viewport, betas)
  }
  DelayedArray::close(sink)
}

on_disk_rows <- function(n, p, ntop) {
  path <- tempfile(fileext = ".h5")
  on.exit(unlink(path))
  write_betas(path, n, p)
  run <- measure_afresh(function(path, ntop) {
    x <- DelayedArray::aperm(HDF5Array::HDF5Array(path, "betas"))
    fit <- suppressMessages(rbmnet(x, ntop = ntop))
    c(units = max(fit$nunits), peak = resident_megabytes("VmHWM"))
  }, path, ntop, packages = "HDF5Array")
  table_header("An HDF5 matrix with `ntop`", "Samples", "Features", "`ntop`", "Whole, MB",
               "A block and three times the kept columns, MB", "Rise, MB", "Peak of R, MB",
               "Seconds")
  table_row(n, p, ntop, 8 * n * p / 2^20, (DelayedArray::getAutoBlockSize() + 24 * n * ntop) / 2^20,
            run$megabytes, run$value[["peak"]], run$seconds)
}

ntop_rows <- function(n, p, ntop) {
  x <- planted(n, p)
  kept <- x[, sort(order(-apply(x, 2L, stats::var))[seq_len(ntop)])]
  times <- median_seconds(function() rbmnet(x, ntop = ntop), function() rbmnet(kept))
  rise <- function(...) measure_afresh(function(...) rbmnet(...)$nobs, ...)$megabytes
  work <- sprintf("%d x %d with `ntop = %d`, against those columns alone", n, p, ntop)
  ratio_row(work, times[[1L]], times[[2L]], "s")
  ratio_row(work, rise(x, ntop = ntop), rise(kept), "MB")
}

missing_row <- function(x) {
  holed <- replace(x, stats::runif(length(x)) < 0.1, NA)
  times <- median_seconds(function() rbmnet(holed, linear = TRUE),
                          function() rbmnet(x, linear = TRUE))
  ratio_row("10% of cells missing, linear units, against none", times[[1L]], times[[2L]], "s")
}

burden_row <- function(name) {
  x <- split_cohort(name, "binomial")$train
  times <- median_seconds(function() rbmnet(x, offset = "burden"),
                          function() rbmnet(x, offset = FALSE))
  ratio_row(paste("The burden offset, against none:", name), times[[1L]], times[[2L]], "s")
}

rescale_row <- function(n, p) {
  part <- Matrix::Matrix(pmax(planted(500L, p) - 1.3, 0), sparse = TRUE)
  x <- part[rep_len(1:500, n), ]
  fit <- rbmnet(part, nhidden = 2, lambda = 0.05)
  rise <- measure_afresh(function(fit, x) {
    dim(suppressMessages(predict(fit, x, rescale = TRUE)))
  }, fit, x)$megabytes
  ratio_row("`rescale = TRUE` on sparse rows, against the input's size", rise,
            as.numeric(utils::object.size(x)) / 2^20, "MB")
}

many_linear_row <- function(x) {
  times <- median_seconds(function() rbmnet(x, nhidden = 100, linear = TRUE),
                          function() rbmnet(x, nhidden = 30, linear = TRUE), times = 1L)
  ratio_row("100 linear units on brca_rnaseq_3k, against 30", times[[1L]], times[[2L]], "s")
}

set.seed(1)
if (requireNamespace("HDF5Array", quietly = TRUE)) {
  on_disk_rows(sized(2000L, 200L), sized(450000L, 5000L), sized(20000L, 400L))
}
table_header("Beside the plain job", "Work", "Cost", "Plain", "Unit", "Ratio")
ntop_rows(sized(10000L, 500L), sized(5000L, 1000L), sized(500L, 100L))
breast <- trimmed(cohort("brca_rnaseq_3k")$x)
missing_row(breast)
for (name in c("glioma_mut", "pancan_mut")) burden_row(name)
rescale_row(sized(50000L, 1000L), sized(5000L, 500L))
many_linear_row(breast)
