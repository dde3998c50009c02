# The columns of new data that hold the features of a fit.

# The column of `x` for each of a block's features, or NA.
match_columns <- function(x, block, names, title) {
  if (is.null(x)) {
    return(rep(NA_integer_, length(names)))
  }
  is_named <- block$has.names && !is.null(colnames(x))
  if (!is_named && ncol(x) == length(names)) {
    return(seq_along(names))
  }
  symbols <- column_symbols(x)
  index <- match(names, make.unique(symbols))
  if (is.null(colnames(x)) || (!is_named && anyNA(index))) {
    abort(title, " must have the fit's ", count_of(length(names), "feature"), " in its columns, ",
          "not ", ncol(x), ". They are matched by name only if both have column names.")
  }
  if (all(is.na(index))) {
    remedy <- if (any(names %in% rownames(x))) "Transpose it with t()." else "Name them alike."
    abort(title, " has none of the fit's features (", list_some(names, 3L), ") among its columns (",
          list_some(symbols, 3L), "). ", remedy)
  }
  check_repeated_columns(symbols, names, title)
  index
}

check_repeated_columns <- function(symbols, names, title) {
  is_extra <- duplicated(symbols) & symbols %in% names & !make.unique(symbols) %in% names
  if (any(is_extra)) {
    warn(title, " repeats the features ", list_some(unique(symbols[is_extra])),
         ". The first column of each is used; merge them to choose otherwise.")
  }
}
