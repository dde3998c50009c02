# Three binary causes move ten features each. The last feature has a cause of its own, which an
# unsupervised layer has no reason to learn.
planted_labels <- function(n = 160, p = 50, seed = 1) {
  set.seed(seed)
  causes <- matrix(rbinom(n * 3, 1, 0.4), n)
  x <- matrix(rnorm(n * p), n, dimnames = list(paste0("s", seq_len(n)), paste0("g", seq_len(p))))
  x[, 1:30] <- x[, 1:30] + 3 * causes[, rep(1:3, each = 10)]
  list(x = x, causes = causes, class = c("a", "b", "c")[1 + causes[, 1] + causes[, 2]],
       lone = x[, p] > 0)
}

small_dbnet <- function(x, y = NULL, ..., layers = 4) {
  set.seed(1)
  dbnet(x, y, ..., layers = layers)
}
