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

# Each feature's regression on the terms, over the samples in which it was observed. The terms are
# factorised once, as if nothing were missing, and then corrected for each pattern of gaps.
gaussian_slopes <- function(x, terms, weights, offset) {
  if (nrow(x) < 2L) {
    return(matrix(0, ncol(x), ncol(terms)))
  }
  factors <- least_squares_factors(terms, weights)
  shift <- if (is.null(offset)) numeric(nrow(x)) else offset
  # With the offset in its missing cells, a feature less the offset is zero there.
  for_sums <- cbind(weights, factors$left)
  sums <- as.matrix(Matrix::crossprod(for_sums, filled_with(x, shift))) -
    drop(crossprod(for_sums, shift))
  scores <- sums[-1L, , drop = FALSE]
  for (pattern in missing_patterns(x)) {
    scores[, pattern$columns] <- observed_scores(sums[, pattern$columns, drop = FALSE],
                                                 pattern$rows, factors$left, weights)
  }
  if (!is.null(offset)) {
    # A constant feature is no part of the model, so it does not follow the offset.
    found <- weighted_moments(x, weights)
    scores[, which(found$scale <= 1e-11 * abs(found$center))] <- 0
  }
  t(factors$right %*% scores)
}

# `x` with each missing cell replaced by its row's value.
filled_with <- function(x, values) {
  if (!anyNA(x)) {
    return(x)
  }
  cells <- which(is.na(stored_values(x)))
  if (is_sparse(x)) x@x[cells] <- values[x@i[cells] + 1L] else
    x[cells] <- values[(cells - 1L) %% nrow(x) + 1L]
  x
}

# The least-squares coefficients, on the orthonormal terms, of features that lack the same `rows`.
# `sums` has a column for each: its weighted sum, then its products with `left`, where observed.
#
# Over all samples the terms' cross-products are the identity. Over the observed ones, centred
# again, they are G = I - D'D, where D has a row for each missing sample and one for the shift of
# the mean. An eigenvalue of G is the share that is left of the information on one combination of
# effects. The coefficients are G^-1 times the centred products, with each eigenvalue raised to a
# floor. So they are exact where the data tell, and shrink to zero where a few values would be
# extrapolated.
observed_scores <- function(sums, rows, left, weights) {
  total <- sum(weights)
  observed <- total - sum(weights[rows])
  if (length(rows) > length(weights) - 2L || ncol(left) == 0L || observed <= 0) {
    return(0)
  }
  lost <- left[rows, , drop = FALSE]
  shift <- colSums(lost)
  products <- sums[-1L, , drop = FALSE] + tcrossprod(shift, sums[1L, ] / observed)
  removed <- crossprod(lost / sqrt(weights[rows])) + tcrossprod(shift) / observed
  information <- diag(ncol(left)) - removed
  least <- min(max(least_informed_samples / total, 1e-7), most_shrunk_share)
  # The Frobenius norm bounds the eigenvalues, and mostly shows that none needs raising.
  if (sum(removed^2) < (1 - least)^2) {
    return(solve(information, products))
  }
  parts <- eigen(information, symmetric = TRUE)
  parts$vectors %*% (crossprod(parts$vectors, products) / pmax(parts$values, least))
}

# An effect is shrunk if it rests on less information than both this many typical samples have, and
# this share of all of them.
least_informed_samples <- 10
most_shrunk_share <- 0.1

# The slopes of y are right %*% t(left) %*% y. Of all that fit equally well they are the smallest,
# which gives a level without samples the mean of the other levels.
least_squares_factors <- function(terms, weights) {
  terms <- less_first_row(terms)
  parts <- svd(sweep(terms, 2L, colSums(terms * proportions(weights))) * sqrt(weights))
  kept <- which(parts$d > 1e-7 * sqrt(sum(weights)))
  list(left = parts$u[, kept, drop = FALSE] * sqrt(weights),
       right = sweep(parts$v[, kept, drop = FALSE], 2L, parts$d[kept], "/"))
}

# Sets of `columns` that lack the same `rows`, one or more.
missing_patterns <- function(x) {
  if (!anyNA(x)) {
    return(list())
  }
  cells <- Matrix::which(is.na(x), arr.ind = TRUE, useNames = FALSE)
  rows <- split(cells[, 1L], cells[, 2L])
  columns <- as.integer(names(rows))
  lapply(split(seq_along(rows), vapply(rows, paste, "", collapse = " ")), function(alike) {
    list(columns = columns[alike], rows = rows[[alike[1L]]])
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
