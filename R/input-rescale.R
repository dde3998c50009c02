# New samples from another platform: noticing that their scale differs, and mapping it to the fit's.

# The mean and sd that the fit expects of some Gaussian features, in samples with this design.
training_moments <- function(fit, features, design) {
  usual <- list(center = fit$center[features], scale = fit$scale[features])
  if (is.null(fit$covariates)) {
    return(usual)
  }
  effects <- fit$covariates$effects[features, , drop = FALSE]
  spread <- if (is.null(design)) fit$covariates$coding else design_moments(design)
  variance <- pmax(rowSums((effects %*% spread$covariance) * effects), 0)
  list(center = usual$center + drop(effects %*% spread$mean),
       scale = sqrt(usual$scale^2 + variance))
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
    columns <- match(features, block_columns(fit$features)[[block]])
    input$blocks[[block]] <- rescaled_block(input$blocks[[block]], columns,
                                            training_moments(fit, features, input$design))
  }
  input
}

# The block with the `usual` moments in these columns. That would fill in a sparse matrix and copy a
# dense one, so the result is lazy.
rescaled_block <- function(x, columns, usual) {
  found <- if (is_lazy(x)) weighted_moments(take_columns(x, columns)) else
    lapply(weighted_moments(x), `[`, columns)
  spread <- function(values, others) replace(rep(others, ncol(x)), columns, values)
  from <- spread(found$center, 0)
  stretch <- spread(ifelse(!is.na(found$scale) & found$scale > 0, usual$scale / found$scale, 0), 1)
  to <- spread(usual$center, 0)
  lazy_block(x, function(values, rows, at) {
    t((t(as.matrix(values)) - from[at]) * stretch[at] + to[at])
  })
}

check_scales <- function(input, fit, transformed) {
  comparable <- comparable_features(input, fit)
  for (block in names(comparable)) {
    features <- in_runs(comparable[[block]], 1000L)
    rows <- in_runs(input$rows, 200L)
    columns <- match(features, block_columns(fit$features)[[block]])
    values <- as.matrix(input$blocks[[block]][rows, columns, drop = FALSE])
    if (!is.null(input$effects)) values <- values - covariate_shifts(input, features, rows)
    record <- fit$layout[[block]]
    is_whole <- length(features) >= fewest_kind_features &&
      !is_panel(length(comparable[[block]]), record$nfeatures)
    unless_null(scale_difference(values, features, fit, is_whole), report_scale,
                if (!transformed) record$transform, block_title("newx", block, has_blocks(fit)))
  }
}

# How far new values lie from the training data: list(what, is.far), or NULL if they are near. The
# measures are quantiles over the features, so that one subtype, or one odd tumour, is not taken for
# another platform. Another tissue can lie a few sd away, but with some features up and others down.
scale_difference <- function(values, features, fit, is_whole) {
  found <- weighted_moments(values)
  nsamples <- sum(rowSums(!is.na(values)) > 0)
  shifts <- stats::na.omit((found$center - fit$center[features]) / fit$null$sd[features])
  # The mean of a few samples strays by chance.
  excess <- stats::quantile(abs(shifts), c(0.5, 0.75)) - 2.5 / sqrt(nsamples)
  is_one_sided <- is_whole && isTRUE(abs(mean(sign(shifts))) > 0.8)
  is_far <- isTRUE(excess[1L] > if (is_one_sided) 1 else 3) || isTRUE(excess[2L] > 20)
  if (is_far || isTRUE(excess[1L] > 1)) {
    return(list(what = paste("half of the features' means are off by",
                             signif(stats::median(abs(shifts)), 2L), "sd or more, and a quarter by",
                             signif(stats::quantile(abs(shifts), 0.75), 2L)), is.far = is_far))
  }
  spread <- stats::median((found$scale / fit$scale[features])[found$scale > 0], na.rm = TRUE)
  if (nsamples >= 10L && isTRUE(abs(log(spread)) > log(4))) {
    list(what = paste("the typical feature's sd is", signif(spread, 2L), "times as large"),
         is.far = spread > 10)
  }
}

report_scale <- function(difference, transform, title) {
  report <- if (difference$is.far) abort else warn
  report(title, " is not on the scale of the training data: ", difference$what,
         if (is.null(transform)) {
           ". Transform it in the same way"
         } else {
           paste0('. The fit applies "', transform, '" itself, so give it as `x` was given, or ',
                  "give `transformed = TRUE` if it is on that scale already")
         },
         '. For another platform, use `rescale = TRUE` or fit with `transform = "rank"`.')
}
