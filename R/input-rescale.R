# New samples from another platform: noticing that their scale differs, and mapping it to the fit's.

# The mean and sd that the fit expects of some Gaussian features, in samples with this design.
training_moments <- function(fit, features, design = fit$training$design) {
  usual <- list(center = fit$center[features], scale = fit$scale[features])
  if (is.null(design)) {
    return(usual)
  }
  effects <- fit$covariates$effects[features, , drop = FALSE]
  spread <- stats::cov.wt(design, method = "ML")
  list(center = usual$center + drop(effects %*% spread$center),
       scale = sqrt(usual$scale^2 + pmax(rowSums((effects %*% spread$cov) * effects), 0)))
}

# For each Gaussian block with features that can be compared, their positions among all.
comparable_features <- function(input, fit, among = TRUE) {
  is_comparable <- input$given & is_scored(fit) & !is.na(fit$null$sd) & among
  split(which(is_comparable), fit$features$block[is_comparable], drop = TRUE)
}

rescale_input <- function(input, fit, needed) {
  comparable <- comparable_features(input, fit, needed)
  if (length(comparable) == 0L) {
    return(input)
  }
  if (length(input$rows) < 3L) {
    abort("`rescale = TRUE` estimates each feature's mean and sd from `newx`, so it needs a ",
          "cohort, not ", count_of(length(input$rows), "sample"), ". Rescale with the whole ",
          'cohort, or fit with `transform = "rank"`, which scores a sample by itself.')
  }
  inform("`rescale = TRUE` assumes that `newx` has the same mix of samples as the training data. ",
         "In a cohort of one subtype it erases that subtype. A fit with ",
         '`transform = "rank"` needs no rescaling, and makes no such assumption.')
  for (block in names(comparable)) {
    features <- comparable[[block]]
    values <- dense_columns(input, features)
    found <- weighted_moments(values)
    usual <- training_moments(fit, features, input$design)
    varies <- !is.na(found$scale) & found$scale > 1e-12 * abs(found$center)
    stretch <- ifelse(varies, usual$scale / found$scale, 0)
    input$blocks[[block]] <- replace_columns(
      input$blocks[[block]], match(features, block_columns(fit$features)[[block]]),
      t((t(values) - found$center) * stretch + usual$center)
    )
  }
  input
}

warn_of_shifts <- function(input, fit) {
  comparable <- lapply(comparable_features(input, fit), evenly_spaced, 1000L)
  for (block in names(comparable)) {
    features <- comparable[[block]]
    rows <- evenly_spaced(input$rows, 200L)
    columns <- match(features, block_columns(fit$features)[[block]])
    values <- as.matrix(input$blocks[[block]][rows, columns, drop = FALSE])
    if (!is.null(input$effects)) values <- values - covariate_shifts(input, features, rows)
    warn_of_shift(values, features, fit, block_title("newx", block, has_blocks(fit)))
  }
}

# Medians over features, so that one subtype, or one odd tumour, is not taken for another platform.
warn_of_shift <- function(values, features, fit, title) {
  found <- weighted_moments(values)
  nsamples <- sum(rowSums(!is.na(values)) > 0)
  shift <- stats::median(abs(found$center - fit$center[features]) / fit$null$sd[features],
                         na.rm = TRUE)
  spread <- stats::median((found$scale / fit$scale[features])[found$scale > 0], na.rm = TRUE)
  is_shifted <- isTRUE(shift > 1 + 2.5 / sqrt(nsamples))
  if (is_shifted || (nsamples >= 10L && isTRUE(abs(log(spread)) > log(4)))) {
    transform <- fit$layout[[fit$features$block[features[1L]]]]$transform
    warn(title, " is not on the scale of the training data: ",
         if (is_shifted) {
           paste("the typical feature's mean is off by", signif(shift, 2L), "sd")
         } else {
           paste("the typical feature's sd is", signif(spread, 2L), "times as large")
         },
         if (is.null(transform)) {
           ". Transform it in the same way"
         } else {
           paste0('. Give it as `x` was given, since the fit applies "', transform, '" itself')
         },
         '. For another platform, use `rescale = TRUE` or fit with `transform = "rank"`.')
  }
}
