# Permutation p-values, for where large-sample theory fails. `parts` are from regression_parts().

# With fewer degrees of freedom than this, no test is left to large-sample theory.
few_samples <- 30L

# For each score: is its statistic far from the usual distribution, although there are many samples?
# With one column in `basis`, the statistic is a sum of products of a score and a variable. Under
# permutation its skewness is about the product of theirs over sqrt(n), and its excess kurtosis the
# product of theirs over n. With more columns, the samples' leverages stand for the variable.
is_far_from_normal <- function(parts) {
  n <- nrow(parts$basis)
  count <- ncol(parts$basis)
  leverage <- rowSums(parts$basis^2)
  kurtosis <- (n * colSums(parts$scores^4) - 3) * (sum(leverage^2) / count - (count + 2) / n)
  skewness <- sqrt(n) * colSums(parts$scores^3) * if (count == 1L) sum(parts$basis^3) else 0
  abs(kurtosis) > 0.1 | abs(skewness) > 0.2
}

# The chance of any one arrangement of the variable among the samples. No test can honestly give
# less.
least_p <- function(parts) {
  sizes <- tabulate(match(parts$key, parts$key))
  max(exp(sum(lfactorial(sizes)) - lfactorial(sum(sizes))), .Machine$double.xmin)
}

# For each score that `is_wanted`, the share of the variable's arrangements that explain as much of
# it as the real one does; NA for the others. All arrangements are tried if that is quick, and
# otherwise a random sample of them. `deviance` is the likelihood-ratio statistic, if there is one.
permutation_p <- function(parts, is_wanted, deviance = NULL) {
  n <- nrow(parts$basis)
  p_value <- rep(NA_real_, length(parts$share))
  wanted <- which(rep_len(is_wanted, length(p_value)))
  if (length(wanted) == 0L) {
    return(p_value)
  }
  # Once permuted, residuals spread over n - 1 dimensions rather than `df`, and so explain less.
  target <- parts$share * parts$df / (n - 1L) * (1 - 1e-9)
  # Sorted, so that the result does not depend on the order of the samples.
  scores <- apply(parts$scores, 2L, sort)
  basis <- parts$basis[order(parts$key), , drop = FALSE]
  count_hits <- function(arrangements, units) {
    shares <- 0
    for (k in seq_len(ncol(basis))) {
      arranged <- matrix(basis[arrangements, k], n)
      shares <- shares + crossprod(scores[, units, drop = FALSE], arranged)^2
    }
    rowSums(shares >= target[units])
  }
  if (n^2 / least_p(parts) <= 2e7) {
    arrangements <- all_arrangements(sort(parts$key))
    return(replace(p_value, wanted, count_hits(c(arrangements), wanted) / ncol(arrangements)))
  }
  # Beyond the reach of sampling, a bound takes over. Chernoff's is exp(-deviance / 2) for one
  # column, which is the tail of a chi-squared with one degree of freedom too many.
  deviance <- if (is.null(deviance)) vapply(wanted, tail_deviance, 1, parts) else deviance[wanted]
  bound <- stats::pchisq(deviance, ncol(basis) + 1L, lower.tail = FALSE)
  is_near <- bound > 1 / most_permutations^2
  sampled <- numeric(length(wanted))
  sampled[is_near] <- with_own_seed(sampled_p(count_hits, wanted[is_near], n))
  has_hits <- sampled > 1 / most_permutations
  replace(p_value, wanted, ifelse(has_hits, sampled, pmin(bound, 1 / most_permutations)))
}

most_permutations <- 10000L

# A column for each distinct order of `key`, which holds positions in it.
all_arrangements <- function(key) {
  first <- which(!duplicated(key))
  left <- t(tabulate(match(key, key[first])))
  placed <- matrix(0L, 0L, 1L)
  for (position in seq_along(key)) {
    choices <- which(left > 0L, arr.ind = TRUE, useNames = FALSE)
    placed <- rbind(placed[, choices[, 1L], drop = FALSE], first[choices[, 2L]])
    left <- left[choices[, 1L], , drop = FALSE] - diag(length(first))[choices[, 2L], , drop = FALSE]
  }
  placed
}

# Each unit draws until it has 500 hits, which fixes its p-value to about 4%. The real arrangement
# counts as one of the draws, so that the p-value is valid and never 0.
sampled_p <- function(count_hits, units, n) {
  hits <- draws <- rep(1, length(units))
  batch <- 500L
  while (any(is_open <- hits < 500 & draws < most_permutations)) {
    shuffles <- order(rep(seq_len(batch), each = n), stats::runif(batch * n), method = "radix")
    hits[is_open] <- hits[is_open] + count_hits((shuffles - 1L) %% n + 1L, units[is_open])
    draws[is_open] <- draws[is_open] + batch
  }
  hits / draws
}

# Twice the exponent of Chernoff's bound on the chance of so large a statistic, T = sum(w * a). Here
# w is the fitted direction, and each a is drawn from the score's own values. That exponent is the
# largest value over t of t T - sum(K(t w)), with K the score's cumulant generating function. Below
# three standard errors it is not needed, and 0 will do.
tail_deviance <- function(unit, parts) {
  n <- nrow(parts$basis)
  observed <- sqrt(parts$share[unit] * parts$df)
  if (observed < 3) {
    return(0)
  }
  score <- sqrt(n) * parts$scores[, unit]
  direction <- drop(parts$basis %*% crossprod(parts$basis, score))
  direction <- direction / sqrt(sum(direction^2))
  knots <- sinh(seq(-5, 5, by = 0.05))
  cumulant <- stats::splinefun(knots, method = "natural", vapply(knots, function(t) {
    top <- max(t * score)
    top + log(mean(exp(t * score - top)))
  }, 1))
  2 * stats::optimize(function(t) t * observed - sum(cumulant(t * direction)), c(0, 10 * observed),
                      maximum = TRUE)$objective
}
