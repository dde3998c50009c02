# Contrastive divergence in plain R, and a way to run the core's from a given model.

# A small problem with its model, whose Gaussian features come first and are standardised.
cd_problem <- function(gaussian = 3L, binomial = 3L, rows = 40L, units = 3L, offset = FALSE,
                       cardinality = c(0L, units)) {
  is_gaussian <- rep(c(TRUE, FALSE), c(gaussian, binomial))
  count <- length(is_gaussian)
  weights <- matrix(stats::rnorm(count * units), count) * ifelse(is_gaussian, 0.8, 1.6)
  model <- list(weights = weights, hidden.bias = numeric(units),
                visible.bias = -rowSums(weights) / 2, sd = ifelse(is_gaussian, 0.9, NA))
  problem <- list(is_gaussian = is_gaussian, model = model, cardinality = cardinality,
                  weights = rep(1, rows), offset = stats::rnorm(rows) * offset / 2)
  x <- cd_draw_visible(problem, model, matrix(stats::rbinom(rows * units, 1L, 0.5), rows))
  x[, is_gaussian] <- scale(x[, is_gaussian]) * sqrt(rows / (rows - 1))
  problem$model$hidden.bias <- -drop(colMeans(x) %*% weights)
  c(problem, list(x = x))
}

cd_repeat_rows <- function(problem, times) {
  rows <- rep(seq_len(nrow(problem$x)), times)
  utils::modifyList(problem, list(x = problem$x[rows, ], weights = problem$weights[rows],
                                  offset = problem$offset[rows]))
}

cd_states <- function(problem) {
  states <- unname(as.matrix(expand.grid(rep(list(0:1), ncol(problem$model$weights)))))
  states[rowSums(states) >= problem$cardinality[1L] & rowSums(states) <= problem$cardinality[2L], ]
}

# The probability of each allowed hidden state, for each row of v.
cd_posterior <- function(problem, model, v) {
  inputs <- sweep(v %*% model$weights, 2L, model$hidden.bias, "+")
  odds <- exp(tcrossprod(inputs, cd_states(problem)))
  odds / rowSums(odds)
}

cd_draw_visible <- function(problem, model, h) {
  sd <- rep(model$sd, each = nrow(h))
  bias <- outer(problem$offset, model$visible.bias, "+")
  input <- tcrossprod(h, model$weights)
  v <- (stats::runif(length(input)) < stats::plogis(bias + input)) + 0
  v[!is.na(sd)] <- (bias + sd^2 * input + sd * stats::rnorm(length(input)))[!is.na(sd)]
  v
}

# Zhang's Algorithm 1 without its penalty, averaged over the rows.
cd_gradient <- function(problem, model, steps = 1L) {
  states <- cd_states(problem)
  v <- problem$x
  for (step in seq_len(steps)) {
    below <- cd_posterior(problem, model, v) %*% upper.tri(diag(nrow(states)))
    v <- cd_draw_visible(problem, model, states[rowSums(below < stats::runif(nrow(v))), ])
  }
  share <- problem$weights / sum(problem$weights)
  statistics <- function(v) {
    h <- share * cd_posterior(problem, model, v) %*% states
    list(weights = crossprod(v, h), hidden.bias = colSums(h), visible.bias = colSums(share * v),
         squares = colSums(share * (v - outer(problem$offset, model$visible.bias, "+"))^2))
  }
  Map(`-`, statistics(problem$x), statistics(v))
}

# The mean gradient that the KL term adds, for the weights and the hidden biases.
cd_sparsity_gradient <- function(problem, model, target, weight) {
  states <- cd_states(problem)
  posterior <- cd_posterior(problem, model, problem$x)
  means <- posterior %*% states
  activity <- colMeans(means)
  slope <- weight * (activity - target) / (activity * (1 - activity))
  pull <- posterior %*% (states * drop(states %*% slope)) - means * drop(means %*% slope)
  list(weights = -crossprod(problem$x, pull) / nrow(pull), hidden.bias = -colMeans(pull))
}

cd_prior_gradient <- function(problem, model) {
  ifelse(problem$is_gaussian, 0, 0.5 - stats::plogis(model$visible.bias)) / sum(problem$weights)
}

cd_core_data <- function(problem) {
  has_offset <- any(problem$offset != 0)
  block <- function(family, columns) {
    if (any(columns)) {
      list(list(x = problem$x[, columns, drop = FALSE], family = family, has.offset = has_offset))
    }
  }
  list(blocks = c(block("gaussian", problem$is_gaussian), block("binomial", !problem$is_gaussian)),
       weights = problem$weights, offset = if (has_offset) problem$offset else numeric())
}

# The model that the core reaches from the problem's own, with `converged` added.
cd_solve <- function(problem, lambda, ...) {
  count <- ncol(problem$x)
  units <- ncol(problem$model$weights)
  start <- c(problem$model, list(activity = rep(0.5, units), precision = rep(NA_real_, units)))
  start$weights <- methods::as(Matrix::Matrix(start$weights, sparse = TRUE), "generalMatrix")
  options <- unclass(rbmnet.control(method = "cd"))
  options[vapply(options, is.null, NA)] <- NA_real_
  options <- c(options, list(
    nhidden = ncol(start$weights), alpha = 1, lambda = lambda, nlambda = 1L, standardize = TRUE,
    lambda.min.ratio = NA_real_, penalty.factor = rep(1, count), emphasis = rep(1, count),
    lower.limits = rep(-Inf, count), upper.limits = rep(Inf, count), dfmax = Inf, relax = FALSE,
    sparsity = NA_real_, sparsity.weight = NA_real_, cardinality = as.integer(problem$cardinality),
    key = draw_key(), start = start, start.lambda = lambda
  ))
  path <- in_core(core_fit(cd_core_data(problem), utils::modifyList(options, list(...)), invisible))
  model <- path$models[[1L]]
  model$weights <- unname(as.matrix(model$weights))
  c(model, list(converged = path$converged))
}

# The change of each parameter in one step of the paper's algorithm, over the learning rate.
cd_core_update <- function(problem, lambda = 0, rate = 0.01, batch.size = nrow(problem$x), ...) {
  old <- problem$model
  new <- cd_solve(problem, lambda, l1 = "subgradient", epochs = 1L, batch.size = batch.size,
                  learning.rate = rate, momentum = 0, ...)
  changes <- c(Map(`-`, new[names(old)[1:3]], old[1:3]), list(squares = 2 * log(new$sd / old$sd)))
  lapply(changes, `/`, rate)
}

cd_with_each_build <- function(check) {
  for (kernels in instruction_sets) {
    withr::with_options(list(rbmnet.kernels = kernels), check())
  }
}

expect_cd_within <- function(actual, expected, within) {
  testthat::expect_lt(max(abs(actual - expected), na.rm = TRUE), within)
}
