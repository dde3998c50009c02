# Saved objects of every released format, brought to the present one. check_fit(), check_cv(),
# check_network() and check_stability() do this first, so no other code knows the old formats.
#
# Format 2 added linear units, transforms and covariates. Format 3 adds the record of what each
# block's data were, and keeps a digest of all the samples in place of a fingerprint of each.

known_formats <- 1:3

# `kind` is "fit", "cross-validation", "network" or "stability result".
migrate <- function(object, kind) {
  if (!is.list(object) || !isTRUE(object$format.version %in% known_formats)) {
    abort("This ", kind, " is in a format that this version of rbmnet does not read. Update the ",
          "package, or fit again.")
  }
  if (object$format.version == max(known_formats)) {
    return(object)
  }
  step <- switch(kind, fit = migrate_fit, `cross-validation` = migrate_cv,
                 network = migrate_network, `stability result` = migrate_stability)
  refuse <- function(condition) {
    if (inherits(condition, "rbmnet_error")) stop(condition)
    abort("This ", kind, " was altered or damaged, and cannot be brought to the present format. ",
          "Make it again.")
  }
  object <- tryCatch(step(object), error = refuse, warning = refuse)
  object$format.version <- max(known_formats)
  object
}

migrate_fit <- function(fit) {
  if (fit$format.version == 1L) fit <- with_binary_units(fit)
  old <- fit$training
  if (!is.null(fit[["covariates"]])) {
    fit$covariates$coding <- c(fit$covariates$coding, design_moments(old$design))
  }
  assays <- old[["assay"]]
  fit$layout <- Map(function(block, name, features) {
    assay <- if (is.list(assays)) assays[[name]] else assays
    migrate_block(block, assay, training_moments(fit, features, NULL))
  }, fit$layout, names(fit$layout), block_columns(fit$features))
  fit$training <- list(weights = old$weights, offset = old$offset, design = old$design,
                       mean.offset = average_offset(old), excluded = excluded_by_settings(fit),
                       digest = unless_null(old[["fingerprint"]], digest_of))
  fit$training$checksum <- old[["checksum"]]
  fit$enumerated <- NULL
  fit$settings$control["calibrate"] <- list(NULL)
  fit
}

# Format 1 had binary units only, and did not record how their scores are correlated.
with_binary_units <- function(fit) {
  complete <- function(model) {
    c(model, list(correlation = matrix(NA_real_, fit$nhidden, fit$nhidden),
                  precision = rep(NA_real_, fit$nhidden)))
  }
  fit$settings[c("ntop", "linear")] <- list(NULL, 0L)
  fit$models <- lapply(fit$models, complete)
  fit["relaxed"] <- list(unless_null(fit[["relaxed"]], lapply, complete))
  fit$null <- complete(fit$null)
  fit
}

# The record of a block's data, as far as its transform and its features' `moments` tell.
migrate_block <- function(block, assay, moments) {
  transform <- c(block[["transform"]], "none")[1L]
  block$assay <- if (is.null(assay)) 1L else assay
  block$kind <- switch(transform, logcpm = "counts", log2 = "abundances", mvalue = "betas", "other")
  if (transform == "logcpm") {
    block$shares <- proportions(pmax(2^moments$center - 1, 0, na.rm = TRUE))
  }
  if (transform == "rank") block$ranks <- moments
  # These two transforms made no allowance for a sample's missing cells, and the fit learned so.
  if (transform %in% c("logcpm", "rank")) block$ignores.gaps <- TRUE
  block
}

# Fits that did not record them know only those that were excluded by name, position or factor.
excluded_by_settings <- function(fit) {
  if (!is.null(fit$training[["excluded"]])) {
    return(fit$training$excluded)
  }
  listed <- Map(function(rule, columns) if (is.numeric(rule)) columns[rule], fit$settings$exclude,
                block_columns(fit$features))
  factor <- rep_len(fit$settings$penalty.factor, nrow(fit$features))
  sort(union(which(is.infinite(factor)), unlist(listed)))
}

# No digest can be made from what format 1 knew of its data, which is a sum over the samples' totals
# and the features' means. So its `checksum` stays, and a refit compares these.
has_training_margins <- function(input, fit) {
  checksum <- vapply(input$blocks, function(x) {
    totals <- Matrix::rowSums(x, na.rm = TRUE)
    sum(totals * (2 + sin(seq_along(totals))))
  }, 1, USE.NAMES = FALSE)
  center <- unlist(lapply(input$blocks, function(x) {
    weighted_moments(x, input$weights)$center
  }), use.names = FALSE)
  isTRUE(all.equal(checksum, fit$training$checksum)) &&
    isTRUE(all.equal(center[!is.na(center)], fit$center[!is.na(center)]))
}

migrate_cv <- function(cv) {
  cv$rbmnet.fit <- migrate(cv$rbmnet.fit, "fit")
  cv$other.fits <- lapply(cv$other.fits, unless_null, migrate, "fit")
  cv
}

migrate_network <- function(net) {
  net$pretrained <- lapply(net$pretrained, migrate, "fit")
  for (depth in seq_along(net$pretrained)) {
    net$layers[[depth]]$linear <- net$pretrained[[depth]]$settings$linear
  }
  net
}

# Before format 3 a refit selected every feature that had a weight.
migrate_stability <- function(stable) {
  stable[c("size", "fdr", "samples")] <- list(Inf, 1, NULL)
  stable$features$direction <- NA_character_
  stable
}
