# The default path on the cohorts that take too long for the tests.

source("tools/benchmark/common.R")

default_row <- function(name, x) {
  set.seed(1)
  seconds <- system.time(fit <- suppressMessages(rbmnet(x, nlambda = sized(30L, 3L))))[["elapsed"]]
  table_row(name, seconds, sum(fit$converged), max(fit$nunits), max(fit$dev.ratio))
}

table_header("Default paths", "Data", "Time (s)", "Lambdas converged", "Units",
             "Deviance explained")
default_row("brca_cn", cohort("brca_cn")$x)

omics <- cohort("brca_multiomics")
blocks <- lapply(split(seq_len(ncol(omics$x)), omics$block), function(j) omics$x[, j])
default_row("brca_multiomics joined with brca_mut", c(blocks, mutations = cohort("brca_mut")$x))
