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
    c("ENSG01|5", "ENSG02|0", "__no_feature|70"),
    c("# model", "gene_id|gene_name|unstranded|tpm_unstranded", "N_unmapped||9|", "E1|TP53|1|2.5")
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

test_that("any matrix survives a round trip through any of R's writers", {
  withr::local_seed(2L)
  path <- withr::local_tempfile()
  for (i in 1:40) {
    size <- sample(c(1L, 2L, 3L, 120L), 2L, replace = TRUE)
    x <- matrix(signif(stats::rnorm(prod(size), sd = 10^sample(-5:5, 1L)), 6L), size[1L],
                dimnames = list(sprintf("TCGA-AA-%04d", seq_len(size[1L])),
                                paste0("GENE", seq_len(size[2L]))))
    x[stats::runif(length(x)) < 0.1] <- NA
    sep <- sample(c("\t", ",", ";"), 1L)
    utils::write.table(if (i %% 2L == 0L) x else t(x), path, sep = sep, quote = i %% 3L == 0L,
                       dec = if (sep == ";") "," else ".", na = sample(c("NA", "", "n/a"), 1L),
                       col.names = NA)
    expect_equal(read_tcga(path), x)
  }
})
