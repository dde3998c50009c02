damage_bytes <- function(bytes) {
  at <- sample(length(bytes), 1L)
  span <- at:min(at + sample(0:25, 1L), length(bytes))
  awkward <- as.raw(c(0L, 255L, utf8ToInt("\t\t\n\n\r\",; #!-.e9A\\")))
  switch(sample(6L, 1L),
         bytes[seq_len(at)],
         c(bytes[-span], as.raw(10L)),
         append(bytes, bytes[span], at),
         append(bytes, sample(awkward, sample(3L, 1L)), at),
         replace(bytes, at, sample(awkward, 1L)),
         replace(bytes, span, as.raw(sample(0:255, length(span), replace = TRUE))))
}

has_valid_names <- function(x) {
  is_valid <- function(names) !anyNA(names) && all(nzchar(names)) && !anyDuplicated(names)
  nrow(x) > 0L && length(rownames(x)) == nrow(x) && length(colnames(x)) == ncol(x) &&
    is_valid(rownames(x)) && is_valid(colnames(x))
}

# "ok" for a valid result or one of our errors; otherwise what went wrong.
reading_outcome <- function(read, path) {
  tryCatch({
    x <- suppressWarnings(suppressMessages(read(path)), classes = "rbmnet_warning")
    is_sound <- if (is.matrix(x)) is.double(x) && !any(is.nan(x)) else
      is.data.frame(x) || all(x@x == 1)
    if (is_sound && has_valid_names(x)) "ok" else "an invalid result"
  }, rbmnet_error = function(e) "ok", error = conditionMessage, warning = conditionMessage)
}

test_that("a damaged file gives a valid result or an rbmnet_error", {
  withr::local_seed(1L)
  matrices <- list(
    fixture_lines("Hugo_Symbol|Entrez_Gene_Id", 11:14),
    chartr("|.", ";,", fixture_lines()),
    append(fixture_lines("Hybridization REF"), "gene_id|signal|signal|signal", 1L),
    c("#1.3", "4|3|1|1", append(fixture_lines("id|rank", 1), "arm|na|a|b|c", 1L)),
    c("sample|gene|value", "S1|TP53|1.5", "S2|TP53|2", "S1|MYC|3"),
    c("ENSG01|5", "ENSG02|0", "__no_feature|70"),
    c("# model", "gene_id|gene_name|unstranded|tpm_unstranded", "N_unmapped||9|", "E1|TP53|1|2.5"),
    c("Unnamed: 0|ID_REF|S1|S1 Pval|S2|S2 Pval", "0|cg1|0.1|0|0.2|0", "1|cg2|0.3|0|0.4|0"),
    c("^SAMPLE = GSM1", "!sample_table_begin", "ID_REF|VALUE", "a|1", "b|2", "!sample_table_end"),
    c("%%MatrixMarket matrix coordinate pattern general", "3 2 3", "1 1", "3 1", "2 2")
  )
  geo <- c('!Sample_geo_accession|"GSM1"|"GSM2"', '!Sample_characteristics_ch1|"age: 5"|"age: 6"',
           '"ID_REF"|"GSM1"|"GSM2"', "101|1.5|2", "!series_matrix_table_end")
  clinical <- c("#Patient,Age,Note", "PATIENT_ID,AGE,NOTE", 'TCGA-AA-0001,61,"a, b"', "P2,,c")
  maf <- c("Hugo_Symbol|Variant_Classification|Tumor_Sample_Barcode|Note", "TP53|Splice_Site|T1|",
           "EGFR|Silent|T2|a", "MYC|In_Frame_Del|T2|b")
  cases <- c(lapply(c(matrices, list(geo)), list, read_tcga),
             lapply(list(geo, clinical, matrices[[3L]]), list, read_clinical),
             list(list(maf, read_mutations)))
  path <- withr::local_tempfile()
  for (case in cases) {
    clean <- file_bytes(local_text(case[[1L]]))
    outcomes <- replicate(as.integer(Sys.getenv("RBMNET_DAMAGED_FILES", "40")), {
      bytes <- clean
      for (i in seq_len(sample(3L, 1L))) bytes <- damage_bytes(bytes)
      writeBin(bytes, path)
      outcome <- reading_outcome(case[[2L]], path)
      if (outcome == "ok") outcome else paste(outcome, deparse1(rawToChar(bytes[bytes != 0L])))
    })
    expect_identical(unique(outcomes), "ok")
  }
})

random_matrix <- function() {
  size <- sample(c(1L, 2L, 3L, 120L), 2L, replace = TRUE)
  x <- matrix(signif(stats::rnorm(prod(size), sd = 10^sample(-5:5, 1L)), 6L), size[1L],
              dimnames = list(sprintf("TCGA-AA-%04d", seq_len(size[1L])),
                              paste0("GENE", seq_len(size[2L]))))
  replace(x, stats::runif(length(x)) < 0.1, NA)
}

# Each takes a file's bytes to those of the file packed or encoded.
packings <- list(
  plain = identity,
  gzip = compress_bytes,
  bzip2 = function(bytes) compress_bytes(bytes, bzfile),
  xz = function(bytes) compress_bytes(bytes, xzfile),
  zip = function(bytes) file_bytes(local_archive(list(table.txt = bytes), "zip")),
  tar = function(bytes) file_bytes(local_archive(list(table.txt = bytes), "tar")),
  tar.gz = function(bytes) file_bytes(local_archive(list(table.txt = bytes), "tar.gz"))
)

test_that("any matrix, written and packed in any way, reads back equal", {
  withr::local_seed(2L)
  path <- withr::local_tempfile()
  for (i in 1:48) {
    x <- random_matrix()
    sep <- sample(c("\t", ",", ";"), 1L)
    utils::write.table(sample(list(x, t(x)), 1L)[[1L]], path, sep = sep, quote = i %% 3L == 0L,
                       dec = if (sep == ";") "," else ".", na = sample(c("NA", "", "n/a"), 1L),
                       eol = sample(c("\n", "\r\n"), 1L), col.names = NA)
    pack <- packings[[i %% length(packings) + 1L]]
    expect_equal(read_tcga(local_bytes(pack(file_bytes(path)))), x)
  }
  for (i in 1:5) {
    x <- random_matrix()
    expect_equal(read_tcga(local_workbook(list(data = data.frame(id = colnames(x), t(x),
                                                                 check.names = FALSE)))), x)
  }
})

test_that("a file cut anywhere is refused, or is the first lines of a plain file", {
  withr::local_seed(3L)
  x <- matrix(round(stats::runif(600L, 1, 99), 2L), 3L,
              dimnames = list(paste0("S", 1:3), paste0("G", 1:200)))
  lines <- c("gene|S1|S2|S3", paste(colnames(x), x[1L, ], x[2L, ], x[3L, ], sep = "|"))
  bytes <- file_bytes(local_text(lines))
  path <- withr::local_tempfile()
  read_cut <- function(packed, kept) {
    writeBin(packed[seq_len(kept)], path)
    tryCatch(read_tcga(path), rbmnet_error = function(e) "refused", message = conditionMessage)
  }
  workbook <- file_bytes(local_workbook(list(data = data.frame(gene = colnames(x), t(x)))))
  packed <- lapply(packings[c("gzip", "bzip2", "xz", "zip", "tar.gz")], function(pack) pack(bytes))
  for (whole in c(packed, list(workbook))) {
    cuts <- c(sample(length(whole) - 1L, 12L), length(whole) - 1:9)
    expect_identical(unique(lapply(cuts, read_cut, packed = whole)), list("refused"))
  }
  ends <- which(bytes == 10L)
  for (kept in c(sample(length(bytes), 40L), sample(ends[-1L], 5L))) {
    found <- read_cut(bytes, kept)
    if (kept %in% ends[-1L]) {
      expect_identical(found, x[, seq_len(match(kept, ends) - 1L), drop = FALSE])
    } else {
      expect_match(found, "^refused$|no line end")
    }
  }
})
