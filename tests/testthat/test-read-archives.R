counts <- function(scale) paste0("ENSG0", 1:2, "|", 1:2 * scale)
stacked <- matrix(c(1, 2, 2, 4), 2L, dimnames = list(c("a", "b"), c("ENSG01", "ENSG02")))

expect_refused <- function(call, pattern) {
  testthat::expect_error(suppressMessages(call), pattern, class = "rbmnet_error")
}

test_that("a GDC archive is read like the folder that it unpacks to", {
  members <- list("f1/a.htseq.counts" = counts(1), MANIFEST.txt = "id|filename",
                  "f2/b.htseq.counts.gz" = compress_bytes(file_bytes(local_text(counts(2)))),
                  "__MACOSX/f1/a.htseq.counts" = as.raw(0:99))
  sheet <- c("File ID|File Name|Sample ID", "f1|a.htseq.counts|T1", "f2|b.htseq.counts.gz|T2")
  for (type in c("zip", "tar", "tar.gz")) {
    path <- local_archive(members, type)
    expect_identical(expect_silent(read_tcga(path)), stacked)
    expect_identical(rownames(read_tcga(path, sample.sheet = local_text(sheet))), c("T1", "T2"))
  }
  path <- local_archive(c(members, list(gdc_sample_sheet.tsv = sheet)), "zip")
  expect_identical(rownames(read_tcga(path)), c("T1", "T2"))
  expect_identical(rownames(read_tcga(path, member = "f2")), "T2")
  expect_length(list.files(tempdir(), "^rbmnet[0-9a-f]+$"), 0L)
})

test_that("an archive of several kinds of table lists them, and `member` picks", {
  path <- local_archive(list(
    "study/data_mrna.txt" = fixture_lines(), "study/data_cna.txt" = fixture_lines(),
    "study/data_clinical_patient.txt" = c("PATIENT_ID|AGE", "P1|50"),
    "study/data_mutations.txt" = c("gene|effect|sample", "TP53|Splice_Site|T1"),
    "study/meta_study.txt" = "type_of_cancer: brca", "study/case_lists/all.txt" = "name: all"
  ), "tar.gz")
  expect_refused(read_tcga(path), "patient.txt, study/data_cna.txt, study/data_mrna.txt.*`member`")
  expect_identical(read_tcga(path, member = "data_mrna.txt"), fixture_matrix())
  expect_identical(read_clinical(path, member = "*clinical*")$AGE, 50)
  expect_identical(dimnames(read_mutations(path, member = "study/data_mut*")), list("T1", "TP53"))
  expect_refused(read_tcga(path, member = "mrna"), "must name what it holds: .*data_mrna.txt")
  expect_refused(read_tcga(local_text(fixture_lines()), member = "a"), "no archive")
  expect_refused(read_tcga(path, member = 1), "`member`")

  path <- local_archive(list(a.htseq.counts = counts(1), b.htseq.counts = counts(2),
                             a.FPKM.txt = counts(0.5)), "zip")
  expect_refused(read_tcga(path), "a.FPKM.txt, a.htseq.counts and 1 like it")
  expect_identical(read_tcga(path, member = "*.counts"), stacked)
  batches <- list(one.txt = c("gene|a", counts(1)), two.txt = c("gene|b", counts(2)))
  expect_identical(read_tcga(local_archive(batches, "zip")), stacked)
  expect_refused(read_clinical(local_archive(batches, "zip")), "pick one table.*one.txt, two.txt")
})

test_that("a workbook's sheets are read as text files are", {
  x <- fixture_matrix()
  expression <- data.frame(gene = colnames(x), t(x), check.names = FALSE)
  clinical <- data.frame(patient_id = c(100000, 2), seen = as.Date(c("2020-01-31", NA)),
                         note = c("a\t\"b\"\nc", "Li\u00e8ge"), site = c("01", "12"))
  path <- local_workbook(list(notes = data.frame(about = "A study"), S1 = expression))
  expect_message(expect_identical(read_tcga(path), x), "without a table: notes")
  path <- local_workbook(list(S1 = expression, S2 = clinical))
  expect_refused(read_tcga(path), "S1, S2.*`member`")
  expect_identical(read_clinical(path, member = "S2"),
                   data.frame(patient_id = c("100000", "2"), seen = c("2020-01-31", NA),
                              clinical[3:4], row.names = c("100000", "2")))
  zipped <- local_archive(list(supplement.xlsx = file_bytes(path), other.txt = counts(1)), "zip")
  expect_identical(read_tcga(zipped, member = "S1"), x)
  dated <- local_workbook(list(data.frame(gene = as.Date("2020-03-01"), S1 = 1, S2 = 2)))
  expect_warning(read_tcga(dated), "look like dates: 2020-03-01")
})

test_that("a folder's unfinished downloads are named, and its own archive is passed over", {
  members <- list("f1/a.htseq.counts" = counts(1), "f2/b.htseq.counts" = counts(2))
  root <- dirname(local_archive(members, "tar.gz"))
  expect_identical(read_tcga(root), stacked)
  for (name in names(members)) write_text(members[[name]], file.path(root, name))
  expect_message(expect_identical(read_tcga(root), stacked), "Passed over.*download.tar.gz")
  write_text(counts(3)[1L], file.path(root, "f3", "c.htseq.counts.partial"))
  expect_warning(expect_identical(suppressMessages(read_tcga(root)), stacked), "f3/c.*partial",
                 class = "rbmnet_warning")
})

test_that("nothing is unpacked outside the temporary folder", {
  root <- withr::local_tempdir()
  zipped <- file_bytes(local_archive(list("aa/aa/aa/out.txt" = fixture_lines()), "zip"))
  for (at in grepRaw("aa/aa/aa/", zipped, all = TRUE)) zipped[at + 0:8] <- charToRaw("../../../")
  expect_refused(read_tcga(local_bytes(zipped)), "outside")

  skip_on_os("windows")
  skip_if(!nzchar(Sys.which("tar")))
  withr::local_dir(root)
  write_text(fixture_lines(), "out.txt")
  dir.create("inner")
  file.symlink(root, "inner/link")
  system2("tar", c("-cPf", "up.tar", "-C", "inner", "../out.txt"))
  system2("tar", c("-cPf", "rooted.tar", shQuote(file.path(root, "out.txt"))))
  system2("tar", c("-cf", "link.tar", "-C", "inner", "link", "link/out.txt"))
  unlink(c("out.txt", "inner/link"))
  expect_refused(read_tcga("up.tar"), "outside")
  expect_refused(read_tcga("link.tar"), "links")
  expect_identical(read_tcga("rooted.tar"), fixture_matrix())
  expect_length(list.files(tempdir(), "^out.txt$", recursive = TRUE), 0L)
})

test_that("damage inside a packed file is found", {
  withr::local_seed(5L)
  bytes <- file_bytes(local_text(c("gene|S1", paste0("G", 1:20000, "|", sample(1e6, 20000L)))))
  # bzip2 at this level makes several blocks, of which the first are whole.
  blocks <- compress_bytes(bytes, function(...) bzfile(..., compression = 1L))
  expect_refused(read_tcga(local_bytes(utils::head(blocks, -200L))), "cut short")
  zipped <- file_bytes(local_archive(list(table.txt = bytes), "zip"))
  for (packed in list(compress_bytes(bytes), blocks, zipped)) {
    packed[50000L] <- !packed[50000L]
    expect_refused(read_tcga(local_bytes(packed)), "damaged")
  }
  tarred <- file_bytes(local_archive(list(a.txt = counts(1), b.txt = counts(2)), "tar"))
  expect_refused(read_tcga(local_bytes(tarred[1:1024])), "cut short")
  padded <- c(compress_bytes(file_bytes(local_text(fixture_lines()))), raw(300L))
  expect_identical(read_tcga(local_bytes(padded)), fixture_matrix())
})

test_that("a disk that fills while a file is unpacked is an error", {
  skip_on_cran()
  skip_on_os(c("windows", "mac"))
  bytes <- file_bytes(local_text(c("gene|S1|S2", sprintf("G%06d|1.5|2.5", 1:50000))))
  paths <- c(local_bytes(compress_bytes(bytes)), local_archive(list(a.txt = bytes), "zip"),
             local_archive(list(a.txt = bytes), "tar"), local_bytes(c(bytes, charToRaw("#\n#\n"))))
  script <- local_text(deparse(bquote(for (path in .(paths)) {
    writeLines(tryCatch(toString(dim(rbmnet::read_tcga(path))), rbmnet_error = conditionMessage))
  })))
  said <- system(paste("trap '' XFSZ; ulimit -f 256;", file.path(R.home("bin"), "Rscript"), script),
                 intern = TRUE)
  expect_length(said, 4L)
  expect_match(said, "no room")
})

test_that("input past a limit is refused", {
  bytes <- file_bytes(local_text(c("gene|S1", paste0("G", 1:2000, "|0"))))
  paths <- c(local_bytes(bytes), local_bytes(compress_bytes(bytes)),
             local_archive(list(a.txt = bytes), "zip"),
             local_archive(list(a.txt = bytes), "tar.gz"))
  for (path in paths) {
    withr::with_options(list(rbmnet.max.bytes = 1e4),
                        expect_refused(read_tcga(path), "10,000 bytes.*rbmnet.max.bytes"))
  }
  expect_identical(size_limit(paths[2L]), 1e9)
  expect_refused(read_tcga(local_text(c(character(1e5), "gene|S1"))), "first 100,000 lines")
  expect_refused(read_tcga(local_text(paste0("gene", strrep(",a", 2e6)))), "2,000,000 columns")
  expect_refused(check_members(100001L), "100,000 members")
})
