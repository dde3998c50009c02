# Filling in scattered cells and a whole block, beside softImpute and ridge regression. Each method
# is scored by the share of the hidden cells' variance that it predicts, on standardised features.

source("tools/benchmark/common.R")

rank <- sized(30L, 3L)

explained <- function(filled, truth, is_hidden) {
  100 * (1 - sum((filled - truth)[is_hidden]^2) / sum(truth[is_hidden]^2))
}

# By the moments of the cells that are seen.
standardised <- function(x, is_hidden) {
  seen <- replace(x, is_hidden, NA)
  scale(x, colMeans(seen, na.rm = TRUE), apply(seen, 2L, stats::sd, na.rm = TRUE))
}

by_rbmnet <- function(holed, linear, train = holed) {
  fit <- rbmnet(train, nhidden = if (linear) rank else 10L, linear = linear, alpha = 1,
                lambda = 3 / nrow(train))
  predict(fit, holed, type = "reconstruction")
}

# The penalty is the one that best predicts a further tenth of the cells.
by_soft_impute <- function(holed) {
  fill <- function(x, lambda) {
    softImpute::complete(x, softImpute::softImpute(x, rank.max = rank, lambda = lambda))
  }
  is_spared <- !is.na(holed) & stats::runif(length(holed)) < 0.1
  lambdas <- softImpute::lambda0(holed) / 2^(3:6)
  scores <- vapply(lambdas, function(lambda) {
    explained(fill(replace(holed, is_spared, NA), lambda), holed, is_spared)
  }, 0)
  fill(holed, lambdas[which.max(scores)])
}

# From the features that are always seen to the others, with the penalty of least leave-one-out
# error.
by_ridge <- function(holed) {
  is_whole <- stats::complete.cases(holed)
  is_input <- colSums(is.na(holed)) == 0L
  parts <- svd(holed[is_whole, is_input])
  response <- holed[is_whole, !is_input]
  rotated <- crossprod(parts$u, response)
  lambdas <- mean(parts$d^2) * 2^(-6:6)
  errors <- vapply(lambdas, function(lambda) {
    kept <- parts$d^2 / (parts$d^2 + lambda)
    leverage <- 1 / nrow(response) + drop(parts$u^2 %*% kept)
    mean(((response - parts$u %*% (kept * rotated)) / (1 - leverage))^2)
  }, 0)
  slopes <- parts$v %*% (parts$d / (parts$d^2 + lambdas[which.min(errors)]) * rotated)
  holed[, !is_input] <- holed[, is_input] %*% slopes
  holed
}

compare <- function(work, x, is_hidden, methods) {
  truth <- standardised(x, is_hidden)
  cells <- lapply(methods, function(method) {
    time <- seconds(filled <- method(replace(truth, is_hidden, NA)))
    sprintf("%.1f (%.1f s)", explained(filled, truth, is_hidden), time)
  })
  do.call(table_row, c(list(work), unname(cells)))
}

set.seed(1)
table_header("A tenth of the cells hidden at random: variance predicted, %", "Data", "Ten binary",
             "30 linear", "softImpute")
for (name in expression_cohorts) {
  x <- split_cohort(name, count = 1000L)$train
  compare(name, x, array(stats::runif(length(x)) < 0.1, dim(x)),
          c(function(x) by_rbmnet(x, FALSE), function(x) by_rbmnet(x, TRUE), by_soft_impute))
}

table_header("A block of brca_multiomics hidden in every fourth tumour: variance predicted, %",
             "Block", "Ten binary", "30 linear", "softImpute", "Ridge")
omics <- cohort("brca_multiomics")
held <- held_out_rows(omics$x)
for (block in unique(as.character(omics$block))) {
  compare(block, omics$x, outer(seq_len(nrow(omics$x)) %in% held, omics$block == block, "&"),
          c(function(x) by_rbmnet(x, FALSE, x[-held, ]), function(x) by_rbmnet(x, TRUE, x[-held, ]),
            by_soft_impute, by_ridge))
}
