# Transforms of a block. Given the block's record, each is a function of one sample alone, so it is
# the same in every fold and for all later data.

# Arrays do not resolve a beta nearer than this to 0 or 1, where the log odds would be infinite.
beta_margin <- 1e-3

# The name in full, or NULL for none.
check_transform <- function(transform) {
  if (is.null(transform)) {
    return(NULL)
  }
  transform <- check_choice(transform, "transform", c("none", "log2", "logcpm", "mvalue", "rank"))
  if (transform != "none") transform
}

# The block, if its values can take the transform. A lazy one checks each part as it is read.
checked_values <- function(x, transform, title, is_new = FALSE, limits = value_range(x)) {
  if (is_lazy(x)) {
    return(lazy_block(x, function(values, ...) checked_values(values, transform, title, is_new)))
  }
  check_block_values(x, title, "gaussian", limits)
  most <- if (identical(transform, "mvalue")) 1 else Inf
  if (!is.null(transform) && transform != "rank" && (limits[1L] < 0 || limits[2L] > most)) {
    domain <- if (is.finite(most)) "betas from 0 to 1" else "values of at least 0"
    abort(title, " must hold ", domain, ' for `transform = "', transform, '"`, but has ',
          describe_cells(x, function(v) v < 0 | v > most),
          ". Correct these, or set them to NA. ",
          if (is_new) transformed_remedy else 'To fit the values as they are, use "none".')
  }
  x
}

# list(record, x): the training data transformed, and the record with what the transform learned.
fit_transform <- function(x, record, library, title) {
  totals <- NULL
  if (identical(record$transform, "logcpm")) {
    margins <- margins_of(x)
    totals <- wider_library(library, margins)
    record$shares <- usual_shares(margins, totals)
    if (is.null(totals)) totals <- estimated_totals(margins, record$shares)
    check_totals(totals, x, title)
  }
  if (identical(record$transform, "rank")) {
    x <- normal_scores(x)
    record$ranks <- usual_ranks(x)
    return(list(record = record, x = scores_among_all(x, record$ranks)))
  }
  list(record = record, x = transform_values(x, record$transform, totals))
}

# New data transformed. They hold the block's features at `features`, and no other column.
transform_new <- function(x, features, record, library, title) {
  if (record$transform == "rank") {
    refuse_few_ranks(features[is_measured(x)], record, title)
    score <- function(values, ...) {
      scores_among_all(normal_scores(values), record$ranks, features, isTRUE(record$ignores.gaps))
    }
    return(if (is_lazy(x)) lazy_block(x, score, is.rowwise = TRUE) else score(x))
  }
  totals <- if (record$transform == "logcpm") new_totals(x, features, record, library, title)
  transform_values(x, record$transform, totals)
}

# For the transforms that take each value by itself, given its sample's total.
transform_values <- function(x, transform, totals) {
  if (is.null(transform)) {
    return(x)
  }
  if (is_lazy(x)) {
    return(lazy_block(x, function(values, rows, columns) {
      transform_values(values, transform, totals[rows])
    }))
  }
  if (transform == "mvalue") x <- filled_in(x, transform)
  check_copies(x, if (is_sparse(x)) 2 else 1.25, paste0('`transform = "', transform, '"`'),
               "Give fewer samples or features, or a DelayedMatrix with `ntop`.")
  f <- switch(transform, log2 = log2_plus_one, mvalue = m_values,
              logcpm = function(x) log2_plus_one(per_million(x, totals)))
  if (is_sparse(x)) {
    return(f(x))
  }
  # By parts, so that the formula's intermediate values are small.
  for (at in column_parts(x)) x[, at] <- f(x[, at, drop = FALSE])
  x
}

log2_plus_one <- function(x) {
  log1p(x) / log(2)
}

per_million <- function(x, totals) {
  if (!is_sparse(x)) {
    return(x / totals * 1e6)
  }
  x@x <- x@x / totals[x@i + 1L] * 1e6
  x
}

m_values <- function(x) {
  x[] <- pmin.int(pmax.int(x, beta_margin), 1 - beta_margin)
  log2(x / (1 - x))
}

filled_in <- function(x, transform) {
  if (is_sparse(x)) {
    check_memory(16 * prod(dim(x)), paste0('Filling in the zeros for `transform = "', transform,
                                           '"`'), 'Use "log2" or "logcpm", which keep them.')
  }
  as.matrix(x)
}

# For each column: has any sample a value?
is_measured <- function(x) {
  unlist(scan_columns(x, function(values, columns) {
    if (anyNA(values)) Matrix::colSums(is.na(values)) < nrow(values) else rep(TRUE, ncol(values))
  }))
}

check_totals <- function(totals, x, title) {
  empty <- which(totals <= 0)
  if (length(empty) > 0L) {
    samples <- if (is.null(rownames(x))) paste("row", empty) else rownames(x)[empty]
    abort(title, ' must have counts in every sample for `transform = "logcpm"`, but has only ',
          "zeros in ", list_some(samples), ". Drop these samples.")
  }
  totals
}

# A panel is few enough features that they may rise and fall together, as a signature's do. Neither
# their total nor their ranks among each other then tell where they stand in the whole sample.
is_panel <- function(count, among) {
  count < min(among / 2, 2000)
}

new_totals <- function(x, features, record, library, title) {
  margins <- margins_of(x)
  measured <- features[Matrix::colSums(margins$missing) < nrow(x)]
  covered <- sum(record$shares)
  lost <- 1 - sum(record$shares[measured])
  had_library <- covered < 1 - 1e-9
  # A smaller loss moves no value by more than 0.15, even before it is corrected.
  lacks_total <- length(measured) > 0L && lost > 0.1 &&
    is_panel(length(measured), if (covered < 0.9) Inf else sum(record$shares > 0))
  totals <- if (had_library || lacks_total) wider_library(library, margins)
  if (is.null(totals) && lacks_total) {
    abort('The fit\'s `transform = "logcpm"` divides by each sample\'s total, which a panel ',
          "does not tell. ", title, " has ", count_of(length(measured), "feature"), " that held ",
          round(100 * (1 - lost)), "% of the training counts. Give ",
          if (covered >= 0.9) "all features, or ", "a DGEList with the whole `lib.size`, or ",
          "log2(CPM + 1) with `transformed = TRUE`.")
  }
  if (is.null(totals)) {
    totals <- estimated_totals(margins, record$shares[features], isTRUE(record$ignores.gaps))
  }
  check_totals(totals, x, title)
}
