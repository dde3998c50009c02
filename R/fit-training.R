# A fit keeps no copy of its data, so a refit is given them again, and they must be the same.
#
# Its `training` has
#   weights, offset, design   each sample's, for refits, and without names. See strip_samples().
#   mean.offset               the weighted mean of the offset, or 0
#   digest                    two sums for each block, by which it knows its data
#   excluded                  the positions of the features that could get no weight
# Methods read only the mean offset, and the design's moments in the covariates' coding.

training_record <- function(input, excluded) {
  list(weights = input$weights, offset = input$offset, design = input$design,
       mean.offset = average_offset(input), excluded = excluded,
       digest = digest_of(fingerprint(input)))
}

average_offset <- function(samples) {
  if (is.null(samples$offset)) 0 else stats::weighted.mean(samples$offset, samples$weights)
}

mean_offset <- function(fit) {
  fit$training$mean.offset
}

# The fit without any value of a single sample, for the objects that people share. It still
# predicts, scores and simulates. Equal weights become one number. An `exclude` function may hold
# anything that it took from the workspace, so the features that it chose take its place.
strip_samples <- function(fit) {
  weights <- unique(fit$training$weights)
  fit$training[c("weights", "offset", "design")] <- list(if (length(weights) == 1L) weights, NULL,
                                                         NULL)
  if (!all(vapply(fit$settings$exclude, is.integer, NA))) {
    fit$settings$exclude <- check_exclude(fit$training$excluded, fit$features)
  }
  fit
}

# The data of a fit, given again, as an input with the fit's weights, offset and covariates.
training_input <- function(fit, x) {
  check_refittable(fit)
  input <- match_newx(fit, x, rep(TRUE, nrow(fit$features)), argument = "x")
  count <- length(input$rows)
  input$weights <- rep_len(fit$training$weights, count)
  if (count != fit$nobs || !is_training_data(input, fit)) {
    abort("`x` must be the data of the fit, with its ", count_of(fit$nobs, "sample"),
          " in the same order, but has ", if (count == fit$nobs) "other values" else count,
          ". For other data, make a new fit.")
  }
  input$offset <- fit$training$offset
  input$design <- fit$training$design
  if (!is.null(burden_block(fit$layout))) input <- with_burden(input)
  c(input, fit$covariates)
}

check_refittable <- function(fit) {
  is_lost <- c(
    weights = is.null(fit$training$weights),
    offset = is.null(fit$training$offset) && any(layout_field(fit$layout, "has.offset")) &&
      is.null(burden_block(fit$layout)),
    covariates = is.null(fit$training$design) && !is.null(fit$covariates)
  )
  if (any(is_lost)) {
    abort("This refits the model, which needs the training samples' ",
          list_some(paste0("`", names(which(is_lost)), "`")), ". A shortened fit or a network ",
          "keeps nothing of single samples, so that it can be shared. Use a fit from rbmnet().")
  }
}

is_training_data <- function(input, fit) {
  if (is.null(fit$training$digest)) {
    return(has_training_margins(input, fit))
  }
  # The digest is of the features that the solver saw: see fit-screen.R.
  input <- narrow_input(input, fit)
  rounding <- vapply(input$blocks, function(x) 1e-13 * ncol(x) * (largest_size(x) + anyNA(x)), 1)
  all(t(abs(digest_of(fingerprint(input)) - fit$training$digest)) <= rounding * sqrt(fit$nobs))
}

# A matrix of samples by blocks: each sample's values, summed with a different factor for each
# feature. Unlike a hash, it survives the rounding of another machine or of a text file.
fingerprint <- function(input) {
  # A threaded BLAS would go on spinning, on the cores of the next fit.
  withr::local_options(matprod = "internal")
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

# With a sample's fingerprint, anyone who has its profile could find it in a saved fit. So a fit
# keeps only two sums over all samples. Their factors are a sine and a cosine: no sample escapes
# both, and rounding errors cancel as they add up.
digest_of <- function(fingerprints) {
  angles <- seq_len(nrow(fingerprints))^2
  rbind(colSums(fingerprints * sin(angles)), colSums(fingerprints * cos(angles)))
}

largest_size <- function(x) {
  limits <- value_range(x)
  max(-limits[1L], limits[2L], 0)
}
