# From an input and settings to a fit. Nothing here warns, so that refits are quiet.

# `start` is NULL, or list(model, lambda) to walk from. With a `size` too, that model is shortened.
fit_path <- function(input, settings, trace.it = FALSE, start = NULL) {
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

# The samples that count, with the effects of their covariates. It is a view, unless R itself must
# read their values.
fitted_part <- function(input, settings) {
  used <- view_input(input, input$weights > 0)
  if (length(used$rows) < 2L) {
    abort("A fit needs at least 2 samples with positive weight, not ", length(used$rows),
          ". Samples go in the rows of `x`.")
  }
  check_fit_size(length(used$rows), nrow(used$features), settings$nhidden,
                 planned_lambdas(settings))
  has_rules <- !is.null(settings$ntop) || !all(vapply(settings$exclude, is.integer, NA))
  if (has_rules || !is.null(used$design)) used <- copy_view(used)
  used$effects <- covariate_effects(used, settings$control$threads)
  used
}

planned_lambdas <- function(settings) {
  if (is.null(settings[["lambda"]])) settings$nlambda else length(settings[["lambda"]])
}

new_rbmnet <- function(path, input, settings, excluded) {
  settings$exclude <- lapply(settings$exclude, function(rule) {
    if (is.function(rule)) freeze_function(rule) else rule
  })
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
    settings = settings,
    training = training_record(input, excluded)
  )
  if (!is.null(input$design)) fit$covariates <- input[c("coding", "effects")]
  kept <- c("models", "relaxed", "null", "center", "scale", "deviance", "relaxed.deviance",
            "null.deviance", "enumerated", "sparsity.weight", "dead.examples", "units.on")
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
