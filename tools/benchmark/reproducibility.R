# How far the units' top genes survive another seed, another order, and other samples.

source("tools/benchmark/common.R")

fit_ten <- function(x) {
  suppressMessages(rbmnet(x, nhidden = 10, lambda = 3 / nrow(x)))
}

# The names of each unit's 50 largest standardised weights.
top_genes <- function(fit) {
  table <- signatures(fit, n = 50)
  split(table$feature, table$unit, drop = TRUE)
}

# The share of a unit's top genes that its match has too, on average over ten units. The match is
# greedy: the pair that shares most is taken first.
overlap <- function(fit, other) {
  others <- top_genes(other)
  shared <- sapply(top_genes(fit), function(own) {
    vapply(others, function(genes) sum(genes %in% own), 0)
  })
  total <- 0
  while (any(shared > 0)) {
    best <- arrayInd(which.max(shared), dim(shared))
    total <- total + shared[best]
    shared[best[1L], ] <- shared[, best[2L]] <- 0
  }
  100 * total / (50 * 10)
}

top_variance <- function(name) {
  x <- trimmed(cohort(name)$x)
  x[, utils::head(order(-apply(x, 2L, stats::var)), 3000L)]
}

cohorts <- c(list(tcga_laml = tcga_laml$expression), sapply(expression_cohorts, top_variance))
table_header("Top genes shared between fits of ten binary units, %", "Data", "Other seeds",
             "Rows and columns shuffled", "5% of samples dropped", "Between halves", "Copies")
for (name in names(cohorts)) {
  x <- cohorts[[name]]
  fit <- fit_ten(x)
  found <- rowMeans(vapply(seeds, function(seed) {
    set.seed(seed)
    rows <- sample(nrow(x))
    part <- function(from, to) x[rows[ceiling(from * nrow(x) + 0.5):floor(to * nrow(x))], ]
    c(overlap(fit, fit_ten(x)), overlap(fit, fit_ten(x[rows, sample(ncol(x))])),
      overlap(fit, fit_ten(part(0, 0.95))), overlap(fit_ten(part(0, 0.5)), fit_ten(part(0.5, 1))))
  }, numeric(4L)))
  table_row(name, found[1L], found[2L], found[3L], found[4L], nrow(summary(fit)$copies))
}
