test_that("a file as people save it gives the clean file's matrix", {
  clean <- fixture_lines()
  with_separator <- function(sep, lines = clean) gsub("|", sep, lines, fixed = TRUE)
  quoted <- paste0('"', with_separator('","'), '"')
  expect_fixture(c(paste0("\ufeff", quoted[1L]), quoted[-1L]))
  expect_fixture(paste0(clean, "\r"))
  expect_fixture(paste(clean, collapse = "\r"))
  expect_fixture(c("sep=;", with_separator(";", chartr(".", ",", clean))))
  expect_fixture(chartr(".", ",", clean))
  expect_fixture(chartr(".", ",", gsub(",", "|", quoted)))
  expect_fixture(with_separator(", "))
  expect_fixture(with_separator("   "))
  expect_fixture(c("", clean[1:2], "", "  ", clean[3L], "|||", clean[4:5], "|||", ""))
  expect_fixture(paste0(clean, "|"))
  expect_fixture(c(clean[1L], paste0(clean[-1L], "|")))
  expect_fixture(c(sub("^gene.", "", clean[1L]), clean[-1L]))
  expect_fixture(c(paste0("#", clean[1L]), clean[-1L]))
  expect_fixture(sub("-3", "\u22123", clean))
})

test_that("lines that are not data are reported", {
  clean <- fixture_lines()
  expect_fixture(c("Table S1. Expression, by gene", "", clean), "Skipped 1 line.*Table S1")
  expect_fixture(c("Table S1|||", "Exported|2024||", "|||", clean), "Skipped 2 lines")
  expect_fixture(append(clean, "|TPM|TPM|TPM", 1L), "line 2")
  expect_fixture(c(clean, "Total|7.25|1208.25|6001.875"), "summaries Total")
})

test_that("every spelling of a missing value is NA", {
  for (spelling in c("", "NaN", "n/a", "#N/A", "null", "[Not Available]", "'--", ".", "#DIV/0!")) {
    expect_fixture(sub("|NA|", paste0("|", spelling, "|"), fixture_lines(), fixed = TRUE))
  }
})

test_that("compression is recognised by content, whatever the file's name", {
  bytes <- file_bytes(local_text(fixture_lines()))
  for (connection in list(gzfile, bzfile, xzfile)) {
    expect_identical(read_tcga(local_bytes(compress_bytes(bytes, connection))), fixture_matrix())
  }
  members <- c(compress_bytes(bytes[1:20]), compress_bytes(bytes[-(1:20)]))
  expect_identical(read_tcga(local_bytes(members, "two.gz")), fixture_matrix())
  expect_identical(read_tcga(local_bytes(bytes, "plain.gz")), fixture_matrix())
  expect_length(list.files(tempdir(), "^rbmnet[0-9a-f]+$"), 0L)
})

test_that("an encoding is named by the caller, and never guessed", {
  encoded <- function(lines, encoding) {
    text <- paste0(chartr("|", "\t", lines), "\n", collapse = "")
    iconv(text, "UTF-8", encoding, toRaw = TRUE)[[1L]]
  }
  names <- c("windows-1252" = "Li\u00e8ge", GBK = "\u80bf\u7624", Shift_JIS = "\u8868\u793a",
             "UTF-16" = "TGF\u03b2", "UTF-16LE" = "TGF\u03b2")
  for (encoding in names(names)) {
    name <- names[[encoding]]
    bytes <- encoded(c("gene|S1|S2", paste0(c(paste0("G", 1:200), name), "|1|2")), encoding)
    path <- local_bytes(bytes)
    packed <- c(local_bytes(compress_bytes(bytes)), local_archive(list(a = bytes), "zip"))
    for (file in c(path, packed)) {
      expect_identical(colnames(expect_silent(read_tcga(file, encoding = encoding)))[201L], name)
    }
    if (startsWith(encoding, "UTF-16")) {
      expect_refusal(read_tcga(path), "`encoding`")
    } else {
      expect_length(grep("`encoding`", capture_messages(x <- read_tcga(path))), 1L)
      expect_match(colnames(x)[201L], "<[0-9a-f]{2}>")
    }
    maf <- encoded(c("gene|effect|sample", paste0("TP53|Splice_Site|", name)), encoding)
    expect_identical(rownames(read_mutations(local_bytes(maf), encoding = encoding)), name)
    gmt <- encoded(paste0(name, "|na|TP53"), encoding)
    expect_named(read_gmt(local_bytes(gmt), encoding = encoding), name)
  }
  latin <- local_bytes(encoded(c("gene|S1", "Li\u00e8ge|1"), "latin1"))
  expect_message(x <- read_tcga(latin, encoding = "ASCII"), "`encoding`")
  expect_identical(colnames(x), "Li<e8>ge")
  beyond <- local_bytes(c(charToRaw("gene,S1\nA"), as.raw(c(0xf7, 0xbf, 0xbf, 0xbf)),
                          charToRaw(",1\n")))
  expect_message(expect_identical(colnames(read_tcga(beyond)), "A<f7><bf><bf><bf>"), "`encoding`")
  expect_refusal(read_tcga(latin, encoding = "Klingon"), "`encoding` must be one of")
  workbook <- local_workbook(data.frame(gene = "TGF\u03b2", S1 = 1))
  expect_identical(colnames(read_tcga(workbook, encoding = "GBK")), "TGF\u03b2")
})

test_that("a download that was cut short is an error, wherever the cut falls", {
  bytes <- file_bytes(local_text(c("gene|s1", paste0("g", 1:300, "|", 1:300))))
  for (connection in list(gzfile, bzfile, xzfile)) {
    packed <- compress_bytes(bytes, connection)
    for (kept in round(length(packed) * c(0.1, 0.5, 0.7, 0.9))) {
      expect_error(read_tcga(local_bytes(packed[seq_len(kept)])), class = "rbmnet_error")
    }
  }
})

test_that("a ragged or empty file is an error that names the line", {
  long <- c("gene|s1|s2|s3", paste0("g", 1:300, "|1|2|3"))
  for (line in c(2L, 3L, 50L, 200L, 301L)) {
    for (damaged in c("gx|1|2", "gx|1|2|3|4", "gx")) {
      expect_unreadable(replace(long, line, damaged), paste("line", line, "has"))
    }
  }
  expect_unreadable(c(long[1L], "", "", "gx|1", long[-1L]), "line 4 has 2")
  expect_unreadable(replace(long, 1L, "gene|s1|s2|s3|s4"), "line 1 has 5")
  expect_unreadable(c("gene|s1|s2", "TP53|1.5|2|3", "MYC|1.5|2|3"), "one name too few")
  expect_unreadable(character(), "table.txt.*empty: line 1")
  expect_unreadable(long[1L], "no data below its header, line 1")
  expect_unreadable(long[-1L], "line 1 holds numbers")
  expect_unreadable(c("TP53", "EGFR"), "line 1 has one column")
})

test_that("what is not a number is an error that names the cell", {
  clean <- fixture_lines()
  for (cell in c("high", "1,200.25", "1 200", "(12)", "12-", "5%")) {
    expect_unreadable(sub("1200.25", cell, clean), "row TP53, column TCGA-AA-0002-01")
  }
  expect_unreadable(c("gene|s1|s2", "TP53|1,200|3", "MYC|4|5"), "\"1,200\".*thousands")
  expect_unreadable(c("gene;s1;s2", "TP53;1.200;3,5", "MYC;4,5;5"), "\"1.200\"")
  expect_unreadable(c("gene|s1||s3", "TP53|1|2|3"), "no name")
  expect_unreadable(sub("^[^|]*.", "", clean), "no column names the rows")
  expect_unreadable(c(clean, clean), "header recurs")
})

test_that("a decimal mark counts wherever it first appears, and a doubtful one is refused", {
  for (sep in c("|", ";")) {
    for (dec in c(".", ",")) {
      lines <- c("gene|S1|S2", paste0("G", 1:400, "|0|1"), "TP53|0.5|1.25")
      x <- read_text_with(read_tcga, chartr("|.", paste0(sep, dec), lines))
      expect_identical(x[, c("G400", "TP53")], cbind(G400 = c(S1 = 0, S2 = 1), TP53 = c(0.5, 1.25)))
    }
  }
  withr::local_seed(4L)
  rounded <- round(stats::runif(300L, 1, 15), 3L)
  x <- read_text_with(read_tcga, c("gene|S1", paste0("G", 1:300, "|", chartr(".", ",", rounded))))
  expect_equal(as.vector(x), rounded)
  expect_unreadable(c("gene,S1,S2", 'TP53,"1,234",980', 'EGFR,"2,500","3,4"'), "ambiguous")
  whole <- paste0("G", 1:200, "|7|8")
  expect_unreadable(c("gene|S1|S2", "MYC|3,4|1", whole, "TP53|1,234|2"), "ambiguous")
  expect_unreadable(c("gene|S1|S2", "MYC|1|3.5", whole, "TP53|3,4|2"), "\"3,4\"")
})

test_that("whole numbers past 2^31 are right wherever they first appear", {
  counts <- replace(rep(7, 30000L), 15234L, 3e9)
  x <- read_text_with(read_tcga, c("gene|S1|S2", sprintf("G%d|%.0f|1", seq_along(counts), counts)))
  expect_identical(unname(x["S1", ]), counts)
})

test_that("stray quotes are text, and do not disturb quoted cells", {
  lines <- c("patient,note,age", 'a,"the "big" one",1', 'b,3" wide,2', 'c,"x, y",3')
  x <- read_text_with(read_clinical, lines)
  expect_identical(x$note, c('the "big" one', '3" wide', "x, y"))
  expect_identical(x$age, c(1, 2, 3))
  x <- read_text_with(read_clinical, c("patient|note|age", "a|x|1", "b|y\rz|2", "c|x|3"))
  expect_identical(x$note, c("x", "y\rz", "x"))
})

test_that("a last line without a line end is read, with a word of caution", {
  path <- local_bytes(utils::head(file_bytes(local_text(fixture_lines())), -1L))
  expect_message(x <- read_tcga(path), "no line end in table.txt")
  expect_identical(x, fixture_matrix())
})

test_that("a file of another kind is pointed to its reader", {
  maf <- c("Hugo_Symbol|Variant_Classification|Tumor_Sample_Barcode", "TP53|Silent|TCGA-AA-0001")
  expect_unreadable(maf, "read_mutations")
  expect_unreadable(maf, "read_mutations", read = read_clinical)
  expect_unreadable(c("patient|sex", "a|male", "b|female"), "read_clinical")
  expect_unreadable(fixture_lines(), "Tumor_Sample_Barcode", read = read_mutations)
  rds <- withr::local_tempfile()
  saveRDS(fixture_matrix(), rds)
  expect_error(read_tcga(rds), "not a text file", class = "rbmnet_error")
})
