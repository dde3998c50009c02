# A fit keeps no copy of its data, so a refit is given them again, and they must be the same.

# What a fit remembers of its samples.
training_record <- function(input, excluded) {
  record <- list(weights = input$weights, offset = input$offset, assay = input$assay,
                 fingerprint = fingerprint(input), excluded = excluded)
  record$design <- input$design
  record
}

# The data of a fit, given again, as an input with the fit's weights, offset and covariates.
training_input <- function(fit, x) {
  input <- match_newx(fit, x, rep(TRUE, nrow(fit$features)), argument = "x")
  is_other <- if (length(input$rows) == fit$nobs) differs_from_training(input, fit) else TRUE
  if (any(is_other)) {
    abort("`x` must be the data of the fit, with its ", count_of(fit$nobs, "sample"),
          " in the same order",
          if (length(is_other) > 1L) {
            paste(", but has other values for", list_some(sample_labels(input)[is_other], 3L))
          },
          ". For other data, make a new fit.")
  }
  input$weights <- fit$training$weights
  input$offset <- fit$training$offset
  input$design <- fit$training$design
  c(input, fit$covariates)
}

# A matrix of samples by blocks: each sample's values, summed with a different factor for each
# feature. Unlike a hash, it survives the rounding of another machine or of a text file.
fingerprint <- function(input) {
  # A threaded BLAS would go on spinning, on the cores of the next fit.
  old <- options(matprod = "internal")
  on.exit(options(old))
  sums <- lapply(unname(input$blocks), function(x) {
    factors <- 2 + sin(seq_len(ncol(x))^2)
    if (anyNA(x)) {
      marker <- pi * largest_size(x) + 1
      if (is_sparse(x)) x@x[is.na(x@x)] <- marker else x[is.na(x)] <- marker
    }
    as.vector(x %*% factors)
  })
  do.call(cbind, sums)
}

largest_size <- function(x) {
  limits <- value_range(x)
  max(-limits[1L], limits[2L], 0)
}

# For each sample or, of a fit without a fingerprint, for all at once.
differs_from_training <- function(input, fit) {
  if (is.null(fit$training$fingerprint)) {
    return(!has_training_margins(input, fit))
  }
  rounding <- vapply(input$blocks, function(x) 1e-13 * ncol(x) * (largest_size(x) + anyNA(x)), 1)
  colSums(t(abs(fingerprint(input) - fit$training$fingerprint)) > rounding) > 0
}

# Fits of format 1 know only a sum over the samples' totals, and the features' means.
has_training_margins <- function(input, fit) {
  checksum <- vapply(input$blocks, function(x) {
    totals <- Matrix::rowSums(x, na.rm = TRUE)
    sum(totals * (2 + sin(seq_along(totals))))
  }, 1, USE.NAMES = FALSE)
  center <- unlist(lapply(input$blocks, function(x) {
    weighted_moments(x, fit$training$weights)$center
  }), use.names = FALSE)
  isTRUE(all.equal(checksum, fit$training$checksum)) &&
    isTRUE(all.equal(center[!is.na(center)], fit$center[!is.na(center)]))
}

mean_offset <- function(fit) {
  offset <- fit$training$offset
  if (is.null(offset)) 0 else stats::weighted.mean(offset, fit$training$weights)
}
