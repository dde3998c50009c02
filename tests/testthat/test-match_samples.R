numbered <- function(...) {
  ids <- c(...)
  matrix(seq_along(ids), dimnames = list(ids, "row"))
}

match_quietly <- function(...) suppressMessages(match_samples(...))

test_that("barcodes match at any length, with dots or dashes, and losses are reported", {
  x <- numbered("TCGA.A1.A0SD.01", "TCGA.A1.A0SD.11", "TCGA-A2-0002-03A-01R-A00Z-07",
                "TCGA-A3-0003-01")
  y <- c("tcga-a2-0002" = 20, "TCGA-A4-0004" = 40, "TCGA-A1-A0SD" = 10)
  expect_message(matched <- match_samples(x = x, y = y),
                 "2 patients.*x, sample type 11: dropped 1.*y, not in every input.*TCGA-A4-0004")
  expect_identical(matched$x, cbind(row = c("TCGA-A1-A0SD" = 1L, "TCGA-A2-0002" = 3L)))
  expect_identical(matched$y, c("TCGA-A1-A0SD" = 10, "TCGA-A2-0002" = 20))
  expect_identical(attr(matched, "dropped"), data.frame(
    input = c("x", "x", "y"), id = c("TCGA.A1.A0SD.11", "TCGA-A3-0003-01", "TCGA-A4-0004"),
    reason = c("sample type 11", "not in every input", "not in every input")
  ))
  expect_identical(match_quietly(list(x = x, y = y)), matched)
  expect_identical(match_quietly(numbered("A1-A0SD-01"), y)[[2L]], c("TCGA-A1-A0SD" = 10))
})

test_that("repeated aliquots are resolved by type, then barcode, and keep their patient's place", {
  x <- numbered("TCGA-AA-0001-01B-01R", "TCGA-AA-0002-01A", "TCGA-AA-0001-01A-21R",
                "TCGA-AA-0001-06A", "TCGA-AA-0002-01A")
  expect_message(matched <- match_samples(x), "repeated patient: dropped 2")
  expect_identical(matched[[1L]][, 1L], c("TCGA-AA-0001" = 3L, "TCGA-AA-0002" = 2L))
  expect_identical(unname(match_quietly(x, sample.type = c(6, 1))[[1L]][, 1L]), c(4L, 2L))
})

test_that("at the level of samples a patient's row serves its tumours, and not normal tissue", {
  x <- numbered("TCGA-AA-0001-01A", "TCGA-AA-0001-11A", "TCGA-AA-0002-01A")
  age <- c("TCGA-AA-0003" = 30, "TCGA-AA-0001" = 10)
  inner <- match_quietly(age, x, level = "sample", sample.type = NULL)
  expect_identical(inner[[1L]], c("TCGA-AA-0001-01" = 10, "TCGA-AA-0001-11" = NA))
  outer <- match_quietly(x, age, level = "sample", join = "outer")
  expect_identical(outer[[2L]], c("TCGA-AA-0001-01" = 10, "TCGA-AA-0002-01" = NA,
                                  "TCGA-AA-0003" = 30))
})

test_that("every kind of input keeps its class, and an outer join fills it with NA", {
  skip_if_not_installed("survival")
  dense <- matrix(c(1, 0, 0, 1), 2L, dimnames = list(c("b", "a"), c("u", "v")))
  outcome <- survival::Surv(c(5, 7), c(1, 0))
  rownames(outcome) <- c("b", "a")
  expect_message(matched <- match_samples(
    all = numbered("a", "b", "c"), sparse = Matrix::Matrix(dense, sparse = TRUE),
    frame = as.data.frame(dense), class = factor(c(b = "x", a = "y")), outcome = outcome,
    keyed = data.frame(age = 1:2, patient_id = c("b", "a")), join = "outer"
  ), "sparse: 1 absent")
  expected <- rbind(dense[2:1, ], c = NA)
  expect_s4_class(matched$sparse, "dgCMatrix")
  expect_identical(as.matrix(matched$sparse), expected)
  expect_identical(matched$frame, as.data.frame(expected))
  expect_identical(matched$class, factor(c(a = "y", b = "x", c = NA)))
  expect_s3_class(matched$outcome, "Surv")
  expect_identical(matched$outcome[, "time"], c(a = 7, b = 5, c = NA))
  expect_identical(matched$keyed$age, c(2L, 1L, NA))
})

test_that("a tibble is matched by its column of barcodes", {
  skip_if_not_installed("tibble")
  table <- tibble::tibble(age = 1:2, who = c("TCGA-AA-0002", "TCGA-AA-0001"))
  expect_identical(match_quietly(numbered("TCGA-AA-0001-01"), table)[[2L]]$age, 2L)
})

test_that("inputs that cannot be matched are refused with the reason", {
  x <- numbered("TCGA-AA-0001-06")
  refuses <- function(pattern, ...) {
    expect_error(match_samples(...), pattern, class = "rbmnet_error")
  }
  refuses("Give the tables")
  refuses("Transpose", x = t(x))
  refuses("`input 2` must have its samples as row names", x, data.frame(age = 1))
  refuses("`levle`.*option", x, levle = "sample")
  refuses("matrix, data frame or named vector", x, sum)
  refuses("No patient.*`sample.type`", x, c("TCGA-AA-0001" = 1))
  refuses("`sample.type`", x, sample.type = "tumour")
  refuses("`join`", x, join = "left")
})

test_that("every row is either matched to its own patient or listed as dropped", {
  withr::local_seed(3L)
  draw <- function() {
    endings <- sample(c("", "-01", "-01B", "-11"), 9L, TRUE)
    ids <- paste0("TCGA-AA-000", sample(6L, 9L, TRUE), endings)
    stats::setNames(ids, ids)
  }
  for (i in 1:25) {
    inputs <- list(a = draw(), b = draw())
    matched <- match_quietly(inputs, join = "outer", level = sample(c("patient", "sample"), 1L))
    dropped <- attr(matched, "dropped")
    expect_identical(names(matched$a), names(matched$b))
    kept <- matched$a[!is.na(matched$a)]
    expect_identical(substr(unname(kept), 1L, 12L), substr(names(kept), 1L, 12L))
    expect_identical(sort(c(unique(kept), dropped$id[dropped$input == "a"])),
                     sort(unname(inputs$a)))
  }
})

test_that("Firehose's rule takes the preferred analyte, then the latest plate", {
  kept <- function(endings, ...) {
    ids <- paste0("TCGA-AA-0001-", endings)
    unname(match_quietly(stats::setNames(endings, ids), ...)[[1L]])
  }
  rna <- c("01A-11R-A100-07", "01B-11R-A200-07", "01A-11T-A300-07", "03A-11H-A400-07")
  expect_identical(kept(rna), rna[1L])
  expect_identical(kept(rna, aliquot = "latest"), rna[2L])
  expect_identical(kept(c(rna, "01A-11H-0001-07"), aliquot = "latest"), "01A-11H-0001-07")
  expect_identical(kept(c("01A-01W-0900-08", "01A", "01A-01D-0800-08"), aliquot = "latest"),
                   "01A-01W-0900-08")
  expect_identical(kept(c("01A-01W-0800-08", "01A-01D-0800-08"), aliquot = "latest"),
                   "01A-01D-0800-08")
})

test_that("a container keeps its class, and its sample table follows its samples", {
  for (package in c("SummarizedExperiment", "Biobase", "edgeR", "limma", "MultiAssayExperiment")) {
    skip_if_not_installed(package)
  }
  counts <- matrix(1:6, 2L, dimnames = list(c("u", "v"), paste0("TCGA-AA-000", 1:3, "-01A")))
  table <- data.frame(age = c(10, 20, 30), row.names = colnames(counts))
  wanted <- c("TCGA-AA-0003" = 3, "TCGA-AA-0001" = 1)
  experiment <- SummarizedExperiment::SummarizedExperiment(counts, colData = table)
  set <- Biobase::ExpressionSet(counts, Biobase::AnnotatedDataFrame(table))
  for (x in list(experiment, set, edgeR::DGEList(counts, samples = table),
                 methods::new("EList", list(E = counts, targets = table)))) {
    matched <- match_quietly(wanted, x)[[2L]]
    expect_identical(class(matched), class(x))
    expect_identical(colnames(matched), names(wanted))
    expect_equal(unname(assay_list(matched)[[1L]]), unname(counts[, c(3L, 1L)]))
    expect_identical(sample_tables(matched)[[1L]]$age, c(30, 10))
  }
  for (samples in list(SummarizedExperiment::colData(experiment), Biobase::phenoData(set))) {
    expect_identical(match_quietly(wanted, samples)[[2L]],
                     data.frame(age = c(30, 10), row.names = names(wanted)))
  }
  experiment$barcode <- colnames(counts)
  colnames(experiment) <- NULL
  expect_identical(match_quietly(wanted, experiment)[[2L]]$age, c(30, 10))
  delayed <- DelayedArray::DelayedArray(t(counts))
  outer <- match_quietly(c("TCGA-AA-0009" = 1), delayed, join = "outer")[[2L]]
  expect_equal(unname(as.matrix(outer)[, "u"]), c(NA, 1, 3, 5))
  several <- MultiAssayExperiment::MultiAssayExperiment(list(rna = counts), table)
  expect_identical(match_quietly(wanted, several)[[2L]]$age, c(30, 10))
  expect_error(match_samples(x = set, c("TCGA-AA-0009" = 1), join = "outer"),
               "`x` lacks TCGA-AA-0009", class = "rbmnet_error")
})
