# Reads a real download, and checks that its gzipped copy gives the same.
read_specimen <- function(name, read = read_tcga, ...) {
  path <- extended_path("formats", name)
  x <- suppressMessages(read(path, ...))
  if (!endsWith(name, ".gz")) {
    packed <- local_bytes(compress_bytes(file_bytes(path)), paste0(name, ".gz"))
    testthat::expect_identical(suppressWarnings(suppressMessages(read(packed, ...))), x)
  }
  x
}

# Each of `...` is a feature, a sample (by name or position) and the value there.
expect_cells <- function(x, size, ...) {
  testthat::expect_identical(dim(x), as.integer(size))
  for (cell in list(...)) testthat::expect_equal(x[cell[[2L]], cell[[1L]]], cell[[3L]])
}

test_that("Xena's downloads are read", {
  x <- read_specimen("xena_miRNA_HiSeq_gene")
  expect_cells(x, c(311, 54), list("MIMAT0019868", "TCGA-CZ-4863-01", 1.0552),
               list("MIMAT0019868", "TCGA-B0-5700-01", NA_real_),
               list("MIMAT0019869", "TCGA-B0-5402-01", 0.5171))
  expect_identical(sum(is.na(x)), 11726L)
  clinical <- read_specimen("xena_KIRC_clinicalMatrix", read_clinical)
  expect_cells(clinical[-1L], c(114, 120), list("OS.time", "TCGA-3Z-A93Z-01", 385),
               list("OS", "TCGA-3Z-A93Z-01", 0), list("OS.time", "TCGA-A3-3306-01", 1120))
  matched <- suppressMessages(match_samples(x, clinical))
  tumours <- grep("-01$", intersect(rownames(x), rownames(clinical)), value = TRUE)
  expect_identical(matched[[2L]]$sampleID, tumours)
})

test_that("cBioPortal's downloads are read", {
  expect_cells(read_specimen("cbio_data_expression_median.txt"), c(526, 6),
               list("CREB3L1", "TCGA-A1-A0SD-01", 1.4345), list("RPS11", "TCGA-A1-A0SE-01", 0.716),
               list("ERCC5", "TCGA-E2-A1BD-01", 1.32325))
  expect_warning(x <- read_specimen("cbio_rnaseq_excel_dates.txt"), "1-Mar")
  expect_cells(x, c(118, 282), list("1-Mar", "TP_2061", 3.65567),
               list("MARCH1", "SC_9091", 2.21517), list("1-Mar", "6115250", 36.265))
  expect_cells(read_specimen("cbio_entrez_only.txt"), c(8, 968),
               list("1", "TCGA-01-0628-01-11", -0.036368459),
               list("2", "TCGA-01-0630-01-11", 1.077894605))
  x <- read_specimen("cbio_methylation_hm27.txt")
  expect_cells(x, c(1066, 7), list("cg00013618", "TCGA-3C-AAAU-01", 0.936751305345605),
               list("cg00718513", "TCGA-3C-AALI-01", 0.477877399745331))
  # Two of the file's three NA are in the annotation column Group.
  expect_identical(sum(is.na(x)), 1L)
  expect_cells(read_specimen("cbio_data_clinical_patient.txt", read_clinical), c(494, 38),
               list("AGE", "TCGA-2A-A8VL", 51), list("OS_STATUS", "TCGA-2A-A8VL", "0:LIVING"),
               list("OS_MONTHS", "TCGA-2A-A8VL", 20.41621462),
               list("OS_MONTHS", "TCGA-2A-A8VO", 55.92267482))
})

test_that("Firehose's downloads are read", {
  expect_cells(read_specimen("firehose_GBM.medianexp.txt"), c(440, 23),
               list("AACS", "TCGA-02-0001-01C-01R", 0.481864925040699),
               list("FSTL1", "TCGA-02-0002-01A-01R", 2.53321051302751))
  expect_cells(read_specimen("firehose_KIRC_miRNA_3col.txt"), c(267, 15),
               list("hsa-let-7a-1", "TCGA-A3-3307-01A-01T-0860-13", 3938.035142))
  expect_cells(read_specimen("firehose_KIRC_miRNA_3col.txt", value = "read_count"), c(267, 15),
               list("hsa-let-7a-1", "TCGA-A3-3307-01A-01T-0860-13", 5056),
               list("hsa-let-7a-2", "TCGA-A3-3308-01A-02R-1324-13", 29238))
  expect_cells(read_specimen("all_thresholded.by_genes.txt"), c(430, 199),
               list("A2M", "TCGA-02-0001-01C-01D-0182-01", 1),
               list("NAT2", "TCGA-02-0001-01C-01D-0182-01", -1),
               list("A2M", "TCGA-02-0002-01A-01D-0182-01", 0))
})

test_that("files of one sample are read", {
  expect_cells(read_specimen("tcga_legacy.rsem.genes.normalized_results"), c(1, 4687),
               list("?|100130426", 1L, 0), list("?|100133144", 1L, 2.5384),
               list("DCAF6|55827", 1L, 1931.7297))
  star <- "gdc_tooltest.augmented_star_gene_counts.tsv"
  expect_cells(read_specimen(star), c(1, 96), list("TSPAN6", 1L, 92548.07751878405))
  expect_cells(read_specimen(star, value = "unstranded", duplicates = "sum"), c(1, 95),
               list("TSPAN6", 1L, 429), list("MPO", 1L, 153))
  expect_cells(read_specimen("gdc.htseq.counts"), c(1, 4312),
               list("ENSG00000000003.13", 1L, 5224), list("ENSG00000000419.11", 1L, 3995))
})

test_that("GCT and GEO files are read", {
  expect_cells(read_specimen("BRCA_minimal_60x20.gct"), c(20, 60),
               list("COL1A1", "A7-A0CE-11", 52818.7302), list("SCD", "A7-A0CH-11", 54122.0498))
  expect_warning(x <- read_specimen("modzs_n25x50.gct"), "15 annotation rows but the file has 1")
  expect_cells(x, c(25, 50), list("205581_s_at", 1L, 0.64), list("205581_s_at", 2L, -0.09),
               list("206562_s_at", 1L, -0.16))
  expect_cells(read_specimen("GSE42872_series_matrix.txt"), c(6, 1528),
               list("7892501", "GSM1052615", 7.24559), list("7892502", "GSM1052616", 6.70157))
})

test_that("MAF files are read", {
  tumour <- "TCGA-EX-A1H6-01B-11D-A22X-09"
  expect_cells(read_specimen("gdc.wxs.aliquot_ensemble_masked.maf", read_mutations, NULL),
               c(1, 110), list("HES4", tumour, 1), list("ENO1", tumour, 1))
  expect_cells(read_specimen("tcga_laml.maf.gz", read_mutations, NULL), c(193, 1611),
               list("ABCA10", "TCGA-AB-2988", 1), list("ABCA4", "TCGA-AB-2869", 1))
  x <- read_specimen("tcga_laml.maf.gz", read_mutations)
  expect_identical(nrow(x), 193L)
  expect_identical(sum(x["TCGA-AB-2903", ]), 0)
  maf <- utils::read.delim(extended_path("formats", "tcga_laml.maf.gz"), quote = "")
  maf <- maf[!maf$Variant_Classification %in% c("Silent", "Intron", "RNA", "IGR", "5'Flank"), ]
  pairs <- unique(cbind(maf$Tumor_Sample_Barcode, maf$Hugo_Symbol))
  expect_equal(sum(as.matrix(x)[pairs]), nrow(pairs))
  expect_equal(sum(x), nrow(pairs))
})
