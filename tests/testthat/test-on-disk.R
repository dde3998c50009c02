skip_if_not_installed("DelayedArray")

x <- two_cause_data(p = 120L)
counts <- round(2^x * rep(c(1, 3), 30L))
reads <- new.env()

# A DelayedMatrix that notes the size of every read, for blocks of `cells` cells.
delayed <- function(x, cells = 6000L, frame = parent.frame()) {
  old <- DelayedArray::getAutoBlockSize()
  suppressMessages(DelayedArray::setAutoBlockSize(8 * cells))
  withr::defer(suppressMessages(DelayedArray::setAutoBlockSize(old)), frame)
  reads$sizes <- numeric()
  note <- function(part) {
    reads$sizes <- c(reads$sizes, length(part))
    part
  }
  seed <- DelayedArray::DelayedArray(x)@seed
  DelayedArray::DelayedArray(methods::new("DelayedUnaryIsoOpStack", seed = seed, OPS = list(note)))
}
quietly <- function(code) withr::with_seed(1L, without_advice(code))
but_call <- function(fit) replace(fit, "call", NULL)

test_that("a fit from disk is the fit in memory, whatever the block size and the transform", {
  holed <- replace(counts, seq(7L, 7200L, by = 53L), NA)
  inputs <- list(x, counts, holed, plogis(x - 6), 2^x, as_dgc(counts * (x > 5)))
  for (values in inputs) {
    expected <- but_call(quietly(small_fit(values, ntop = 20)))
    for (cells in c(2500L, 6000L)) {
      expect_equal(but_call(quietly(small_fit(delayed(values, cells), ntop = 20))), expected)
      expect_lte(max(reads$sizes), cells)
    }
  }
  expect_equal(but_call(quietly(small_fit(delayed(x)))), but_call(small_fit(x)))
  expect_equal(coef(quietly(small_fit(delayed(x), ntop = 20, transform = "rank"))),
               coef(small_fit(x, ntop = 20, transform = "rank")))
})

test_that("containers, several blocks, covariates and the burden work from disk", {
  skip_if_not_installed("SummarizedExperiment")
  calls <- two_cause_calls()[1:50, ]
  batch <- stats::setNames(factor(rep(1:2, 30L)), rownames(x))
  fit <- function(rna, calls) {
    rna <- SummarizedExperiment::SummarizedExperiment(list(counts = rna))
    quietly(small_fit(list(rna = rna, calls = calls), ntop = 20, covariates = batch,
                      offset = "burden"))
  }
  expect_equal(coef(fit(delayed(t(counts[6:60, ])), delayed(calls))),
               coef(fit(t(counts[6:60, ]), as_dgc(calls))))
  expect_lte(max(reads$sizes), 6000L)
})

test_that("one pass serves every fold", {
  wide <- two_cause_data(p = 6000L)
  tuned <- function(x) quietly(cv.rbmnet(x, nhidden = 2, lambda = 0.05, ntop = 12, keep = TRUE))
  cv <- tuned(delayed(wide, 60000L))
  # Beside the pass: the pilot, and the kept columns.
  expect_lte(sum(reads$sizes), 1.02 * length(wide) + pilot_cells)
  expect_equal(cv[c("cvm", "fit.preval")], tuned(wide)[c("cvm", "fit.preval")])
})

test_that("predictions read blocks, and only the features that they need", {
  for (transform in c("log2", "logcpm", "rank")) {
    fit <- small_fit(counts, ntop = 12, transform = transform)
    newx <- replace(counts, seq(5L, 700L, by = 37L), NA)[, 120:2]
    for (rescale in c(FALSE, TRUE)) {
      for (type in c("link", if (rescale) "loglik" else c("free.energy", "reconstruction"))) {
        scores <- function(newx) {
          quietly(predict(fit, newx, 0.05, type, absent = "missing", rescale = rescale))
        }
        expect_equal(scores(delayed(newx, 7000L)), scores(newx))
        expect_lte(max(reads$sizes), 7000L)
      }
    }
  }
  fit <- small_fit(x, ntop = 12)
  expect_equal(assess.rbmnet(fit, delayed(x)), assess.rbmnet(fit, x))
  expect_equal(residuals(fit, delayed(x), 0.05), residuals(fit, x, 0.05))
  # Infinite values are refused wherever they are read.
  spoilt <- replace(x, !col(x) %in% fit$kept, Inf)
  expect_equal(predict(fit, delayed(spoilt)), predict(fit, x))
  expect_refusal(predict(fit, delayed(spoilt), type = "loglik"), "Inf at")
})

test_that("shorten(), stability and networks work from disk", {
  fit <- small_fit(x, ntop = 20, lambda = 0.05)
  large <- delayed(x)
  expect_equal(coef(quietly(shorten(fit, large, 4))), coef(quietly(shorten(fit, x, 4))))
  expect_equal(quietly(stability.rbmnet(fit, large, nsubsamples = 3)),
               quietly(stability.rbmnet(fit, x, nsubsamples = 3)))
  y <- 1:60 %% 3L == 0L
  net <- quietly(dbnet(large, y, layers = 2, ntop = 20))
  expect_equal(predict(net, large), predict(net, x), tolerance = 1e-5)
  expect_identical(predict(net, x, "class"), predict(quietly(dbnet(x, y, layers = 2, ntop = 20)), x,
                                                     "class"))
  expect_lte(max(reads$sizes), 6000L)
})

test_that("data that do not fit are refused before they are read, and fit with `ntop`", {
  large <- delayed(two_cause_data(400L, 1000L), 20000L)
  withr::local_options(rbmnet.memory = 3e6)
  expect_refusal(rbmnet(large, nhidden = 1), "memory.*`ntop`")
  expect_refusal(rbmnet(large, nhidden = 1, ntop = 900), "memory.*Lower `ntop`")
  expect_refusal(rbmnet(large, nhidden = 1, ntop = 20, transform = "rank"), "whole samples")
  expect_s3_class(small_fit(large, ntop = 20), "rbmnet")
  expect_lte(max(reads$sizes), 20000L)
})

test_that("a bad value that only the pass meets is named", {
  betas <- plogis(two_cause_data(p = 6000L) - 6)
  betas["t9", "g500"] <- 1.2
  expect_refusal(quietly(rbmnet(delayed(betas, 60000L), ntop = 20)), "1.2 at \\[t9, g500\\]")
})

test_that("an HDF5 file is read on BiocParallel's workers", {
  skip_if_not_installed("HDF5Array")
  skip_on_os("windows")
  file <- HDF5Array::writeHDF5Array(counts, withr::local_tempfile(), "x", with.dimnames = TRUE)
  delayed(x, 3000L)
  DelayedArray::setAutoBPPARAM(BiocParallel::MulticoreParam(2L))
  withr::defer(DelayedArray::setAutoBPPARAM())
  expect_equal(coef(quietly(small_fit(file, ntop = 20))),
               coef(quietly(small_fit(counts, ntop = 20))))
})
