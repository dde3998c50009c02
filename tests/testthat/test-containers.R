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

test_that("a DGEList cut to some genes keeps its library sizes", {
  skip_if_not_installed("edgeR")
  dge <- edgeR::DGEList(counts)
  cut <- dge[1:14, ]
  fit <- without_advice(small_fit(cut))
  logged <- t(log2(edgeR::cpm(cut) + 1))
  expect_equal(fit$center, unname(colMeans(logged)))
  for (newx in list(cut, dge)) {
    expect_equal(predict(fit, newx), predict(fit, logged, transformed = TRUE))
  }
  expect_refusal(predict(fit, t(cut$counts)), "lib.size")
  whole <- without_advice(small_fit(dge, exclude = 9:24))
  expect_equal(predict(whole, dge[1:8, ]), predict(whole, dge))
  expect_refusal(predict(whole, edgeR::DGEList(counts[1:8, ])), "panel")
})

test_that("a SingleCellExperiment gives the assay that suits the transform", {
  skip_if_not_installed("SingleCellExperiment")
  cells <- SingleCellExperiment::SingleCellExperiment(list(counts = counts, logcounts = t(x)))
  expect_message(input <- as_input(cells), "counts, logcounts, and only logcounts")
  expect_identical(input$blocks$x, x)
  expect_identical(expect_silent(as_input(cells, assay = "logcounts"))$blocks$x, x)
  fit <- without_advice(small_fit(cells, transform = "log2"))
  expect_identical(expect_silent(predict(fit, cells)), predict(fit, t(counts)))
  expect_identical(without_advice(predict(fit, cells, transformed = TRUE)),
                   predict(fit, x, transformed = TRUE))
})

test_that("new data are read from the fit's assay, by name", {
  skip_if_not_installed("SummarizedExperiment")
  container <- function(...) SummarizedExperiment::SummarizedExperiment(list(...))
  raw <- t(x) + 0.5
  expect_message(fit <- small_fit(container(corrected = t(x), raw = raw)), "only corrected")
  link <- predict(fit, x)
  expect_identical(expect_silent(predict(fit, container(raw = raw, corrected = t(x)))), link)
  expect_identical(predict(fit, container(t(x))), link)
  expect_refusal(predict(fit, container(raw = raw)), '"corrected", which `newx` lacks')
  expect_identical(predict(fit, container(other = t(x)), assay = "other"), link)
  by_number <- small_fit(container(raw = raw, corrected = t(x)), assay = 2)
  expect_identical(predict(by_number, container(corrected = t(x), raw = raw)), link)
})

test_that("a DelayedMatrix is sparse if its seed is", {
  skip_if_not_installed("DelayedArray")
  calls <- as_dgc(two_cause_calls())
  read <- function(x) as_input(x)$blocks$x
  expect_identical(read(DelayedArray::DelayedArray(calls)), calls)
  expect_identical(read(DelayedArray::DelayedArray(calls) > 0), calls)
  expect_identical(read(DelayedArray::DelayedArray(x)), x)
  expect_refusal(read(DelayedArray::DelayedArray(matrix("a"))), "must hold numbers")
})
