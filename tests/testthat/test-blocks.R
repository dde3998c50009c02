rna <- two_cause_data()
calls <- two_cause_calls()
both <- small_fit(list(rna = rna, mut = calls))

test_that("blocks are joined by name, and each has its family", {
  expect_identical(both$family, c(rna = "gaussian", mut = "binomial"))
  expect_identical(rownames(last_weights(both))[c(1L, 25L)], c("rna:g1", "mut:m1"))
  expect_same_model(small_fit(list(rna = rna, mut = calls[60:1, ])), both)
  expect_same_model(small_fit(list(rna = unname(rna), mut = unname(calls))), both)
  for (family in list(list(mut = "gaussian"), c(mut = "gaussian"), "gaussian", c("g", "g"))) {
    expect_identical(as_input(list(rna = rna, mut = calls), family)$layout$mut$family, "gaussian")
  }
})

test_that("a tumour may lack a whole block", {
  parts <- list(rna = rna[1:50, ], mut = Matrix::Matrix(calls[6:60, ], sparse = TRUE))
  expect_message(fit <- small_fit(parts), "60 samples.*10 without `rna`, 5 without `mut`")
  expect_identical(nobs(fit), 60L)
  rna[51:60, ] <- NA
  calls[1:5, ] <- NA
  expect_same_model(fit, small_fit(list(rna = rna, mut = calls)), 1e-2)
  expect_equal(without_advice(predict(fit, parts)), predict(fit, list(mut = calls, rna = rna)))
  expect_refusal(without_advice(rbmnet(parts, weights = rep(1, 60L))), "named by sample")
})

test_that("barcodes of different lengths are joined at a stated level", {
  rownames(rna) <- sprintf("TCGA.A1.%04d.01", 1:60)
  rownames(calls) <- sprintf("TCGA-A1-%04d", 1:60)
  expect_message(fit <- small_fit(list(rna = rna, mut = calls[60:1, ])), "by TCGA patient")
  expect_same_model(fit, both)
  weights <- setNames(1:60, rownames(calls))
  expect_identical(as_input(rna, weights = rev(weights))$weights, as.double(1:60))
  rownames(calls) <- paste0(rownames(calls), "-01A-11D")
  expect_message(as_input(list(rna = rna, mut = calls)), "by TCGA sample")
  rownames(calls)[2L] <- "TCGA-A1-0001-01B-11D"
  expect_refusal(rbmnet(list(rna = rna, mut = calls)), "repeats TCGA-A1-0001-01.*match_samples")
})

test_that("blocks that cannot be joined are refused", {
  expect_refusal(rbmnet(list(rna, calls)), "name of its own")
  expect_refusal(rbmnet(list(a = rna, a = calls)), "name of its own")
  expect_refusal(rbmnet(list(rna = rna, mut = unname(calls))), "none in `mut`")
  expect_refusal(rbmnet(list(rna = rna, mut = t(calls))), "shares no sample")
  expect_refusal(rbmnet(list(rna = rna, mut = "text")), "Block `mut`")
  expect_refusal(rbmnet(list(rna = rna, mut = calls), family = list(dna = "binomial")), "dna")
})

test_that("a block of one feature keeps its dimensions", {
  parts <- list(rna = rna, one = calls[, 1L, drop = FALSE])
  fit <- small_fit(parts)
  expect_identical(dim(predict(fit, parts, 0.02, "reconstruction")), c(60L, 25L))
  expect_identical(dim(summary(fit)$contribution), c(2L, 2L))
})

test_that("a small block is reported by itself, and can be weighted", {
  parts <- list(large = two_cause_data(p = 2000L), small = calls[, 1:20])
  report <- function(...) without_advice(summary(small_fit(parts, lambda = 0.25, ...)))
  plain <- report()
  weighted <- report(block.weights = c(small = 20))
  expect_identical(plain$blocks$size, c(2000L, 20L))
  expect_gt(weighted$blocks$dev.ratio[2L], plain$blocks$dev.ratio[2L] + 0.1)
  expect_gt(sum(weighted$contribution[, "small"]), sum(plain$contribution[, "small"]))
  expect_refusal(rbmnet(parts, block.weights = c(1, 0)), "above 0")
  expect_refusal(rbmnet(parts, block.weights = 1:3), "one for each block")
})

test_that("options for features and offsets reach their own block", {
  parts <- list(rna = rna, mut = calls)
  burden <- log1p(rowSums(calls))
  fit <- small_fit(parts, exclude = list(rna = 1:2, mut = function(x) "m1"),
                   penalty.factor = list(mut = c(m2 = Inf)), offset = list(mut = burden))
  is_used <- rowSums(last_weights(fit) != 0) > 0
  expect_false(any(is_used[c("rna:g1", "rna:g2", "mut:m1", "mut:m2")]))
  expect_true(is_used[["rna:g3"]])
  rebuild <- function(offset) predict(fit, parts, 0.02, "reconstruction", newoffset = offset)
  expect_equal(rebuild(burden + 1)[, 1:24], rebuild(burden)[, 1:24])
  expect_equal(qlogis(rebuild(burden + 1)[, 25:48]), qlogis(rebuild(burden)[, 25:48]) + 1)
  expect_refusal(rbmnet(parts, offset = list(rna = burden, mut = -burden)), "same for all")
})

test_that("new data may lack a block, or come as one matrix", {
  expect_refusal(predict(both, list(rna = rna)), "lacks .* mut:m1")
  expect_message(alone <- predict(both, list(rna = rna), absent = "missing"), "remains")
  expect_equal(alone, predict(both, list(rna = rna, mut = calls * NA)))
  whole <- cbind(rna, calls)
  expect_refusal(predict(both, whole), "named by block")
  colnames(whole) <- rownames(last_weights(both))
  expect_equal(predict(both, whole[, 48:1]), predict(both, list(rna = rna, mut = calls)))
  expect_refusal(predict(both, list(rna = rna, dna = calls)), "unlike dna")
})

test_that("a SummarizedExperiment and an ExpressionSet go into fitting and prediction", {
  skip_if_not_installed("SummarizedExperiment")
  skip_if_not_installed("Biobase")
  plain <- small_fit(rna)
  experiment <- SummarizedExperiment::SummarizedExperiment(list(raw = t(2^rna), log = t(rna)))
  fit <- small_fit(experiment, assay = "log")
  expect_identical(coef(fit), coef(plain))
  expect_identical(predict(fit, experiment), predict(plain, rna))
  expect_identical(predict(fit, rna), predict(plain, experiment, assay = 2))
  expect_refusal(rbmnet(experiment, assay = "tpm"), "has raw, log")
  expect_refusal(rbmnet(rna, assay = "log"), "holds neither")
  set <- Biobase::ExpressionSet(t(rna))
  expect_identical(coef(small_fit(set)), coef(plain))
  expect_identical(predict(plain, set), predict(plain, rna))
})

test_that("a MultiAssayExperiment is joined through its sample map", {
  skip_if_not_installed("MultiAssayExperiment")
  map <- data.frame(assay = factor(rep(c("rna", "mut"), each = 60L), c("rna", "mut")),
                    primary = c(rownames(rna), rev(rownames(rna))), colname = paste0("c", 1:120))
  parts <- list(rna = `colnames<-`(t(rna), map$colname[1:60]),
                mut = `colnames<-`(t(calls[60:1, ]), map$colname[61:120]))
  parts$rna <- SummarizedExperiment::SummarizedExperiment(list(raw = 2^parts$rna, log = parts$rna))
  build <- function(map) {
    patients <- data.frame(age = 1:60, row.names = rownames(rna))
    MultiAssayExperiment::MultiAssayExperiment(parts, patients, map)
  }
  fit <- small_fit(build(map), assay = list(rna = "log"))
  expect_identical(coef(fit), coef(both))
  expect_identical(predict(fit, build(map)), predict(both, list(rna = rna, mut = calls)))
  map$primary[2L] <- "t1"
  expect_refusal(rbmnet(build(map), assay = list(rna = "log")), "several for t1")
})
