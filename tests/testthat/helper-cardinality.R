# Oracles for the cardinality chain, for one sample each.

chain_by_enumeration <- function(a, l, least, most, states) {
  states <- states[rowSums(states) >= least & rowSums(states) <= most, , drop = FALSE]
  scores <- drop(states %*% a)
  weights <- exp(scores - max(scores))
  p <- weights / sum(weights)
  means <- colSums(states * p)
  centred <- sweep(states, 2L, means)
  list(means = means, log.normalizer = max(scores) + log(sum(weights)), states = states, p = p,
       product = colSums(centred * p * drop(centred %*% l)))
}

all_binary_states <- function(units) {
  unname(as.matrix(expand.grid(rep(list(0:1), units))))
}

chain_in_log_space <- function(a, least, most) {
  add <- function(x, y) pmax(x, y) + log1p(exp(-abs(x - y)))
  total <- function(x) max(x) + log(sum(exp(x - max(x))))
  never <- -1e300
  forward <- matrix(never, most + 1L, length(a) + 1L)
  forward[1L, 1L] <- 0
  for (j in seq_along(a)) {
    forward[, j + 1L] <- add(forward[, j], c(never, forward[-(most + 1L), j]) + a[j])
  }
  backward <- ifelse(0:most >= least, 0, never)
  log_z <- total(forward[, length(a) + 1L] + backward)
  log_means <- a
  for (j in rev(seq_along(a))) {
    if_on <- c(backward[-1L], never) + a[j]
    log_means[j] <- total(forward[, j] + if_on) - log_z
    backward <- add(backward, if_on)
  }
  list(log.means = log_means, log.normalizer = log_z)
}
