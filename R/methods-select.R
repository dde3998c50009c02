# From an object and `s` to the models that a method works on.

# The path that `object` stands for, as list(fit, s). Every method of a fit starts here, so a class
# that defines this one method can share them all. `known` are the caller's arguments; `gamma`
# comes too, since the lambda that a name stands for may depend on it.
select_path <- function(object, s, ..., known) {
  UseMethod("select_path")
}

#' @export
select_path.default <- function(object, s, ..., known) {
  abort("`object` must be a fit from rbmnet(), not ", describe_value(object), ".")
}

#' @export
select_path.rbmnet <- function(object, s, ..., gamma = NULL, known) {
  check_dots_empty(..., known = known)
  object <- check_fit(object)
  if (is.character(s)) {
    abort("`s` must be numeric for a path. Only cv.rbmnet() chooses a lambda such as ",
          describe_value(s), ".")
  }
  list(fit = object, s = s)
}

# For the methods that take no `s`.
select_fit <- function(object, ..., s) {
  if (!missing(s)) abort("Unknown argument: `s`. The result is the same for the whole path.")
  select_path(object, NULL, ..., known = character())$fit
}

# list(fit, lambda, models, is.relaxed), with a model for each `s`. `single` names the work if it
# needs one value. To be called directly from the user's method.
select_models <- function(object, s, ..., gamma = NULL, exact = FALSE, x = NULL, single = NULL) {
  known <- names(formals(sys.function(sys.parent())))
  chosen <- select_path(object, s, ..., gamma = gamma, known = known)
  fit <- chosen$fit
  lambda <- if (is.null(chosen$s)) fit$lambda else check_numbers(chosen$s, "s", 0)
  if (!is.null(single) && length(lambda) != 1L) {
    abort(single, " needs one value of `s`, not ", length(lambda), ". The path runs from ",
          signif(fit$lambda[1L], 3L), " to ", signif(min(fit$lambda), 3L), ".")
  }
  is_relaxed <- wants_relaxed(fit, gamma)
  if (check_flag(exact, "exact")) {
    models <- exact_models(fit, lambda, is_relaxed, x)
  } else {
    if (!is.null(x)) abort("`x` is for refitting with `exact = TRUE`. New samples go in `newx`.")
    lambda <- clamp_to_path(lambda, fit$lambda)
    models <- lapply(lambda, interpolate_model, fit, path_models(fit, is_relaxed))
  }
  names(models) <- paste0("s", seq_along(models))
  list(fit = fit, lambda = lambda, models = models, is.relaxed = is_relaxed)
}

wants_relaxed <- function(fit, gamma) {
  if (is.null(gamma)) {
    return(!is.null(fit$relaxed))
  }
  if (!is.numeric(gamma) || length(gamma) != 1L || !gamma %in% c(0, 1)) {
    abort("`gamma` must be 0 (the refit) or 1 (the penalised fit), not ", describe_value(gamma),
          ": a mixture of the two is not a valid model.")
  }
  if (gamma == 0 && is.null(fit$relaxed)) {
    abort("`gamma = 0` selects the refit, and this fit has none. Fit with `relax = TRUE`.")
  }
  gamma == 0
}

path_models <- function(fit, is_relaxed) {
  if (is_relaxed) fit$relaxed else fit$models
}

# Blocks x lambdas.
path_deviance <- function(fit, is_relaxed) {
  if (is_relaxed) fit$relaxed.deviance else fit$deviance
}

path_dev_ratio <- function(fit, is_relaxed) {
  explained_share(colSums(path_deviance(fit, is_relaxed)), sum(fit$null.deviance))
}

clamp_to_path <- function(s, lambda) {
  # An end of the path, copied from print(), is not outside it.
  is_outside <- s > max(lambda) * 1.001 | s < min(lambda) * 0.999
  if (any(is_outside)) {
    warn("`s` = ", list_some(signif(s[is_outside], 4L)), " is outside the path, which runs from ",
         signif(max(lambda), 4L), " to ", signif(min(lambda), 4L), ", so the nearest end is used. ",
         "To refit there, give `exact = TRUE` and `x`.")
  }
  pmin(pmax(s, min(lambda)), max(lambda))
}

nearest_step <- function(fit, s) {
  which.min(abs(fit$lambda - s))
}

interpolate_model <- function(s, fit, models) {
  nearest <- nearest_step(fit, s)
  if (abs(fit$lambda[nearest] - s) <= 1e-10 * s) {
    return(models[[nearest]])
  }
  steps <- sum(fit$lambda > s) + 0:1
  ends <- models[steps]
  if (!identical(is_live(ends[[1L]]), is_live(ends[[2L]]))) {
    return(models[[nearest]])
  }
  share <- (s - fit$lambda[steps[2L]]) / -diff(fit$lambda[steps])
  mix <- function(upper, lower) lower + share * (upper - lower)
  # A unit's log odds are quadratic in the weights, so they are mixed, and its bias follows.
  field <- function(model) in_core(core_hidden_field(model, core_layout(fit), mean_offset(fit)))
  model <- Map(mix, ends[[1L]], ends[[2L]])
  model$weights <- Matrix::drop0(model$weights)
  model$hidden.bias <- model$hidden.bias + mix(field(ends[[1L]]), field(ends[[2L]])) - field(model)
  if (any(is_linear_unit(model))) calibrated_or(model, fit, models[[nearest]]) else model
}

exact_models <- function(fit, lambda, is_relaxed, x) {
  if (is.null(x)) abort("`exact = TRUE` refits the model, so it needs the training data as `x`.")
  input <- training_input(fit, x)
  weight <- if (!is.null(fit$settings[["sparsity"]])) fit$sparsity.weight
  lapply(lambda, function(s) {
    if (s %in% fit$lambda) {
      return(path_models(fit, is_relaxed)[[match(s, fit$lambda)]])
    }
    if (!is.null(fit$fidelity)) {
      abort("`exact = TRUE` cannot move a result of shorten() to another `s`. Shorten the full ",
            "fit at that `s`.")
    }
    # From the denser side, since a unit without weights does not gain them by itself.
    step <- min(sum(fit$lambda > s) + 1L, length(fit$lambda))
    refit <- refit_path(fit, input, s, relax = is_relaxed, sparsity.weight = weight,
                        start = list(model = fit$models[[step]], lambda = fit$lambda[step]))
    warn_of_convergence(refit)
    path_models(refit, is_relaxed)[[1L]]
  })
}

core_layout <- function(fit) {
  unname(fit$layout)
}

unit_names <- function(fit) {
  if (is.null(fit$unit.names)) paste0("H", seq_len(fit$nhidden)) else fit$unit.names
}

# The non-zero weights, as a data frame of feature, unit (both positions) and weight.
weight_entries <- function(model) {
  weights <- model$weights
  data.frame(feature = weights@i + 1L, unit = rep(seq_len(ncol(weights)), diff(weights@p)),
             weight = weights@x)
}

# A model stores no zeros among its weights.
is_live <- function(model) {
  diff(model$weights@p) > 0L
}

# For each feature: has it a weight in any of the models?
has_weight <- function(models) {
  Reduce(`|`, lapply(models, function(model) {
    tabulate(model$weights@i + 1L, nrow(model$weights)) > 0L
  }))
}

# Constant Gaussian features are left out of every score.
is_scored <- function(fit) {
  is.na(fit$null$sd) | fit$null$sd > 0
}

# The units to report: all, or those that have a weight at some `s`.
reported_units <- function(chosen, drop.dead) {
  units <- stats::setNames(seq_len(chosen$fit$nhidden), unit_names(chosen$fit))
  if (!check_flag(drop.dead, "drop.dead")) {
    return(units)
  }
  units[Reduce(`|`, lapply(chosen$models, is_live))]
}

# The positions of the units with weights, for `work` that needs some.
live_units <- function(chosen, work) {
  units <- unname(reported_units(chosen, TRUE))
  if (length(units) == 0L) {
    abort("There is no unit to ", work, ", because every weight is zero. Use a smaller `s`.")
  }
  units
}

check_units <- function(units, name, fit) {
  match_unit_names(units, name, unit_names(fit))
}

match_unit_names <- function(units, name, known) {
  is_vector <- (is.character(units) || is.numeric(units)) && length(units) > 0L
  found <- if (is_vector) match(units, if (is.character(units)) known else seq_along(known))
  if (!is_vector || anyNA(found) || anyDuplicated(found)) {
    is_plain <- identical(known, unit_names(list(nhidden = length(known))))
    abort("`", name, "` must give distinct units by number or name, from ",
          if (is_plain) paste0("H1 to H", length(known)) else list_some(known, 10L),
          ", not ", if (is_vector) list_some(units) else describe_value(units), ".")
  }
  found
}

# The `s` of a result of select_path(), or else the path's last lambda.
last_unless_given <- function(path) {
  if (is.null(path$s)) min(path$fit$lambda) else path$s
}

only_or_all <- function(results) {
  if (length(results) == 1L) results[[1L]] else results
}
