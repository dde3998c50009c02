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
#' | GEO | The table of a series matrix. |
#' | GDC STAR, HTSeq, RSEM | One sample a file; STAR by `gene_name`. |
#' | CSV, TSV | Any table with a header and a column of identifiers, either way round. |
#'
#' Files may be compressed with gzip, bzip2 or xz. Cells may be separated by tabs, commas,
#' semicolons or spaces, and numbers may have decimal commas. Comments, a title above the header and
#' empty rows are skipped. Blank cells, `NA`, `null`, `[Not Available]`, spreadsheet errors and the
#' like are missing values. Other text among the numbers is an error that names the cell, and a line
#' with too many or too few cells is an error that names the line.
#'
#' @section Identifiers:
#' Columns of annotation are left out, as are summaries such as `N_unmapped`, `__no_feature` and
#' `Total`. A row without an identifier takes the one in the file's next identifier column, and is
#' left out if there is none. A repeated sample name gets a suffix (`.1`, `.2`), and
#' [match_samples()] can then choose among the copies. Gene symbols that a spreadsheet has turned
#' into dates, such as `1-Mar`, draw a warning; they are not repaired, since several genes give the
#' same date. Otherwise identifiers stay as the file has them, `TP53|7157` included.
#'
#' Values are never transformed. Take the logarithm of counts, TPM and RSEM estimates before
#' fitting.
#'
#' @param path A character vector of files or folders. Folders are searched with their subfolders,
#'   passing over manifests and logs. The samples of all files are stacked, matched by feature.
#' @param value A string: the measure to read where a file has several for each sample, such as
#'   `"unstranded"` or `"raw_count"`. `NULL` prefers a normalised one, and says which it took.
#' @param duplicates A string: what to do with features of the same name. `"rename"` keeps all, with
#'   a suffix from the second on; `"first"` keeps the first, and `"highest"` the one with the
#'   highest mean; `"mean"` and `"sum"` combine those that are not missing; `"error"` stops.
#' @param ... Must be empty: the remaining arguments are given by name.
#' @param samples A string: whether the file has its samples in `"rows"` or in `"columns"`. `"auto"`
#'   judges by the names; where they do not tell, it takes the shorter side and says so.
#' @param id A string: the column that names the file's rows, such as `"gene_id"`. `NULL` takes the
#'   first column of identifiers.
#' @param sample.sheet The path of a GDC sample sheet, which names the samples of one-sample files.
#'   A `gdc_sample_sheet` file within `path` is used without being asked for. Without a sheet, such
#'   samples are named after their files.
#' @return A numeric matrix with a named row for each sample and a named column for each feature.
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
                      duplicates = c("rename", "first", "highest", "mean", "sum", "error"), ...,
                      samples = c("auto", "rows", "columns"), id = NULL, sample.sheet = NULL) {
  check_dots_empty(...)
  if (missing(path)) abort("`path` must be given: a file, several files or a folder.")
  if (!is.null(value)) check_string(value, "value")
  if (!is.null(id)) check_string(id, "id")
  duplicates <- check_choice(duplicates, "duplicates", eval(formals(read_tcga)$duplicates))
  samples <- check_choice(samples, "samples", c("auto", "rows", "columns"))
  files <- list_data_files(path)
  sheet <- find_sample_sheet(files, sample.sheet)
  files <- files[!is_sample_sheet(files) & !normalizePath(files) %in% normalizePath(sheet)]
  if (length(files) == 0L) abort("`path` must hold data files, not just a sample sheet.")

  parts <- read_each_file(files, function(head) read_matrix(head, value, id, samples))
  x <- stack_samples(name_lone_samples(parts, files, sheet), files)
  warn_of_date_symbols(colnames(x))
  resolve_duplicates(rename_repeated_samples(x), duplicates)
}

find_sample_sheet <- function(files, sample.sheet) {
  if (!is.null(sample.sheet)) {
    return(check_file(sample.sheet, "sample.sheet"))
  }
  sheets <- files[is_sample_sheet(files)]
  if (length(sheets) > 1L) {
    abort("There are several sample sheets: ", list_some(sheets), ". Give one as `sample.sheet`.")
  }
  sheets
}

name_lone_samples <- function(parts, files, sheet) {
  lone <- which(vapply(parts, function(x) is.null(rownames(x)), NA))
  if (length(lone) == 0L) {
    if (length(sheet) > 0L) inform("The sample sheet was not used: the files name their samples.")
    return(parts)
  }
  names <- if (length(sheet) > 0L) names_from_sheet(files[lone], sheet) else
    names_from_files(files[lone])
  parts[lone] <- Map(function(x, name) `rownames<-`(x, rep(name, nrow(x))), parts[lone], names)
  parts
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
  all_keys <- Reduce(union, keys)
  partial <- lengths(keys) < length(all_keys)
  if (any(partial)) {
    warn("The files do not all have the same features: ", list_some(basename(files[partial])),
         " lack some of the ", length(all_keys), ", which are NA there. Check that all files are ",
         "of one kind.")
  }
  x <- do.call(rbind, Map(function(x, key) x[, match(all_keys, key), drop = FALSE], parts, keys))
  colnames(x) <- sub("\n[0-9]+$", "", all_keys)
  x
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

resolve_duplicates <- function(x, rule) {
  features <- colnames(x)
  is_copy <- duplicated(features)
  if (!any(is_copy)) {
    return(x)
  }
  repeated <- unique(features[is_copy])
  finding <- paste0(count_of(length(repeated), "feature name is", "feature names are"),
                    " repeated: ", list_some(repeated), ". ")
  if (rule == "error") abort(finding, "Choose another rule in `duplicates`.")
  outcome <- c(rename = "Later copies have a suffix (.1, .2)", first = "Kept the first of each",
               highest = "Kept the copy with the highest mean", mean = "Took the mean of each",
               sum = "Took the sum of each")
  inform(finding, outcome[[rule]], "; `duplicates` sets the rule.")
  if (rule == "rename") {
    return(`colnames<-`(x, make.unique(features)))
  }
  merged <- x[, !is_copy, drop = FALSE]
  copies <- split(seq_along(features), factor(features, repeated))
  merged[, match(repeated, colnames(merged))] <- vapply(copies, function(columns) {
    merge_copies(x[, columns, drop = FALSE], rule)
  }, numeric(nrow(x)))
  merged
}

merge_copies <- function(copies, rule) {
  observed <- rowSums(!is.na(copies))
  total <- replace(rowSums(copies, na.rm = TRUE), observed == 0L, NA)
  switch(rule, first = copies[, 1L], sum = total, mean = total / pmax(observed, 1L),
         highest = copies[, order(-colMeans(copies, na.rm = TRUE))[1L]])
}
