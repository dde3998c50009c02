# The columns of new data that hold the features of a fit.

# The column of `x` for each of a block's features, or NA. Copies of a gene may share a column. A
# feature whose column is in doubt is an error if it `is_needed`.
match_columns <- function(x, block, names, title, is_needed = TRUE) {
  if (is.null(x)) {
    return(rep(NA_integer_, length(names)))
  }
  is_named <- block$has.names && !is.null(colnames(x))
  if (!is_named && ncol(x) == length(names)) {
    return(seq_along(names))
  }
  symbols <- column_symbols(x)
  if (is.null(colnames(x)) || (!is_named && !all(names %in% symbols))) {
    abort(title, " must have the fit's ", count_of(length(names), "feature"), " in its columns, ",
          "not ", ncol(x), ". They are matched by name only if both have column names.")
  }
  index <- match_features(names, make.unique(symbols), title, is_needed)
  if (all(is.na(index))) refuse_other_features(x, names, title)
  refuse_repeated_columns(symbols, index, is_needed, title)
  index
}

refuse_other_features <- function(x, names, title) {
  is_transposed <- count_matches(names, as.character(rownames(x))) > 0L
  abort(title, " has none of the fit's features (", list_some(names, 3L), ") among its columns (",
        list_some(column_symbols(x), 3L), "). ",
        if (is_transposed) "Transpose it with t()." else "Name them alike, as map_features() does.")
}

# Columns of one name go to the fit's copies of that gene in their order. One that is left over
# could as well be the one that is meant.
refuse_repeated_columns <- function(symbols, index, is_needed, title) {
  is_left <- tabulate(index, length(symbols)) == 0L
  repeated <- intersect(symbols[index[is_needed]], symbols[is_left])
  if (length(repeated) > 0L) {
    abort(title, " repeats the features ", list_some(repeated), ", so it is ambiguous which ",
          "column is meant. Keep one of each, or merge them, as `duplicates` does in read_tcga().")
  }
}
