# The model in plain R, from coef() alone, by enumeration of the hidden states.

oracle_parameters <- function(fit, s, ...) {
  hidden <- as.matrix(coef(fit, s = s, ...))
  visible <- coef(fit, s = s, layer = "visible", ...)
  list(w = unname(hidden[-1L, , drop = FALSE]), c = unname(hidden[1L, ]), b = visible$bias,
       sd = visible$sd, binomial = visible$family == "binomial")
}

oracle_states <- function(units, least = 0, most = units) {
  states <- unname(as.matrix(expand.grid(rep(list(0:1), units))))
  states[rowSums(states) >= least & rowSums(states) <= most, , drop = FALSE]
}

log_sum_exp <- function(x) max(x) + log(sum(exp(x - max(x))))

# A_i((Wh)_i), features by states.
oracle_integrals <- function(model, states, offset = 0) {
  t <- model$w %*% t(states)
  b <- model$b + offset
  integrals <- b * t + model$sd^2 * t^2 / 2 + log(2 * pi * model$sd^2) / 2
  integrals[model$binomial, ] <- log1p(exp(b + t))[model$binomial, ]
  integrals
}

# log p(h) + log Z
oracle_hidden_energy <- function(model, states, offset = 0) {
  drop(states %*% model$c) + colSums(oracle_integrals(model, states, offset))
}

# log p(observed cells, h) + log Z
oracle_joint <- function(model, states, v, offset = 0) {
  seen <- !is.na(v)
  b <- model$b + offset
  own <- ifelse(model$binomial, b * v, -(v - b)^2 / (2 * model$sd^2))
  drop(states %*% (model$c + crossprod(model$w[seen, , drop = FALSE], v[seen]))) + sum(own[seen]) +
    colSums(oracle_integrals(model, states, offset)[!seen, , drop = FALSE])
}

oracle_infer <- function(model, states, x, offset = numeric(nrow(x))) {
  rows <- lapply(seq_len(nrow(x)), function(n) {
    joint <- oracle_joint(model, states, x[n, ], offset[n])
    total <- log_sum_exp(joint)
    c(total - log_sum_exp(oracle_hidden_energy(model, states, offset[n])),
      exp(joint - total) %*% states)
  })
  rows <- do.call(rbind, rows)
  list(loglik = rows[, 1L], means = rows[, -1L, drop = FALSE])
}

# All of the objective but the elastic net.
oracle_loss <- function(model, states, x, offset = numeric(nrow(x)), sparsity = NULL, weight = 0) {
  inferred <- oracle_infer(model, states, x, offset)
  b <- model$b[model$binomial] + mean(offset)
  loss <- -mean(inferred$loglik) + sum(log1p(exp(b)) - b / 2) / nrow(x)
  if (is.null(sparsity)) {
    return(loss)
  }
  on <- colMeans(inferred$means)
  off <- 1 - sparsity
  loss + weight * sum(sparsity * log(sparsity / on) + off * log(off / (1 - on)))
}

central_differences <- function(model, part, loss, step = 1e-5) {
  gradient <- model[[part]]
  for (at in which(!is.na(gradient))) {
    moved <- function(by) {
      model[[part]][at] <- model[[part]][at] + by
      loss(model)
    }
    gradient[at] <- (moved(step) - moved(-step)) / (2 * step)
  }
  gradient
}

# The optimality conditions, with the gradient by finite differences.
expect_stationary <- function(fit, x, s, states = oracle_states(fit$nhidden), ..., factor = 1,
                              lower = -Inf, upper = Inf, gamma = 1, within = 1e-4) {
  model <- oracle_parameters(fit, s, gamma = gamma)
  loss <- function(model) oracle_loss(model, states, x, ...)
  spread <- sqrt(colMeans(sweep(x, 2L, colMeans(x, na.rm = TRUE))^2, na.rm = TRUE))
  scale <- if (fit$settings$standardize) ifelse(model$binomial, 1, spread) else 1
  w <- model$w
  slope <- central_differences(model, "w", loss) + s * factor * (1 - fit$alpha) * scale^2 * w
  l1 <- gamma * s * factor * fit$alpha * scale
  rightward <- (slope + ifelse(w >= 0, 1, -1) * l1)[w < upper - 1e-9 & (gamma == 1 | w != 0)]
  leftward <- (slope + ifelse(w > 0, 1, -1) * l1)[w > lower + 1e-9 & (gamma == 1 | w != 0)]
  testthat::expect_gt(sum(w != 0), 0)
  testthat::expect_lt(max(-rightward, leftward), within)
  others <- lapply(c("c", "b", "sd"), function(part) central_differences(model, part, loss))
  testthat::expect_lt(max(abs(unlist(others)), na.rm = TRUE), within)
}

# Two binary causes, each of which moves a third of the features.
caused_data <- function(family, n = 50L, p = 9L, seed = 1L) {
  withr::local_seed(seed)
  causes <- matrix(stats::rbinom(2L * n, 1L, 0.35), n)
  shift <- cbind(causes, 0)[, rep_len(1:3, p)]
  x <- if (family == "gaussian") {
    sweep(2.5 * shift + stats::rnorm(n * p), 2L, seq(0.5, 2, length.out = p), "*") + 1
  } else {
    matrix(stats::rbinom(n * p, 1L, stats::plogis(5 * shift - 2.5)), n)
  }
  structure(x, dimnames = list(paste0("s", seq_len(n)), paste0(substr(family, 1L, 1L), seq_len(p))))
}

tight_fit <- function(x, ..., nhidden = 2L, lambda = 0.03) {
  rbmnet(x, ..., nhidden = nhidden, lambda = lambda, control = rbmnet.control(thresh = 1e-7))
}

planted_support_data <- function(family, seed, n = 200L, p = 4000L, modules = 8L, size = 50L) {
  withr::local_seed(seed)
  causes <- matrix(stats::rbinom(n * modules, 1L, 0.35), n)
  signs <- matrix(0, p, modules)
  signs[cbind(seq_len(modules * size), rep(seq_len(modules), each = size))] <-
    sample(c(-1, 1), modules * size, replace = TRUE)
  shift <- tcrossprod(causes - 0.35, signs)
  x <- if (family == "gaussian") {
    1.2 * shift + stats::rnorm(n * p)
  } else {
    matrix(stats::rbinom(n * p, 1L, stats::plogis(2.4 * shift - 0.5)), n)
  }
  list(x = x, support = signs != 0)
}

best_support_f1 <- function(fit, support) {
  max(vapply(coef(fit), function(weights) {
    found <- as.matrix(weights[-1L, ] != 0)
    f1 <- 2 * crossprod(support, found) / outer(colSums(support), colSums(found), "+")
    mean(apply(f1, 1L, max))
  }, 0))
}
