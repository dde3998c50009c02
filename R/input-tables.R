# Tables about samples, brought into the order of the samples.

# A table about samples, or one column of it, as a named list of columns with an entry for each
# sample of the input. A sample that the table lacks has NA. The attribute "rows" is the match.
sample_columns <- function(table, name, input) {
  parts <- table_parts(as_sample_table(table, name), name, input$samples)
  if (length(parts$columns) == 0L) abort("`", name, "` has no columns besides the samples' names.")
  rows <- match_rows(NROW(table), unless_null(parts$ids, as.character), name, input)
  take <- function(column) {
    if (length(dim(column)) == 2L) column[rows, , drop = FALSE] else unname(column[rows])
  }
  structure(lapply(parts$columns, take), rows = rows)
}

# A data frame, or one column.
as_sample_table <- function(table, name) {
  if (methods::is(table, "DataFrame")) table <- as.data.frame(table, optional = TRUE)
  is_column <- is.atomic(table) && !is.null(table) && length(dim(table)) <= 2L
  if (!is.data.frame(table) && !is_column) {
    abort("`", name, "` must be a data frame with a row for each sample, or one such column, not ",
          describe_value(table), ".")
  }
  if (is_column && NCOL(table) > 1L && !inherits(table, "Surv")) as.data.frame(table) else table
}

# list(columns, ids), where `ids` name the rows' samples or are NULL.
table_parts <- function(table, name, samples) {
  if (!is.data.frame(table)) {
    column <- if (inherits(table, "Surv")) table else c(table)
    return(list(columns = stats::setNames(list(column), name),
                ids = if (is.matrix(table)) rownames(table) else names(table)))
  }
  columns <- stats::setNames(as.list(table), make.unique(names(table)))
  own <- if (.row_names_info(table) > 0L) rownames(table)
  named <- vapply(c(list(own), columns), count_named, 1L, samples)
  if (named[1L] == 0L && any(named > 0L)) {
    key <- which.max(named) - 1L
    return(list(columns = columns[-key], ids = columns[[key]]))
  }
  # Numbers that name no sample are only what subsetting left of the rows' positions.
  ids <- if (named[1L] > 0L || is.character(attr(table, "row.names"))) own
  if (is.null(ids)) report_unmatched_names(columns, name, samples)
  list(columns = columns, ids = ids)
}

report_unmatched_names <- function(columns, name, samples) {
  is_names <- vapply(columns, function(ids) is.character(ids) && !anyDuplicated(ids), NA)
  if (any(is_names) && length(samples) > 1L) {
    warn("The rows of `", name, "` are taken in order, because its column `",
         names(which(is_names))[1L], "` names none of the samples (", list_some(samples, 2L),
         "). Name them alike, or drop that column if the order is right.")
  }
}

# How many of the samples, or of their patients, does a column name?
count_named <- function(ids, samples) {
  if (!is.character(ids) && !is.factor(ids)) {
    return(0L)
  }
  ids <- as.character(ids)
  sum(samples %in% ids) + sum(tcga_patient(samples) %in% stats::na.omit(tcga_patient(ids)))
}

match_rows <- function(count, ids, name, input) {
  rows <- stats::setNames(seq_len(count), ids)
  if (!is.null(input$samples)) rows <- rows[!is.na(c(ids, character(count))[rows])]
  rows <- match_to_samples(rows, name, input)
  if (all(is.na(rows))) {
    abort("`", name, "` has no value for any sample: its names are ", list_some(ids, 2L),
          ", and the samples' are ", list_some(input$samples, 2L), ". Name them alike.")
  }
  rows
}

# What a test of the samples against a table's rows should not pass over in silence.
report_rows <- function(rows, name, input) {
  if (anyNA(rows)) {
    inform("Left out ", count_of(sum(is.na(rows)), "sample"), " that `", name, "` lacks: ",
           list_some(sample_labels(input)[is.na(rows)], 3L), ".")
  }
  is_repeat <- duplicated(rows, incomparables = NA)
  if (any(is_repeat)) {
    warn("The tests take samples to be independent, but some share a row of `", name, "`: ",
         list_some(sample_labels(input)[rows %in% rows[is_repeat]], 4L),
         ". Keep one sample a patient, as match_samples() does.")
  }
}
