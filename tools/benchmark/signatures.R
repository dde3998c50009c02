# Short signatures: their fidelity, their false discoveries, and the shapes of units.
source("tools/benchmark/common.R")

short_of <- function(...) suppressMessages(shorten(...))
fit_of <- function(x, ...) rbmnet(x, lambda = 3 / nrow(x), ...)
standardised <- function(fit) as.matrix(coef(fit)[-1L, ]) * fit$scale

# The share of each unit's features that its match has too, where there are `size` of them.
recurrence <- function(sets, size = 50) {
  shared <- crossprod(sets[[1L]], sets[[2L]])
  mean(shared[cbind(seq_len(nrow(shared)), clue::solve_LSAP(shared, maximum = TRUE))]) / size
}

table_header("Fifty genes a unit", "Cohort", "Units", "Linear", "Left", "Worst fidelity",
             "Median fidelity", "Gain", "Gain of the full fit", "Recur", "Recur, largest weights")
for (name in expression_cohorts) {
  data <- split_cohort(name)
  gain <- function(fit) mean(predict(fit, data$test, type = "loglik")) - independent_loglik(data)
  x <- rbind(data$train, data$test)
  set.seed(1)
  halves <- lapply(split(seq_len(nrow(x)), sample(nrow(x)) %% 2L), function(rows) x[rows, ])
  for (layer in list(c(10, 0), c(10, 5), c(10, 10), c(30, 30))) {
    fit <- fit_of(data$train, nhidden = layer[1L], linear = layer[2L])
    short <- short_of(fit, data$train)
    left <- !is.na(short$fidelity)
    fidelity <- diag(stats::cor(predict(fit, data$test)[, left], predict(short, data$test)[, left]))
    fits <- lapply(halves, fit_of, nhidden = layer[1L], linear = layer[2L])
    kept <- Map(function(fit, half) standardised(short_of(fit, half)) != 0, fits, halves)
    largest <- lapply(fits, function(fit) apply(-abs(standardised(fit)), 2L, rank) <= 50)
    table_row(name, layer[1L], layer[2L], sum(left), min(fidelity), stats::median(fidelity),
              gain(short), gain(fit), recurrence(kept), recurrence(largest))
  }
}

# Eight factors in 1,000 genes. Neighbours share a quarter of the smaller one's genes, the first
# three pairs are correlated, and the noise is Student's t on 4 degrees of freedom.
planted_factors <- function(n = 300L, p = 1000L) {
  sizes <- c(100, 80, 60, 60, 50, 40, 30, 25)
  strengths <- c(1, 0.7, 0.9, 0.5, 0.8, 0.6, 0.45, 0.6)
  ends <- cumsum(sizes - c(0, round(sizes[-1L] / 4)))
  is_member <- outer(seq_len(p), ends, "<=") & outer(seq_len(p), ends - sizes, ">")
  loadings <- is_member * rep(strengths, each = p) * stats::runif(8L * p, 0.5, 1.5) *
    ifelse(stats::runif(8L * p) < 0.3, -1, 1)
  pairs <- Matrix::bdiag(lapply(c(0.6, 0.6, 0.4, 0), function(r) stats::toeplitz(c(1, r))))
  scores <- matrix(stats::rnorm(n * 8L), n) %*% chol(as.matrix(pairs))
  x <- tcrossprod(scores, loadings) + stats::rt(n * p, 4) / sqrt(2)
  list(x = x * rep(exp(stats::rnorm(p, 0, 0.3)), each = n), is_member = is_member)
}

table_header("Planted factors, 20 linear units by cross-validation", "Units left", "Precision",
             "Recall")
draws <- vapply(seq_len(sized(10L, 1L)), function(seed) {
  set.seed(seed)
  planted <- planted_factors()
  cv <- suppressWarnings(cv.rbmnet(planted$x, nhidden = 20, linear = TRUE))
  found <- standardised(short_of(cv, planted$x, size = Inf)) != 0
  shared <- crossprod(planted$is_member, found)
  hits <- sum(shared[cbind(1:8, clue::solve_LSAP(shared, maximum = TRUE))])
  c(sum(colSums(found) > 0), hits / sum(found), hits / sum(planted$is_member))
}, numeric(3L))
do.call(table_row, as.list(apply(draws, 1L, stats::median)))

table_header("500 permuted decoys in brca_rnaseq_3k", "Units", "% with a weight", "% that pass",
             "% in the worst unit")
set.seed(1)
x <- trimmed(cohort("brca_rnaseq_3k")$x)
x <- unname(cbind(x, apply(x[, sample(ncol(x), 500L)], 2L, sample)))
decoy_share <- function(fit) 100 * colMeans(utils::tail(standardised(fit), 500L) != 0)
for (linear in c(FALSE, TRUE)) {
  fit <- fit_of(x, linear = linear)
  passed <- decoy_share(short_of(fit, x, size = Inf))
  table_row(if (linear) "linear" else "binary", mean(decoy_share(fit)), mean(passed), max(passed))
}

table_header("Pure noise", "Data", "Samples", "Features", "Linear", "Units with weights",
             "Units that keep a feature")
noise <- list(normal = stats::rnorm, `Student's t, 4` = function(count) stats::rt(count, 4),
              `calls, 10%` = function(count) stats::rbinom(count, 1L, 0.1))
for (kind in names(noise)) {
  for (shape in sized(list(c(150, 3000), c(300, 1000), c(60, 200)), list(c(60, 200)))) {
    for (linear in c(FALSE, if (!startsWith(kind, "calls")) TRUE)) {
      counts <- vapply(seeds, function(seed) {
        set.seed(seed)
        x <- matrix(noise[[kind]](prod(shape)), shape[1L])
        fit <- suppressWarnings(fit_of(x, linear = linear))
        c(fit$nunits, if (fit$nunits > 0L) suppressWarnings(short_of(fit, x))$nunits else 0L)
      }, integer(2L))
      table_row(kind, shape[1L], shape[2L], linear, sum(counts[1L, ]), sum(counts[2L, ]))
    }
  }
}

table_header("Switches among ten binary units", "Cohort", "Switches", "Largest separation",
             "Switches in Gaussian data of its covariance", "Largest separation there")
for (name in expression_cohorts) {
  data <- split_cohort(name)
  x <- rbind(data$train, data$test)
  set.seed(1)
  twin <- matrix(stats::rnorm(nrow(x)^2), nrow(x)) %*% scale(x, scale = FALSE) / sqrt(nrow(x) - 1)
  shapes <- lapply(list(x, twin), function(own) {
    units <- summary(fit_of(own), newx = own)$units
    list(sum(units$shape == "switch", na.rm = TRUE), max(units$separation, na.rm = TRUE))
  })
  do.call(table_row, c(name, shapes[[1L]], shapes[[2L]]))
}
