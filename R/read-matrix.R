# A table with a column for each sample, or for each feature, to a matrix with samples in rows. Its
# names may still repeat, and a file that does not name its one sample gives no row names.

# `measures` says what each column holds, where a sample has several. `samples` is "rows",
# "columns", "auto" or "one".
read_wide <- function(head, request, header = header_cells(head), nheader = 1L, measures = NULL,
                      samples = "columns") {
  force(header)
  report_titles(head$above)
  table <- read_measurements(head, request, header, nheader, measures)
  if (length(table$values) == 1L && request$duplicates == "rename") refuse_stacked(table$ids)
  x <- bind_measurements(table, samples)
  template <- if (samples == "one") file_template(head, table)
  if (!is.null(template)) attr(x, "template") <- c(template, list(dimnames = dimnames(x)))
  x
}

refuse_stacked <- function(ids) {
  copies <- tabulate(match(ids, unique(ids), incomparables = NA))
  if (length(copies) > 1L && copies[1L] > 1L && all(copies == copies[1L])) {
    abort("it lists every identifier ", copies[1L], " times, as a long table or joined files do. ",
          "Head its columns \"sample\" and \"feature\" to make it wide, or give the files apart.")
  }
}

# The rows' identifiers (NULL if there are none) and the columns of values. `declared` are columns
# that the file itself calls annotation.
read_measurements <- function(head, request, header, nheader, measures, declared = integer()) {
  cells <- first_cells(head, nheader)
  annotation <- find_annotation(header, cells, declared, request$samples)
  id_columns <- find_id_columns(header, cells, annotation, request)
  measured <- setdiff(seq_along(header), c(annotation, id_columns))
  if (is.null(measures)) {
    expected <- which(name_key(header[annotation]) %in% c(feature_id_names, "", "cytoband"))
    check_left_out(header[setdiff(annotation, c(annotation[expected], declared, id_columns))],
                   length(measured))
  } else {
    measured <- measured[!is_measure_of_text(measures[measured], cells[, measured])]
  }
  if (length(measured) == 0L) abort("it has no column of numbers. For text, use read_clinical().")
  measured <- choose_measure(measures, measured, request$value)
  # Unless the first lines leave no doubt of decimal commas, all the cells decide.
  dec <- if (head$sep == ",") "." else
    decimal_mark(cells[, utils::head(measured, 500L)], head$sep, needed = 20L)
  select <- sort(c(id_columns, measured))
  as_text <- if (could_hide_thousands(cells[, measured], head$sep, dec)) select else id_columns
  columns <- read_columns(head, nheader, select, as_text, dec)
  list(ids = fill_blank_ids(columns[match(id_columns, select)], header[id_columns]),
       values = stats::setNames(columns[match(measured, select)], header[measured]),
       corner = name_key(header[id_columns[1L]]), dec = dec, sep = head$sep, nheader = nheader,
       select = select, is.id = select %in% id_columns,
       id.columns = columns[select %in% id_columns])
}

first_cells <- function(head, nheader) {
  rows <- head$rows[seq_along(head$rows) > nheader]
  if (length(rows) == 0L) abort("it has no data below its header, line ", names(head$rows)[1L], ".")
  is_full <- lengths(rows) == head$width
  if (!any(is_full)) abort_ragged(names(rows), lengths(rows), head$width)
  do.call(rbind, unname(rows[is_full]))
}

# The columns that describe rows rather than measure them, judged by name and by the first lines.
find_annotation <- function(header, cells, declared, samples) {
  is_barcode <- is_tcga_barcode(header)
  is_mostly <- function(test) {
    found <- colSums(matrix(test(cells), nrow(cells)))
    some <- which(found > 0L)
    replace(found > 0L, some, 2L * found[some] >
              colSums(matrix(!is_missing_number(cells[, some]), nrow(cells))))
  }
  is_text <- is_mostly(is_word)
  are_samples <- samples == "columns" || samples == "auto" &&
    evidence_for_rows(cells[, which.max(is_text)], header[-1L], name_key(header[1L])) <= 0
  is_annotation <- is_text | seq_along(header) %in% declared |
    (is_annotation_name(header, are_samples) & nzchar(name_key(header)))
  # Beside samples with measured values, a column of TRUE and FALSE flags the features.
  is_flag <- are_samples & is_mostly(is_truth_value)
  if (any(is_flag) && sample_likeness(header[is_flag]) <= 0) {
    others <- cells[, !is_annotation & !is_flag & nzchar(header)]
    if (!all(others %in% 0:1 | is_missing_number(others))) is_annotation[is_flag] <- TRUE
  }
  is_annotation[row_number_columns(header, cells)] <- TRUE
  if (are_samples) is_annotation <- is_annotation | is_test_statistic(header)
  is_annotation[is_barcode] <- FALSE
  # A few columns ahead of nothing but barcodes are no samples.
  ahead <- cumsum(is_barcode) == 0L
  if (all(is_barcode | ahead | !nzchar(header)) && sum(ahead) < min(sum(is_barcode), 10L)) {
    is_annotation[ahead] <- TRUE
  }
  is_annotation[1L] <- is_annotation[1L] || is_first_column_ids(header, cells, is_annotation)
  which(is_annotation)
}

# limma and edgeR name statistics by a letter, as samples may be named. They follow another one.
is_test_statistic <- function(header) {
  keys <- name_key(header)
  keys %in% c("t", "b", "f", "lr") &
    c("", keys[-length(keys)]) %in% c("aveexpr", "adjpval", "logcpm")
}

check_left_out <- function(left_out, nmeasured) {
  if (length(left_out) > max(nmeasured, 10L)) {
    abort("most of its columns hold text. For a clinical table, use read_clinical().")
  }
  if (length(left_out) > 0L) {
    inform("Left out ", count_of(length(left_out), "column"), " of annotation: ",
           list_some(left_out), ".")
  }
}

report_unnamed <- function(count) {
  if (count > 0L) inform("Left out ", count_of(count, "row"), " without an identifier.")
}

# Without the summaries, and the rows and columns that have no name.
drop_non_data <- function(ids, values) {
  is_summary <- is_summary_name(ids)
  is_total <- is_summary_name(names(values))
  summaries <- c(ids[is_summary], names(values)[is_total])
  if (length(summaries) > 0L) inform("Left out the summaries ", list_some(summaries), ".")
  if (!all(is_missing_number(unlist(values[!nzchar(names(values))])))) {
    abort("a column of values has no name in the header line. Give each column a name.")
  }
  values <- values[nzchar(names(values)) & !is_total]
  if (anyNA(ids)) report_unnamed(sum(holds_values(lapply(values, `[`, is.na(ids)))))
  is_kept <- !is.na(ids) & !is_summary
  if (!any(is_kept) || length(values) == 0L) abort("it has no named row and column of values.")
  list(ids = ids[is_kept], values = if (all(is_kept)) values else lapply(values, `[`, is_kept))
}

holds_values <- function(columns) {
  Reduce(`|`, lapply(columns, Negate(is_missing_number)))
}

bind_measurements <- function(table, samples) {
  if (is.null(table$ids)) {
    if (samples == "one") abort("no column names the features. Add one, or name it in `id`.")
    inform("No column names the rows, so they were taken as samples and numbered.")
    is_row <- Reduce(`|`, lapply(table$values, function(cells) !is.na(cells) & cells != ""))
    table$ids <- ifelse(is_row, as.character(cumsum(is_row)), NA)
    samples <- "rows"
  }
  data <- drop_non_data(table$ids, table$values)
  values <- parse_columns(data$values, data$ids, table$dec, table$sep)
  in_rows <- samples == "rows" ||
    (samples == "auto" && has_samples_in_rows(data$ids, names(values), table$corner))
  # With one column of doubles the whole is made double as it is bound, in one pass.
  values[[1L]] <- as.double(values[[1L]])
  x <- do.call(if (in_rows) cbind else rbind, unname(values))
  names <- list(if (samples != "one") names(values), data$ids)
  dimnames(x) <- if (in_rows) rev(names) else names
  x
}

has_samples_in_rows <- function(row_ids, column_ids, corner) {
  evidence <- evidence_for_rows(row_ids, column_ids, corner)
  if (evidence != 0) {
    return(evidence > 0)
  }
  in_rows <- length(row_ids) < length(column_ids)
  sides <- if (in_rows) c("rows", "columns") else c("columns", "rows")
  inform("The names do not show which side holds the samples. Took the ", sides[1L], " (",
         list_some(if (in_rows) row_ids else column_ids, 3L), "); if that is wrong, set ",
         "`samples = \"", sides[2L], "\"`.")
  in_rows
}
