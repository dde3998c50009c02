# One file of measurements to a matrix with samples in rows. Its names may still repeat, and a file
# that does not name its one sample gives no row names.

read_matrix <- function(head, value, id, samples) {
  sizes <- gct_sizes(head)
  if (!is.null(sizes)) head <- gct_head(head, sizes)
  layout <- if (is.null(sizes)) find_layout(head, value) else gct_layout(head, sizes)
  report_titles(head)
  table <- read_measurements(head, layout, value, id)
  if (!is.null(sizes)) check_gct_sizes(sizes, layout, length(table$ids), length(table$values))
  table <- drop_non_data(table)
  if (samples == "auto") {
    is_fixed <- layout$one_sample || layout$nheader > 1L || !is.null(sizes)
    in_rows <- !is_fixed && has_samples_in_rows(table$ids, names(table$values), table$corner)
  } else {
    in_rows <- samples == "rows" && !layout$one_sample
  }
  x <- bind_measurements(table, in_rows)
  if (layout$one_sample) rownames(x) <- NULL
  x
}

read_measurements <- function(head, layout, value, id) {
  header <- layout$header
  cells <- first_cells(head, layout$nheader)
  annotation <- find_annotation(layout, cells)
  id_columns <- find_id_columns(header, cells, annotation$columns, id)
  measured <- setdiff(seq_along(header), c(annotation$columns, id_columns))
  if (is.null(layout$measures)) {
    check_left_out(header, setdiff(annotation$unexpected, id_columns), length(measured))
  } else {
    measured <- measured[!is_measure_of_text(layout$measures[measured], cells[, measured])]
  }
  if (length(measured) == 0L) abort("it has no column of numbers. For text, use read_clinical().")
  measured <- choose_measure(layout$measures, measured, value)
  dec <- if (head$sep == ",") "." else decimal_mark(cells[, utils::head(measured, 500L)], head$sep)
  select <- sort(c(id_columns, measured))
  columns <- read_columns(head, layout$nheader, select, id_columns, dec)
  list(ids = fill_blank_ids(columns[match(id_columns, select)], header[id_columns]),
       values = stats::setNames(columns[match(measured, select)], header[measured]),
       corner = name_key(header[id_columns[1L]]), dec = dec, sep = head$sep)
}

first_cells <- function(head, nheader) {
  rows <- head$rows[seq_along(head$rows) > nheader]
  if (length(rows) == 0L) abort("it has no data below its header, line ", names(head$rows)[1L], ".")
  is_full <- lengths(rows) == head$width
  if (!any(is_full)) abort_ragged(names(rows), lengths(rows), head$width)
  do.call(rbind, unname(rows[is_full]))
}

is_measure_of_text <- function(measures, cells) {
  words <- colMeans(matrix(is_word(cells), ncol = length(measures)))
  stats::ave(words, measures) > 0.5 | name_key(measures) %in% annotation_names
}

# The column that names the rows, then the one that stands in where it is blank.
find_id_columns <- function(header, cells, annotation, id) {
  keys <- name_key(header)
  if (length(annotation) > 1L && is_row_numbers(header[1L], cells[, 1L])) {
    annotation <- if (annotation[2L] == 2L) annotation[-1L] else annotation
  }
  first <- annotation[1L]
  if (all(c("genename", "unstranded") %in% keys)) first <- match("genename", keys)
  if (!is.null(id)) first <- match_id_column(id, header)
  if (is.na(first)) {
    abort("no column names the rows: the first, ", header[1L], ", holds ",
          list_some(dQuote(cells[, 1L], FALSE), 3L), ". Add one, or name it in `id`.")
  }
  check_header_shift(header, cells)
  c(first, utils::head(setdiff(which(keys %in% feature_id_names), first), 1L))
}

# A header that lost a name looks like write.table()'s, but puts "gene" over the first values.
check_header_shift <- function(header, cells) {
  is_shifted <- !nzchar(header[1L]) && name_key(header[2L]) %in% annotation_names &&
    any(is_word(cells[, 1L])) && any(grepl("^-?[0-9]+[.,][0-9]+$", cells[, 2L]))
  if (is_shifted) abort("its header line has one name too few. Give each column a name.")
}

check_left_out <- function(header, left_out, nmeasured) {
  if (length(left_out) > max(nmeasured, 10L)) {
    abort("most of its columns hold text. For a clinical table, use read_clinical().")
  }
  if (length(left_out) > 0L) {
    inform("Left out ", count_of(length(left_out), "column"), " of annotation: ",
           list_some(header[left_out]), ".")
  }
}

fill_blank_ids <- function(columns, names) {
  columns <- lapply(columns, function(ids) replace(ids, is_missing_cell(ids), NA))
  ids <- columns[[1L]]
  if (length(columns) == 1L) {
    return(ids)
  }
  filled <- is.na(ids) & !is.na(columns[[2L]]) & !is_summary_name(columns[[2L]])
  if (any(filled)) {
    inform("Named ", count_of(sum(filled), "row"), " without ", names[1L], " by ", names[2L], ": ",
           list_some(columns[[2L]][filled]), ".")
  }
  ifelse(is.na(ids), columns[[2L]], ids)
}

# Counting tools' tallies of reads, and spreadsheets' totals.
is_summary_name <- function(ids) {
  grepl(paste0("^(__|(N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|",
               "too_low_aQual|not_aligned|alignment_not_unique|(grand )?totals?|sum|mean|average)",
               ":?$)"), ids, ignore.case = TRUE, perl = TRUE)
}

drop_non_data <- function(table) {
  ids <- table$ids
  names <- names(table$values)
  summaries <- c(ids[is_summary_name(ids)], names[is_summary_name(names)])
  if (length(summaries) > 0L) inform("Left out the summaries ", list_some(summaries), ".")
  holds_values <- function(cells) !is_missing_number(as.character(cells))
  if (any(holds_values(unlist(table$values[!nzchar(names)])))) {
    abort("a column of values has no name in the header line. Give each column a name.")
  }
  values <- table$values[nzchar(names) & !is_summary_name(names)]
  if (anyNA(ids)) {
    unnamed <- sum(Reduce(`|`, lapply(values, function(cells) holds_values(cells[is.na(ids)]))))
    if (unnamed > 0L) inform("Left out ", count_of(unnamed, "row"), " without an identifier.")
  }
  table$kept <- !is.na(ids) & !is_summary_name(ids)
  if (!any(table$kept) || length(values) == 0L) abort("it has no named row and column of values.")
  table[c("ids", "values")] <- list(ids[table$kept], values)
  table
}

bind_measurements <- function(table, in_rows) {
  values <- table$values
  if (!all(table$kept)) values <- lapply(values, `[`, table$kept)
  is_text <- !vapply(values, function(cells) is.numeric(cells) || is.logical(cells), NA)
  if (any(is_text)) values[is_text] <- parse_measurements(values[is_text], table)
  x <- unlist(values, use.names = FALSE)
  storage.mode(x) <- "double"
  if (anyNA(x)) x[is.na(x)] <- NA_real_
  dim(x) <- c(length(table$ids), length(values))
  dimnames(x) <- list(table$ids, names(values))
  if (in_rows) x else t(x)
}

parse_measurements <- function(columns, table) {
  cells <- unlist(lapply(columns, as.character), use.names = FALSE)
  dec <- if (table$sep == ",") decimal_mark(cells, table$sep) else table$dec
  numbers <- parse_numbers(cells, dec)
  invalid <- which(is.na(numbers))
  invalid <- invalid[!is_missing_number(cells[invalid])]
  nrows <- length(table$ids)
  if (length(invalid) > 0L) {
    at <- arrayInd(invalid, c(nrows, length(columns)))
    abort("values must be numbers or missing, but it has ",
          list_some(paste0("\"", cells[invalid], "\" in row ", table$ids[at[, 1L]], ", column ",
                           names(columns)[at[, 2L]]), 3L),
          ". Write numbers with one kind of decimal mark and no thousands separators or units.")
  }
  split(numbers, rep(seq_along(columns), each = nrows))
}
