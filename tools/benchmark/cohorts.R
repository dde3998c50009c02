# Default paths on the largest cohorts, and the scoring of 20 units, beside version 0.1.0.
#
# RBMNET_RELEASE names a library for that version, which is installed there from git if need be.

source("tools/benchmark/common.R")

release_library <- function() {
  folder <- Sys.getenv("RBMNET_RELEASE", file.path(tools::R_user_dir("rbmnet", "cache"), "0.1.0"))
  if (!dir.exists(file.path(folder, "rbmnet"))) install_commit(release_commit, folder)
  folder
}

default_path <- function(x, nhidden) {
  fit <- suppressWarnings(suppressMessages(rbmnet(x, nhidden = nhidden, nlambda = sized(30L, 3L))))
  c(fit[c("nobs", "method", "converged")], features = nrow(fit$features))
}

# With a target, version 0.1.0 runs too.
large_row <- function(work, x, nhidden, target = NA) {
  run <- measure_afresh(default_path, x, nhidden)
  before <- NA
  if (!is.na(target)) {
    before <- measure_afresh(default_path, x, nhidden, first = release_library())$seconds
  }
  fit <- run$value
  table_row(work, fit$nobs, fit$features, nhidden, fit$method, run$seconds, before,
            before / run$seconds, target, run$megabytes,
            paste(sum(fit$converged), "of", length(fit$converged)))
}

table_header("Larger default paths", "Data", "Rows", "Features", "Units", "Method", "Time (s)",
             "0.1.0 (s)", "Times faster", "Target", "Memory (MB)", "Converged")
mutations <- trimmed(cohort("pancan_mut")$x)
large_row("pancan_mut", mutations, 10L, target = 4)
omics <- cohort("brca_multiomics")
blocks <- c(lapply(split(seq_len(ncol(omics$x)), omics$block), function(j) omics$x[, j]),
            mutations = trimmed(cohort("brca_mut")$x))
large_row("brca_multiomics joined with brca_mut", blocks, 10L, target = 4)
large_row("glioma_mut", trimmed(cohort("glioma_mut")$x), 10L)
large_row("brca_cn", trimmed(cohort("brca_cn")$x), 10L)

# The median gain over the null model, on every fourth tumour. A block need not have them all.
held_out_gain <- function(blocks) {
  tumours <- unique(unlist(lapply(blocks, rownames)))
  held <- tumours[held_out_rows(tumours)]
  part <- function(is_held) lapply(blocks, function(x) x[(rownames(x) %in% held) == is_held, ])
  train <- part(FALSE)
  test <- part(TRUE)
  stats::median(vapply(seeds, function(seed) {
    set.seed(seed)
    suppressWarnings(suppressMessages({
      scores <- assess.rbmnet(rbmnet(train, nlambda = sized(30L, 3L)), test)
    }))
    max(scores$loglik - scores$null.loglik)
  }, 0))
}

table_header("A faster path counts only at an equal held-out gain", "Data", "Gain", "0.1.0")
timed <- list(gbm_rsem = list(rna = trimmed(cohort("gbm_rsem")$x)),
              pancan_mut = list(mutations = mutations),
              `brca_multiomics joined with brca_mut` = blocks)
for (name in names(timed)) {
  table_row(name, measure_afresh(held_out_gain, timed[[name]])$value,
            measure_afresh(held_out_gain, timed[[name]], first = release_library())$value)
}

assessing_seconds <- function(data) {
  fit <- suppressWarnings(rbmnet(data$train, nhidden = 20L, alpha = 1, nlambda = 8L))
  seconds(suppressWarnings(assess.rbmnet(fit, data$test)))
}

table_header("assess.rbmnet() on eight lambdas with 20 units", "Data", "Time (s)", "0.1.0 (s)",
             "Times faster", "Target")
scored <- list(brca_rnaseq_3k = split_cohort("brca_rnaseq_3k", "gaussian"),
               binarised = binarised_cohort())
for (name in names(scored)) {
  now <- measure_afresh(assessing_seconds, scored[[name]])$value
  before <- measure_afresh(assessing_seconds, scored[[name]], first = release_library())$value
  table_row(name, now, before, before / now, 10)
}
