# A model with linear units in plain R. Given the binary units, its Gaussian features are
# multivariate normal, so this works over the features where the package works over the units.

# Two gradients and a switch, each of which moves a third of the features.
graded_data <- function(n = 70L, p = 12L, seed = 1L) {
  withr::local_seed(seed)
  first <- stats::rnorm(n)
  switch <- stats::rbinom(n, 1L, 0.35)
  causes <- cbind(first, 0.5 * first + stats::rnorm(n), 3 * switch + 0.3 * first)
  x <- sweep(1.5 * causes[, rep_len(1:3, p)] + stats::rnorm(n * p), 2L, seq_len(p) / 4, "*") + 2
  calls <- matrix(stats::rbinom(n * 4L, 1L, stats::plogis(4 * switch - 2)), n)
  list(rna = structure(x, dimnames = list(paste0("s", seq_len(n)), paste0("g", seq_len(p)))),
       calls = structure(calls, dimnames = list(paste0("s", seq_len(n)), paste0("m", 1:4))))
}

linear_parameters <- function(fit, s = NULL, ...) {
  c(oracle_parameters(fit, s, ...), list(gamma = coef(fit, s, layer = "units", ...)$precision))
}

# For each state of the binary units: its log weight, and the moments of the Gaussian features.
linear_mixture <- function(model, most = Inf, offset = 0) {
  linear <- !is.na(model$gamma)
  g <- !model$binomial
  b <- model$b + offset
  states <- if (all(linear)) matrix(0, 1L, 0L) else oracle_states(sum(!linear), 0, most)
  w <- model$w[g, linear, drop = FALSE]
  pull <- t(t(w) / model$gamma[linear])
  covariance <- solve(diag(1 / model$sd[g]^2) - tcrossprod(pull, w))
  t <- model$w[, !linear, drop = FALSE] %*% t(states)
  field <- b[g] / model$sd[g]^2 + drop(pull %*% model$c[linear]) + t[g, , drop = FALSE]
  logits <- (b + t)[!g, , drop = FALSE]
  weight <- drop(states %*% model$c[!linear]) + colSums(field * (covariance %*% field)) / 2 +
    colSums(log1p(exp(logits)))
  list(states = states, weight = weight - log_sum_exp(weight), means = covariance %*% field,
       covariance = covariance, rates = 1 / (1 + exp(-logits)))
}

# list(loglik, link, binary): the last has the binary units' posterior means.
linear_infer <- function(model, x, most = Inf, offset = 0) {
  g <- !model$binomial
  mixture <- linear_mixture(model, most, offset)
  rows <- lapply(seq_len(nrow(x)), function(n) {
    seen <- !is.na(x[n, g])
    gaps <- x[n, g][seen] - mixture$means[seen, , drop = FALSE]
    own <- mixture$covariance[seen, seen, drop = FALSE]
    scaled <- if (any(seen)) solve(own, gaps) else gaps
    calls <- x[n, !g] * log(mixture$rates) + (1 - x[n, !g]) * log1p(-mixture$rates)
    joint <- mixture$weight + colSums(calls, na.rm = TRUE) -
      (colSums(gaps * scaled) + determinant(2 * pi * own)$modulus[1L]) / 2
    chance <- exp(joint - log_sum_exp(joint))
    filled <- x[n, ]
    filled[g] <- (mixture$means + mixture$covariance[, seen, drop = FALSE] %*% scaled) %*% chance
    filled[!g] <- ifelse(is.na(filled[!g]), mixture$rates %*% chance, filled[!g])
    list(loglik = log_sum_exp(joint), link = model$c + drop(filled %*% model$w),
         binary = drop(chance %*% mixture$states))
  })
  lapply(c(loglik = 1L, link = 2L, binary = 3L), function(at) {
    do.call(rbind, lapply(rows, `[[`, at))
  })
}

# The linear units' means and second moments under the model.
linear_moments <- function(model, ...) {
  linear <- !is.na(model$gamma)
  mixture <- linear_mixture(model, ...)
  w <- model$w[!model$binomial, linear, drop = FALSE]
  gamma <- model$gamma[linear]
  means <- (model$c[linear] + crossprod(w, mixture$means)) / gamma
  within <- colSums(w * (mixture$covariance %*% w)) / gamma^2 + 1 / gamma
  list(first = drop(means %*% exp(mixture$weight)),
       second = drop(means^2 %*% exp(mixture$weight)) + within)
}

expect_linear_oracle <- function(fit, x, s = NULL, most = Inf) {
  model <- linear_parameters(fit, s)
  linear <- !is.na(model$gamma)
  truth <- linear_infer(model, if (is.list(x)) do.call(cbind, x) else x, most)
  found <- function(type) unname(cbind(predict(fit, x, s, type)))
  testthat::expect_equal(found("loglik"), truth$loglik)
  testthat::expect_equal(found("link"), truth$link)
  testthat::expect_equal(found("response"),
                         cbind(truth$binary, t(t(truth$link) / model$gamma)[, linear]))
  moments <- linear_moments(model, most)
  testthat::expect_lt(max(abs(moments$first), abs(moments$second - 1)), 1e-6)
}
