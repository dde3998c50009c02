# What kind of values a block holds: "counts", "abundances" (not whole and not logged, as TPM),
# "betas" or "other". The kind chooses the default transform, so a doubt is always "other".
# Each test reads a pilot, a small part of the block, and is a median or a quantile, which one wild
# cell cannot move.

pilot_rows <- 1000L
pilot_cells <- 2e5

# No logarithm of a count or an intensity is larger: 2^30 is a thousand million.
largest_logarithm <- 30
# Among fewer features, a sample's total or a typical shape says little.
fewest_kind_features <- 10L
# Unlogged values that vary by a fifth or more have a larger skewness.
least_raw_skewness <- 0.5

evenly_spaced <- function(items, most) {
  items[unique(round(seq(1, length(items), length.out = min(most, length(items)))))]
}

# Up to `most` of the items, in ten evenly spaced runs: a file is read faster in runs than by cells.
in_runs <- function(items, most) {
  if (length(items) <= most) {
    return(items)
  }
  run <- seq_len(most %/% 10L)
  items[outer(run, floor(seq(0, length(items) - length(run), length.out = 10L)), `+`)]
}

pilot_of <- function(x, columns = seq_len(ncol(x))) {
  rows <- in_runs(seq_len(nrow(x)), pilot_rows)
  as.matrix(x[rows, in_runs(columns, pilot_cells %/% length(rows)), drop = FALSE])
}

# `limits` is the range of the whole block.
kind_of_values <- function(pilot, limits = value_range(pilot)) {
  if (limits[1L] >= 0 && limits[2L] <= 1) {
    return(if (are_betas(pilot)) "betas" else "other")
  }
  values <- nonzero_values(pilot)
  if (ncol(pilot) < fewest_kind_features || !are_open_amounts(values)) {
    return("other")
  }
  if (upper_value(values) > largest_logarithm) {
    return(kind_of_large_values(pilot, values))
  }
  if (are_small_counts(pilot, values)) "counts" else "other"
}

# Amounts are not negative. Calls, genotypes and scores have a ceiling that many values reach.
are_open_amounts <- function(values) {
  length(values) > 0L && mean(values < 0) < 0.01 && mean(values == max(values)) < 0.02
}

nonzero_values <- function(pilot) {
  pilot[which(pilot != 0 & is.finite(pilot))]
}

upper_value <- function(values) {
  stats::quantile(values, 0.99, names = FALSE)
}

share_whole <- function(values) {
  mean(abs(values - round(values)) < 1e-6)
}

# Betas take many values over most of the unit interval, and few at its very ends. That sets them
# apart from dosages, from the shares of a total, and from features stretched to run from 0 to 1.
are_betas <- function(pilot) {
  values <- pilot[!is.na(pilot)]
  is_stretched <- mean(colSums(pilot == 1, na.rm = TRUE) == 1L) > 0.75
  length(unique(values)) > 50L && mean(values < beta_margin | values > 1 - beta_margin) < 0.2 &&
    upper_value(values) > 0.5 && !is_stretched
}

# Measurements such as weights or ages are large too, but symmetric. Percentages end at 100.
kind_of_large_values <- function(pilot, values) {
  is_skewed <- typical_skewness(pilot) > least_raw_skewness && max(values) > 100
  # The counts that RSEM or Salmon estimate are not all whole, but they do vary in depth.
  if (share_whole(values) < 0.5) {
    return(if (!is_skewed) "other" else if (is_uneven(log2(pilot + 1))) "counts" else "abundances")
  }
  has_tail <- upper_value(values) > 2 * stats::quantile(values, 0.75)
  is_counted <- is_skewed || has_tail || has_uneven_totals(pilot)
  if (is_counted && varies_as_counts(pilot)) "counts" else "other"
}

# Copy numbers vary less than counts, and are seldom zero. Numbers of mutations are seldom above 1.
are_small_counts <- function(pilot, values) {
  poisson_zeros <- mean(exp(-colMeans(pilot, na.rm = TRUE)), na.rm = TRUE)
  share_whole(values) > 0.99 && mean(values > 1) > 0.15 &&
    mean(pilot == 0, na.rm = TRUE) >= poisson_zeros / 2 &&
    varies_as_counts(pilot) && has_uneven_totals(pilot)
}

# A count's variance is at least its mean.
varies_as_counts <- function(pilot) {
  moments <- weighted_moments(pilot)
  isTRUE(stats::median(moments$scale^2 / moments$center, na.rm = TRUE) > 0.8)
}

# Beyond the Poisson variance that counting adds, do the totals have an sd of a fifth of their mean?
has_uneven_totals <- function(pilot) {
  totals <- stats::na.omit(rowMeans(pilot, na.rm = TRUE) * ncol(pilot))
  isTRUE(stats::var(totals) - mean(totals) > (0.2 * mean(totals))^2)
}

# The median skewness of the features, with Fisher's correction for few samples; 0 if none varies.
typical_skewness <- function(pilot) {
  centered <- pilot - rep(colMeans(pilot, na.rm = TRUE), each = nrow(pilot))
  squares <- centered * centered
  skewness <- colMeans(squares * centered, na.rm = TRUE) / colMeans(squares, na.rm = TRUE)^1.5
  n <- nrow(pilot)
  if (n < 3L || all(is.na(skewness))) {
    return(0)
  }
  stats::median(skewness, na.rm = TRUE) * sqrt(n * (n - 1)) / (n - 2)
}

# The columns whose means are among the largest `share`.
abundant_columns <- function(pilot, share) {
  center <- colMeans(pilot, na.rm = TRUE)
  pilot[, which(center >= stats::quantile(center, 1 - share, na.rm = TRUE)), drop = FALSE]
}

# After a logarithm, depth is a shift that nine in ten of a sample's abundant features share.
# Between the deep and the shallow samples of a normalised TCGA cohort, that shift is below twofold.
is_uneven <- function(logarithms, fold = 3) {
  abundant <- abundant_columns(logarithms, 0.5)
  # Among fewer features, one programme could move them all.
  if (ncol(abundant) < 25L) {
    return(FALSE)
  }
  abundant <- abundant[evenly_spaced(seq_len(nrow(abundant)), 200L), , drop = FALSE]
  deviations <- t(abundant) - colMeans(abundant, na.rm = TRUE)
  shift <- apply(deviations, 2L, stats::median, na.rm = TRUE)
  slopes <- colSums(t(deviations) * shift, na.rm = TRUE) / sum(shift^2, na.rm = TRUE)
  span <- diff(stats::quantile(shift, c(0.05, 0.95), na.rm = TRUE))
  isTRUE(span * stats::quantile(slopes, 0.1, na.rm = TRUE) > log2(fold))
}

# Are the values small and not whole, as logarithms are and counts are not?
could_be_logarithms <- function(pilot) {
  values <- nonzero_values(pilot)
  length(values) > 0L && upper_value(values) > 1 && upper_value(values) < largest_logarithm &&
    share_whole(values) < 0.99
}

# Small abundances could be too, but they are skewed, and are not the logarithms of whole numbers.
are_logarithms <- function(pilot) {
  if (!could_be_logarithms(pilot)) {
    return(FALSE)
  }
  values <- nonzero_values(pilot)
  share_whole(2^values) > 0.99 || share_whole(exp(values)) > 0.99 ||
    (length(values) >= 100L && typical_skewness(abundant_columns(pilot, 0.25)) < least_raw_skewness)
}
