# Objects come back from files and from scripts that may have edited them. Every method first checks
# that the parts which it will trust are there, and agree. Each check returns the object in the
# present format, which is the one to use.

# `...` has a condition for each component, which is evaluated only if those before it hold.
check_components <- function(kind, ...) {
  for (at in seq_len(...length())) {
    if (!isTRUE(tryCatch(...elt(at), error = function(e) FALSE))) {
      abort("This ", kind, " was altered or damaged: its component `", ...names()[at], "` is ",
            "missing, or does not agree with the others. Make it again. To use part of a path, ",
            "give `s`.")
    }
  }
}

has_numbers <- function(value, shape, min = -Inf) {
  size <- if (length(shape) > 1L) dim(value) else length(value)
  (is.numeric(value) || is.logical(value)) && identical(as.double(size), as.double(shape)) &&
    !anyNA(value) && all(value >= min)
}

check_fit <- function(fit) {
  fit <- migrate(fit, "fit")
  steps <- length(fit[["lambda"]])
  count <- NROW(fit[["features"]])
  by_step <- function(name) has_numbers(fit[[name]], steps)
  by_block <- function(name) has_numbers(fit[[name]], c(length(fit$layout), steps))
  check_components(
    "fit",
    lambda = steps > 0L && has_numbers(fit$lambda, steps, 0) && all(diff(fit$lambda) <= 0),
    nhidden = has_numbers(fit[["nhidden"]], 1L, 1) && fit$nhidden == fit$settings$nhidden,
    models = is.list(fit[["models"]]) && length(fit$models) == steps,
    relaxed = length(fit[["relaxed"]]) == if (is.null(fit$relaxed.deviance)) 0L else steps,
    null = is.list(fit[["null"]]),
    features = all(c("block", "symbol", "name", "label") %in% names(fit$features)),
    layout = identical(rep(names(fit$layout), layout_field(fit$layout, "nfeatures")),
                       as.character(fit$features$block)),
    family = identical(unname(fit[["family"]]), unname(layout_field(fit$layout, "family"))),
    settings = is.numeric(fit$settings$cardinality) && is.list(fit$settings$control) &&
      sum(!is_linear_unit(fit$null)) == count_binary(fit$settings),
    center = is.numeric(fit[["center"]]) && length(fit$center) == count,
    scale = has_numbers(fit[["scale"]], count, 0),
    nobs = has_numbers(fit[["nobs"]], 1L, 1),
    alpha = has_numbers(fit[["alpha"]], 1L, 0),
    df = by_step("df"), nfeatures = by_step("nfeatures"), nunits = by_step("nunits"),
    dev.ratio = by_step("dev.ratio"), converged = by_step("converged"),
    # flip_units() makes these two unknown.
    dead.examples = length(fit[["dead.examples"]]) == steps,
    units.on = identical(dim(fit[["units.on"]]), as.integer(c(fit$nhidden + 1L, steps))),
    deviance = by_block("deviance"),
    relaxed.deviance = is.null(fit[["relaxed"]]) || by_block("relaxed.deviance"),
    null.deviance = has_numbers(fit[["null.deviance"]], length(fit$layout)),
    unit.names = identical(fit[["unit.names"]],
                           unless_null(fit$unit.names, check_unit_names, character(fit$nhidden))),
    fidelity = length(fit[["fidelity"]]) %in% c(0L, fit$nhidden[steps == 1L]),
    kept = all(fit[["kept"]] %in% seq_len(count)) && !is.unsorted(fit[["kept"]], strictly = TRUE),
    tests = is.null(fit[["tests"]]) ||
      all(lengths(fit$tests[c("statistic", "p.adjusted")]) == fit$df),
    layout = all(vapply(fit$layout, has_valid_record, NA)),
    training = has_valid_training(fit),
    settings = has_valid_selection(fit$settings, count, length(fit$layout)),
    covariates = has_valid_covariates(fit[["covariates"]], count)
  )
  in_core(core_check_models(c(fit$models, fit[["relaxed"]], list(fit$null)), core_layout(fit),
                            count, fit$nhidden, fit$settings$cardinality))
  invisible(fit)
}

has_finite_numbers <- function(value, shape) {
  has_numbers(value, shape) && all(is.finite(value))
}

# See input-record.R.
has_valid_record <- function(block) {
  transform <- block[["transform"]]
  count <- block$nfeatures
  has_burden <- !is.null(block[["burden"]])
  all(is.null(transform) ||
        (block$family == "gaussian" && identical(transform, check_transform(transform))),
      isTRUE(block[["kind"]] %in% names(default_transforms)),
      !(has_burden || identical(transform, "logcpm")) || has_numbers(block[["shares"]], count, 0),
      !identical(transform, "rank") || identical(unname(lengths(block$ranks)), c(count, count)),
      !has_burden || has_numbers(block$burden[c("mean", "sd")], 2L, 0))
}

# The settings that say which features may have weights.
has_valid_selection <- function(settings, nfeatures, nblocks) {
  is_by_feature <- function(value) has_numbers(value, 1L) || has_numbers(value, nfeatures)
  all(vapply(settings[c("penalty.factor", "lower.limits", "upper.limits")], is_by_feature, NA)) &&
    length(settings[["exclude"]]) == nblocks &&
    (is.null(settings[["ntop"]]) || has_numbers(settings$ntop, nblocks, 1))
}

# The values of single samples are absent after strip_samples().
has_valid_training <- function(fit) {
  training <- fit[["training"]]
  is_absent_or <- function(name, shape) {
    is.null(training[[name]]) || has_finite_numbers(training[[name]], shape)
  }
  excluded <- c(integer(), training[["excluded"]])
  all(has_finite_numbers(training[["digest"]], c(2L, length(fit$layout))) ||
        has_numbers(training[["checksum"]], length(fit$layout)),
      is_absent_or("weights", fit$nobs) || is_absent_or("weights", 1L), training$weights >= 0,
      is_absent_or("offset", fit$nobs * any(layout_field(fit$layout, "has.offset"))),
      is_absent_or("design", c(fit$nobs, length(fit$covariates$coding$mean))),
      has_finite_numbers(training[["mean.offset"]], 1L),
      is.numeric(excluded), excluded >= 1L, excluded <= nrow(fit$features))
}

has_valid_covariates <- function(covariates, nfeatures) {
  width <- length(names(covariates$coding[["mean"]]))
  is.null(covariates) || (has_finite_numbers(covariates[["effects"]], c(nfeatures, width)) &&
                            has_valid_coding(covariates[["coding"]], width))
}

# Whether it gives the design's own columns shows only with data: see with_newcovariates().
has_valid_coding <- function(coding, width) {
  is_level_set <- function(levels) is.character(levels) && !anyNA(levels) && !anyDuplicated(levels)
  classes <- attr(coding[["terms"]], "dataClasses")
  all(inherits(coding[["terms"]], "terms"), is.logical(coding[["variables"]]),
      has_numbers(coding$variables, length(all.vars(coding$terms))),
      setequal(names(coding$variables), all.vars(coding$terms)),
      is.list(coding[["levels"]]), vapply(coding$levels, is_level_set, NA),
      setequal(names(coding$levels), names(classes)[!grepl("^(numeric|nmatrix)", classes)]),
      isTRUE(coding[["is.formula"]]) || isFALSE(coding[["is.formula"]]),
      has_finite_numbers(coding[["mean"]], width),
      has_finite_numbers(coding[["covariance"]], c(width, width)),
      has_finite_numbers(coding[["basis"]], c(width - 1L, NCOL(coding$basis))))
}

check_cv <- function(cv) {
  cv <- migrate(cv, "cross-validation")
  columns <- c("alpha", "nhidden", "gamma", "lambda", "cvm", "cvsd", "mc.se", "nzero", "nunits")
  check_components(
    "cross-validation",
    grid = nrow(cv[["grid"]]) > 0L && !anyNA(cv$grid[columns]),
    other.fits = length(cv[["other.fits"]]) == nrow(unique(cv$grid[c("alpha", "nhidden")])),
    rbmnet.fit = inherits(cv[["rbmnet.fit"]], "rbmnet"),
    cvm.null = has_numbers(cv[["cvm.null"]], 1L)
  )
  invisible(cv)
}

check_stability <- function(stable) {
  stable <- migrate(stable, "stability result")
  check_components(
    "stability result",
    frequency = methods::is(stable[["frequency"]], "Matrix"),
    units = nrow(stable[["units"]]) == ncol(stable$frequency),
    features = nrow(stable[["features"]]) == nrow(stable$frequency),
    similarity = ncol(stable[["similarity"]]) == ncol(stable$frequency)
  )
  invisible(stable)
}

check_network <- function(net) {
  net <- migrate(net, "network")
  depth <- length(net[["pretrained"]])
  check_components("network", pretrained = depth > 0L,
                   layers = length(net[["layers"]]) == depth + !is.null(net[["family"]]))
  for (fit in net$pretrained) check_fit(fit)
  outputs <- if (identical(net[["family"]], "multinomial")) length(net$classes) else 1L
  sizes <- c(nrow(net$pretrained[[1L]]$features), vapply(net$pretrained, `[[`, 1, "nhidden"),
             outputs)
  for (at in seq_along(net$layers)) {
    layer <- net$layers[[at]]
    check_components("network", layers =
                       isTRUE(methods::validObject(layer$weights, test = TRUE)) &&
                       all(dim(layer$weights) == sizes[at + 0:1]) &&
                       has_numbers(layer$bias, sizes[at + 1L]) && all(is.finite(layer$weights@x)))
  }
  invisible(net)
}
