x <- two_cause_data()
counts <- t(round(2^x))

test_that("a DGEList is its counts, and an EList its values", {
  skip_if_not_installed("edgeR")
  dge <- edgeR::DGEList(counts)
  fit <- expect_silent(small_fit(dge, transform = "logcpm"))
  expect_same_model(fit, small_fit(t(counts), transform = "logcpm"))
  expect_identical(predict(fit, dge), predict(fit, t(counts)))
  expect_message(as_input(edgeR::calcNormFactors(dge), transform = "logcpm"), "without its norm")
  voomed <- limma::voom(counts)
  expect_identical(as_input(voomed)$blocks, list(x = t(voomed$E)))
  expect_named(as_input(list(rna = voomed, mut = two_cause_calls()))$blocks, c("rna", "mut"))
  expect_refusal(rbmnet(voomed, assay = "counts"), "has E")
})

test_that("the assay taken from a SingleCellExperiment is named", {
  skip_if_not_installed("SingleCellExperiment")
  cells <- SingleCellExperiment::SingleCellExperiment(list(counts = counts, logcounts = t(x)))
  expect_message(as_input(cells, transform = "log2"), 'first assay, "counts".*assay = "logcounts"')
  expect_identical(expect_silent(as_input(cells, assay = "logcounts"))$blocks$x, x)
})

test_that("a DelayedMatrix is sparse if its seed is", {
  skip_if_not_installed("DelayedArray")
  calls <- as_dgc(two_cause_calls())
  expect_identical(as_input(DelayedArray::DelayedArray(calls))$blocks$x, calls)
  expect_identical(as_input(DelayedArray::DelayedArray(calls) > 0)$blocks$x, calls)
  expect_identical(as_input(DelayedArray::DelayedArray(x))$blocks$x, x)
})
