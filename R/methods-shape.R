# Whether a unit's link has two modes, as a switch does, or one, as a gradient does.

# Gaussian data without clusters stay below this many sds. Between modes so far apart, 2% of the
# samples fall on the wrong side.
switch_separation <- 4
# Fewer samples are outliers, and no mode.
smallest_mode <- 5

# A row for each column of `links`.
link_shapes <- function(links) {
  modes <- as.data.frame(t(apply(unname(links), 2L, two_normals)))
  n <- nrow(links)
  # The second normal costs two parameters, so BIC asks for a gain of log(n).
  is_switch <- modes$separation > switch_separation & round(modes$smaller) >= smallest_mode &
    modes$gain > log(n)
  data.frame(separation = modes$separation, shape = c("gradient", "switch")[is_switch + 1L])
}

# A mixture of two normals of one variance, by EM from the best cut in two. It gives the distance
# between their means in sds, the samples in the smaller, and its log-likelihood over one normal's.
two_normals <- function(values) {
  n <- length(values)
  spread <- sqrt(mean((values - mean(values))^2))
  if (n < 3L || !(spread > 1e-10 * max(abs(values)))) {
    return(c(separation = NA_real_, smaller = NA, gain = NA))
  }
  z <- sort(values - mean(values)) / spread
  below <- as.double(seq_len(n - 1L))
  upper <- seq_len(n) > which.max(cumsum(z)[below]^2 / (below * (n - below)))
  gain <- -Inf
  for (iteration in seq_len(200L)) {
    share <- mean(upper)
    # z has mean 0 and variance 1, so the upper mean gives the lower one and the variance.
    high <- mean(upper * z) / share
    low <- -high * share / (1 - share)
    variance <- max(1 + high * low, 1e-12)
    log_odds <- stats::qlogis(share) + (high - low) * (z - (high + low) / 2) / variance
    upper <- stats::plogis(log_odds)
    last <- gain
    gain <- sum(log1p(-share) - stats::plogis(-log_odds, log.p = TRUE) -
                  ((z - low)^2 / variance + log(variance) - 1) / 2)
    if (gain - last < 1e-8 * n) break
  }
  c(separation = (high - low) / sqrt(variance), smaller = n * min(share, 1 - share), gain = gain)
}
