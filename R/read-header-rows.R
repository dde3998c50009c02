# Rows under the header that describe the columns: their measures, or the samples' classes.

# Such a row may hold numbers too, if its name says what it is.
class_row_names <- c(
  "class", "classes", "group", "groups", "label", "labels", "batch", "plate", "condition", "type",
  "subtype", "sampletype", "tissue", "cluster", "phenotype", "treatment", "response", "status",
  "sex", "gender", "age", "stage", "grade", "eweight"
)

# The number of such rows. They have words in the columns that hold numbers further down.
count_header_rows <- function(head) {
  rows <- head$rows[-1L]
  rows <- rows[cumsum(lengths(rows) != head$width) == 0L]
  if (length(rows) < 2L) {
    return(0L)
  }
  label <- label_column(head)
  columns <- setdiff(c(seq_len(min(head$width, 100L)), head$width), label)
  columns <- columns[!is_word(rows[[length(rows)]][columns])]
  describes <- function(row) {
    cells <- row[columns][!is_missing_number(row[columns])]
    # One word alone is rather a faulty value.
    fewest <- if (head$keys[1L] == "hybridizationref" || !nzchar(row[label])) 1L else 2L
    words <- sum(is_word(cells))
    (words >= fewest && words > length(cells) / 2) || name_key(row[label]) %in% class_row_names
  }
  Position(Negate(describes), rows, nomatch = 1L) - 1L
}

# The column that names such rows: the first, unless it holds values and another is named as the
# identifiers.
label_column <- function(head) {
  is_named <- length(head$keys) == head$width & head$keys %in% id_names
  if (is_word(head$rows[[length(head$rows)]][1L]) || !nzchar(head$keys[1L])) 1L else
    which.max(is_named)
}

read_header_rows <- function(head, request) {
  count <- count_header_rows(head)
  header <- header_cells(head)
  second <- head$rows[[2L]]
  label <- label_column(head)
  is_own <- seq_along(header) != label & !is_annotation_name(header) & nzchar(second)
  is_firehose <- head$keys[1L] == "hybridizationref"
  has_measures <- !name_key(second[label]) %in% class_row_names &&
    (is_firehose || lists_measures(second[is_own], header[is_own], request$value))
  if (!is_firehose || count > 1L || !has_measures) {
    rows <- head$rows[1L + seq_len(count)]
    labels <- sub(" [(][)]$", "", paste0("line ", names(rows), " (", lapply(rows, `[`, label), ")"))
    inform("Took ", list_some(labels), " as part of the header, and not as a feature.")
  }
  if (has_measures) {
    if (length(unique(second[is_own])) > 1L) header <- without_copy_suffix(header)
  } else if (anyDuplicated(header[is_own]) && !anyDuplicated(second[is_own])) {
    # The classes stand above the samples' names.
    header <- second
  }
  read_wide(head, request, header, 1L + count, if (has_measures) second, likely_side(head, request))
}

# Does the row say what each column holds? Its cells are measures if some are known as such, or if
# every sample has each of them once, unless they tell a tumour from its normal.
lists_measures <- function(cells, samples, value) {
  counts <- c(length(unique(cells)), length(unique(without_copy_suffix(samples))))
  is_grid <- prod(counts) == length(cells) && (counts[1L] == 1L || counts[2L] > 1L) &&
    !anyDuplicated(paste(cells, without_copy_suffix(samples)))
  any(name_key(cells) %in% c(measure_names, value_names, channel_names, statistic_names,
                             name_key(value))) ||
    (is_grid && !any(name_key(cells) %in% c("normal", "control", "tumor", "tumour")))
}
