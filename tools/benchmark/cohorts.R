# Default paths with many units, and on the largest cohorts.

source("tools/benchmark/common.R")

large_row <- function(work, x, nhidden) {
  run <- measure_afresh(function(x, nhidden) {
    fit <- suppressMessages(rbmnet(x, nhidden = nhidden, nlambda = sized(30L, 3L)))
    c(fit[c("nobs", "method", "converged")], features = nrow(fit$features))
  }, x, nhidden)
  fit <- run$value
  table_row(work, fit$nobs, fit$features, nhidden, fit$method, run$seconds, run$megabytes,
            paste(sum(fit$converged), "of", length(fit$converged)))
}

table_header("Larger default paths", "Data", "Rows", "Features", "Units", "Method", "Time (s)",
             "Memory (MB)", "Converged")
large_row("brca_rnaseq_3k", trimmed(cohort("brca_rnaseq_3k")$x), 64L)
glioma <- cohort("glioma_mut")$x
most_mutated <- order(Matrix::colSums(glioma), decreasing = TRUE)[1:2000]
large_row("glioma_mut, the most mutated genes", trimmed(glioma[, most_mutated]), 64L)
large_row("pancan_mut", trimmed(cohort("pancan_mut")$x), 10L)
large_row("brca_cn", trimmed(cohort("brca_cn")$x), 10L)
omics <- cohort("brca_multiomics")
blocks <- lapply(split(seq_len(ncol(omics$x)), omics$block), function(j) omics$x[, j])
large_row("brca_multiomics joined with brca_mut",
          c(blocks, mutations = trimmed(cohort("brca_mut")$x)), 10L)
