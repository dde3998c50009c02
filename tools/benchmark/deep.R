# The held-out accuracy of dbnet() with its defaults: on TCGA cohorts beside cv.glmnet(), and the
# experiment of Swersky et al. on Fashion-MNIST.
#
#   Rscript tools/benchmark/deep.R [tcga] [few] [fashion]
#
# It needs glmnet, survival and Debian's dataset-fashion-mnist (or its files in RBMNET_FASHION).

source("tools/benchmark/common.R")

seeds <- seq_len(sized(3L, 1L))

# "median (least to most)"
spread <- function(values, digits) {
  ends <- formatC(c(stats::median(values), range(values)), digits, format = "f")
  sprintf("%s (%s to %s)", ends[1L], ends[2L], ends[3L])
}

# Every fourth row is held out. Mutation cohorts keep the genes mutated five times in the others.
split_task <- function(name, is_survival) {
  data <- cohort(name)
  y <- if (is_survival) survival::Surv(data$time, data$event) else data$label
  test <- held_out_rows(data$x)
  x <- data$x
  if (methods::is(x, "sparseMatrix")) x <- x[, Matrix::colSums(x[-test, ]) >= 5]
  scored <- test[!is.na(y[test])]
  list(x = x[-test, ], y = y[-test], newx = x[scored, ], newy = y[scored])
}

keep_labels <- function(y, share) {
  labelled <- which(!is.na(y))
  y[sample(labelled, round((1 - share) * length(labelled)))] <- NA
  y
}

# Concordance of a risk, or the share of classes that are right.
score <- function(predicted, truth) {
  if (!survival::is.Surv(truth)) {
    return(mean(as.character(predicted) == as.character(truth)))
  }
  survival::concordance(truth ~ as.vector(predicted), reverse = TRUE)$concordance
}

dbnet_score <- function(task, ...) {
  net <- suppressWarnings(dbnet(task$x, task$y, ...))
  score(predict(net, task$newx, if (is.null(net$classes)) "link" else "class"), task$newy)
}

# glmnet refuses times of 0, and a class with fewer than two members in any fold's training set.
glmnet_score <- function(task) {
  is_survival <- survival::is.Surv(task$y)
  rows <- which(!is.na(task$y))
  if (is_survival) {
    y <- survival::Surv(task$y[rows, "time"] + 0.5, task$y[rows, "status"])
  } else {
    rows <- rows[table(task$y)[task$y[rows]] >= 3L]
    y <- droplevels(task$y[rows])
  }
  folds <- rank(if (is_survival) y[, "status"] else y, ties.method = "random") %% 5L + 1L
  fit <- suppressWarnings(glmnet::cv.glmnet(task$x[rows, ], y, alpha = 0.5, foldid = folds,
                                            family = if (is_survival) "cox" else "multinomial"))
  type <- if (is_survival) "link" else "class"
  score(stats::predict(fit, task$newx, s = "lambda.min", type = type), task$newy)
}

compare_on <- function(title, name, is_survival) {
  whole <- split_task(name, is_survival)
  for (share in c(1, 0.1)) {
    scores <- vapply(seeds, function(seed) {
      set.seed(seed)
      task <- replace(whole, "y", list(keep_labels(whole$y, share)))
      frozen <- finetune.control(maxit = 0)
      with_seed <- function(work) {
        set.seed(seed)
        work
      }
      c(with_seed(dbnet_score(task)), with_seed(dbnet_score(task, finetune = frozen)),
        with_seed(glmnet_score(task)))
    }, numeric(3L))
    cells <- apply(scores, 1L, spread, 3L)
    table_row(title, paste0(100 * share, "%"), cells[1L], cells[2L], cells[3L])
  }
}

tcga_table <- function() {
  table_header("TCGA", "Task", "Labels", "dbnet()", "Frozen layers", "cv.glmnet()")
  compare_on("Tumour type, accuracy", "pancan_rnaseq_3k", FALSE)
  compare_on("Glioma survival, concordance", "glioma_mut", TRUE)
}

# Two labels a class are too few to cross-validate, so glmnet is read at its last lambda.
few_label_scores <- function(data, draw) {
  y <- droplevels(data$train.label)
  is_known <- !is.na(data$test.label)
  set.seed(draw)
  rows <- unlist(lapply(split(seq_along(y), y), sample, 2L))
  task <- list(x = data$train, y = replace(y, -rows, NA), newx = data$test[is_known, ],
               newy = data$test.label[is_known])
  peer <- suppressWarnings(glmnet::glmnet(task$x[rows, ], y[rows], "multinomial", alpha = 0.5))
  c(dbnet_score(task),
    score(stats::predict(peer, task$newx, s = min(peer$lambda), type = "class"), task$newy))
}

few_labels_table <- function() {
  table_header("Two labels a class on 1,000 genes: mean accuracy of 16 draws (and the worst)",
               "Data", "dbnet()", "glmnet()")
  for (name in expression_cohorts) {
    data <- split_cohort(name, count = 1000L)
    scores <- vapply(seq_len(sized(16L, 2L)), few_label_scores, numeric(2L), data = data)
    cells <- sprintf("%.2f (%.2f)", rowMeans(scores), apply(scores, 1L, min))
    table_row(name, cells[1L], cells[2L])
  }
}

read_idx <- function(name, header, count) {
  folder <- Sys.getenv("RBMNET_FASHION", "/usr/share/datasets/fashion-mnist")
  file <- gzfile(file.path(folder, paste0(name, "-ubyte.gz")), "rb")
  on.exit(close(file))
  as.integer(readBin(file, "raw", header + count)[-seq_len(header)])
}

read_fashion <- function(part, count) {
  pixels <- read_idx(paste0(part, "-images-idx3"), 16L, count * 784L)
  list(matrix(pixels / 255, count, byrow = TRUE),
       factor(read_idx(paste0(part, "-labels-idx1"), 8L, count)))
}

fashion_table <- function() {
  task <- c(read_fashion("train", sized(10000L, 300L)), read_fashion("t10k", 10000L))
  names(task) <- c("x", "y", "newx", "newy")
  models <- list(RBM = list(), SpRBM = list(sparsity = 0.1), CaRBM = list(cardinality = 10))
  table_header("Fashion-MNIST, test error in %", "Model", paste("Seeds", toString(seeds)), "Mean")
  for (name in names(models)) {
    errors <- vapply(seeds, function(seed) {
      set.seed(seed)
      options <- c(list(task, layers = 100, x.family = "binomial"), models[[name]])
      100 * (1 - do.call(dbnet_score, options))
    }, 0)
    table_row(name, toString(sprintf("%.2f", errors)), sprintf("%.2f", mean(errors)))
  }
}

tables <- list(tcga = tcga_table, few = few_labels_table, fashion = fashion_table)
wanted <- commandArgs(trailingOnly = TRUE)
if (length(wanted) == 0L) wanted <- names(tables)
for (name in match.arg(wanted, names(tables), several.ok = TRUE)) tables[[name]]()
