header <- "Hugo_Symbol|Variant_Classification|Tumor_Sample_Barcode"

# "tumour gene" for each 1 of the matrix.
hits <- function(lines, ...) {
  x <- as.matrix(suppressMessages(read_text_with(read_mutations, lines, ...)))
  sort(paste(rownames(x)[row(x)], colnames(x)[col(x)])[x == 1])
}

test_that("a placeholder is no gene and no tumour", {
  lines <- c(header, paste0(c("TP53", "UNKNOWN", "-", "#N/A", "unknown"), "|Splice_Site|T", 1:5),
             "MYC|Splice_Site|__UNKNOWN__")
  expect_message(x <- read_text_with(read_mutations, lines), "5 variants without")
  expect_identical(dimnames(x), list(paste0("T", 1:5), "TP53"))
})

test_that("joined files are read as if apart, whatever their columns", {
  first <- c(paste0(header, "|Center"), paste0("TP53|Splice_Site|T", 1:150, "|BI"))
  seconds <- list(
    c("#version 2.4", first[1L], "EGFR|Splice_Site|U1|BI"),
    c("Center|Tumor_Sample_Barcode|Hugo_Symbol|Variant_Classification", "BI|U1|EGFR|Splice_Site"),
    c("sample|effect|gene", "U1|stop_gained|EGFR"),
    c(paste0(header, strrep("|x", 20L)), rep(paste0("EGFR|Splice_Site|U1", strrep("|y", 20L)), 5L))
  )
  for (second in seconds) {
    expect_identical(hits(c(first, second)), sort(c(paste0("T", 1:150, " TP53"), "U1 EGFR")))
    expect_identical(hits(c(first[1:2], second), NULL), c("T1 TP53", "U1 EGFR"))
    expect_identical(hits(c(first[1L], second)), "U1 EGFR")
  }
})

test_that("other tools' effects count as their classes, the most severe first", {
  effects <- c(A = "missense_variant", B = "splice_region_variant&stop_gained",
               C = "synonymous_variant", D = "frameshift_variant",
               E = "intron_variant,splice_region_variant", F = "nonsynonymous SNV")
  lines <- c("#Sample|Gene|SYMBOL|Consequence", paste0("T|ENSG1|", names(effects), "|", effects))
  expect_identical(hits(lines), paste("T", c("A", "B", "D", "F")))
  expect_identical(hits(lines, "Nonsense_Mutation"), "T B")
  expect_identical(hits(lines, c("Splice_Region", "synonymous_variant")), c("T C", "T E"))
  expect_message(read_text_with(read_mutations, lines, c("Frame_Shift_Del", "Silent")),
                 "frameshift_variant.*not counted")
  annovar <- c("Func.refGene|Gene.refGene|ExonicFunc.refGene|Sample", "splicing|A|.|T",
               "exonic|B|stopgain|T", "intronic|C|.|T")
  expect_identical(hits(annovar), c("T A", "T B"))
  expect_unreadable(c("sample|x|gene|effect", lines[-1L]), "read_mutations")
})

test_that("refuted calls are counted only when asked", {
  lines <- c(paste0(header, "|Mutation_Status|Validation_Status"), "A|Splice_Site|T1|Somatic|Valid",
             "B|Splice_Site|T2|GERMLINE|", "C|Splice_Site|T1|Somatic|Wildtype",
             "D|Splice_Site|T1||invalid", "E|Splice_Site|T1|Unknown|Untested")
  expect_message(x <- read_text_with(read_mutations, lines), "3 variants marked germline")
  expect_identical(dimnames(x), list(c("T1", "T2"), c("A", "E")))
  expect_length(hits(lines, all.calls = TRUE), 5L)
})

test_that("sequenced tumours without variants have a row of zeros", {
  lines <- c("#sequenced_samples: T1 T2 T3", header, "TP53|Splice_Site|T2",
             "#sequenced_samples: T4", header)
  expect_identical(read_text_with(read_mutations, lines)[, "TP53"],
                   c(T2 = 1, T1 = 0, T3 = 0, T4 = 0))
  expect_identical(nrow(read_text_with(read_mutations, lines[1:3])), 3L)
  expect_warning(x <- read_text_with(read_mutations, lines[1:2]), "no genes")
  expect_identical(dim(x), c(3L, 0L))
  expect_identical(dim(read_text_with(read_mutations, lines[1:2], NULL)), c(3L, 0L))
})

test_that("lines may stop early, but a file cut inside its last call is refused", {
  tumours <- paste0("TCGA-AA-000", 1:3, "-01A")
  calls <- paste0(c("A", "B", "C"), "|Splice_Site|", tumours)
  expected <- paste(tumours, c("A", "B", "C"))
  long <- c(paste0(header, "|Center|Note"), paste0(calls, c("|a|b", "", "|a")))
  expect_identical(hits(long), expected)
  expect_identical(hits(c(long[1L], calls)), expected)
  for (lines in list(long, c(header, calls))) {
    bytes <- file_bytes(local_text(lines))
    ends <- which(bytes == 10L)
    for (kept in ends[3L] + seq_len(nchar(calls[3L]) - 1L)) {
      expect_error(read_mutations(local_bytes(bytes[seq_len(kept)])), "line 4",
                   class = "rbmnet_error")
    }
    whole <- suppressMessages(read_mutations(local_bytes(bytes[-ends[4L]])))
    expect_identical(rownames(whole), tumours)
  }
})
