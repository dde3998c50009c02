# Ten components of 50 genes each, beside other factorisations. Every method is judged in the same
# way, by the scores that its cut weights give to standardised genes.
source("tools/benchmark/common.R")

count <- 10L
size <- 50L

# Each method returns genes x components: the weights of a score, on standardised genes.
short_units <- function(x, linear) {
  fit <- rbmnet(x, nhidden = count, alpha = 1, linear = linear, lambda = 3 / nrow(x))
  as.matrix(coef(shorten(fit, x, size))[-1L, ]) * fit$scale
}
methods <- list(
  "rbmnet, linear" = function(x) short_units(x, TRUE),
  "rbmnet, binary" = function(x) short_units(x, FALSE),
  "PCA, varimax" = function(x) {
    parts <- irlba::irlba(scale(x), count)
    unclass(stats::varimax(parts$v %*% diag(parts$d))$loadings)
  },
  "fastICA" = function(x) {
    parts <- irlba::irlba(scale(x), count)
    fastICA::fastICA(parts$v %*% diag(parts$d), count, method = "C")$S
  },
  "NMF (RcppML)" = function(x) {
    RcppML::nmf(t(x) - apply(x, 2L, min), count, verbose = FALSE)$w / apply(x, 2L, stats::sd)
  },
  "Sparse PCA (irlba)" = function(x) {
    suppressWarnings(irlba::ssvd(scale(x), count, n = size, maxit = 100L))$v
  }
)

cut_weights <- function(method, x) {
  varies <- apply(x, 2L, stats::sd) > 0
  weights <- matrix(0, ncol(x), count)
  weights[varies, ] <- method(x[, varies])
  weights * (apply(-abs(weights), 2L, rank, ties.method = "first") <= size)
}

# The held-out R^2 of all genes from the scores, and the accuracy of a linear discriminant.
held_out <- function(weights, data) {
  train <- scale(data$train)
  test <- scale(data$test, attr(train, "scaled:center"), attr(train, "scaled:scale"))
  weights <- weights[, colSums(weights != 0) > 0L]
  fitted <- test %*% weights %*% qr.solve(train %*% weights, train)
  known <- !is.na(data$train.label)
  rule <- MASS::lda((train %*% weights)[known, ], factor(data$train.label[known]))
  guess <- as.character(predict(rule, test %*% weights)$class)
  100 * c(1 - sum((test - fitted)^2) / sum(test^2), mean(guess == data$test.label, na.rm = TRUE))
}

# The share of genes that recur, with the halves' components paired greedily.
shared_genes <- function(method, x) {
  halves <- split(seq_len(nrow(x)), sample(rep_len(1:2, nrow(x))))
  genes <- lapply(halves, function(rows) cut_weights(method, x[rows, ]) != 0)
  overlap <- crossprod(genes[[1L]], genes[[2L]])
  total <- 0
  for (pair in seq_len(count)) {
    best <- arrayInd(which.max(overlap), dim(overlap))
    total <- total + overlap[best]
    overlap[best[1L], ] <- -1
    overlap[, best[2L]] <- -1
  }
  100 * total / (count * size)
}

judge <- function(seed, method, data) {
  set.seed(seed)
  time <- seconds(weights <- cut_weights(method, data$train))
  set.seed(seed)
  c(held_out(weights, data), shared_genes(method, rbind(data$train, data$test)),
    mean(colSums(weights != 0)), time)
}

for (name in expression_cohorts) {
  data <- split_cohort(name)
  table_header(name, "Method", "R^2, %", "Accuracy, %", "Genes shared, %", "Genes", "Seconds")
  for (method in names(methods)) {
    runs <- vapply(seeds, judge, numeric(5L), methods[[method]], data)
    do.call(table_row, c(list(method), as.list(apply(runs, 1L, stats::median))))
  }
}
