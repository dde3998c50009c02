# Time and memory beside scikit-learn, deepnet and glmnet, each taken in turn with ours.
#
# RBMNET_PYTHON names the Python that has scikit-learn; the default is Debian's.

source("tools/benchmark/common.R")

rounds <- sized(3L, 1L)
python <- Sys.getenv("RBMNET_PYTHON", "/usr/bin/python3")

fit_cd <- function(x, epochs) {
  control <- rbmnet.control(method = "cd", epochs = epochs, batch.size = 100, init = "random")
  suppressWarnings(rbmnet(x, family = "binomial", nhidden = 64, lambda = 0, offset = FALSE,
                          control = control))
}

one_more_epoch <- function(fit, extra) {
  (seconds(fit(1L + extra)) - seconds(fit(1L))) / extra
}

sklearn_epoch <- function(x, extra) {
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(c(dim(x), Matrix::which(x != 0, arr.ind = TRUE) - 1L), path)
  storage <- if (is.matrix(x)) "dense" else "sparse"
  output <- system2(python, c("tools/benchmark/sklearn_epoch.py", path, storage, extra), TRUE)
  stats::setNames(scan(text = output, quiet = TRUE), c("peer", "peer.memory", "rate"))
}

# The rate counts the five products of a dense epoch, so skipping zeros can take it past 100%.
epoch_row <- function(work, x, extra, peer_extra, target) {
  memory <- measure_afresh(fit_cd, x, 1L)$megabytes
  runs <- replicate(rounds, c(ours = one_more_epoch(function(epochs) fit_cd(x, epochs), extra),
                              sklearn_epoch(x, peer_extra)))
  run <- as.list(apply(runs, 1L, stats::median))
  share <- 5 * 2 * prod(dim(x), 64) / 1e9 / run$ours / run$rate
  table_row(work, "scikit-learn", run$ours, run$peer, run$peer / run$ours, target, memory,
            run$peer.memory, sprintf("%.0f%% of %.0f GFLOP/s", 100 * share, run$rate))
  invisible(run$ours)
}

deepnet_row <- function(x, ours) {
  if (!requireNamespace("deepnet", quietly = TRUE)) {
    return(table_row("The same", "deepnet, which is not installed", NA, NA, NA, NA, NA, NA, NA))
  }
  fit <- function(x, epochs) deepnet::rbm.train(x, 64L, numepochs = epochs, batchsize = 100L)
  memory <- measure_afresh(fit, x, 1L)$megabytes
  peer <- one_more_epoch(function(epochs) fit(x, epochs), 2L)
  table_row("The same", "deepnet", ours, peer, peer / ours, NA, NA, memory, NA)
}

# `ours` is called for binary and for linear units. The peer gets the rows that have a label.
path_rows <- function(work, name, x, label, ours, peer, times = rounds) {
  known <- !is.na(label)
  runs <- replicate(times, simplify2array(lapply(list(
    binary = measure_afresh(ours, x, FALSE),
    linear = measure_afresh(ours, x, TRUE),
    peer = measure_afresh(peer, x[known, ], droplevels(label[known]), packages = "glmnet")
  ), function(run) unlist(run[1:2]))))
  run <- apply(runs, 1:2, stats::median)
  for (units in c("binary", "linear")) {
    table_row(paste0(work, ", ", units), name, run[1L, units], run[1L, "peer"],
              run[1L, "peer"] / run[1L, units], 2, run[2L, units], run[2L, "peer"], NA)
  }
}

set.seed(1)
table_header("Speed beside the peers", "Work", "Peer", "Ours (s)", "Peer (s)", "Times faster",
             "Target", "Ours (MB)", "Peer (MB)", "Share of the matrix-product rate")
binary <- trimmed(matrix(stats::rbinom(1e7, 1L, 0.3) + 0, 500L))
ours <- epoch_row("A CD-1 epoch, 500 x 20,000 binary", binary, 30L, 4L, 7)
deepnet_row(binary, ours)
rm(binary)
mutations <- trimmed(cohort("pancan_mut")$x)
epoch_row("A CD-1 epoch, pancan_mut, sparse", mutations, sized(5L, 30L), 1L, 10)

gbm <- cohort("gbm_rsem")
path_rows("The default path, gbm_rsem", "glmnet", trimmed(gbm$x), gbm$label,
          function(x, linear) suppressWarnings(rbmnet(x, linear = linear)),
          function(x, y) glmnet::glmnet(x, y, family = "multinomial"),
          # A run of a second varies by more than the lead over the target.
          times = sized(7L, 1L))
path_rows("Cross-validation, gbm_rsem", "cv.glmnet", trimmed(gbm$x), gbm$label,
          function(x, linear) suppressWarnings(cv.rbmnet(x, linear = linear)),
          function(x, y) {
            suppressWarnings(glmnet::cv.glmnet(x, y, family = "multinomial", nfolds = 5L))
          })
