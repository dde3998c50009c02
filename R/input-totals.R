# A sample's total over the features of a block: its library size, or its mutation burden.
#
# Where some features were not measured, the total is estimated as
#   (sum over the measured features) / (their usual share of a total).
# That is the maximum-likelihood estimate if the counts are Poisson with mean total * share.

# list(rows, columns, missing): the sums of the observed values, and the pattern of missing cells.
margins_of <- function(x) {
  parts <- scan_columns(x, function(values, columns) margins_in_memory(values))
  field <- function(name) lapply(parts, `[[`, name)
  list(rows = Reduce(`+`, field("rows")), columns = unlist(field("columns")),
       missing = bind_columns(field("missing")))
}

margins_in_memory <- function(x) {
  cells <- if (anyNA(x)) Matrix::which(is.na(x), arr.ind = TRUE) else matrix(0L, 0L, 2L)
  list(rows = unname(Matrix::rowSums(x, na.rm = TRUE)),
       columns = unname(Matrix::colSums(x, na.rm = TRUE)),
       missing = Matrix::sparseMatrix(cells[, 1L], cells[, 2L], x = rep(1, nrow(cells)),
                                      dims = dim(x)))
}

# `shares` are those of the columns behind the margins. A sample with no value at all has NA.
estimated_totals <- function(margins, shares, ignores.gaps = FALSE) {
  lost <- if (ignores.gaps) numeric(length(margins$rows)) else as.vector(margins$missing %*% shares)
  # Rounded, so that shares which sum to 1 leave a complete sample's total exactly as it is.
  measured <- round(sum(shares) - lost, 12L)
  is_blank <- Matrix::rowSums(margins$missing) == length(shares)
  ifelse(is_blank, NA, margins$rows / ifelse(measured > 0, measured, 1))
}

# Each feature's share of the totals of the samples in which it was measured. With known `totals`,
# such as library sizes, the shares sum to less than 1. Otherwise totals and shares are estimated in
# turn, which takes one round if nothing is missing.
usual_shares <- function(margins, totals = NULL) {
  shares_of <- function(totals) {
    totals[is.na(totals)] <- 0
    exposure <- sum(totals) - as.vector(Matrix::crossprod(margins$missing, totals))
    ifelse(margins$columns > 0, margins$columns / exposure, 0)
  }
  if (!is.null(totals)) {
    return(shares_of(totals))
  }
  shares <- margins$columns / max(sum(margins$columns), .Machine$double.xmin)
  for (round in seq_len(if (any(shares > 0)) 200L else 0L)) {
    before <- shares
    shares <- proportions(shares_of(estimated_totals(margins, shares)))
    if (sum(abs(shares - before)) < 1e-8) break
  }
  shares
}

# A container's library sizes, if they count more than these columns do. Else NULL.
wider_library <- function(library, margins) {
  if (!is.null(library) && any(abs(library - margins$rows) > 1e-6 * library)) library
}
