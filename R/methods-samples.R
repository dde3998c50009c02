# What the methods share that take new samples, and tables about those samples.

# list(chosen, input) at one lambda, for a method whose `...` hold both the choice of a model and
# predict()'s options for `newx`. `argument` is the method's name for the samples.
select_samples <- function(object, newx, s, dots, work, known = NULL, use = "hidden",
                           argument = "newx") {
  options <- newx_defaults()
  is_option <- is_named_in(dots, names(options))
  known <- c(known, "s", "gamma", "exact", "x", names(options))
  others <- dots[!is_option & !is_named_in(dots, c("exact", "x"))]
  path <- do.call(select_path, c(list(object, s), others, list(known = known)), quote = TRUE)
  choice <- dots[is_named_in(dots, c("gamma", "exact", "x"))]
  chosen <- do.call(select_models, c(list(path$fit, path$s, single = work), choice), quote = TRUE)
  if (is.null(newx)) {
    abort(work, " needs the samples as `", argument, "`, because a fit keeps no copy of its data.")
  }
  list(chosen = chosen, input = prepare_samples(chosen, newx, dots[is_option], use))
}

newx_defaults <- function() {
  options <- setdiff(names(formals(prepare_newx)), c("chosen", "newx", "use"))
  lapply(formals(predict.rbmnet)[options], eval)
}

prepare_samples <- function(chosen, newx, given, use = "hidden") {
  options <- replace(newx_defaults(), names(given), given)
  do.call(prepare_newx, c(list(chosen, newx, use = use), options), quote = TRUE)
}

unit_scores <- function(chosen, input, units, type = "link") {
  predict_hidden(chosen, input, type, stats::setNames(units, unit_names(chosen$fit)[units]))
}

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

check_right_censored <- function(outcome, name) {
  require_package("survival", "A survival outcome")
  if (!identical(attr(outcome, "type"), "right")) {
    abort(name, " must be right-censored, as from Surv(time, event), not of type ",
          describe_value(attr(outcome, "type")), ".")
  }
  time <- unclass(outcome)[, "time"]
  if (any(is.infinite(time) | time < 0, na.rm = TRUE)) {
    abort(name, " must have finite times of at least 0, not ",
          list_some(time[which(is.infinite(time) | time < 0)]), ". Set unknown times to NA.")
  }
  outcome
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
