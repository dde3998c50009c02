# Linear units among the settings, and in a model between two lambdas.

# The number of linear units.
check_linear <- function(linear, nhidden) {
  if (isTRUE(linear) || isFALSE(linear)) {
    return(nhidden * unname(linear))
  }
  if (!is.numeric(linear) || length(linear) != 1L || !linear %in% 0:nhidden) {
    abort("`linear` must be TRUE, FALSE or a whole number up to the ", count_of(nhidden, "unit"),
          ", not ", describe_value(linear), ".")
  }
  as.integer(linear)
}

count_binary <- function(settings) {
  settings$nhidden - settings$linear
}

# `given` has the user's `cardinality` and `sparsity`, which concern the binary units alone.
check_binary_cardinality <- function(given, nhidden, linear) {
  binary <- nhidden - linear
  for (name in c("sparsity", "cardinality")) {
    if (binary == 0L && !is.null(given[[name]])) {
      abort("`", name, "` concerns binary units, and `linear` leaves none. Leave it out, or give ",
            "`linear` a count below the number of units.")
    }
  }
  limits <- check_cardinality(given$cardinality, nhidden)
  if (any(given$cardinality > binary)) {
    abort("`cardinality` cannot exceed the ", count_of(binary, "binary unit"), " that `linear` ",
          "leaves, but is ", max(given$cardinality), ". Lower either.")
  }
  pmin(limits, binary)
}

check_linear_method <- function(linear, control) {
  if (linear > 0L && control$method %in% c("cd", "pcd")) {
    abort('`method = "', control$method, '"` cannot fit `linear` units. Use `method = "ml"`, ',
          "which is exact for them.")
  }
}

check_linear_fit <- function(settings, input) {
  check_linear_method(settings$linear, settings$control)
  if (settings$linear > 0L && !"gaussian" %in% layout_field(input$layout, "family")) {
    abort("`linear` units take weights from Gaussian features only, and the `family` of `x` is ",
          "binomial. Leave `linear` out.")
  }
}

# The model with its linear units at mean 0 and variance 1 again, or `other` where that takes more
# than one sum over all states.
calibrated_or <- function(model, fit, other) {
  has_strata <- !is.null(fit$covariates) && any(fit$family != "gaussian")
  parts <- if (!any(layout_field(fit$layout, "has.offset")) && !has_strata) {
    in_core(core_calibrate(model, core_layout(fit), fit$settings$cardinality, default_threads()))
  }
  if (length(parts) == 0L) other else replace(model, names(parts), parts)
}
