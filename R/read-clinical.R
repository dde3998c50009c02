#' Read a table of clinical data
#'
#' Reads the clinical tables of cBioPortal, Xena, the GDC (also its BCR Biotab files) and Firehose
#' (which has patients in columns), the sample descriptions of a GEO series matrix, and plain CSV or
#' TSV. Files may be compressed, and saved in any of the ways that [read_tcga()] accepts.
#'
#' Blank cells, `NA`, `'--` and TCGA's codes such as `[Not Available]` become NA. A column whose
#' other cells are all numbers becomes numeric, unless it holds codes with a leading zero, such as
#' `01`. Every other column is character, as the file has it: a status of `1:DECEASED` stays so.
#'
#' Rows without an identifier are left out. Of several rows with one identifier, as the GDC writes
#' for a patient's treatments, the first is kept, and a message names the columns that differed.
#'
#' @param path A string: the file.
#' @param ... Must be empty: `id` is given by name.
#' @param id A string: the column that identifies the rows. `NULL` looks for a column of sample
#'   identifiers, then for one of patients, and otherwise takes the first.
#' @return A data frame with one row for each patient or sample. Its row names are the identifiers,
#'   whose column is kept too.
#' @seealso [match_samples()], to align the result with a matrix.
#' @examples
#' path <- tempfile(fileext = ".txt")
#' writeLines(c("#Patient Identifier\tOverall Survival Status\tOverall Survival (Months)",
#'              "PATIENT_ID\tOS_STATUS\tOS_MONTHS",
#'              "TCGA-AB-0001\t1:DECEASED\t12.5",
#'              "TCGA-AB-0002\t0:LIVING\t[Not Available]"), path)
#' clinical <- read_clinical(path)
#' clinical$died <- clinical$OS_STATUS == "1:DECEASED"
#' clinical
#' unlink(path)
#' @export
read_clinical <- function(path, ..., id = NULL) {
  check_dots_empty(...)
  if (missing(path)) abort("`path` must be given: the file to read.")
  if (!is.null(id)) check_string(id, "id")
  path <- check_file(path)
  with_table(path, function(head) {
    is_geo <- any(startsWith(head$above, "!Sample_geo_accession"))
    columns <- name_fields(if (is_geo) geo_fields(head) else clinical_fields(head))
    key <- if (is.null(id)) guess_id_field(columns) else match_id_column(id, names(columns))
    columns <- one_row_each(columns, key)
    dec <- decimal_mark(unlist(columns[-key], use.names = FALSE), head$sep)
    columns[-key] <- Map(type_field, columns[-key], names(columns)[-key], dec)
    structure(columns, class = "data.frame", row.names = columns[[key]])
  })
}

clinical_fields <- function(head) {
  header <- header_cells(head)
  refuse_mutations(header)
  report_titles(head)
  # A Biotab file has a second row of names, and a third of data element numbers.
  is_elements <- vapply(utils::head(head$rows, 3L), function(x) any(startsWith(x, "CDE_ID:")), NA)
  columns <- read_columns(head, max(1L, which(is_elements)))
  if (length(columns[[1L]]) == 0L) {
    abort("it has no data below its header, line ", names(head$rows)[1L], ".")
  }
  if (all(is_tcga_barcode(header[-1L])) || "patient.bcr_patient_barcode" %in% columns[[1L]]) {
    return(fields_from_rows(asplit(rbind(header, do.call(cbind, columns)), 1L)))
  }
  if (is_tcga_barcode(header[1L])) {
    abort("line ", names(head$rows)[1L], " holds a patient where a header should name the columns.")
  }
  stats::setNames(columns, header)
}

fields_from_rows <- function(rows) {
  stats::setNames(lapply(rows, function(cells) as.vector(cells[-1L])), vapply(rows, `[`, "", 1L))
}

# GEO writes each characteristic as "name: value", and not always in one order for all samples.
geo_fields <- function(head) {
  rows <- lapply(head$above[startsWith(head$above, "!Sample_")], split_cells, head$sep)
  is_ragged <- lengths(rows) != head$width
  if (any(is_ragged)) abort_ragged(names(rows)[is_ragged], lengths(rows)[is_ragged], head$width)
  fields <- fields_from_rows(rows)
  names(fields) <- sub("^!Sample_", "", names(fields))
  is_trait <- startsWith(names(fields), "characteristics")
  cells <- as.character(unlist(fields[is_trait]))
  sample <- rep_len(seq_len(head$width - 1L), length(cells))
  trait <- ifelse(grepl(":", cells, fixed = TRUE), sub(":.*", "", cells), "characteristics")
  traits <- lapply(split(which(nzchar(cells)), trait[nzchar(cells)]), function(at) {
    sub("^[^:]*: *", "", cells[at])[match(seq_len(head$width - 1L), sample[at])]
  })
  is_id <- names(fields) == "geo_accession"
  c(fields[is_id], traits, fields[!is_trait & !is_id])
}

# Missing cells become NA, and every column gets a name of its own.
name_fields <- function(columns) {
  columns <- lapply(columns, function(cells) replace(cells, is_missing_cell(cells), NA))
  names <- names(columns)
  is_spare <- !nzchar(names) & vapply(columns, function(cells) all(is.na(cells)), NA)
  is_spare[1L] <- is_row_numbers(names[1L], columns[[1L]][!is.na(columns[[1L]])])
  if (all(is_spare)) abort("it has no column with a name or a value.")
  names[!nzchar(names)] <- c("id", paste0("V", seq_along(names))[-1L])[!nzchar(names)]
  names <- names[!is_spare]
  if (anyDuplicated(names)) {
    inform("Repeated column names were given a suffix (.1, .2): ",
           list_some(unique(names[duplicated(names)])), ".")
  }
  stats::setNames(columns[!is_spare], make.unique(names))
}

guess_id_field <- function(columns) {
  key <- find_id_field(columns)
  if (is.null(key) && name_key(names(columns)[1L]) != "id") {
    inform("Named the rows by the first column, ", names(columns)[1L], ". Set `id` for another.")
  }
  c(key, 1L)[1L]
}

# Barcodes beat other identifiers, and samples beat patients. NULL if there are neither.
find_id_field <- function(columns) {
  rank <- match(name_key(names(columns)), sample_id_names)
  has_barcodes <- vapply(columns, function(cells) {
    is.atomic(cells) && length(cells) > 0L && mean(is_tcga_barcode(as.character(cells))) > 0.5
  }, NA)
  if (any(has_barcodes) || !all(is.na(rank))) order(!has_barcodes, rank)[1L]
}

one_row_each <- function(columns, key) {
  ids <- columns[[key]]
  is_unnamed <- is.na(ids) | is_summary_name(ids)
  if (all(is_unnamed)) {
    abort("its column ", names(columns)[key], " has no identifiers. Name another in `id`.")
  }
  lost <- sum(is_unnamed & Reduce(`|`, lapply(columns, Negate(is.na))))
  if (lost > 0L) inform("Left out ", count_of(lost, "row"), " without a patient or sample.")
  is_copy <- duplicated(ids) & !is_unnamed
  if (any(is_copy)) {
    first <- match(ids[is_copy], ids)
    differs <- !vapply(columns, function(cells) identical(cells[is_copy], cells[first]), NA)
    inform("Kept the first row of each repeated ", names(columns)[key], ": ",
           list_some(unique(ids[is_copy])), ".",
           if (any(differs)) paste0(" They differed in ", list_some(names(which(differs))), "."))
  }
  lapply(columns, `[`, !is_unnamed & !is_copy)
}

type_field <- function(cells, name, dec) {
  numbers <- parse_numbers(cells, dec)
  is_text <- is.na(numbers) & !is_missing_number(cells)
  is_codes <- any(grepl("^0[0-9]|^[0-9]{16,}$", cells))
  if (is_codes || (all(is.na(numbers)) && !all(is.na(cells)))) {
    return(cells)
  }
  if (!any(is_text)) {
    return(numbers)
  }
  if (sum(is_text) <= sum(!is.na(numbers)) || !any(is_word(cells))) {
    inform("Column ", name, " stays text, as not all of it is numbers: ",
           list_some(dQuote(unique(cells[is_text]), FALSE), 3L), ".")
  }
  cells
}
