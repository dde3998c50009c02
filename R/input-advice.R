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

warn_of_counts <- function(x, title) {
  x <- x[evenly_spaced(seq_len(nrow(x)), 200L), evenly_spaced(seq_len(ncol(x)), 2000L),
         drop = FALSE]
  limits <- value_range(x)
  if (limits[1L] < 0 || limits[2L] < 30) {
    return(invisible())
  }
  depth <- Matrix::rowSums(x, na.rm = TRUE)
  depth <- depth[depth > 0]
  has_uneven_depth <- max(depth) > 3 * min(depth) && all_values(x, function(v) v == round(v))
  is_skewed <- limits[2L] > 1000 && limits[2L] > 20 * mean(stored_values(x), na.rm = TRUE)
  if (ncol(x) >= 10L && (has_uneven_depth || is_skewed)) {
    warn(title, " looks like raw counts, so the units would follow sequencing depth and a few ",
         "large values. Normalise for depth and take logs, as in log2(1e6 * x / rowSums(x) + 1).")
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
