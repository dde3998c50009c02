# Where a vector, a matrix or a table has the identifiers of its samples.

# list(value, ids), where `ids` name the value's entries or are NULL. A table comes back as a plain
# data frame, without the columns that only repeat the identifiers.
split_identifiers <- function(value, name, samples, variables = NULL) {
  if (methods::is(value, "Matrix")) value <- as.matrix(value)
  if (inherits(value, "AnnotatedDataFrame")) value <- Biobase::pData(value)
  if (is.data.frame(value) || methods::is(value, "DataFrame")) {
    return(table_identifiers(value, name, samples, variables))
  }
  vector_identifiers(value, name, samples)
}

vector_identifiers <- function(value, name, samples) {
  if (is.null(value) || !is.atomic(value) || length(dim(value)) > 2L) {
    abort("`", name, "` must be a vector, a factor, a matrix or a data frame, with an entry for ",
          "each sample, not ", describe_value(value), ".")
  }
  if (is.matrix(value)) {
    return(list(value = value, ids = unless_row_numbers(rownames(value), samples)))
  }
  ids <- names(value)
  # What tapply() and table() return.
  if (is.array(value)) value <- c(value)
  is_counted <- identical(ids, as.character(seq_along(value)))
  list(value = value, ids = if (is_counted) unless_row_numbers(ids, samples) else ids)
}

as_plain_frame <- function(columns, count) {
  structure(columns, class = "data.frame", row.names = .set_row_names(count))
}

table_identifiers <- function(table, name, samples, variables) {
  own <- if (!is.data.frame(table) || .row_names_info(table) > 0L) rownames(table)
  own <- unless_row_numbers(own, samples)
  if (!is.data.frame(table)) table <- as.data.frame(`rownames<-`(table, NULL), optional = TRUE)
  columns <- as.list(table)
  listed <- if (length(columns) > 1L && !is.null(samples)) {
    Map(column_identifiers, columns, names(columns), list(samples))
  }
  listed[names(listed) %in% variables] <- list(NULL)
  # Among equals row names win, unless they are numbers, which may be left from subsetting.
  candidates <- if (is_numbered(own)) c(listed, list(own)) else c(list(own), listed)
  counts <- vapply(candidates, count_named, 1, samples)
  ids <- if (any(counts > 0)) candidates[[which.max(counts)]] else own
  if (is.null(ids)) refuse_unmatched_column(listed, name, samples)
  is_key <- vapply(listed, repeats_identifiers, NA, ids)
  check_counted_column(listed[is_key], name, samples)
  list(value = as_plain_frame(columns[!seq_along(columns) %in% which(is_key)], nrow(table)),
       ids = ids)
}

is_numbered <- function(ids) {
  length(ids) > 0L && all(grepl("^X?[0-9]+$|^[0-9.]+e[+][0-9]+$", ids, useBytes = TRUE))
}

# Row names, or NULL if they are the row numbers that subsetting or model.matrix() left. Numbers are
# identifiers beside numbered samples, and where they are too large to be likely positions. So they
# are, too, if the samples' names end in the same numbers in another order.
unless_row_numbers <- function(ids, samples) {
  if (is.null(ids) || !all(grepl("^[0-9]+$", ids, useBytes = TRUE)) || is_numbered(samples)) {
    return(ids)
  }
  endings <- plain_spelling(sub("^.*[^0-9]", "", samples, useBytes = TRUE))
  is_reordered <- setequal(endings, ids) && !identical(endings, ids)
  is_large <- all(as.numeric(ids) > max(1000, length(ids))) && !identical(endings, ids)
  if (is_reordered || is_large) ids
}

is_identifier_header <- function(header) {
  name_key(header) %in% c(sample_id_names, "id") ||
    grepl("^(sample|specimen|cell|patient|case|subject|donor|participant)s?(id|barcode|name|no)$",
          name_key(header))
}

is_patient_header <- function(header) {
  grepl("^(bcr)?(patient|case|subject|donor|participant)s?(submitter)?(id|barcode)$|^patient$",
        name_key(header))
}

# A column as text, if it could hold identifiers, and otherwise NULL.
column_identifiers <- function(column, header, samples) {
  if (!is.null(dim(column))) {
    return(NULL)
  }
  if (is.character(column) || is.factor(column)) {
    return(as.character(column))
  }
  is_whole <- is.numeric(column) && all(column == round(column), na.rm = TRUE)
  if (is_whole) number_identifiers(column, header, samples)
}

# Ages can equal some samples' numbers by chance, so numbers need a telling header, or to be
# distinct and name most samples.
number_identifiers <- function(column, header, samples) {
  is_headed <- is_identifier_header(header)
  if (!is_headed && anyDuplicated(column, incomparables = NA)) {
    return(NULL)
  }
  ids <- replace(sprintf("%.0f", as.double(column)), is.na(column), NA)
  if (is_headed || count_named(ids, samples) > min(length(samples), length(ids)) / 2) ids
}

# How well identifiers name the samples: the number that they name, less a little for repeats and
# for each that they name only by patient.
count_named <- function(ids, samples) {
  distinct <- unique(ids)
  if (length(distinct) == 0L || is.null(samples)) {
    return(0)
  }
  if (is_own_order(ids, samples)) {
    return(Inf)
  }
  count <- sum(!is.na(sample_positions(samples, distinct, of.patient = TRUE)))
  flaws <- (length(distinct) < length(ids)) / 2 + (!any(is_sample_barcode(distinct))) / 4
  max(count - flaws, 0)
}

# A column of patients who recur still says which samples are paired, so it stays a variable.
repeats_identifiers <- function(column, ids) {
  if (is.null(column) || anyDuplicated(column, incomparables = c(NA, ""))) {
    return(FALSE)
  }
  identical(patient_keys(column), patient_keys(ids))
}

# Beside samples numbered from 1, a column of ranks looks just like one of identifiers.
check_counted_column <- function(keys, name, samples) {
  is_unclear <- vapply(seq_along(keys), function(at) {
    !is_identifier_header(names(keys)[at]) && setequal(keys[[at]], seq_along(keys[[at]]))
  }, NA)
  if (any(is_unclear)) {
    abort("The samples are numbered, and column `", names(keys)[is_unclear][1L], "` of `", name,
          "` counts from 1, so it could be their identifiers or a variable. Rename it ",
          "`sample_id`, or name the samples and the rows by text.")
  }
}

# Does a column look like identifiers? Patients who come in pairs are a variable, and so are numbers
# and dates that were read as text.
holds_identifiers <- function(column, header) {
  ids <- column[!is.na(column) & nzchar(column)]
  if (length(ids) <= max(2L, length(column) / 2)) {
    return(FALSE)
  }
  if (is_identifier_header(header) || all(is_tcga_barcode(ids))) {
    return(mean(duplicated(ids)) < 0.25)
  }
  is_word <- grepl("^[A-Za-z]|[A-Za-z_][0-9]*$", ids, useBytes = TRUE)
  !anyDuplicated(ids) && mean(is_word) > 0.5
}

refuse_unmatched_column <- function(listed, name, samples) {
  is_names <- as.logical(Map(holds_identifiers, listed, names(listed)))
  if (any(is_names)) {
    at <- which(is_names)[1L]
    abort("Column `", names(listed)[at], "` of `", name, "` holds identifiers (",
          list_some(listed[[at]], 2L), "), but names none of the samples (", list_some(samples, 2L),
          "). Name them alike, or drop that column if the rows are in the samples' order.")
  }
}

# A table about samples, or one column of it, as a named list of columns with an entry for each
# sample of the input. The attribute "rows" has each sample's row in the table, or NA, and
# "patients" its patient, if the table says.
sample_columns <- function(table, name, input) {
  found <- locate_samples(table, name, input)
  value <- take_entries(found$value, found$rows)
  if (is.matrix(value) && !inherits(value, "Surv")) {
    value <- if (ncol(value) == 1L) value[, 1L] else as.data.frame(value)
  }
  columns <- if (is.data.frame(value)) as.list(value) else stats::setNames(list(value), name)
  if (length(columns) == 0L) abort("`", name, "` has no columns besides the samples' names.")
  patients <- Find(is.vector, lapply(columns[is_patient_header(names(columns))], as.character))
  structure(columns, names = make.unique(names(columns)), rows = found$rows,
            patients = unless_null(patients, patient_keys))
}

# Says which samples a test or a curve leaves out. The caller does so, with once_per_patient().
report_rows <- function(rows, name, input, columns = NULL) {
  labels <- sample_labels(input)
  report <- function(is_left, ...) {
    if (any(is_left)) {
      inform("Left out ", count_of(sum(is_left), "sample"), ..., ": ",
             list_some(labels[is_left], 3L), ".")
    }
  }
  is_normal <- is_normal_tissue(labels)
  report(is.na(rows) & !is_normal, " that `", name, "` lacks")
  report(is.na(rows) & is_normal, " of normal tissue, which `", name, "` does not name")
  report(!is.na(rows) & !once_per_patient(input, !is.na(rows), columns),
         ", so that each patient counts once (samples of one name are one patient's)")
}
