# Data that can be fitted, but probably is not what the user meant.

warn_of_layout <- function(x, title) {
  symbols <- colnames(x)
  if (is.null(symbols)) {
    return(invisible())
  }
  if (mean(is_tcga_barcode(utils::head(symbols, 100L))) > 0.5) {
    warn(title, " must have samples in rows, but its columns are named by TCGA barcodes (",
         list_some(symbols, 2L), "). Transpose it with t().")
  }
  repeated <- unique(symbols[duplicated(symbols) & !is.na(symbols) & nzchar(symbols)])
  if (length(repeated) > 0L) {
    warn(title, " repeats the feature names ", list_some(repeated), ". All columns are kept, the ",
         "later ones as ", repeated[1L], ".1 and so on; rename or merge them to avoid this.")
  }
}

evenly_spaced <- function(items, most) {
  items[unique(round(seq(1, length(items), length.out = min(most, length(items)))))]
}

warn_of_depth <- function(x, block, title) {
  if (block$family != "gaussian" || any(block$transform %in% c("logcpm", "mvalue", "rank"))) {
    return(invisible())
  }
  x <- x[evenly_spaced(seq_len(nrow(x)), 200L), evenly_spaced(seq_len(ncol(x)), 2000L),
         drop = FALSE]
  limits <- value_range(x)
  if (limits[1L] < 0) {
    return(invisible())
  }
  is_logged <- !is.null(block$transform) || limits[2L] < 30
  if (is_logged) warn_of_logged_depth(as.matrix(x), title) else warn_of_counts(x, limits[2L], title)
}

warn_of_counts <- function(x, largest, title) {
  depth <- Matrix::rowSums(x, na.rm = TRUE)
  depth <- depth[depth > 0]
  has_uneven_depth <- max(depth) > 3 * min(depth) && all_values(x, function(v) v == round(v))
  is_skewed <- largest > 1000 && largest > 20 * mean(stored_values(x), na.rm = TRUE)
  if (ncol(x) >= 10L && (has_uneven_depth || is_skewed)) {
    warn(title, " looks like raw counts, so the units would follow sequencing depth and a few ",
         'large values. Use `transform = "logcpm"`, or "log2" if they are already normalised.')
  }
}

# Between deep and shallow samples. In normalised TCGA cohorts it comes out below 2.
uneven_depth_ratio <- 5
# Among fewer features, one programme could move them all.
fewest_depth_features <- 50L

# After a logarithm, depth is a shift that nine in ten of a sample's well-expressed features share.
warn_of_logged_depth <- function(x, title) {
  center <- colMeans(x, na.rm = TRUE)
  expressed <- which(center >= stats::median(center, na.rm = TRUE))
  deviations <- t(x[, expressed, drop = FALSE]) - center[expressed]
  shift <- apply(deviations, 2L, stats::median, na.rm = TRUE)
  slopes <- colSums(t(deviations) * shift, na.rm = TRUE) / sum(shift^2, na.rm = TRUE)
  span <- diff(stats::quantile(shift, c(0.05, 0.95), na.rm = TRUE))
  ratio <- 2^(span * stats::quantile(slopes, 0.1, na.rm = TRUE))
  if (ncol(x) >= fewest_depth_features && isTRUE(ratio > uneven_depth_ratio)) {
    warn(title, " looks like logarithms of counts of very uneven sequencing depth, so the units ",
         'would follow depth. Give the counts themselves, with `transform = "logcpm"`.')
  }
}

warn_of_repeated_patients <- function(samples) {
  patients <- tcga_patient(as.character(samples))
  repeated <- unique(patients[duplicated(patients) & !is.na(patients)])
  if (length(repeated) > 0L) {
    warn("Samples are taken as independent, but `x` has several from ",
         count_of(length(repeated), "patient"), ": ", list_some(repeated),
         ". match_samples() keeps one aliquot of each.")
  }
}
