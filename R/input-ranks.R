# The transform "rank": normal scores within a sample, corrected for the features that it lacks.

refuse_few_ranks <- function(measured, record, title) {
  known <- sum(!is.na(record$ranks$center))
  if (length(measured) > 0L && is_panel(length(measured), known)) {
    abort('The fit\'s `transform = "rank"` ranks each value among all ', count_of(known, "feature"),
          ". ", title, " has only ", length(measured), ", whose ranks would hide that they rise ",
          "and fall together. Give more features, or fit to these alone. For a cohort, ",
          "`transformed = TRUE` with `rescale = TRUE` needs no ranks.")
  }
}

normal_scores <- function(x) {
  x <- filled_in(x, "rank")
  check_copies(x, if (anyNA(x)) 2 else 1, '`transform = "rank"`')
  for (row in seq_len(nrow(x))) {
    ranks <- rank(unname(x[row, ]), na.last = "keep")
    x[row, ] <- stats::qnorm((ranks - 0.5) / sum(!is.na(ranks)))
  }
  x
}

# The mean and sd of each feature's scores among all. Missing cells shift the scores from which
# these are estimated, so the two are corrected in turn.
usual_ranks <- function(scores) {
  usual <- weighted_moments(scores)
  for (round in seq_len(if (anyNA(scores)) 5L else 0L)) {
    usual <- weighted_moments(scores_among_all(scores, usual))
  }
  usual
}

# From normal scores among a sample's measured features to those among all. Platforms tend to lack
# the faint genes, which would otherwise lower the rank of every other one. If feature j's score is
# normal with the `usual` moments, the share of a set of features below t is the mean over the set
# of pnorm((t - center_j) / scale_j). That curve of the measured features is mapped to that of all.
scores_among_all <- function(scores, usual, features = seq_len(ncol(scores)),
                             ignores.gaps = FALSE) {
  is_known <- !is.na(usual$center)
  if (!anyNA(scores) && sum(is_known[features]) == sum(is_known)) {
    return(scores)
  }
  grid <- seq(-5, 5, by = 0.1)
  # The grid's step is also the least sd, so that no feature's distribution falls between points.
  below <- stats::pnorm(outer(-usual$center, grid, `+`) / pmax(usual$scale, 0.1))
  below[!is_known, ] <- 0
  among_all <- stats::qnorm(colSums(below) / sum(is_known))
  given <- colSums(below[features, , drop = FALSE])
  for (row in seq_len(nrow(scores))) {
    lacking <- features[is.na(scores[row, ]) & !ignores.gaps]
    count <- sum(is_known[features]) - sum(is_known[lacking])
    if (count %in% c(0L, sum(is_known))) next
    share <- (given - colSums(below[lacking, , drop = FALSE])) / count
    is_inside <- share > 1e-9 & share < 1 - 1e-9 & is.finite(among_all)
    scores[row, ] <- stats::approx(stats::qnorm(share[is_inside]), among_all[is_inside],
                                   scores[row, ], rule = 2L, ties = mean)$y
  }
  scores
}
