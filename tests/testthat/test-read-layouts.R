test_that("Xena, cBioPortal and GISTIC matrices lose their annotation columns", {
  expect_fixture(fixture_lines("sample"))
  expect_fixture(fixture_lines("Hugo_Symbol|Entrez_Gene_Id", 11:14))
  expect_fixture(fixture_lines("Gene Symbol|Locus ID|Cytoband", paste0(11:14, "|17p13.1")))
  expect_fixture(fixture_lines("Composite Element REF|Hugo_Symbol|Group", "|5'UTR"), "Group")
  expect_fixture(fixture_lines("gene|score", c(0.1, 0.2, 0.3, 0.4)), "annotation: score")
  expect_fixture(paste0(fixture_lines(), c("|note", "|a", "|b", "|", "|c")), "annotation: note")
})

test_that("numeric identifiers are identifiers", {
  x <- read_text_with(read_tcga, c("Entrez_Gene_Id|6115250|TP_2", "1|0.5|1", "007|2|3"))
  expect_identical(x, matrix(c(0.5, 1, 2, 3), 2L, dimnames = list(c("6115250", "TP_2"),
                                                                 c("1", "007"))))
  lines <- fixture_lines("Hugo_Symbol|Entrez_Gene_Id", 11:14)
  expect_identical(colnames(read_text_with(read_tcga, lines, id = "Entrez_Gene_Id")),
                   c("11", "12", "13", "14"))
  expect_unreadable(lines, "`id` must name", id = "Ensembl")
})

test_that("Firehose's second header row is no gene, and picks among a sample's columns", {
  expect_fixture(append(fixture_lines("Hybridization REF"), "gene_id|signal|signal|signal", 1L))
  lines <- c(paste(c("Hybridization REF", rep(c("TCGA-AA-0001-01A", "TCGA-AA-0002-01A"), each = 3)),
                   collapse = "|"),
             paste0("gene_id", strrep("|raw_count|scaled_estimate|transcript_id", 2L)),
             "?\\|100|10|1e-6|uc001.1|20|2e-6|uc001.1",
             "TP53\\|7157|30|3e-6|uc002.2|40|4e-6|uc002.2")
  counts <- matrix(c(10, 20, 30, 40), 2L, dimnames = list(c("TCGA-AA-0001-01A", "TCGA-AA-0002-01A"),
                                                          c("?|100", "TP53|7157")))
  expect_identical(read_text_with(read_tcga, lines, value = "raw_count"), counts)
  expect_message(scaled <- read_text_with(read_tcga, lines), "scaled_estimate.*raw_count")
  expect_equal(scaled, counts * 1e-7)
  expect_unreadable(lines, "one of: raw_count, scaled_estimate\\.", value = "tpm")
  expect_unreadable(fixture_lines(), "leave `value` out", value = "tpm")
})

test_that("GCT's annotation is left out, even when it is numeric", {
  expect_fixture(c("#1.2", "4|3", fixture_lines("Name|Description", "a gene, of sorts")))
  lines <- append(fixture_lines("id|is_lm|rank", "1|2"),
                  c("dose|na|na|1|2|3", "arm|na|na|a|b|c"), 1)
  expect_fixture(c("#1.3", "4|3|2|2", lines))
  expect_fixture(c("#1.3||||||", "4|3|2|2||", lines))
  expect_fixture(c("#1.3", "4|3|0|1", append(fixture_lines("id"), "dose|1|2|3", 1L)))
  expect_warning(expect_fixture(c("#1.3", "4|3|2|9", lines)), "9 annotation rows but.* has 2",
                 class = "rbmnet_warning")
  expect_warning(expect_fixture(c("#1.3", "40|3|2|2", lines)), "40 rows but the file has 4")
  expect_unreadable(c("#1.2", fixture_lines()), "line 2 of a GCT file")
})

test_that("a GEO series matrix gives its table and its samples' descriptions", {
  path <- local_text(c(
    '!Series_title|"A study, of two"', "", '!Sample_title|"first"|"second"',
    '!Sample_geo_accession|"GSM1"|"GSM2"', '!Sample_characteristics_ch1|"age: 50"|"stage: II"',
    '!Sample_characteristics_ch1|"stage: I"|""', "!series_matrix_table_begin",
    '"ID_REF"|"GSM1"|"GSM2"', "101|1.5|null", "102|2|3", "!series_matrix_table_end"
  ))
  expect_identical(read_tcga(path), matrix(c(1.5, NA, 2, 3), 2L,
                                           dimnames = list(c("GSM1", "GSM2"), c("101", "102"))))
  expect_identical(read_clinical(path),
                   data.frame(geo_accession = c("GSM1", "GSM2"), age = c(50, NA),
                              stage = c("I", "II"), title = c("first", "second"),
                              row.names = c("GSM1", "GSM2")))
})

star_lines <- function(scale) {
  c("# gene-model: GENCODE v36", "gene_id|gene_name|gene_type|unstranded|tpm_unstranded",
    "N_unmapped|||900|", "N_noFeature|||800|",
    paste0(c("ENSG01.1|TP53", "ENSG02.1|EGFR"), "|protein_coding|", 1:2 * scale, "|", 1:2 / scale))
}

test_that("a GDC download is read whole, and named by its sample sheet", {
  root <- withr::local_tempdir()
  write_text(star_lines(10), file.path(root, "f1", "a.rna_seq.augmented_star_gene_counts.tsv"))
  write_text(star_lines(20), file.path(root, "f2", "b.rna_seq.augmented_star_gene_counts.tsv"))
  for (name in c("MANIFEST.txt", "f1/annotations.txt", "f1/logs/a.parcel")) {
    write_text("id|note", file.path(root, name))
  }
  counts <- matrix(c(10, 20, 20, 40), 2L, dimnames = list(c("a", "b"), c("TP53", "EGFR")))
  said <- capture_messages(x <- read_tcga(root, "unstranded"))
  expect_identical(said, "Left out the summaries N_unmapped, N_noFeature.\n")
  expect_identical(x, counts)
  read <- function(...) suppressMessages(read_tcga(root, ...))
  expect_equal(read()["b", ], c(TP53 = 0.05, EGFR = 0.1))
  expect_identical(colnames(read(id = "gene_id")), c("ENSG01.1", "ENSG02.1"))

  sheet <- c("File ID|File Name|Case ID|Sample ID", "f2|renamed.tsv|TCGA-AA-0002|TCGA-AA-0002-11A",
             "moved|a.rna_seq.augmented_star_gene_counts.tsv|TCGA-AA-0001|TCGA-AA-0001-01A")
  rownames(counts) <- c("TCGA-AA-0001-01A", "TCGA-AA-0002-11A")
  expect_identical(read("unstranded", sample.sheet = local_text(sheet)), counts)
  expect_error(read(sample.sheet = local_text(sheet[1:2])), "lacks a.rna", class = "rbmnet_error")
  expect_error(read(sample.sheet = local_text(fixture_lines())), "File ID", class = "rbmnet_error")
  write_text(sheet, file.path(root, "gdc_sample_sheet.2024-01-01.tsv"))
  expect_identical(read("unstranded"), counts)
})

test_that("HTSeq, raw STAR and RSEM files are one sample each", {
  expected <- matrix(c(5, 0), 1L, dimnames = list("s", c("ENSG01.1", "ENSG02.1")))
  files <- list(
    s.htseq.counts = c("ENSG01.1|5", "ENSG02.1|0", "__no_feature|70", "__ambiguous|8"),
    s_ReadsPerGene.out.tab = c("N_unmapped|9|9|9", "ENSG01.1|5|1|4", "ENSG02.1|0|0|0"),
    s.rsem.genes.normalized_results = c("gene_id|normalized_count", "ENSG01.1|5.0", "ENSG02.1|0.0"),
    s.genes.results = c("gene_id|transcript_id(s)|length|expected_count|TPM",
                        "ENSG01.1|T1,T2|9|2|5", "ENSG02.1|T3|8|0|0")
  )
  for (name in names(files)) {
    expect_identical(suppressMessages(read_tcga(local_text(files[[name]], name))), expected)
  }
  path <- local_text("TP53|5", "run7_TCGA-AA-0001-01A.counts")
  expect_identical(dimnames(read_tcga(path)), list("TCGA-AA-0001-01A", "TP53"))
})

test_that("several files are matched by feature, never by position", {
  a <- local_text(c("TP53|1", "EGFR|2"), "a.txt")
  b <- local_text(c("EGFR|20", "TP53|10"), "b.txt")
  expect_identical(read_tcga(c(a, b))["b", ], c(TP53 = 10, EGFR = 20))
  expect_warning(x <- read_tcga(c(a, local_text(c("MYC|3", "TP53|4"), "c.txt"))), "same features")
  expect_identical(x["c", ], c(TP53 = 4, EGFR = NA, MYC = 3))
})

test_that("plain tables are read either way round, as R writes them", {
  x <- fixture_matrix()
  path <- withr::local_tempfile()
  for (write in list(utils::write.csv, utils::write.csv2, utils::write.table)) {
    for (table in list(x, t(x), data.frame(id = rownames(x), x, row.names = NULL))) {
      write(table, path)
      expect_identical(expect_silent(read_tcga(path)), x)
    }
  }
})

test_that("an orientation that the names do not show is announced, and can be set", {
  lines <- c("id|a|b", "u|1|2", "v|3|4", "w|5|6")
  expect_message(x <- read_text_with(read_tcga, lines), "Took the columns.*samples = \"rows\"")
  expect_identical(rownames(x), c("a", "b"))
  expect_identical(expect_silent(read_text_with(read_tcga, lines, samples = "rows")), t(x))
  expect_identical(read_text_with(read_tcga, sub("^id", "patient_id", lines)), t(x))
})

test_that("repeated features follow the chosen rule", {
  path <- local_text(c("gene|s1|s2", "TP53|1|NA", "EGFR|7|8", "TP53|3|6"))
  expect_message(x <- read_tcga(path), "repeated: TP53")
  expect_identical(colnames(x), c("TP53", "EGFR", "TP53.1"))
  expected <- list(first = c(1, NA), highest = c(3, 6), mean = c(2, 6), sum = c(4, 6))
  for (rule in names(expected)) {
    expect_message(x <- read_tcga(path, duplicates = rule), "repeated: TP53")
    expect_identical(x, cbind(TP53 = expected[[rule]], EGFR = c(s1 = 7, s2 = 8)))
  }
  expect_error(read_tcga(path, duplicates = "error"), "TP53", class = "rbmnet_error")
})

test_that("blank, repeated and date-like identifiers are pointed out", {
  expect_fixture(c(fixture_lines(), "|1|2|3"), "1 row without an identifier")
  expect_message(x <- read_text_with(read_tcga, c("Hugo_Symbol|Entrez_Gene_Id|s1", "|42|1")), "42")
  expect_identical(colnames(x), "42")
  expect_message(x <- read_text_with(read_tcga, c("gene|s1|s1", "TP53|1|2")), "sample names.*s1")
  expect_identical(x[, "TP53"], c(s1 = 1, s1.1 = 2))
  genes <- c("1-Mar", "Sep-02", "2020-03-01", "9/2/2020", "MARCH1", "DEC1", "SEPT2")
  expect_warning(read_text_with(read_tcga, c("gene|s1", paste0(genes, "|1"))),
                 "dates: 1-Mar, Sep-02, 2020-03-01, 9/2/2020\\.", class = "rbmnet_warning")
})

test_that("wrong arguments are refused", {
  path <- local_text(fixture_lines())
  for (read in list(read_tcga, read_mutations, read_clinical)) {
    expect_error(read(), "`path`", class = "rbmnet_error")
    expect_error(read(1), "`path`", class = "rbmnet_error")
    expect_error(read(paste0(path, "x")), "no file", class = "rbmnet_error")
    expect_error(read(withr::local_tempdir()), "folder", class = "rbmnet_error")
    expect_error(read(path, sheat = 1), "Unknown argument", class = "rbmnet_error")
  }
  expect_error(read_tcga(path, duplicates = "drop"), "`duplicates`", class = "rbmnet_error")
  expect_error(read_tcga(path, value = 2), "`value`", class = "rbmnet_error")
})
