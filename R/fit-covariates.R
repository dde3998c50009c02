# The covariates' effects, estimated under the null model and then held fixed along the path.
# They are a matrix of features by the design's columns. A sample's row of the design times them is
# taken from its Gaussian values, and added to its binomial biases.

covariate_effects <- function(input) {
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
  slopes <- Map(function(x, block, position) {
    rows <- which(input$present[, position])
    gaussian_slopes(take_rows(x, rows), terms[rows, , drop = FALSE], input$weights[rows],
                    if (block$has.offset) input$offset[rows])
  }, input$blocks, input$layout, seq_along(input$blocks))
  cbind(0, tcrossprod(do.call(rbind, unname(slopes)), basis))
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

# Samples by features: what the covariates add to each mean or log odds.
covariate_shifts <- function(input, features, rows = TRUE) {
  tcrossprod(input$design[rows, , drop = FALSE], input$effects[features, , drop = FALSE])
}

# The input without covariates, and with their part taken from its Gaussian blocks, now dense.
residual_input <- function(input) {
  if (is.null(input$effects)) {
    return(input)
  }
  columns <- block_columns(input$features)
  for (block in names(input$blocks)) {
    if (input$layout[[block]]$family != "gaussian") next
    shifts <- covariate_shifts(input, columns[[block]])
    input$blocks[[block]] <- as.matrix(input$blocks[[block]]) - shifts
  }
  input[c("design", "effects")] <- NULL
  input
}

# A number for each row of a design or table, shared by equal rows.
row_groups <- function(x) {
  keys <- do.call(paste, lapply(seq_len(ncol(x)), function(j) match(x[, j], x[, j])))
  match(keys, unique(keys))
}
