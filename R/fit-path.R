# From an input and settings to a fit. Nothing here warns, so that refits are quiet.

# `start` is NULL, or list(model, lambda) to walk from. With a `size` too, that model is shortened.
fit_path <- function(input, settings, trace.it = FALSE, start = NULL) {
  if (length(screened_blocks(input$layout, settings$ntop)) > 0L) {
    return(fit_screened(input, settings, trace.it, start))
  }
  used <- fitted_part(input, settings)
  input$effects <- used$effects
  options <- core_options(settings, used, start)
  path <- with_bar(trace.it, function(show) in_core(core_fit(as_core_data(used), options, show)))
  if (length(path$lambda) == 0L) {
    abort("Every `lambda` gives more than `dfmax` = ", settings$dfmax, " features. Raise either, ",
          "or leave `lambda` out.")
  }
  new_rbmnet(path, input, settings, which(is.infinite(options$penalty.factor)))
}

fit_screened <- function(input, settings, trace.it, start) {
  check_sample_total(input)
  screened <- screen_input(input, settings, trace.it = trace.it)
  screen <- screened$screens[[1L]]
  if (!is.null(start)) start$model <- narrow_model(start$model, screen$kept)
  fit <- fit_path(screened$input, narrow_settings(settings, screen, input), trace.it, start)
  widen_fit(fit, screen$whole, settings)
}

check_sample_total <- function(input) {
  count <- sum(input$weights > 0)
  if (count < 2L) {
    abort("A fit needs at least 2 samples with positive weight, not ", count,
          ". Samples go in the rows of `x`.")
  }
}

# The samples that count, with the effects of their covariates. It is a view, unless R itself must
# read their values.
fitted_part <- function(input, settings) {
  check_sample_total(input)
  used <- view_input(input, input$weights > 0)
  check_fit_size(length(used$rows), nrow(used$features), settings$nhidden,
                 planned_lambdas(settings), working_copy_bytes(used))
  has_rules <- !is.null(settings$ntop) || !all(vapply(settings$exclude, is.integer, NA))
  if (has_rules || !is.null(used$design)) used <- copy_view(used)
  used$effects <- covariate_effects(used, settings$control$threads)
  used
}

planned_lambdas <- function(settings) {
  if (is.null(settings[["lambda"]])) settings$nlambda else length(settings[["lambda"]])
}

# The core copies dense values in single precision, and first in double if it takes only some rows.
working_copy_bytes <- function(input) {
  widths <- vapply(Filter(Negate(is_sparse), input$blocks), ncol, 1)
  length(input$rows) * sum(widths) * if (is.null(input$view)) 4 else 12
}

frozen_settings <- function(settings) {
  settings$exclude <- lapply(settings$exclude, function(rule) {
    if (is.function(rule)) freeze_function(rule) else rule
  })
  settings
}

new_rbmnet <- function(path, input, settings, excluded) {
  family <- layout_field(input$layout, "family")
  fit <- list(
    lambda = path$lambda,
    alpha = settings$alpha,
    nhidden = settings$nhidden,
    df = vapply(path$models, function(model) length(model$weights@x), 1L),
    nfeatures = path$nfeatures,
    nunits = path$nunits,
    dev.ratio = explained_share(colSums(path$deviance), sum(path$null.deviance)),
    nulldev = sum(path$null.deviance) * sum(input$weights),
    method = path$method,
    converged = path$converged,
    npasses = path$npasses,
    nobs = length(input$rows),
    family = if (has_blocks(input)) family else unname(family),
    call = NULL,
    format.version = max(known_formats),
    layout = input$layout,
    features = input$features,
    settings = frozen_settings(settings),
    training = training_record(input, excluded)
  )
  if (!is.null(input$design)) fit$covariates <- input[c("coding", "effects")]
  kept <- c("models", "relaxed", "null", "center", "scale", "deviance", "relaxed.deviance",
            "null.deviance", "sparsity.weight", "dead.examples", "units.on")
  structure(c(fit, lapply(stats::setNames(nm = kept), function(name) path[[name]])),
            class = "rbmnet")
}

explained_share <- function(deviance, null_deviance) {
  (null_deviance - deviance) / ifelse(null_deviance > 0, null_deviance, Inf)
}

# Of a fit or an input: did the data come as a list of blocks?
has_blocks <- function(object) {
  object$features$label[1L] != object$features$name[1L]
}

# The fit's settings on other rows, at exactly these lambdas. `...` replaces settings.
refit_path <- function(fit, input, lambda = fit$lambda, ..., start = NULL) {
  fit_path(input, refit_settings(fit$settings, lambda, ...), start = start)
}

refit_settings <- function(settings, lambda, ...) {
  changes <- list(lambda = lambda, dfmax = Inf, ...)
  replace(settings, names(changes), changes)
}
