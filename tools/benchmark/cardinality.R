# Times cardinality_marginals() beside the same recursion in log space in R, vectorised over rows.
#
#   Rscript tools/benchmark/cardinality.R

source("tools/benchmark/common.R")

log_add <- function(x, y) pmax(x, y) + log1p(exp(-abs(x - y)))

row_log_sums <- function(x) {
  top <- x[cbind(seq_len(nrow(x)), max.col(x, "first"))]
  top + log(rowSums(exp(x - top)))
}

marginals_in_log_space <- function(a, k) {
  never <- -1e300
  forward <- list(cbind(0, matrix(never, nrow(a), k)))
  for (j in seq_len(ncol(a))) {
    forward[[j + 1L]] <- log_add(forward[[j]], cbind(never, forward[[j]][, -(k + 1L)] + a[, j]))
  }
  log_z <- row_log_sums(forward[[ncol(a) + 1L]])
  backward <- matrix(0, nrow(a), k + 1L)
  for (j in rev(seq_len(ncol(a)))) {
    if_on <- cbind(backward[, -1L] + a[, j], never)
    a[, j] <- exp(row_log_sums(forward[[j]] + if_on) - log_z)
    backward <- log_add(backward, if_on)
  }
  a
}

# The messages of 10,000 rows would take 2 GB, and smaller pieces are also faster.
marginals_in_pieces <- function(a, k) {
  pieces <- split(seq_len(nrow(a)), ceiling(seq_len(nrow(a)) / 500))
  do.call(rbind, lapply(pieces, function(rows) marginals_in_log_space(a[rows, ], k)))
}

set.seed(1)
a <- matrix(rnorm(sized(10000L, 500L) * 500L, sd = 3), ncol = 500L)
few <- a[1:100, ]
stopifnot(max(abs(cardinality_marginals(few, 50) - marginals_in_log_space(few, 50))) < 1e-10)
times <- median_seconds(function() cardinality_marginals(a, 50),
                        function() marginals_in_pieces(a, 50))
table_header("Cardinality marginals, H = 500, k = 50", "Rows", "rbmnet (s)", "R (s)", "Ratio")
table_row(nrow(a), times[[1L]], times[[2L]], times[[2L]] / times[[1L]])
