# Default paths on whole cohorts, and the scoring of 20 units.

source("tools/benchmark/common.R")

default_path <- function(blocks, ...) {
  suppressWarnings(suppressMessages(rbmnet(blocks, nlambda = sized(30L, 3L), ...)))
}

# Over the path's null model, on every fourth tumour. A block need not have them all.
held_out_gain <- function(blocks, ...) {
  tumours <- unique(unlist(lapply(blocks, rownames)))
  held <- tumours[held_out_rows(tumours)]
  part <- function(is_held) lapply(blocks, function(x) x[(rownames(x) %in% held) == is_held, ])
  scores <- suppressMessages(assess.rbmnet(default_path(part(FALSE), ...), part(TRUE)))
  max(scores$loglik - scores$null.loglik)
}

cohort_row <- function(work, blocks, ..., has_gain = TRUE) {
  run <- measure(fit <- default_path(blocks, ...))
  table_row(work, nobs(fit), nrow(fit$features), run[["seconds"]],
            paste(sum(fit$converged), "of", length(fit$converged)),
            if (has_gain) held_out_gain(blocks, ...) else NA)
}

whole <- function(name) {
  stats::setNames(list(trimmed(cohort(name)$x)), name)
}

table_header("Default paths on whole cohorts", "Data", "Rows", "Features", "Time (s)", "Converged",
             "Gain")
cohort_row("gbm_rsem", whole("gbm_rsem"))
cohort_row("brca_cn", whole("brca_cn"), has_gain = FALSE)
omics <- cohort("brca_multiomics")
blocks <- lapply(split(seq_len(ncol(omics$x)), omics$block), function(j) omics$x[, j])
cohort_row("brca_multiomics with brca_mut, as they are", c(blocks, whole("brca_mut")),
           offset = FALSE, transform = "none")
cohort_row("glioma_mut, no offset", whole("glioma_mut"), offset = FALSE, has_gain = FALSE)
cohort_row("pancan_mut, no offset", whole("pancan_mut"), offset = FALSE)
cohort_row("pancan_mut", whole("pancan_mut"), has_gain = FALSE)

table_header("assess.rbmnet() on eight lambdas with 20 units", "Data", "Time (s)")
scored <- list(brca_rnaseq_3k = split_cohort("brca_rnaseq_3k"), binarised = binarised_cohort())
for (name in names(scored)) {
  data <- scored[[name]]
  fit <- suppressWarnings(rbmnet(data$train, nhidden = 20L, alpha = 1, nlambda = 8L))
  table_row(name, seconds(suppressWarnings(assess.rbmnet(fit, data$test))))
}
