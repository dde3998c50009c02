# The rules of ?`sample-matching`. Each value says which sample it belongs to.
samples_named <- function(samples) {
  list(samples = samples, rows = seq_along(samples), is.joined = FALSE)
}
aligned <- function(value, samples, ...) align_samples(value, "y", samples_named(samples), ...)
barcodes <- function(patients, endings = "") paste0(sprintf("TCGA-ZZ-%04d", patients), endings)
mixed <- c(4L, 1L, 6L, 2L, 5L, 3L)

test_that("every kind of value is matched by every kind of identifier", {
  skip_if_not_installed("S4Vectors")
  skip_if_not_installed("tibble")
  skip_if_not_installed("survival")
  kinds <- list(list(letters[1:6], letters[1:6]), list(letters[1:6], factor(letters[1:6])),
                list(as.character(1001:1006), 1001:1006), list(paste0("X", 1001:1006), 1001:1006),
                list(as.character(1:6 * 1e5), 1:6 * 1e5), list(sprintf("%03d", 11:16), 11:16),
                list(paste0("A.", 1:6), paste0("A-", 1:6)),
                list(barcodes(1:6, "-01A"), tolower(barcodes(1:6))))
  for (kind in kinds) {
    samples <- kind[[1L]]
    ids <- kind[[2L]][mixed]
    expect_identical(aligned(setNames(mixed, ids), samples), 1:6)
    expect_identical(aligned(setNames(factor(mixed), ids), samples), factor(1:6))
    expect_identical(aligned(matrix(mixed, dimnames = list(ids, "v")), samples), cbind(v = 1:6))
    outcome <- `rownames<-`(survival::Surv(mixed, rep(1, 6L)), ids)
    expect_identical(aligned(outcome, samples), survival::Surv(1:6, rep(1, 6L)))
    tables <- list(data.frame(v = mixed, row.names = as.character(ids)),
                   data.frame(v = mixed, animal = ids), data.frame(id = ids, v = mixed)[6:1, ],
                   tibble::tibble(sample_id = ids, v = mixed),
                   S4Vectors::DataFrame(v = mixed, row.names = as.character(ids)))
    for (table in tables) expect_identical(aligned(table, samples), data.frame(v = 1:6))
  }
})

test_that("values are taken in order only when one side has no identifiers", {
  table <- data.frame(v = 1:8, day = format(as.Date("2020-01-01") + 1:8), pair = rep(1:4, 2L))
  expect_identical(aligned(table[c(8L, 2L, 5L), ], c("a", "b", "c"))$v, c(8L, 2L, 5L))
  expect_identical(aligned(model.matrix(~v, table), letters[1:8])[, "v"], as.double(1:8))
  unnamed <- list(rows = 1:2, is.joined = FALSE)
  expect_identical(align_samples(c(b = 1, a = 2), "y", unnamed), c(1, 2))
  strangers <- list(setNames(1:6, LETTERS[1:6]), setNames(1:6, 11:16),
                    data.frame(v = 1:6, row.names = 2001:2006),
                    data.frame(v = 1:6, who = factor(LETTERS[1:6])),
                    data.frame(v = 1:6, patient_id = c(21:25, 21L)),
                    data.frame(v = 1:6)[mixed, , drop = FALSE])
  for (value in strangers) expect_refusal(aligned(value, paste0("s", 1:6)), "Name them alike")
  expect_refusal(aligned(c(a = 1, b = 2, a = 3), c("a", "b")), "repeats a")
  expect_refusal(aligned(c(a = 1), c("a", "b"), required = TRUE), "lacks b")
})

test_that("a variable is not mistaken for the samples' numbers", {
  samples <- as.character(1:6)
  expect_identical(aligned(data.frame(age = c(5, 5, 60:63), v = 1:6 / 2), samples)$v, 1:6 / 2)
  expect_refusal(aligned(data.frame(rank = mixed, v = 1:6 / 2), samples), "`rank`.*counts from 1")
  expect_identical(aligned(c(`1` = 1), c("01", "1")), c(NA, 1))
})

test_that("a sample takes the closest barcode, and normal tissue nothing of its tumour", {
  samples <- barcodes(c(1, 1, 1, 2, 2, 3), c("-01A-11R", "-01B", "-11A", "-06A", "-10A", ""))
  values <- setNames(1:6, barcodes(c(1, 1, 1, 2, 3, 3), c("-01A", "-01B", "", "", "-11", "-01")))
  expect_identical(aligned(values, samples), c(1L, 2L, NA, 4L, NA, 6L))
  expect_identical(aligned(values, samples, of.patient = TRUE), c(1L, 2L, 3L, 4L, 4L, 6L))
  expect_identical(aligned(setNames(1L, barcodes(1, "-11")), samples), c(NA, NA, 1L, NA, NA, NA))
  expect_refusal(aligned(values[3L], samples[3L]), "Normal tissue")
  expect_refusal(aligned(values[1:2], barcodes(1)), "repeats TCGA-ZZ-0001")
  paired <- data.frame(patient = tcga_patient(samples), v = 1:6)
  expect_identical(aligned(paired, samples, of.patient = TRUE), paired)
})

test_that("normal tissue is not joined to a block named by patient", {
  rna <- matrix(1:4 + 0, dimnames = list(barcodes(c(1, 1, 2, 3), c("-01A", "-11A")), "g"))
  calls <- matrix(5:7 + 0, dimnames = list(barcodes(1:3), "m"))
  joined <- suppressMessages(join_blocks(list(rna = rna, calls = calls), "x"))
  expect_identical(joined$samples, barcodes(c(1, 1, 2, 3, 3), c("", "-11", "", "-11", "")))
  expect_identical(unname(do.call(cbind, joined$blocks)), cbind(c(1:4, NA), c(5, NA, 6, NA, 7)))
})

test_that("a patient counts once, by the same sample in any order", {
  samples <- c(barcodes(c(1, 1, 1, 2), c("-11A", "-06A", "-01A", "-11A")), "P", "Q", "P", NA, NA)
  input <- samples_named(samples)
  expect_identical(patient_groups(input), c(1L, 1L, 1L, 4L, 5L, 6L, 5L, 8L, 9L))
  expect_identical(which(once_per_patient(input)), c(3:6, 8:9))
  expect_identical(which(once_per_patient(input, !seq_len(9L) %in% c(3L, 5L))), c(2L, 4L, 6:9))
  expect_identical(which(once_per_patient(samples_named(samples[3:1]))), 1L)
  input <- samples_named(c("a", "b", "c"))
  columns <- sample_columns(data.frame(sample_id = c("c", "b", "a"), patient_id = c(7, 8, 7)), "y",
                            input)
  expect_identical(once_per_patient(input, TRUE, columns), c(TRUE, TRUE, FALSE))
})

test_that("names that recur go row by row with their own table, and with no other", {
  skip_if_not_installed("SummarizedExperiment")
  x <- matrix(0, 4L, 1L, dimnames = list(c("A-1", "B-1", "A-1", "B-1"), "g"))
  cells <- SummarizedExperiment::SummarizedExperiment(t(x))
  cells$v <- 1:4
  input <- c(join_blocks(list(x = x), "x", cells), list(rows = 1:4))
  own <- SummarizedExperiment::colData(cells)
  expect_identical(align_samples(own, "y", input)$v, 1:4)
  expect_identical(align_samples(as.data.frame(own), "y", input)$v, 1:4)
  expect_refusal(align_samples(own[1:2, , drop = FALSE], "y", input), "unique names")
  expect_identical(aligned(c(`B-1` = 2L, `A-1` = 1L), rownames(x)), c(1L, 2L, 1L, 2L))
})

test_that("a MultiAssayExperiment in another order than its table needs names", {
  skip_if_not_installed("MultiAssayExperiment")
  x <- two_cause_data()
  ordered <- function(rows) {
    mae <- MultiAssayExperiment::MultiAssayExperiment(list(rna = t(x[rows, ])),
                                                      data.frame(v = 1:60, row.names = rownames(x)))
    as_input(mae)
  }
  expect_identical(align_samples(1:60, "y", ordered(1:60)), 1:60)
  expect_refusal(align_samples(1:60, "y", ordered(60:1)), "named by sample")
})

test_that("the strata of a survival outcome go with its rows", {
  skip_if_not_installed("survival")
  outcome <- structure(survival::Surv(1:2, c(1, 0)), strata = c("p", "q"))
  rownames(outcome) <- c("b", "a")
  expect_identical(attr(aligned(outcome, c("a", "b")), "strata"), c("q", "p"))
})

test_that("a MultiAssayExperiment's normal tissue does not pass for its patient", {
  skip_if_not_installed("MultiAssayExperiment")
  ids <- barcodes(c(1, 1, 2), c("-01A", "-11A", "-11A"))
  map <- data.frame(assay = factor("rna"), primary = tcga_patient(ids), colname = ids)
  patients <- data.frame(v = 1:2, row.names = barcodes(1:2))
  mae <- MultiAssayExperiment::MultiAssayExperiment(list(rna = rbind(g = setNames(-1:1, ids))),
                                                    patients, map)
  input <- without_advice(as_input(mae))
  expect_identical(align_samples(MultiAssayExperiment::colData(mae), "y", input)$v, c(1L, NA, NA))
})

test_that("numbers name samples in covariates, weights, folds and match_samples()", {
  x <- two_cause_data()
  rownames(x) <- 1001:1060
  table <- data.frame(sample_id = 1001:1060, v = 2 + sin(1:60))[60:1, ]
  input <- as_input(x, covariates = table, weights = table, offset = table)
  expect_identical(unname(cbind(input$design[, -1L], input$weights, input$offset)),
                   matrix(2 + sin(1:60), 60L, 3L))
  expect_identical(check_foldid(setNames(rep(2:1, 30L), 1060:1001), input), rep(1:2, 30L))
  for (own in list(table, data.frame(v = table$v, row.names = table$sample_id))) {
    expect_identical(without_advice(match_samples(x, own))[[2L]]$v, 2 + sin(1:60))
  }
})
