# Transforms of a block. Each is a function of one sample alone, so it is the same in every fold and
# for all later data. A block's layout names its own in `transform`, which is NULL for none.

# Arrays do not resolve a beta nearer than this to 0 or 1, where the log odds would be infinite.
beta_margin <- 1e-3

check_transform <- function(transform) {
  if (is.null(transform)) {
    return(NULL)
  }
  transform <- check_choice(transform, "transform", c("none", "log2", "logcpm", "mvalue", "rank"))
  if (transform != "none") transform
}

transform_block <- function(x, transform, title) {
  if (is.null(transform)) {
    return(x)
  }
  check_block_values(x, title, "gaussian")
  check_domain(x, transform, title)
  if (transform %in% c("mvalue", "rank") && is_sparse(x)) {
    check_memory(16 * prod(dim(x)), paste0('Filling in the zeros for `transform = "', transform,
                                           '"`'), 'Use "log2" or "logcpm", which keep them.')
    x <- as.matrix(x)
  }
  switch(transform, log2 = log2_plus_one(x), logcpm = log2_plus_one(per_million(x, title)),
         mvalue = m_values(x), rank = normal_scores(x))
}

check_domain <- function(x, transform, title) {
  limits <- value_range(x)
  most <- if (transform == "mvalue") 1 else Inf
  if (transform != "rank" && (limits[1L] < 0 || limits[2L] > most)) {
    domain <- if (is.finite(most)) "betas from 0 to 1" else "values of at least 0"
    abort(title, " must hold ", domain, ' for `transform = "', transform, '"`, but has ',
          describe_cells(x, function(v) v < 0 | v > most),
          ". Give the values as they were before any transform.")
  }
}

log2_plus_one <- function(x) {
  log1p(x) / log(2)
}

per_million <- function(x, title) {
  totals <- Matrix::rowSums(x, na.rm = TRUE)
  empty <- which(totals == 0)
  is_measured <- Matrix::rowSums(is.na(x[empty, , drop = FALSE])) < ncol(x)
  if (any(is_measured)) {
    samples <- if (is.null(rownames(x))) paste("row", empty) else rownames(x)[empty]
    abort(title, ' must have counts in every sample for `transform = "logcpm"`, but has only ',
          "zeros in ", list_some(samples[is_measured]), ". Drop these samples.")
  }
  totals[empty] <- 1
  if (!is_sparse(x)) {
    return(x / unname(totals) * 1e6)
  }
  x@x <- x@x / unname(totals)[x@i + 1L] * 1e6
  x
}

m_values <- function(x) {
  stats::qlogis(pmin(pmax(x, beta_margin), 1 - beta_margin)) / log(2)
}

normal_scores <- function(x) {
  for (row in seq_len(nrow(x))) {
    ranks <- rank(unname(x[row, ]), na.last = "keep")
    x[row, ] <- stats::qnorm((ranks - 0.5) / sum(!is.na(ranks)))
  }
  x
}

# A block of new data, transformed, in the columns of the fit. `index` has each feature's column of
# `x` or NA, `fill` the values for those absent, and `usual` the moments of the training data.
transform_new_block <- function(x, index, fill, transform, usual, title) {
  is_given <- !is.na(index)
  if (is.null(transform) || !any(is_given)) {
    return(take_columns(x, index, fill))
  }
  if (transform == "logcpm") {
    warn_of_lost_counts(usual$center, is_given, title)
    return(take_columns(transform_block(x, transform, title), index, fill))
  }
  x <- transform_block(take_columns(x, index[is_given]), transform, title)
  if (transform == "rank" && !all(is_given)) {
    warn_of_few_ranks(is_given, title)
    x[] <- scores_among_all(x, usual, is_given)
  }
  take_columns(x, match(seq_along(index), which(is_given)), fill)
}

# From normal scores among some features to those among all. Platforms tend to lack the faint genes,
# which would otherwise lower the rank of every other one.
scores_among_all <- function(scores, usual, is_given) {
  grid <- seq(-5, 5, by = 0.1)
  # The grid's step is also the least sd, so that no feature's distribution falls between points.
  below <- stats::pnorm(outer(-usual$center, grid, `+`) / pmax(usual$scale, 0.1))
  probit <- function(rows) stats::qnorm(colMeans(below[rows, , drop = FALSE], na.rm = TRUE))
  among_given <- probit(is_given)
  among_all <- probit(TRUE)
  is_finite <- is.finite(among_given + among_all)
  stats::approx(among_given[is_finite], among_all[is_finite], scores, rule = 2L, ties = mean)$y
}

# A panel of signature genes has all that carry weights, so no feature is reported as absent.
warn_of_few_ranks <- function(is_given, title) {
  if (mean(is_given) < 0.5) {
    warn('`transform = "rank"` ranks each value among all ', count_of(length(is_given), "feature"),
         " of the fit, and ", title, " has only ", sum(is_given), ". If these rise and fall ",
         "together, as a signature's do, their ranks hide it. Give more features, or fit to these ",
         "alone.")
  }
}

warn_of_lost_counts <- function(center, is_given, title) {
  counts <- pmax(2^center - 1, 0)
  share <- sum(counts[!is_given], na.rm = TRUE) / sum(counts, na.rm = TRUE)
  # A smaller loss moves no value by more than 0.15.
  if (isTRUE(share > 0.1)) {
    warn('`transform = "logcpm"` divides by the total of all columns. ', title, " lacks ",
         count_of(sum(!is_given), "feature"), " that held about ", round(100 * share), "% of the ",
         "training counts, so the others come out too high. Give all features, or fit with ",
         '`transform = "rank"`.')
  }
}
