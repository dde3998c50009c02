# The record of what a block's data were. It is made once, from all the data, and is the block's
# entry in the `layout` of the input and of the fit. All later data are read and checked by it.
#   family, nfeatures, has.names
#   assay       the name of the container's matrix, or its position if it has none; else NULL
#   kind        of the values as they were given: see input-kind.R
#   transform   NULL for none
#   shares      for "logcpm" and the burden, each feature's share of a total: see input-totals.R
#   ranks       for "rank", the `center` and `scale` of each feature's normal scores
#   ignores.gaps  TRUE where a saved fit's totals or ranks took no account of missing cells
#   has.offset  and `burden`: see input-offset.R
# With the fit's `center` and `scale` it describes features and the cohort, never a single sample.

default_transforms <- c(counts = "logcpm", abundances = "log2", betas = "mvalue", other = "none")

# list(record, x), with `x` transformed. `source` is from read_blocks().
record_block <- function(source, title, family, transform, ntop) {
  check_feature_names(source$x, title)
  x <- unless_streamed(source$x, title, transform, ntop)
  # Of a block that stays on disk, the rest is checked as it is read.
  seen <- if (is_lazy(x)) pilot_of(x) else x
  # Calls take little room as a sparse matrix, and their burden needs them all.
  if (is_lazy(x) && check_block_values(seen, title, family) == "binomial") {
    seen <- x <- in_memory(x, title, sparse = TRUE)
  }
  limits <- value_range(seen)
  if (limits[1L] > limits[2L]) abort(title, " has only missing values. Check how it was read.")
  record <- list(family = check_block_values(seen, title, family, limits), nfeatures = ncol(x),
                 has.offset = FALSE, has.names = !is.null(colnames(x)), kind = "other")
  record$assay <- source$assay
  if (record$family == "binomial") {
    refuse_binomial_transform(transform, title)
    return(list(record = record, x = x))
  }
  pilot <- pilot_of(seen)
  record$kind <- kind_of_source(source, pilot, limits)
  if (is.null(transform)) {
    transform <- default_transforms[[record$kind]]
    report_default_transform(record$kind, pilot, limits, title)
  } else {
    refuse_second_logarithm(transform, source, pilot, title)
  }
  record$transform <- check_transform(transform)
  fit_transform(checked_values(x, record$transform, title, limits = limits), record, source$library,
                title)
}

# A block stays on disk if `ntop` can cut it by a pass over its columns. Otherwise it is read now.
unless_streamed <- function(x, title, transform, ntop) {
  if (!is_lazy(x) || ntop >= ncol(x)) {
    return(in_memory(x, title, "Give `ntop`, so that only the most variable features are held."))
  }
  if (identical(check_transform(transform), "rank")) {
    return(in_memory(x, title, paste('`ntop` cannot save this, because `transform = "rank"` needs',
                                     "whole samples. Use another transform, or fewer features.")))
  }
  x$room <- 3 * nrow(x) * ntop
  x
}

# A container that calls its matrix "counts" leaves no doubt, unless the values belie it.
kind_of_source <- function(source, pilot, limits) {
  is_counted <- identical(source$assay, "counts") && limits[1L] >= 0 && limits[2L] > 1 &&
    ncol(pilot) >= fewest_kind_features && !could_be_logarithms(pilot)
  if (is_counted) "counts" else kind_of_values(pilot, limits)
}

report_default_transform <- function(kind, pilot, limits, title) {
  if (kind != "other") {
    noun <- c(counts = "counts", abundances = "unlogged abundances", betas = "methylation betas")
    inform(title, " looks like ", noun[[kind]], ', so it takes `transform = "',
           default_transforms[[kind]], '"`. To fit it as it is, give `transform = "none"`.')
  } else if (limits[1L] >= 0 && limits[2L] < largest_logarithm && is_uneven(pilot, 5)) {
    inform(title, " is fitted as it is. Nearly all its features rise and fall together, as ",
           "logarithms of counts do with uneven sequencing depth. If it holds log2(count + 1), ",
           "give 2^x - 1, which is corrected for depth.")
  }
}

refuse_binomial_transform <- function(transform, title) {
  if (!is.null(check_transform(transform))) {
    abort("`transform` is for the Gaussian `family`. ", title, " is binomial, so leave it out of ",
          '`transform`, which takes a list named by block, or set `family = "gaussian"`.')
  }
}

refuse_second_logarithm <- function(transform, source, pilot, title) {
  transform <- check_transform(transform)
  if (!any(transform %in% c("log2", "logcpm")) || !could_be_logarithms(pilot)) {
    return(invisible())
  }
  if (transform == "logcpm" || identical(source$assay, "logcounts") || are_logarithms(pilot)) {
    abort('`transform = "', transform, '"` is for values that are not yet logged, but ', title,
          " looks like logarithms already: its values are small, and not whole. Leave ",
          "`transform` out, or undo the logarithm, as 2^x - 1 does for log2(x + 1).")
  }
}

check_feature_names <- function(x, title) {
  symbols <- colnames(x)
  if (is.null(symbols)) {
    return(invisible())
  }
  if (mean(is_tcga_barcode(evenly_spaced(symbols, 100L))) > 0.5) {
    abort(title, " must have samples in rows, but its columns are named by TCGA barcodes (",
          list_some(symbols, 2L), "). Transpose it with t().")
  }
  repeated <- unique(symbols[duplicated(symbols) & !is.na(symbols) & nzchar(symbols)])
  if (length(repeated) > 0L) {
    warn(title, " repeats the feature names ", list_some(repeated), ". All columns are kept, the ",
         "later ones as ", repeated[1L], ".1 and so on; rename or merge them to avoid this.")
  }
}

# Refuses new data that are logged where the training data were not, or the reverse. No rescaling
# mends either. `center` has the training means of the pilot's features, after the transform.
check_new_kind <- function(pilot, record, center, transformed, title) {
  largest <- max(center, -Inf, na.rm = TRUE)
  if (transformed || is.null(record$transform)) {
    was_logged <- record$family == "gaussian" && largest < largest_logarithm &&
      (transformed || record$kind == "other")
    if (was_logged && are_large_and_raw(pilot, largest)) {
      abort(title, " is far off the scale of the fit: it looks like counts or unlogged ",
            "abundances, and the fit's features have means of at most ", signif(largest, 2L), ". ",
            if (is.null(record$transform)) "Take logarithms, as for the training data." else
              "Leave out `transformed = TRUE`, so that the fit applies its own transform.")
    }
  } else if (expects_large_values(record, largest) && could_be_logarithms(pilot)) {
    abort(title, " looks like logarithms already, and the fit would log it again with \"",
          record$transform, '". Give ', record$kind, ", as `x` was given. ", transformed_remedy)
  }
}

are_large_and_raw <- function(pilot, largest_mean) {
  max(colMeans(pilot, na.rm = TRUE), 0, na.rm = TRUE) > max(largest_logarithm, 2 * largest_mean) &&
    kind_of_values(pilot) %in% c("counts", "abundances")
}

expects_large_values <- function(record, largest) {
  switch(record$transform, logcpm = record$kind == "counts",
         log2 = record$kind != "other" && largest > log2(2 * largest_logarithm), FALSE)
}

transformed_remedy <- paste("For values that are logged already, such as an array's, give",
                            "`transformed = TRUE`, with `rescale = TRUE` for another platform.")
