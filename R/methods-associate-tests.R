# The tests of scores against one variable.
#
# All but Cox's are one regression. The scores and the variable, or their ranks, are first freed of
# the terms to adjust for, which are at least an intercept. The statistic is then R^2, the share of
# what is left of a score that the variable explains.

test_name <- function(values, is_adjusted) {
  if (inherits(values, "Surv")) {
    return("cox")
  }
  groups <- if (is_plain_text(values)) length(unique(values)) else 0L
  tests <- if (is_adjusted) c("lm", "lm", "anova") else c("spearman", "wilcoxon", "kruskal")
  tests[1L + (groups > 0L) + (groups > 2L)]
}

# A data frame of `unit`, `test`, `effect`, `conf.low`, `conf.high`, `p.value` and `highest`, for
# the columns of `scores` that can be tested; or NULL. `terms` are from cohort_terms().
run_tests <- function(scores, values, terms, test, name) {
  terms <- with_outcome_strata(terms, values)
  adjustment <- adjustment_of(terms)
  scores <- scores[, varies_beside(scores, adjustment), drop = FALSE]
  if (ncol(scores) == 0L) {
    return(NULL)
  }
  found <- if (test == "cox") {
    cox_tests(scale(scores), values, terms, adjustment, name)
  } else {
    regression_tests(scores, values, adjustment, test)
  }
  if (!is.null(found)) data.frame(unit = colnames(scores), test = test, found, row.names = NULL)
}

# The QR decomposition of an intercept and the terms, in which strata are ordinary groups.
adjustment_of <- function(terms) {
  columns <- do.call(cbind, c(list(terms$design), lapply(terms$strata, term_columns)))
  qr(cbind(1, less_first_row(columns)))
}

# For each column: is more left of it than rounding error?
varies_beside <- function(x, adjustment) {
  left <- colSums(qr.resid(adjustment, less_first_row(x))^2)
  left > 1e-14 * colSums(less_first_row(x)^2) & left > 1e-24 * colSums(x^2)
}

# What a regression of `scores` on the columns of `x` needs, or NULL if there is nothing to test:
#   scores  what is left of them after the adjustment, each of length 1
#   basis   orthonormal columns that span what is left of `x`
#   key     a number for each sample, equal where the rows of `basis` are
#   df      the degrees of freedom that the adjustment leaves
#   share   R^2 for each score
regression_parts <- function(scores, x, adjustment) {
  left <- qr.resid(adjustment, less_first_row(x))[, varies_beside(x, adjustment), drop = FALSE]
  decomposed <- qr(left)
  df <- nrow(x) - adjustment$rank
  if (decomposed$rank == 0L || decomposed$rank >= df) {
    return(NULL)
  }
  basis <- qr.Q(decomposed)[, seq_len(decomposed$rank), drop = FALSE]
  scores <- qr.resid(adjustment, less_first_row(scores))
  scores <- scores / rep(sqrt(colSums(scores^2)), each = nrow(scores))
  key <- drop(left %*% log(seq_len(ncol(left)) + 1))
  list(scores = scores, basis = basis, key = round(key / max(abs(key)), 10L), df = df,
       share = pmin(colSums(crossprod(basis, scores)^2), 1))
}

regression_tests <- function(scores, values, adjustment, test) {
  is_ranked <- !test %in% c("lm", "anova")
  is_grouped <- is_plain_text(values)
  if (!is_grouped) values <- as.double(values)
  # A linear model can make nothing of an infinite value, whose rank is still known.
  if (!is_grouped && (is_ranked || any(is.infinite(values)))) values <- rank(values)
  scores <- if (is_ranked) apply(scores, 2L, rank) else scale(scores)
  x <- term_columns(if (is_grouped) values else drop(scale(values)))
  parts <- regression_parts(scores, x, adjustment)
  if (is.null(parts)) {
    return(NULL)
  }
  found <- regression_summaries[[test]](parts, scores, x, adjustment)
  if (!is_ranked) {
    inflation <- variance_inflation(parts, adjustment)
    parts$share <- parts$share / (parts$share + inflation * (1 - parts$share))
    found <- widened(found, sqrt(inflation), f_test_p(parts), is_share = test == "anova")
  }
  is_doubtful <- is_far_from_normal(parts)
  # Without ties a sum of ranks has light tails, however rare a group is.
  if (is_ranked) is_doubtful <- is_doubtful & apply(scores, 2L, anyDuplicated) > 0L
  permuted <- permutation_p(parts, is_doubtful | parts$df < few_samples)
  p_value <- if (is_ranked) {
    ifelse(is.na(permuted), found$p.value, permuted)
  } else {
    pmax(found$p.value, permuted, na.rm = TRUE)
  }
  found$p.value <- pmax(p_value, least_p(parts))
  found$highest <- if (is_grouped) {
    apply(parts$scores, 2L, function(score) names(which.max(tapply(score, values, mean))))
  }
  found
}

# A linear model takes a score to vary alike everywhere. If it varies most in the very samples in
# which the variable does, as within one tumour type, the statistic has a larger variance than that
# model says. This gives the factor for each score: the covariance of the squared score with the
# variable's leverage, as far as the terms of the adjustment predict them. It is 1 unless that is
# above 1.1, and three standard errors above 1, so that ordinary data get the results of lm().
variance_inflation <- function(parts, adjustment) {
  n <- nrow(parts$basis)
  squares <- n * parts$scores^2 - 1
  leverage <- n * rowSums(parts$basis^2) / ncol(parts$basis) - 1
  excess <- drop(crossprod(squares, qr.fitted(adjustment, leverage))) / n
  noise <- sqrt((adjustment$rank - 1L) * colMeans(squares^2) * mean(leverage^2)) / n
  ifelse(excess > pmax(0.1, 3 * noise), 1 + excess, 1)
}

widened <- function(found, factor, p_value, is_share) {
  limits <- lapply(found[c("conf.low", "conf.high")], function(limit) {
    limit <- found$effect + factor * (limit - found$effect)
    if (is_share) pmin(pmax(limit, 0), 1) else limit
  })
  with_interval(found$effect, limits$conf.low, limits$conf.high, p_value)
}

# For each test: list(effect, conf.low, conf.high, p.value), by large-sample theory.
regression_summaries <- list(
  spearman = function(parts, scores, x, adjustment) {
    n <- nrow(x)
    r <- drop(stats::cor(scores, x))
    # Fisher's z, with Bonett and Wright's variance. A perfect order borrows the interval of the
    # next best, in which two neighbours change places.
    z <- atanh(sign(r) * pmin(abs(r), 1 - 12 / (n^3 - n)))
    margin <- stats::qnorm(0.975) * sqrt((1 + r^2 / 2) / (n - 3))
    with_interval(r, tanh(z - margin), tanh(z + margin), f_test_p(parts))
  },
  wilcoxon = function(parts, scores, x, adjustment) {
    pairs <- sum(x) * sum(1 - x)
    excess <- drop(crossprod(scores, x - mean(x)))
    spread <- sqrt(pairs / nrow(x)) * apply(scores, 2L, stats::sd)
    limits <- 2 * vapply(excess / pairs + 0.5, auc_interval, numeric(2L), nrow(x), pairs) - 1
    with_interval(2 * excess / pairs, limits[1L, ], limits[2L, ],
                  2 * stats::pnorm(-pmax(abs(excess) - 0.5, 0) / spread))
  },
  kruskal = function(parts, scores, x, adjustment) {
    share_summary(parts, stats::pchisq(parts$df * parts$share, ncol(x), lower.tail = FALSE))
  },
  lm = function(parts, scores, x, adjustment) {
    left <- qr.resid(adjustment, x)
    slope <- drop(crossprod(scores, left)) / sum(left^2)
    variance <- colSums(qr.resid(adjustment, scores)^2) * (1 - parts$share) / (parts$df - 1L)
    margin <- stats::qt(0.975, parts$df - 1L) * sqrt(variance / sum(left^2))
    with_interval(slope, slope - margin, slope + margin, f_test_p(parts))
  },
  anova = function(parts, scores, x, adjustment) {
    share_summary(parts, f_test_p(parts))
  }
)

with_interval <- function(effect, low, high, p_value) {
  list(effect = effect, conf.low = pmin(low, effect), conf.high = pmax(high, effect),
       p.value = p_value)
}

# R^2 has a beta distribution under the null, which is the F test in another form.
f_test_p <- function(parts) {
  count <- ncol(parts$basis)
  stats::pbeta(parts$share, count / 2, (parts$df - count) / 2, lower.tail = FALSE)
}

# Newcombe's interval for the chance that one group's value exceeds the other's: the chances that
# lie within 1.96 of their own Hanley-McNeil standard errors of the estimate.
auc_interval <- function(estimate, n, pairs) {
  gap <- function(chance, side) {
    variance <- chance * (1 - chance) / pairs *
      (1 + (n / 2 - 1) * ((1 - chance) / (2 - chance) + chance / (1 + chance)))
    chance - estimate - side * stats::qnorm(0.975) * sqrt(variance)
  }
  vapply(c(-1, 1), function(side) root_in_unit_range(function(chance) gap(chance, side)), 1)
}

# The interval of a share of variance holds those true shares under which R^2 is in neither 2.5%
# tail. The noncentral F is taken as a scaled central one (Patnaik), which is stable for any effect.
share_summary <- function(parts, p_value) {
  count <- ncol(parts$basis)
  limit <- function(share, tail) {
    root_in_unit_range(function(true) {
      shift <- parts$df * true / (1 - true)
      ratio <- share / (1 - share) * (parts$df - count) / (count + shift)
      stats::pf(ratio, (count + shift)^2 / (count + 2 * shift), parts$df - count,
                lower.tail = FALSE) - tail
    })
  }
  with_interval(parts$share, vapply(parts$share, limit, 1, 0.025),
                vapply(parts$share, limit, 1, 0.975), p_value)
}

# Where `f` rises through zero between 0 and 1, or else the nearer end.
root_in_unit_range <- function(f) {
  ends <- c(1e-9, 1 - 1e-9)
  if (f(ends[1L]) >= 0) 0 else if (f(ends[2L]) <= 0) 1 else stats::uniroot(f, ends, tol = 1e-9)$root
}
