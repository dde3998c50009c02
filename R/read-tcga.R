#' Read a matrix of expression, methylation or copy number
#'
#' Reads measurements as TCGA's portals and other archives supply them, and returns them with
#' samples in rows, ready for [rbmnet()]. The layout is recognised from the content.
#'
#' @section Layouts:
#' | Source | What is read |
#' |---|---|
#' | UCSC Xena | The matrix, such as `HiSeqV2`. |
#' | cBioPortal | The matrix, by `Hugo_Symbol`, or by `Entrez_Gene_Id` where there is no symbol. |
#' | Broad Firehose | The matrix under its two header rows; one `value` of several a sample. |
#' | GISTIC | `all_thresholded.by_genes.txt` and its like, by symbol. |
#' | GCT 1.2 and 1.3 | The matrix, without its annotation rows and columns. |
#' | GEO | A series matrix, or a SOFT file of samples, a series or a data set. |
#' | GEO supplements | Each sample's value, without the p-values and signals beside it. |
#' | Cell Ranger, Matrix Market | A sparse matrix, named by the `features` and `barcodes` files. |
#' | GDC STAR, HTSeq, RSEM | One sample a file; STAR by `gene_name`. |
#' | featureCounts, Salmon, kallisto | The counts or TPM, without positions and lengths. |
#' | GDC miRNA | One sample a file, or merged (`read_count_TCGA-...`); one `value` of several. |
#' | Long tables | A row for each sample and feature, made wide. |
#' | CSV, TSV, Excel | Any table with a header, either way round. |
#'
#' Copy-number segments are refused, and so is a file of miRNA isoforms unless `duplicates` or `id`
#' says what to do with them. A file with only the two signals of a methylation array needs `value`.
#'
#' Cells may be separated by tabs, commas, semicolons or spaces. Comments, a title above the header
#' and empty rows are skipped. `TRUE` and `FALSE` are 1 and 0. Numbers may have decimal commas,
#' unless they could as well be thousands (`1,234`, or `1.234` between semicolons). Blank cells,
#' `NA`, `null`, `[Not Available]`, spreadsheet errors and the like are missing values. Other text
#' among the numbers is an error that names the cell, and a line with too many or too few cells is
#' an error that names the line.
#'
#' @section Archives and folders:
#' A file may be compressed with gzip, bzip2 or xz, or be a `.zip` or `.tar` archive or an `.xlsx`
#' workbook. It is unpacked in a temporary folder, which is then removed. An archive that holds
#' links, or names files outside its own folder, is refused. Tar archives need the program `tar`.
#'
#' Tables of one kind, such as a GDC download's, are stacked. A folder, archive or workbook that
#' holds several kinds, such as counts and FPKM, is refused, and `member` picks:
#' `member = "*.counts"`.
#'
#' In a folder or archive, manifests, logs and documents are passed over, and so is an archive that
#' lies beside data files. Unfinished downloads (`.partial`) are named in a warning and not read.
#'
#' A compressed file or archive that is cut short is refused, and so is a GCT, GEO or Matrix Market
#' file. Other text has no closing mark, so a cut at the end of a line cannot be seen, and one in a
#' line's last cell only draws a message.
#'
#' @section Limits:
#' | What | At most |
#' |---|---|
#' | A file, once unpacked | 100 GB; past 1 GB, 100 times its packed size |
#' | A line | 50 MB and 2,000,000 cells |
#' | Lines above the table | 100,000 |
#' | Members of an archive | 100,000 |
#'
#' `options(rbmnet.max.bytes = )` replaces the first limit. Reading uses no more threads than
#' `options(rbmnet.threads = )`.
#'
#' @section Identifiers:
#' Columns of annotation, numeric ones such as position and GC content included, are left out, as
#' are summaries such as `N_unmapped`, `__no_feature` and `Total`, saved row numbers, and rows under
#' the header that give the samples' classes.
#'
#' The identifiers may be in any column. Without any, the rows are taken as samples and numbered. A
#' row without an identifier takes the one in the file's next identifier column, and is left out if
#' there is none. A repeated sample name gets a suffix (`.1`, `.2`), and [match_samples()] can then
#' choose among the copies. Gene symbols that a spreadsheet has turned into dates, such as `1-Mar`,
#' draw a warning; they are not repaired, since several genes give the same date.
#'
#' Values are never transformed. [rbmnet()] does that, for counts, abundances and betas.
#'
#' @param path A character vector of files, archives or folders. Folders are searched with their
#'   subfolders. The samples of all tables are stacked, matched by feature.
#' @param value A string: the measure to read where a file has several for each sample, such as
#'   `"unstranded"` or `"raw_count"`. `NULL` prefers a normalised one, and says which it took.
#' @param duplicates A string: what to do with features of the same name. `"rename"` keeps all, with
#'   a suffix from the second on; `"first"` keeps the first, and `"highest"` the one with the
#'   highest mean; `"mean"`, `"sum"` and `"max"` combine those that are not missing; `"error"`
#'   stops.
#' @param ... Must be empty: the remaining arguments are given by name.
#' @param samples A string: whether the file has its samples in `"rows"` or in `"columns"`. `"auto"`
#'   judges by the names; where they do not tell, it takes the shorter side and says so.
#' @param id A string: the column that names the file's rows, such as `"gene_id"`. `NULL` takes the
#'   one that the layout calls for, whatever its place, and otherwise the first of identifiers.
#' @param sample.sheet The path of a GDC sample sheet, which names the samples of one-sample files.
#'   A `gdc_sample_sheet` file within `path` is used without being asked for. Without a sheet, such
#'   samples are named after their files. A file listed with a tumour and its normal is named for
#'   the tumour.
#' @param ids A string. `"original"` leaves the features' identifiers as the file has them.
#'   `"symbol"` gives `TP53` for `TP53|7157` and the like, and prefers a column of symbols to one of
#'   Ensembl or Entrez identifiers. A gene without a symbol (`?|100130426`) keeps its number. It
#'   is an error if the file has no symbols: [map_features()] translates other identifiers.
#' @param member A character vector: the files of a folder or archive, or sheets of a workbook, to
#'   read. A name may leave out its folders, and `*` stands for any text. `NULL` reads all.
#' @param encoding A string: the encoding of the text, one of [iconvlist()]. It is never guessed.
#'   Excel's plain CSV is often `"windows-1252"`, and its "Unicode Text" is `"UTF-16"`. Bytes that
#'   are not valid in it show as codes such as `<e9>`, with a message. A workbook needs none.
#' @return A numeric matrix with a named row for each sample and a named column for each feature.
#'   From a Matrix Market file it is sparse (`dgCMatrix`).
#' @seealso [read_mutations()], [read_clinical()], [match_samples()]
#' @examples
#' path <- tempfile(fileext = ".txt")
#' writeLines(c("Hugo_Symbol\tEntrez_Gene_Id\tTCGA-AB-0001-03\tTCGA-AB-0002-03",
#'              "TP53\t7157\t1520.5\t980.2",
#'              "NPM1\t4869\t8211.0\tNA"), path)
#' x <- read_tcga(path)
#' log2(x + 1)
#' unlink(path)
#' @export
read_tcga <- function(path, value = NULL,
                      duplicates = c("rename", "first", "highest", "mean", "sum", "error", "max"),
                      ..., samples = c("auto", "rows", "columns"), id = NULL, sample.sheet = NULL,
                      ids = c("original", "symbol"), member = NULL, encoding = "UTF-8") {
  check_dots_empty(...)
  if (missing(path)) abort("`path` must be given: a file, several files or a folder.")
  unless_null(value, check_string, "value")
  unless_null(id, check_string, "id")
  duplicates <- check_choice(duplicates, "duplicates", duplicate_rules)
  samples <- check_choice(samples, "samples", c("auto", "rows", "columns"))
  ids <- check_choice(ids, "ids", c("original", "symbol"))
  sample.sheet <- unless_null(sample.sheet, check_file, "sample.sheet")
  request <- list(value = value, id = id, ids = ids, samples = samples, duplicates = duplicates,
                  encoding = encoding)

  features <- template <- NULL
  read <- function(head) {
    if (is_sample_sheet(head$label) || head$source %in% normalizePath(c(sample.sheet, "."))) {
      return(if (is.null(sample.sheet)) read_sample_sheet(head))
    }
    x <- find_layout(head)$read(head, request)
    template <<- attr(x, "template")
    if (!is.null(template)) attr(x, "template") <- NULL
    # Files of one kind share one copy of the names, or collecting garbage slows with each file.
    if (identical(colnames(x), features)) colnames(x) <- features else features <<- colnames(x)
    x
  }
  parts <- read_tables(path, member, read, encoding, c("table", names(text_formats)),
                       function(file, label) read_by_template(template, file, label))
  sheets <- if (is.null(sample.sheet)) Filter(is.list, parts) else
    read_tables(sample.sheet, NULL, read_sample_sheet)
  parts <- Filter(function(part) length(dim(part)) == 2L, parts)
  if (length(parts) == 0L) abort("`path` must hold data files, not just a sample sheet.")
  x <- stack_samples(name_lone_samples(parts, sheets), names(parts))
  if (ids == "symbol") colnames(x) <- feature_symbols(colnames(x))
  warn_of_date_symbols(colnames(x))
  resolve_duplicates(rename_repeated_samples(x), duplicates)
}

name_lone_samples <- function(parts, sheets) {
  if (length(sheets) > 1L) {
    abort("There are several sample sheets: ", list_some(names(sheets)), ". Give one as ",
          "`sample.sheet`.")
  }
  lone <- which(vapply(parts, function(x) is.null(rownames(x)), NA))
  if (length(lone) > 0L) {
    names <- if (length(sheets) == 0L) names_from_files(names(lone)) else
      names_from_sheet(names(lone), sheets[[1L]], names(sheets))
    parts[lone] <- Map(function(x, name) `rownames<-`(x, rep(name, nrow(x))), parts[lone], names)
  } else if (length(sheets) > 0L) {
    inform("The sample sheet was not used: the files name their samples.")
  }
  unname(parts)
}

# Repeated features are matched across files in their order of appearance.
stack_samples <- function(parts, files) {
  if (length(parts) == 1L) {
    return(parts[[1L]])
  }
  features <- lapply(parts, colnames)
  if (all(vapply(features, identical, NA, features[[1L]]))) {
    return(do.call(rbind, parts))
  }
  keys <- lapply(features, make.unique, sep = "\n")
  all_keys <- unique(unlist(keys))
  check_memory(16 * sum(vapply(parts, nrow, 0)) * length(all_keys), "Stacking the files",
               "Read files of one kind.")
  partial <- lengths(keys) < length(all_keys)
  if (any(partial)) {
    warn("The files do not all have the same features: ", list_some(basename(files[partial])),
         " lack some of the ", length(all_keys), ", which are NA there. Check that all files are ",
         "of one kind.")
  }
  x <- do.call(rbind, Map(function(x, key) take_columns(x, match(all_keys, key)), parts, keys))
  colnames(x) <- sub("\n[0-9]+$", "", all_keys)
  x
}

feature_symbols <- function(ids) {
  symbols <- plain_symbols(ids)
  is_number <- grepl("^(ENS[A-Z]+\\d|[NX][MR]_\\d|cg\\d{8}|ILMN_|\\d+$)|_at$", symbols, perl = TRUE)
  if (mean(is_number) > 0.9) {
    abort('`ids = "symbol"` needs symbols in the file, and it has only identifiers such as ',
          list_examples(ids), ". Leave `ids` out, and translate them with map_features().")
  }
  symbols
}

warn_of_date_symbols <- function(features) {
  month <- "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
  pattern <- sprintf("^(\\d\\d?[-/ ]%1$s(-\\d+)?|%1$s[-/ ]\\d\\d|\\d+([-/])\\d\\d?\\5\\d+)$", month)
  dates <- unique(grep(pattern, features, ignore.case = TRUE, perl = TRUE, value = TRUE))
  if (length(dates) > 0L) {
    warn("Some gene symbols look like dates: ", list_some(dates), ". A spreadsheet does this to ",
         "genes such as MARCH1 and SEPT2. They were kept as they are; the original download has ",
         "the true symbols.")
  }
}

rename_repeated_samples <- function(x) {
  repeated <- unique(rownames(x)[duplicated(rownames(x))])
  if (length(repeated) > 0L) {
    inform("Repeated sample names were given a suffix (.1, .2): ", list_some(repeated), ".")
    rownames(x) <- make.unique(rownames(x))
  }
  x
}
