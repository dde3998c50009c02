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
  bind_measurements(table, samples)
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
  columns <- read_columns(head, nheader, select, id_columns, dec)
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
  is_annotation[is_barcode] <- FALSE
  # A few columns ahead of nothing but barcodes are no samples.
  ahead <- cumsum(is_barcode) == 0L
  if (all(is_barcode | ahead | !nzchar(header)) && sum(ahead) < min(sum(is_barcode), 10L)) {
    is_annotation[ahead] <- TRUE
  }
  is_annotation[1L] <- is_annotation[1L] || is_first_column_ids(header, cells, is_annotation)
  which(is_annotation)
}

# Distinct whole numbers are identifiers, unless their column is named like its neighbours, or one
# beyond the values is named as the identifiers.
is_first_column_ids <- function(header, cells, is_annotation) {
  first <- cells[, 1L]
  is_whole <- all(grepl("^[0-9]*$", first), !duplicated(first), any(nzchar(first)))
  is_id_name <- grepl("(id|no|nr|num|number|index|row)$|^gene", name_key(header[1L]))
  are_symbols <- all(grepl("^[A-Z][A-Z0-9-]+$", header[1:2]), sample_likeness(header[-1L]) <= 0)
  is_like_next <- are_symbols | gsub("[0-9]", "", header[1L]) == gsub("[0-9]", "", header[2L])
  has_later_ids <- !is_annotation[2L] && any(name_key(header) %in% id_names)
  !nzchar(header[1L]) ||
    all(is_whole, sample_likeness(header[1L]) == 0, is_id_name | !(is_like_next | has_later_ids))
}

is_measure_of_text <- function(measures, cells) {
  words <- colMeans(matrix(is_word(cells), ncol = length(measures)))
  stats::ave(words, measures) > 0.5 | (is_annotation_name(measures) & nzchar(measures))
}

# The columns of the measure wanted; all of `candidates` where there is only one measure.
choose_measure <- function(measures, candidates, value) {
  offered <- unique(measures[candidates])
  if (is.null(value) && length(offered) <= 1L) {
    return(candidates)
  }
  if (is.null(value)) {
    rank <- match(name_key(offered), c(measure_names, value_names))
    value <- offered[order(rank)[1L]]
    inform("Read the values of \"", value, "\". Set `value` for another: ",
           list_some(setdiff(offered, value), 8L), ".")
  }
  chosen <- candidates[name_key(measures[candidates]) == name_key(value)]
  if (length(chosen) == 0L) {
    abort("it has no values named \"", value, "\". ",
          if (length(offered) == 0L) "It has one kind only: leave `value` out." else
            paste0("Set `value` to one of: ", list_some(offered, 10L), "."))
  }
  chosen
}

# The column that the caller named; else that of symbols, if they are wanted; else `usual`.
choose_id_column <- function(header, usual, request) {
  if (!is.null(request$id)) {
    return(match_id_column(request$id, header))
  }
  keys <- name_key(header)
  wants_symbols <- all(c("genename", "unstranded") %in% keys) ||
    (request$ids == "symbol" && keys[usual] %in% c(gene_number_names, "", "id", "gene"))
  c(if (wants_symbols) which(keys %in% symbol_names), usual)[1L]
}

# The column that names the rows, then the one that stands in where it is blank.
find_id_columns <- function(header, cells, annotation, request) {
  keys <- name_key(header)
  first <- choose_id_column(header, usual_id_column(header, cells, annotation), request)
  if (is.na(first)) {
    if (switch(request$samples, columns = TRUE, rows = FALSE, sample_likeness(header) > 0)) {
      abort("no column names the rows: the first, ", header[1L], ", holds ",
            list_some(dQuote(cells[, 1L], FALSE), 3L), ". Add one, or name it in `id`.")
    }
    return(integer())
  }
  # A header that lost a name looks like write.table()'s, but puts "gene" over the first values.
  is_shifted <- !nzchar(header[1L]) && keys[2L] %in% annotation_names &&
    any(is_word(cells[, 1L])) && any(grepl("^-?[0-9]+[.,][0-9]+$", cells[, 2L]))
  if (is_shifted) abort("its header line has one name too few. Give each column a name.")
  c(first, utils::head(setdiff(which(keys %in% feature_id_names), first), 1L))
}

# The first column of annotation, or else one named as identifiers if the first is a position or
# lies beyond the values.
usual_id_column <- function(header, cells, annotation) {
  if (is_row_numbers(header[1L], cells[, 1L]) && 2L %in% annotation) annotation <- annotation[-1L]
  keys <- name_key(header[annotation])
  is_trait <- grepl(feature_trait_pattern, keys, perl = TRUE) & !grepl("^(entrez|hgnc|ncbi)", keys)
  is_text <- colSums(matrix(is_word(cells[, annotation]), nrow(cells))) > 0L
  c(annotation[annotation <= 2L & !is_trait & annotation == annotation[1L]],
    annotation[keys %in% id_names], annotation[!is_trait | is_text | annotation == 1L], NA)[1L]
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

fill_blank_ids <- function(columns, names) {
  columns <- lapply(columns, function(ids) replace(ids, is_missing_cell(ids), NA))
  if (length(columns) < 2L) {
    return(unlist(columns))
  }
  blank <- which(is.na(columns[[1L]]))
  standing_in <- columns[[2L]][blank]
  shown <- standing_in[!is.na(standing_in) & !is_summary_name(standing_in)]
  if (length(shown) > 0L) {
    inform("Named ", count_of(length(shown), "row"), " without ", names[1L], " by ", names[2L],
           ": ", list_some(shown), ".")
  }
  replace(columns[[1L]], blank, standing_in)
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
