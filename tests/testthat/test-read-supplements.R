expected <- matrix(c(0.15, 0.25, 0.35, 0.45, 0.55, 0.65), 2L,
                   dimnames = list(c("S1", "S2"), c("TP53", "EGFR", "KRAS")))

# A table whose columns are `names`. Those marked by `own` hold the samples' values, in turn.
table_of <- function(names, own, filler = "0.01") {
  cells <- matrix(filler, 3L, length(names))
  cells[, own] <- t(expected)
  c(paste(c("ID_REF", names), collapse = "|"),
    paste(colnames(expected), apply(cells, 1L, paste, collapse = "|"), sep = "|"))
}

read_quietly <- function(lines, ...) suppressMessages(read_text_with(read_tcga, lines, ...))

test_that("p-values, signals and statistics beside a sample are no samples", {
  for_each <- function(...) c(sprintf(c(...), "S1"), sprintf(c(...), "S2"))
  headers <- list(
    c("S1", "Detection Pval", "S2", "Detection Pval"), c("S1", "p-value", "S2", "p-value"),
    c("S1", "Detection.Pval", "S2", "Detection.Pval.1"), c("S1", "SD...3", "S2", "SD...5"),
    for_each("%s", "%s.Detection Pval"), for_each("%s", "%s_pval"), for_each("%s", "%s (SE)"),
    for_each("AVG_Signal-%s", "Detection-%s", "BEAD_STDEV-%s", "Avg_NBEADS-%s"),
    for_each("%s.AVG_Beta", "%s.Signal_A", "%s.Signal_B", "%s.Intensity", "%s.Detection Pval"),
    for_each("%s", "%s Methylated Signal", "%s Unmethylated Signal"), for_each("%s_mean", "%s_sd")
  )
  for (header in headers) {
    expect_message(x <- read_text_with(read_tcga, table_of(header, c(1L, length(header) / 2 + 1L))),
                   "Set `value` for another")
    expect_identical(x, expected)
  }
  for (after in list(c("S1_pval", "S2_pval"), c("log2FC_AvsB", "padj_AvsB"), "S_mean", "StDev",
                     c("logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"))) {
    expect_identical(read_quietly(table_of(c("S1", "S2", after), 1:2)), expected)
  }
  expect_identical(read_quietly(table_of(c("S1", "ABS_CALL", "S2", "ABS_CALL"), c(1L, 3L), "P")),
                   expected)
  expect_identical(read_quietly(table_of(headers[[1L]], c(2L, 4L)), "Detection Pval"), expected)
  signals <- table_of(for_each("%s Unmethylated Signal", "%s Methylated Signal",
                               "%s Detection Pval"), c(2L, 5L))
  expect_unreadable(signals, "only signals.*`value`")
  expect_identical(read_quietly(signals, "Methylated Signal"), expected)
  expect_unreadable(signals[1L], "no data below its header")
  one <- c("ID_REF|VALUE|Detection Pval", paste(colnames(expected), expected[1L, ], 0, sep = "|"))
  expect_identical(suppressMessages(read_tcga(local_text(one, "S1.txt"))),
                   expected[1L, , drop = FALSE])
})

test_that("samples and features that are only named like statistics are kept", {
  for (names in list(c("P1_SD", "P2_PD"), c("S1_count", "S2_count"), c("A", "B"), c("X", "Y"),
                     c("beta_1", "alpha_1"), c("ctrl_mean", "drug_mean"))) {
    expect_identical(rownames(read_quietly(table_of(names, 1:2))), names)
  }
  lines <- c("patient|radius_mean|radius_se", "a|1|2", "b|3|4")
  expect_identical(colnames(read_quietly(lines)), c("radius_mean", "radius_se"))
})

test_that("saved row numbers are neither identifiers nor a sample", {
  clean <- sub("ID_REF", "gene", table_of(c("S1", "S2"), 1:2))
  ahead <- function(names, numbers = c(0, 4, 9), lines = clean) {
    paste0(c(paste0(names, "|", collapse = ""), strrep(paste0(numbers, "|"), length(names))), lines)
  }
  for (names in list("Unnamed: 0", c("", "Unnamed: 0"), c("Unnamed: 0.1", "Unnamed: 0"), "X",
                     c("", "X.1", "X"), "...1", "V1", "index", c("level_0", "index"), "No.")) {
    expect_identical(read_quietly(ahead(names)), expected)
    expect_identical(read_quietly(ahead(names, lines = sub("gene", "Foo", clean))), expected)
  }
  expect_identical(read_quietly(ahead("ID", 1:3)), expected)
  expect_identical(read_quietly(paste0(clean, c("|Unnamed: 0", "|0", "|1", "|2"))), expected)
  expect_identical(read_quietly(ahead("", lines = sub("gene", "Unnamed: 0", clean))), expected)
  expect_identical(colnames(read_quietly(c("Unnamed: 0|S1|S2", "7157|1|2", "1956|3|4"))),
                   c("7157", "1956"))
  long <- paste(0:5, rownames(expected), rep(colnames(expected), each = 2L), expected, sep = "|")
  expect_identical(read_quietly(c("Unnamed: 0|sample|gene|level", long)), expected)
  rows <- paste(0:1, rownames(expected), apply(expected, 1L, paste, collapse = "|"), sep = "|")
  expect_identical(read_quietly(c("Unnamed: 0|sample_id|TP53|EGFR|KRAS", rows)), expected)
})

test_that("rows of classes are no features, and drop no sample", {
  clean <- fixture_lines()
  for (rows in list("group|basal|basal|luminal", "PAM50|basal|NA|luminal", "|a|b|c", "batch|1|1|2",
                    c("PAM50|basal|her2|basal", "age|50|61|47", "site|x|y|y"))) {
    expect_fixture(append(clean, rows, 1L), "line 2")
  }
  expect_fixture(c("PAM50|basal|basal|luminal", clean), "line 2")
  expect_fixture(append(fixture_lines("Hugo_Symbol|Entrez_Gene_Id", 1:4), "arm||a|a|b", 1L),
                 "line 2")
  last <- c("S1|S2|S3|gene", "luminal|basal|basal|PAM50", "1|2|3|TP53")
  expect_identical(read_quietly(last), cbind(TP53 = c(S1 = 1, S2 = 2, S3 = 3)))
  pairs <- c("gene|P1|P1|P2|P2", "|tumor|normal|tumor|normal", "TP53|1|2|3|4")
  expect_identical(c(read_quietly(pairs)), c(1, 2, 3, 4))
  measures <- c("gene|S1|S1|S2|S2", "|raw|scaled|raw|scaled", "TP53|1|2|3|4")
  expect_identical(read_quietly(measures, "scaled"), cbind(TP53 = c(S1 = 2, S2 = 4)))
  expect_identical(dim(read_quietly(measures)), 2:1)
  unmeasured <- c("probe|symbol|region|S1|S2", "cg1|TP53|body||", "cg2|MYC|body|1|2")
  expect_identical(colnames(read_quietly(unmeasured)), c("cg1", "cg2"))
})

test_that("identifiers are chosen by their header, in any order of the columns", {
  x <- fixture_matrix()
  columns <- list(number = 11:14, text = c("a b", "c d", "na", "na"), band = paste0(1:4, "p13"),
                  other = paste0("G", 1:4), own = colnames(x))
  layouts <- list(c(Hugo_Symbol = "own", Entrez_Gene_Id = "number"),
                  c("Gene Symbol" = "own", "Locus ID" = "number", Cytoband = "band"),
                  c("Gene Symbol" = "own", "Gene ID" = "number", Cytoband = "band"),
                  c(Name = "own", Description = "text"), c(gene = "own", biotype = "text"),
                  c("Composite Element REF" = "own", Hugo_Symbol = "other"),
                  c(ENTITY_STABLE_ID = "own", NAME = "other", DESCRIPTION = "text"))
  for (layout in layouts) {
    for (order in list(seq_along(layout), rev(seq_along(layout)), c(seq_along(layout)[-1L], 1L))) {
      cells <- rbind(c(names(layout)[order], rownames(x)),
                     cbind(do.call(cbind, columns[layout[order]]), t(x)))
      lines <- apply(cells, 1L, paste, collapse = "|")
      if (names(layout)[1L] == "Name") lines <- c("#1.2", "4|3", lines)
      expect_identical(read_quietly(lines), x)
    }
  }
  expect_unreadable(c("gene|S1", "ENSG01.4|1"), "map_features", ids = "symbol")
})

test_that("a point between semicolons is refused where it may mark thousands", {
  whole <- paste0("G", 1:200, ";7;8")
  expect_unreadable(c("gene;S1;S2", "TP53;1.120;980"), "1.120 is ambiguous")
  expect_unreadable(c("gene;S1;S2", whole, "TP53;12;1.000"), "1.000 is ambiguous")
  expect_unreadable(c("sample;gene;value", "S1;TP53;1.120", "S2;TP53;980"), "ambiguous")
  for (proof in c("0.125", "2.5", "1234.567")) {
    x <- read_quietly(c("gene;S1;S2", "TP53;1.120;980", whole, paste0("MYC;1;", proof)))
    expect_identical(x["S1", "TP53"], 1.12)
  }
  expect_identical(read_quietly(c("gene,S1,S2", "TP53,1.120,980"))[1L], 1.12)
})

soft_sample <- function(i) {
  c(paste0("^SAMPLE = S", i), "!Sample_title = a, b", "#ID_REF = ", "#VALUE = RMA",
    "!sample_table_begin", "ID_REF|RAW|VALUE|ABS_CALL",
    paste(colnames(expected), 99, expected[i, ], "P", sep = "|"), "!sample_table_end")
}

test_that("SOFT files of samples, a series and a data set are read", {
  folder <- withr::local_tempdir()
  for (i in 1:2) write_text(soft_sample(i), file.path(folder, paste0("file", i, ".txt")))
  expect_identical(read_tcga(folder), expected)
  platform <- c("^DATABASE = GeoMiame", "^PLATFORM = GPL1", "!platform_table_begin", "ID|GB|N",
                "TP53|x|1", "EGFR|y|2", "!platform_table_end")
  series <- c(platform, soft_sample(1L), soft_sample(2L))
  expect_identical(read_text_with(read_tcga, series), expected)
  expect_true(all(read_text_with(read_tcga, series, "RAW") == 99))
  set <- c("^DATASET = GDS1", "^SUBSET = GDS1_1", "^DATASET = GDS1", "!dataset_table_begin",
           "ID_REF|IDENTIFIER|GSM1|GSM2|GI", "1_at|TP53|1|2|77", "!dataset_table_end")
  expect_identical(read_quietly(set), cbind("1_at" = c(GSM1 = 1, GSM2 = 2)))
  expect_unreadable(utils::head(series, -2L), "cut short")
  expect_unreadable(c(platform, "^SAMPLE = GSM1"), "SOFT file without")
  expect_unreadable(series, "SOFT.*series matrix", read = read_clinical)
})

market <- c("%%MatrixMarket matrix coordinate integer general", "%metadata_json: {}", "3 2 4",
            "1 1 2", "3 1 1", "2 2 7", "3 2 5")
counts <- as_dgc(matrix(c(2, 0, 0, 7, 1, 5), 2L, dimnames = dimnames(expected)))

test_that("a Cell Ranger matrix is read sparse, with its names, however it is packed", {
  features <- paste0("ENSG0", 1:3, "|", colnames(counts))
  packed <- function(lines) compress_bytes(file_bytes(local_text(lines)))
  forms <- list(
    list(matrix.mtx = market, genes.tsv = features, barcodes.tsv = rownames(counts)),
    list("run/GSM1_matrix.mtx.gz" = packed(market),
         "run/GSM1_barcodes.tsv.gz" = packed(c("S1", "S2")),
         "run/GSM1_features.tsv.gz" = packed(paste0(features, "|Gene Expression")))
  )
  for (files in forms) {
    archive <- local_archive(files, "zip")
    zip::unzip(archive, exdir = folder <- withr::local_tempdir())
    paths <- file.path(folder, names(files))
    for (path in list(archive, folder, paths, paths[1L])) {
      expect_identical(expect_silent(read_tcga(path)), counts)
    }
  }
  expect_identical(colnames(read_tcga(folder, id = "gene_id")), paste0("ENSG0", 1:3))
  write_text(paste0(features, c("|Gene Expression", "|Gene Expression", "|Antibody Capture")),
             paths[3L])
  expect_message(expect_identical(read_tcga(folder), counts[, 1:2]), "Antibody Capture")
  write_text(paste0(1:3, c("|A", "|B", "|A")), paths[3L])
  expect_equal(suppressMessages(read_tcga(folder, duplicates = "sum"))[, "A"], c(S1 = 3, S2 = 5))
  write_text(paste0("S", 1:5), paths[2L])
  expect_refusal(read_tcga(folder), "5 barcodes")
  write_text(market, file.path(folder, "raw", "matrix.mtx"))
  expect_refusal(suppressMessages(read_tcga(folder)), "Matrix Market.*`member`")
  expect_identical(dim(suppressMessages(read_tcga(folder, member = "raw"))), 2:3)
})

test_that("a Matrix Market file alone is numbered, and one that is not whole is refused", {
  expect_message(x <- read_text_with(read_tcga, market), "no barcodes.tsv or features.tsv")
  expect_identical(unname(as.matrix(x)), unname(as.matrix(counts)))
  expect_identical(dim(read_quietly(market, samples = "rows")), 3:2)
  for (lines in list(market[-7L], c(market, "1 2 1"), replace(market, 7L, "3 2"),
                     replace(market, 7L, "9 2 1"), market[1:2])) {
    expect_unreadable(lines, "Matrix Market")
  }
  expect_unreadable(sub("coordinate", "array", market), "only sparse")
  expect_unreadable(replace(market, 3L, "2000000000 2000000000 4"), "memory")
})

test_that("a folder of several kinds of table is refused as an archive is, and `member` picks", {
  genes <- paste0("G", 1:30)
  wide <- function(names, value) c(paste0("gene|", names), paste0(genes, "|", value, "|", value))
  mixed <- list(
    list("a/a.htseq.counts" = "G1|500", "b/b.FPKM.txt" = "G1|0.5"),
    list(a.FPKM.txt = "G1|1.5", "b.FPKM-UQ.txt" = "G1|0.5"),
    list(a.txt = paste0(genes, "|7"), b.txt = paste0(genes, "|0.5")),
    list(a.txt = c("gene|TPM", "G1|1.5"), b.txt = c("gene|FPKM", "G1|0.5")),
    list(a.txt = "ENSG01|5", b.txt = "hsa-mir-1|7"),
    list(a.txt = wide("S1|S2", 1.5), b.txt = wide("S1|S2", 0.5)),
    list(a.txt = wide("S1|S2", 1.5), b.txt = wide("S3|S4", -1))
  )
  alike <- list(
    list(a.counts = c("G1|5", "G2|0"), b.counts.txt = c("G2|1", "G1|7")),
    list(a.txt = c("gene|count", "G1|5"), b.txt = c("gene|count", "G1|7")),
    list(a.txt = wide("S1|S2", 1.5), b.tsv = wide("S3|S4", 0.5)[c(1L, 31:2)]),
    list(a.csv = c("id,TP53,MYC", "S1,1,2"), b.csv = c("id,TP53,MYC", "S2,3,4"))
  )
  both_ways <- function(files) {
    archive <- local_archive(files, "zip", parent.frame())
    zip::unzip(archive, exdir = folder <- withr::local_tempdir(.local_envir = parent.frame()))
    c(archive, folder)
  }
  for (files in mixed) {
    for (path in both_ways(files)) {
      expect_refusal(read_tcga(path), "several kinds.*`member`")
      expect_identical(read_tcga(path, member = "b*"),
                       read_tcga(local_text(files[[2L]], basename(names(files)[2L]))))
    }
  }
  for (files in alike) {
    for (path in both_ways(files)) expect_false(anyNA(expect_silent(read_tcga(path))))
  }
})

test_that("UNK is a gene, and the mutation statuses LOH and None are not counted", {
  lines <- c("Hugo_Symbol|Variant_Classification|Sample_ID|Mutation_Status|Validation_Status",
             paste0(c("UNK", "Unknown", "A", "B", "C"), "|Splice_Site|T1|",
                    c("Somatic|None", "Somatic|", "LOH|", "none|", "Unknown|")))
  read <- function(...) colnames(suppressMessages(read_text_with(read_mutations, lines, ...)))
  expect_identical(read(), c("C", "UNK"))
  expect_identical(read(all.calls = TRUE), c("A", "B", "C", "UNK"))
})

test_that("a file that follows its like gives what it gives alone", {
  header <- c("# gene-model: v36", "gene_id|gene_name|unstranded|tpm_unstranded", "N_unmapped||9|")
  rows <- function(tpm, genes = c("TP53", "", "MYC")) paste0("E", 1:3, "|", genes, "|5|", tpm)
  first <- local_text(c(header, rows(c(1.5, 2, 3))), "a.tsv")
  outcome <- function(path) {
    tryCatch({
      values <- without_advice(read_tcga(path))["b", ]
      values[sort(names(values)[!is.na(values)])]
    }, rbmnet_error = conditionMessage)
  }
  followers <- list(
    c(header, rows(c(4.5, NA, 0))), c(header, rows(4:6)), c(header, rows(c(4.5, "NaN", "n/a"))),
    c(header, rev(rows(1:3 / 2))), c(header, rows(c(1.5, "high", 2))), c(header, rows("1,5")),
    c(header, rows(1:3 / 2), "E4|x"), c(header[-1L], rows(1:3 / 2)),
    c(replace(header, 2L, "gene_id|gene_name|tpm_unstranded|unstranded"), rows(0.5)),
    c(header[1:2], paste0(c(header[3L], rows(0.5)), "|7"))
  )
  for (lines in followers) {
    second <- local_text(lines, "b.tsv")
    expect_identical(outcome(c(first, second)), outcome(second))
  }
})
