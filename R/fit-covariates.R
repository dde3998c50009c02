# The covariates' effects, estimated under the null model and then held fixed along the path.
# They are a matrix of features by the design's columns. A sample's row of the design times them is
# taken from its Gaussian values, and added to its binomial biases.

covariate_effects <- function(input, threads) {
  if (is.null(input$design)) {
    return(NULL)
  }
  basis <- input$coding$basis
  terms <- input$design[, -1L, drop = FALSE] %*% basis
  spent <- ncol(least_squares_factors(terms, input$weights)$left)
  if (spent > length(input$rows) - 3L) {
    abort("`covariates` must leave something to fit, but have ", count_of(spent, "free parameter"),
          " for ", count_of(length(input$rows), "sample"), ". Use fewer, or merge rare levels.")
  }
  usual <- colSums(terms * proportions(input$weights))
  effects <- Map(function(x, block, position) {
    rows <- which(input$present[, position])
    x <- take_rows(x, rows)
    own <- sweep(terms[rows, , drop = FALSE], 2L, usual)
    offset <- if (block$has.offset) input$offset[rows]
    if (block$family == "gaussian") {
      return(cbind(0, tcrossprod(gaussian_slopes(x, own, input$weights[rows], offset), basis)))
    }
    slopes <- bias_slopes(x, block, own, input$weights[rows], offset, threads)
    slopes <- tcrossprod(slopes, basis)
    # The models' own biases are then those of the average sample, where their prior applies.
    cbind(-slopes %*% colSums(input$design * proportions(input$weights))[-1L], slopes)
  }, input$blocks, input$layout, seq_along(input$blocks))
  do.call(rbind, unname(effects))
}

bias_slopes <- function(x, block, terms, weights, offset, threads) {
  slopes <- matrix(0, ncol(x), ncol(terms))
  if (nrow(x) == 0L) {
    return(slopes)
  }
  data <- as_core_data(list(blocks = list(x), layout = list(block), weights = weights,
                            offset = offset, design = cbind(1, terms), effects = cbind(0, slopes)))
  in_core(core_bias_effects(data, threads))[, -1L, drop = FALSE]
}

# Each feature's regression on the terms, over the samples in which it was observed.
gaussian_slopes <- function(x, terms, weights, offset) {
  slopes <- matrix(0, ncol(x), ncol(terms))
  for (pattern in missing_patterns(x)) {
    rows <- setdiff(seq_len(nrow(x)), pattern$rows)
    if (length(rows) < 2L) next
    factors <- least_squares_factors(terms[rows, , drop = FALSE], weights[rows])
    values <- take_rows(take_columns(x, pattern$columns), rows)
    scores <- as.matrix(Matrix::crossprod(values, factors$left))
    if (!is.null(offset)) scores <- sweep(scores, 2L, crossprod(offset[rows], factors$left))
    slopes[pattern$columns, ] <- tcrossprod(scores, factors$right)
  }
  if (!is.null(offset)) {
    # A constant feature is no part of the model, so it does not follow the offset.
    found <- weighted_moments(x, weights)
    slopes[which(found$scale <= 1e-11 * abs(found$center)), ] <- 0
  }
  slopes
}

# The slopes of y are right %*% t(left) %*% y. Of all that fit equally well they are the smallest,
# which gives a level without samples the mean of the other levels.
least_squares_factors <- function(terms, weights) {
  terms <- less_first_row(terms)
  parts <- svd(sweep(terms, 2L, colSums(terms * proportions(weights))) * sqrt(weights))
  kept <- which(parts$d > 1e-7 * sqrt(sum(weights)))
  list(left = parts$u[, kept, drop = FALSE] * sqrt(weights),
       right = sweep(parts$v[, kept, drop = FALSE], 2L, parts$d[kept], "/"))
}

# Sets of `columns` that lack the same `rows`.
missing_patterns <- function(x) {
  if (!anyNA(x)) {
    return(list(list(columns = seq_len(ncol(x)), rows = integer())))
  }
  cells <- Matrix::which(is.na(x), arr.ind = TRUE, useNames = FALSE)
  rows <- split(cells[, 1L], factor(cells[, 2L], seq_len(ncol(x))))
  lapply(split(seq_along(rows), vapply(rows, paste, "", collapse = " ")), function(columns) {
    list(columns = columns, rows = rows[[columns[1L]]])
  })
}

# The mean row of a design, named by its columns, and their covariance.
design_moments <- function(design) {
  moments <- stats::cov.wt(design, method = "ML")
  list(mean = moments$center, covariance = unname(moments$cov))
}

# Samples by features: what the covariates add to each mean or log odds.
covariate_shifts <- function(input, features, rows = TRUE) {
  tcrossprod(input$design[rows, , drop = FALSE], input$effects[features, , drop = FALSE])
}

# The `covariates` of as_core_data().
core_covariates <- function(input) {
  if (is.null(input$effects)) {
    return(NULL)
  }
  is_gaussian <- feature_field(input$layout, "family") == "gaussian"
  list(design = input$design, trend = if (any(is_gaussian)) input$effects * is_gaussian,
       bias = if (!all(is_gaussian)) input$effects * !is_gaussian,
       strata = if (!all(is_gaussian)) row_groups(input$design))
}

# A number for each row of a matrix or data frame, shared by equal rows, from 1 as they appear.
row_groups <- function(x) {
  keys <- do.call(paste, lapply(seq_len(ncol(x)), function(j) match(x[, j], x[, j])))
  match(keys, unique(keys))
}
