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
  expect_warning(expect_fixture(c("#1.3", "3|3|2|2", lines)), "3 rows but the file has 4")
  expect_unreadable(c("#1.3", "40|3|2|2", lines), "cut short: it declares 40 rows and has 4")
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

test_that("identifiers are found in the last column, and rows without any are numbered", {
  expected <- matrix(c(10, 11, 20, 21), 2L, dimnames = list(NULL, c("TP53", "EGFR")))
  for (samples in list(c("S1", "S2"), c("control", "treated"))) {
    lines <- c(paste(c(samples, "gene"), collapse = "|"), "10|11|TP53", "20|21|EGFR")
    expect_identical(read_text_with(read_tcga, lines), `rownames<-`(expected, samples))
  }
  expect_message(x <- read_text_with(read_tcga, c("TP53,EGFR", "10,20", ",", "11,21")), "numbered")
  expect_identical(x, `rownames<-`(expected, 1:2))
  expect_identical(colnames(read_text_with(read_tcga, c("probe_no|S1|S2", "7|1|2", "9|3|4"))),
                   c("7", "9"))
})

test_that("numbers that describe a feature are never a sample", {
  expected <- matrix(c(1, 2, 3, 4), 2L, dimnames = list(c("a", "b"), c("TP53", "EGFR")))
  for (name in c("start_position", "GC", "percentage_gene_gc_content", "Exonic.Length", "txEnd",
                 "MAPINFO", "width", "entrezgene", "baseMean")) {
    lines <- c(paste0("gene|a|b|", name), "TP53|1|2|500", "EGFR|3|4|700")
    expect_message(expect_identical(read_text_with(read_tcga, lines), expected), name)
  }
  counted <- c("# Program:featureCounts", "Geneid|Chr|Start|End|Strand|Length|a|b",
               "TP53|17;17|1;5|3;9|-;-|8|1|2", "EGFR|7|1|9|+|9|3|4")
  expect_identical(suppressMessages(read_text_with(read_tcga, counted)), expected)
  kallisto <- c("target_id|length|eff_length|est_counts|tpm", "T1|900|750.5|3|1.5")
  expect_message(read_text_with(read_tcga, kallisto), "\"tpm\".*another: est_counts\\.")
  expect_identical(colnames(read_text_with(read_tcga, c("id|GC|TP53", "S1|1|2"))), c("GC", "TP53"))
})

test_that("TRUE and FALSE are 1 and 0, unless they flag features beside measurements", {
  x <- read_text_with(read_tcga, c("gene|a|b|c", "TP53|TRUE|false|1", "EGFR|NA|True|0"))
  expect_identical(x, cbind(TP53 = c(a = 1, b = 0, c = 1), EGFR = c(NA, 1, 0)))
  expect_message(x <- read_text_with(read_tcga, c("gene|is_lm|a", "TP53|TRUE|1.5")), "is_lm")
  expect_identical(rownames(x), "a")
})

test_that("a GEO series matrix without its closing line is cut short", {
  expect_unreadable(c("!series_matrix_table_begin", "ID_REF|GSM1|GSM2", "1|2|3"), "cut short")
})

test_that("a long table is made wide, whatever the order of its rows and columns", {
  x <- fixture_matrix()
  cells <- cbind(sample = rownames(x)[row(x)], gene = colnames(x)[col(x)], value = c(x))
  for (order in list(1:3, c(2L, 1L, 3L), 3:1)) {
    lines <- apply(rbind(colnames(cells), cells)[, order], 1L, paste, collapse = "|")
    expect_fixture(lines, "long table wide")
  }
  lines <- c("id|name|count|tpm", "S1|TP53|1|5", "S2|MYC|2|6", "S1|TP53|3|7")
  x <- suppressMessages(read_text_with(read_tcga, lines, "count", "sum"))
  expect_identical(x, cbind(TP53 = c(S1 = 4, S2 = NA), MYC = c(NA, 2)))
  expect_unreadable(c("Var1|Var2|value", "u|a|1", "v|a|2", "u|b|3", "v|b|4"), "long table")
  expect_unreadable(rep(c("ENSG01|5", "ENSG02|0"), 3L), "3 times.*joined")
  lines <- c("sample|subtype|score", "S1|basal|1", "S2|basal|2")
  expect_identical(colnames(suppressMessages(read_text_with(read_tcga, lines))), "score")
})

test_that("merged miRNA files are read by measure, and isoforms only as asked", {
  measures <- c("read_count", "reads_per_million_miRNA_mapped", "cross-mapped")
  samples <- c("TCGA-AA-0001-01A", "TCGA-AA-0002-01A")
  for (names in list(outer(measures, samples, paste, sep = "_"),
                     t(outer(samples, measures, paste, sep = ".")))) {
    lines <- c(paste(c("miRNA_ID", names), collapse = "|"), "hsa-let-7b|5|0.5|N|7|0.75|Y")
    expect_identical(read_text_with(read_tcga, lines, "read_count"),
                     matrix(c(5, 7), dimnames = list(samples, "hsa-let-7b")))
  }
  expect_unreadable(c("miRNA_ID|read_count_x|read_count_y|rpkm", "hsa-let-7b|1|2|3"), "merges")
  lines <- c("miRNA_ID|isoform_coords|read_count|cross-mapped", "hsa-let-7b|hg38:chr9:1-5:+|2|N",
             "hsa-let-7b|hg38:chr9:1-6:+|3|N")
  expect_unreadable(lines, "isoforms.*duplicates")
  expect_identical(c(suppressMessages(read_text_with(read_tcga, lines, duplicates = "sum"))), 5)
  expect_identical(c(read_text_with(read_tcga, lines, id = "isoform_coords")), c(2, 3))
})

test_that("segments are refused, and copy number by gene is not", {
  for (header in c("Sample|Chromosome|Start|End|Num_Probes|Segment_Mean",
                   "ID|chrom|loc.start|loc.end|num.mark|seg.mean",
                   "GDC_Aliquot|Chromosome|Start|End|Copy_Number|Major_Copy_Number")) {
    expect_unreadable(c(header, "S1|1|100|900|2|1"), "segments.*by gene")
  }
  lines <- c("gene_id|chromosome|start|end|copy_number", "ENSG01|chr1|100|900|3")
  expect_identical(c(read_text_with(read_tcga, lines)), 3)
})

test_that("a file listed with a tumour and its normal is named for the tumour", {
  path <- local_text("TP53|1", "a.txt")
  name_by <- function(...) {
    sheet <- local_text(c("File ID|File Name|Sample ID|Sample Type", paste0("f|a.txt|", c(...))))
    rownames(read_tcga(path, sample.sheet = sheet))
  }
  expect_identical(name_by("TCGA-AA-0001-10A, TCGA-AA-0001-01A|"), "TCGA-AA-0001-01A")
  expect_identical(name_by("C3L-1-31, C3L-1-02|Blood Derived Normal, Primary Tumor"), "C3L-1-02")
  expect_identical(name_by("N1|Solid Tissue Normal", "T1|Primary Tumor"), "T1")
  expect_identical(name_by("TCGA-AA-0001-11A|Solid Tissue Normal"), "TCGA-AA-0001-11A")
})

test_that("identifiers become plain symbols when asked", {
  ids <- c("TP53\\|7157", "?\\|100130426", "ENSG00000146648.5\\|EGFR", "MYC (4609)", "HLA-A",
           "ENSG00000182378.14_PAR_Y")
  x <- read_text_with(read_tcga, c("gene_id|S1", paste0(ids, "|1")), ids = "symbol")
  expect_identical(colnames(x), c("TP53", "100130426", "EGFR", "MYC", ids[5:6]))
  lines <- c("gene_id|symbol|S1", "ENSG01|TP53|1")
  expect_identical(colnames(read_text_with(read_tcga, lines, ids = "symbol")), "TP53")
  expect_identical(colnames(read_text_with(read_tcga, lines)), "ENSG01")
})
