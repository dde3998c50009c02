#' Read a table of clinical data
#'
#' Reads the clinical tables of cBioPortal, Xena, the GDC (also its BCR Biotab files) and Firehose
#' (which has patients in columns), the sample descriptions of a GEO series matrix, and plain CSV or
#' TSV. Files may be packed and saved in any of the ways that [read_tcga()] accepts.
#'
#' Blank cells, `NA`, `'--` and TCGA's codes such as `[Not Available]` become NA. A column whose
#' other cells are all numbers becomes numeric, unless it holds codes that a number would change:
#' those with a leading zero, such as `01`; `1.120` beside `1.12`; and `50.10` in a column that
#' cBioPortal declares `STRING`. Between semicolons, `1.120` may be a thousand, and also stays text.
#' Every other column is character, as the file has it: a status of `1:DECEASED` stays so.
#' [associate()] reads such a status, and takes words such as `not reported` as missing.
#'
#' Rows without an identifier are left out. Several rows with one identifier, as the GDC writes for
#' a patient's diagnoses, follow-ups and treatments, become one. Vital status and the other columns
#' of follow-up come from the latest row, the one with a death or else the longest time. The rest
#' come from the latest row of the primary diagnosis. Of equal rows the first is kept. A message
#' names the columns that differed.
#'
#' Each tag of GEO's characteristics is a column. A tag that is in both channels has the suffix
#' `_ch2` in the second, and one that a sample repeats has `.1`, `.2`.
#'
#' @inheritParams read_tcga
#' @param path A string: the file.
#' @param ... Must be empty: the remaining arguments are given by name.
#' @param id A string: the column that identifies the rows. `NULL` looks for a column of sample
#'   identifiers, then for one of patients, and otherwise takes the first.
#' @param member A string: the file of an archive, or sheet of a workbook, to read, such as
#'   `"clinical.tsv"`. It may leave out its folders, and `*` stands for any text.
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
read_clinical <- function(path, ..., id = NULL, member = NULL, encoding = "UTF-8") {
  check_dots_empty(...)
  if (missing(path)) abort("`path` must be given: the file to read.")
  if (!is.null(id)) check_string(id, "id")
  tables <- read_tables(check_file(path), member, encoding = encoding, function(head) {
    is_geo <- any(grepl("^\"?!Sample_geo_accession", head$above))
    columns <- name_fields(if (is_geo) geo_fields(head) else clinical_fields(head))
    key <- if (is.null(id)) guess_id_field(columns) else match_id_column(id, names(columns))
    dec <- decimal_mark(unlist(columns[-key], use.names = FALSE), head$sep)
    columns <- one_row_each(columns, key, dec)
    is_string <- names(columns) %in% declared_strings(head)
    columns[-key] <- Map(type_field, columns[-key], names(columns)[-key], is_string[-key], dec,
                         head$sep)
    structure(columns, class = "data.frame", row.names = columns[[key]])
  })
  if (length(tables) > 1L) {
    abort("`member` must pick one table of '", path, "': ",
          list_some(substring(names(tables), nchar(path) + 2L), 30L), ".")
  }
  tables[[1L]]
}

# cBioPortal gives each column's type in a comment above the header.
declared_strings <- function(head) {
  line <- grep("^\"?#(STRING|NUMBER|BOOLEAN)\\b", head$above, ignore.case = TRUE)
  types <- unlist(head$preamble[line[1L]])
  head$rows[[1L]][which(name_key(types) == "string")]
}

clinical_fields <- function(head) {
  header <- header_cells(head)
  if ("variantclassification" %in% head$keys) refuse_mutations()
  report_titles(head$above)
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
  rows <- head$preamble[grep("^\"?!Sample_", head$above)]
  is_ragged <- lengths(rows) != head$width
  if (any(is_ragged)) abort_ragged(names(rows)[is_ragged], lengths(rows)[is_ragged], head$width)
  fields <- fields_from_rows(rows)
  names(fields) <- sub("^!Sample_", "", names(fields))
  is_trait <- startsWith(names(fields), "characteristics")
  cells <- as.character(unlist(fields[is_trait]))
  sample <- rep_len(seq_len(head$width - 1L), length(cells))
  trait <- ifelse(grepl(":", cells, fixed = TRUE), sub(":.*", "", cells), "characteristics")
  is_second <- rep(endsWith(names(fields)[is_trait], "ch2"), each = head$width - 1L)
  in_both <- is_second & trait %in% trait[!is_second & nzchar(cells)]
  trait[in_both] <- paste0(trait[in_both], "_ch2")
  filled <- which(nzchar(cells))
  copy <- data.table::rowid(sample[filled], trait[filled]) - 1L
  traits <- lapply(split(filled, paste0(trait[filled], ifelse(copy > 0L, paste0(".", copy), ""))),
                   function(at) {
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
  if (!is.null(key)) {
    return(key)
  }
  # Row numbers that were saved with the table name nothing, if the next column can.
  is_counter <- is_saved_index(names(columns)) &
    vapply(columns, function(cells) all(grepl("^[0-9]+$", cells)), NA)
  key <- match(FALSE, is_counter, 1L)
  if (anyDuplicated(columns[[key]]) || !any(is_word(columns[[key]]))) key <- 1L
  if (name_key(names(columns)[key]) != "id") {
    inform("Named the rows by the ", if (key == 1L) "first ", "column, ", names(columns)[key],
           ". Set `id` for another.")
  }
  key
}

# Barcodes beat other identifiers, and samples beat patients. NULL if there are neither.
find_id_field <- function(columns) {
  rank <- match(name_key(names(columns)), sample_id_names)
  holds <- function(test) {
    vapply(columns, function(cells) {
      is.atomic(cells) && length(cells) > 0L && mean(test(as.character(cells))) > 0.5
    }, NA)
  }
  has_barcodes <- holds(is_tcga_barcode)
  if (!any(has_barcodes) && all(is.na(rank))) {
    return(NULL)
  }
  best <- order(!has_barcodes, rank)[1L]
  if (!anyDuplicated(columns[[best]]) || holds(is_sample_barcode)[best]) {
    return(best)
  }
  # Where patients recur, a column that tells their samples apart names the rows.
  distinct <- vapply(columns, function(cells) if (anyNA(cells)) 0L else length(unique(cells)), 0L)
  is_named <- grepl("^(bcr|samples?|tumou?r)?(sample|specimen)s?(submitter)?(id|barcode|name)?$",
                    name_key(names(columns)))
  has_samples <- holds(is_sample_barcode)
  is_finer <- (has_samples | is_named) & distinct > length(unique(columns[[best]]))
  if (any(is_finer)) order(!is_finer, !has_samples, rank)[1L] else best
}

one_row_each <- function(columns, key, dec) {
  ids <- columns[[key]]
  is_unnamed <- is.na(ids) | is_summary_name(ids)
  if (all(is_unnamed)) {
    abort("its column ", names(columns)[key], " has no identifiers. Name another in `id`.")
  }
  lost <- sum(is_unnamed & Reduce(`|`, lapply(columns, Negate(is.na))))
  if (lost > 0L) inform("Left out ", count_of(lost, "row"), " without a patient or sample.")
  columns <- lapply(columns, `[`, !is_unnamed)
  if (anyDuplicated(columns[[key]])) merge_rows(columns, key, dec) else columns
}

# The rows of each identifier as one: of the primary diagnosis, with the latest follow-up.
merge_rows <- function(columns, key, dec) {
  ids <- columns[[key]]
  keys <- name_key(sub("^follow_?ups?[.]", "", names(columns)))
  named <- function(pattern) grepl(pattern, keys)
  says <- function(is_named, pattern) {
    Reduce(`|`, lapply(columns[is_named], grepl, pattern = pattern, ignore.case = TRUE),
           logical(length(ids)))
  }
  largest <- function(is_named, parse) {
    do.call(pmax, c(unname(lapply(columns[is_named], parse)), list(rep(-Inf, length(ids))),
                    na.rm = TRUE))
  }
  is_time <- named("followup|lastcontact|death|lastknownalive|^os(time|days|months)$")
  times <- lapply(c("days|time", "months", "year"), function(unit) {
    -largest(is_time & named(unit), function(cells) parse_numbers(cells, dec))
  })
  date <- largest((is_time | named("formcompletion")) & named("date"), function(cells) {
    as.double(as.Date(substr(cells, 1L, 10L), "%Y-%m-%d"))
  })
  is_status <- named("vitalstatus|^os(status)?$")
  latest <- c(list(!says(is_status, "dead|deceased|^1$")), times, list(-date))
  primary <- list(!says(named("isprimary(disease|diagnosis)?$"), "^(true|yes|1)$"),
                  !says(named("classificationoftumou?r$"), "^primary$"))
  best_by <- function(ranks) {
    ranked <- do.call(order, ranks)
    ranked[match(unique(ids), ids[ranked])]
  }
  rows <- list(best_by(c(primary, latest)), best_by(c(latest, primary)))
  is_follow_up <- is_time | is_status | grepl("^follow_?ups?[.]", names(columns))

  first <- match(ids, ids)
  differs <- !vapply(columns, function(cells) identical(cells, cells[first]), NA)
  decides <- function(ranks) any(vapply(ranks, function(rank) any(rank != rank[first]), NA))
  kept <- c("primary diagnosis", "latest follow-up")[c(decides(primary), decides(latest))]
  inform("Kept the ", if (length(kept) > 0L) paste(kept, collapse = " and the ") else "first row",
         " of each repeated ", names(columns)[key], ": ", list_some(unique(ids[duplicated(ids)])),
         ".", if (any(differs)) paste0(" They differed in ", list_some(names(which(differs))), "."))
  Map(`[`, columns, rows[is_follow_up + 1L])
}

type_field <- function(cells, name, is_string, dec, sep) {
  numbers <- parse_numbers(cells, dec)
  is_text <- is.na(numbers) & !is_missing_number(cells)
  is_number <- !is.na(numbers)
  is_codes <- any(grepl("^0[0-9]|^[0-9]{16,}$", cells)) ||
    (is_string && any(number_text(numbers[is_number]) != chartr(dec, ".", cells[is_number])))
  if (is_codes || (all(is.na(numbers)) && !all(is.na(cells)))) {
    return(cells)
  }
  if (!any(is_text)) {
    return(unless_ambiguous(numbers, cells, name, sep))
  }
  if (sum(is_text) <= sum(is_number) || !any(is_word(cells))) {
    inform("Column ", name, " stays text, as not all of it is numbers: ",
           list_some(dQuote(unique(cells[is_text]), FALSE), 3L), ".")
  }
  cells
}

# The numbers, or else the cells, if they could be other numbers or if two codes such as 1.12 and
# 1.120 would become one. 2 and 2.0 are only two spellings of a whole number.
unless_ambiguous <- function(numbers, cells, name, sep) {
  if (has_doubtful_points(cells, sep)) {
    inform("Column ", name, " stays text, as between semicolons the point in ",
           grep("[0-9][.]", cells, value = TRUE)[1L], " may mark thousands or decimals.")
    return(cells)
  }
  spelt <- which(numbers != round(numbers) & !duplicated(cells) & !grepl("^[+.,]|[eE]", cells))
  merged <- spelt[numbers[spelt] %in% numbers[spelt][duplicated(numbers[spelt])]]
  if (length(merged) == 0L) {
    return(numbers)
  }
  inform("Column ", name, " stays text, as it has codes that are one number: ",
         list_some(cells[merged[order(numbers[merged])]], 2L), ".")
  cells
}
