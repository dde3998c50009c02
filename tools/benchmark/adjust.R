# Covariates, transforms, and scoring another cohort. Every fourth tumour is held out.

source("tools/benchmark/common.R")

quietly <- function(work) {
  set.seed(1)
  suppressMessages(suppressWarnings(work))
}

# Each live unit's R^2 with the groups.
explained_by <- function(links, groups) {
  links <- links[, apply(links, 2L, stats::sd) > 0, drop = FALSE]
  apply(links, 2L, function(link) summary(stats::lm(link ~ groups))$r.squared)
}

# At the lambda with the best held-out likelihood.
type_row <- function(name, x, type, is_adjusted, offset = FALSE) {
  held <- held_out_rows(x)
  covariates <- if (is_adjusted) type
  time <- seconds(fit <- quietly(rbmnet(x[-held, ], covariates = covariates[-held],
                                        offset = offset, nlambda = sized(10L, 3L))))
  on_held <- function(method, ...) {
    method(fit, x[held, ], ..., newcovariates = covariates[held])
  }
  scores <- on_held(assess.rbmnet)
  best <- scores[which.max(scores$loglik), ]
  shares <- explained_by(on_held(predict, best$lambda), type[held])
  table_row(name, sprintf("%.1f", best$null.loglik), sprintf("%.1f", best$loglik), length(shares),
            stats::median(shares), max(shares, 0), time)
}

table_header("Units that restate tumour type", "Fit", "Null log-likelihood", "Log-likelihood",
             "Units", "Median R^2", "Largest R^2", "Time (s)")
pancan <- cohort("pancan_rnaseq_3k")
x <- pancan$x[, seq_len(sized(ncol(pancan$x), 500L))]
type_row("pancan_rnaseq_3k", x, pancan$label, FALSE)
type_row("with covariates", x, pancan$label, TRUE)
training <- -held_out_rows(x)
means <- rowsum(x[training, ], pancan$label[training]) / as.vector(table(pancan$label[training]))
type_row("type regressed out by hand", x - unname(means[pancan$label, ]), pancan$label, FALSE)

mutations <- cohort("pancan_mut")
x <- mutations$x[, order(-Matrix::colSums(mutations$x))[seq_len(sized(1000L, 30L))]]
type_row("pancan_mut, the most mutated genes", x, mutations$label, FALSE)
type_row("with covariates", x, mutations$label, TRUE)
type_row("with the burden offset", x, mutations$label, FALSE, "burden")
type_row("with both", x, mutations$label, TRUE, "burden")

table_header("Memory of a sparse Gaussian fit, 20,000 x 5,000 with 2% stored", "Covariates",
             "Memory (MB)", "Time (s)")
cells <- abs(quietly(Matrix::rsparsematrix(sized(20000L, 2000L), 5000L, 0.02)))
for (levels in c(0L, 10L)) {
  run <- measure_afresh(function(x, levels) {
    batch <- if (levels > 0L) gl(levels, 1L, nrow(x))
    nobs(suppressWarnings(rbmnet(x, covariates = batch, nhidden = 4L, lambda = 0.1,
                                 transform = "none")))
  }, cells, levels, packages = "Matrix")
  table_row(paste(levels, "batches"), run$megabytes, run$seconds)
}

table_header("A path on pancan_rnaseq_3k beside a covariate of 30 levels", "Missing cells (%)",
             "Time (s)", "Against none")
complete <- trimmed(pancan$x)
batch <- gl(30L, 1L, nrow(complete))
holed <- replace(complete, quietly(stats::runif(length(complete))) < 0.02, NA)
path_of <- function(x) function() quietly(rbmnet(x, covariates = batch, nlambda = 10L))
times <- median_seconds(complete = path_of(complete), holed = path_of(holed))
table_row(0L, times[["complete"]], 1)
table_row(2L, times[["holed"]], times[["holed"]] / times[["complete"]])

table_header("assess.rbmnet() of 10,000 tumours at three lambdas", "Covariates", "Memory (MB)",
             "Against the input", "Time (s)")
many <- complete[rep_len(seq_len(nrow(complete)), sized(10000L, 600L)), ]
rownames(many) <- NULL
for (groups in list(NULL, batch)) {
  fit <- quietly(rbmnet(complete, covariates = groups, lambda = c(0.2, 0.1, 0.05)))
  run <- measure_afresh(function(fit, x, groups) assess.rbmnet(fit, x, newcovariates = groups),
                        fit, many, if (!is.null(groups)) rep_len(groups, nrow(many)))
  table_row(paste(nlevels(groups), "batches"), run$megabytes,
            run$megabytes * 2^20 / (8 * length(many)), run$seconds)
}

table_header("Cross-validation of pancan_rnaseq_3k on a cluster of two workers", "ntop",
             "Sent to each (MB)", "Against the input")
cluster <- parallel::makeCluster(2L)
future::plan(future::cluster, workers = cluster)
# Each worker notes the size of what it is given.
invisible(parallel::clusterEvalQ(cluster, {
  note <- quote(saveRDS(length(serialize(list(tasks, job), NULL)), file.path(tempdir(), "sent")))
  trace("run_batch", note, print = FALSE, where = asNamespace("rbmnet"))
}))
for (ntop in c(Inf, 300)) {
  quietly(cv.rbmnet(complete, nhidden = 2L, lambda = 0.1, nfolds = 4L, ntop = ntop,
                    parallel = TRUE))
  sent <- max(as.numeric(parallel::clusterEvalQ(cluster, readRDS(file.path(tempdir(), "sent")))))
  table_row(ntop, sent / 2^20, sent / (8 * length(complete)))
}
future::plan(future::sequential)
parallel::stopCluster(cluster)

table_header("Cross-validation of brca_meth27", "Transform", "Gain at lambda.min", "Units")
for (transform in c("none", "mvalue")) {
  cv <- quietly(cv.rbmnet(cohort("brca_meth27")$x, transform = transform, nhidden = 6L,
                          nlambda = 8L, nfolds = 3L))
  table_row(transform, cv$cvm.null - min(cv$cvm), cv$rbmnet.fit$nunits[cv$index[1L]])
}

table_header("Held-out tumours of brca_rnaseq_3k, scored again", "Scoring", "Least correlation",
             "States that agree (%)")
agreement_row <- function(name, found, expected) {
  table_row(name, min(diag(stats::cor(found, expected))), 100 * mean((found > 0) == (expected > 0)))
}
brca <- cohort("brca_rnaseq_3k")
held <- held_out_rows(brca$x)
basal <- brca$x[held[grepl("^Basal", brca$label[held])], ]
plain <- quietly(rbmnet(brca$x[-held, ], nhidden = 6L, lambda = 0.1))
ranked <- quietly(rbmnet(brca$x[-held, ], nhidden = 6L, lambda = 0.1, transform = "rank"))
agreement_row("basal alone, rescaled", quietly(predict(plain, basal, rescale = TRUE)),
              predict(plain, basal))
agreement_row("basal alone, distorted, by rank", predict(ranked, exp(basal)),
              predict(ranked, basal))
count <- round(ncol(brca$x) * 2 / 3)
platforms <- list("a random third absent" = quietly(sample(ncol(brca$x), count)),
                  "the faintest third absent" = order(-colMeans(brca$x))[seq_len(count)])
for (name in names(platforms)) {
  found <- quietly(predict(ranked, exp(brca$x[held, platforms[[name]]]), absent = "missing"))
  agreement_row(paste0("distorted, ", name, ", by rank"), found, predict(ranked, brca$x[held, ]))
}
