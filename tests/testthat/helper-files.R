# Writes lines to a file that lasts until the calling test ends. In `lines`, "|" stands for a tab.
local_text <- function(lines, name = "table.txt", env = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = env), name)
  write_text(lines, path)
  path
}

write_text <- function(lines, path) {
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  lines <- gsub("\\\t", "|", gsub("|", "\t", lines, fixed = TRUE), fixed = TRUE)
  writeLines(enc2utf8(lines), path, useBytes = TRUE)
}

local_bytes <- function(bytes, name = "table.txt", env = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = env), name)
  writeBin(bytes, path)
  path
}

file_bytes <- function(path) {
  readBin(path, "raw", file.size(path))
}

compress_bytes <- function(bytes, connection = gzfile) {
  path <- withr::local_tempfile()
  output <- connection(path, "wb")
  writeBin(bytes, output)
  close(output)
  file_bytes(path)
}

# `members` are lines or bytes, named by path.
local_archive <- function(members, type, env = parent.frame()) {
  testthat::skip_if(type != "zip" && !nzchar(Sys.which("tar")), "There is no tar.")
  path <- file.path(withr::local_tempdir(.local_envir = env), paste0("download.", type))
  withr::local_dir(withr::local_tempdir())
  for (name in names(members)) {
    dir.create(dirname(name), showWarnings = FALSE, recursive = TRUE)
    (if (is.raw(members[[name]])) writeBin else write_text)(members[[name]], name)
  }
  if (type == "zip") zip::zip(path, list.files()) else
    utils::tar(path, list.files(), if (type == "tar") "none" else "gzip", tar = "tar")
  path
}

local_workbook <- function(sheets, env = parent.frame()) {
  testthat::skip_if_not_installed("openxlsx")
  path <- file.path(withr::local_tempdir(.local_envir = env), "tables.xlsx")
  openxlsx::write.xlsx(sheets, path)
  path
}

# One small matrix, for every layout to hold.
fixture_matrix <- function() {
  matrix(c(1.5, 1200.25, -3.125, NA, 0.5, 2, 4.75, 5, 6000, 1, 2.5, 3), 3L,
         dimnames = list(sprintf("TCGA-AA-000%d-01", 1:3), c("TP53", "EGFR", "MYC", "KRAS")))
}

# Its lines, genes in rows, with `extra` cells after each gene's symbol.
fixture_lines <- function(corner = "gene", extra = NULL) {
  x <- fixture_matrix()
  c(paste(c(corner, rownames(x)), collapse = "|"),
    apply(cbind(colnames(x), extra, t(x)), 1L, paste, collapse = "|"))
}

read_text_with <- function(read, lines, ...) {
  read(local_text(lines), ...)
}

expect_fixture <- function(lines, message = NA, ...) {
  testthat::expect_message(x <- read_text_with(read_tcga, lines, ...), message)
  testthat::expect_identical(x, fixture_matrix())
}

expect_unreadable <- function(lines, pattern, ..., read = read_tcga) {
  testthat::expect_error(suppressMessages(read_text_with(read, lines, ...)), pattern,
                         class = "rbmnet_error")
}
