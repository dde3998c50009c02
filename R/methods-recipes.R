#' Hidden units as a step of a recipe
#'
#' A step for the recipes package, like `step_pca()`: it fits [rbmnet()] to the selected columns of
#' the training data, and replaces them with the units' scores (their links).
#'
#' @param recipe A recipe, to which the step is added.
#' @param ... Selectors of numeric columns, as in [recipes::selections()].
#' @param nhidden,alpha,linear As in [rbmnet()]. `nhidden` is what `step_pca()` calls `num_comp`.
#' @param penalty One lambda, a number. `NULL` takes `lambda.1se` of [cv.rbmnet()] on the training
#'   data, which is many times slower.
#' @param options A named list of other arguments for [rbmnet()].
#' @param prefix The start of the new columns' names, a string, to which the unit's number is added.
#' @param keep_original_cols `TRUE` to keep the selected columns.
#' @param role The role of the new columns, a string.
#' @param skip `TRUE` to skip the step when new data are baked.
#' @param id A string that identifies the step.
#'
#' @details `nhidden`, `alpha` and `penalty` can be `tune()`. Frequency weights are used as the
#'   fit's `weights`. A unit without weights gives a constant column, which `step_zv()` removes.
#'
#'   `tidy()` of the prepared step gives `terms`, `value` (the weight), `component` and `id` for the
#'   non-zero weights. The fit itself is the step's element `res`.
#'
#'   The step keeps no data, and of your variables only those that its selectors and `options` use.
#'   The recipe itself keeps its training data, unless it is prepared with `retain = FALSE`.
#'
#' @return The recipe with the step added.
#' @examplesIf requireNamespace("recipes", quietly = TRUE)
#' data <- data.frame(risk = tcga_laml$clinical$risk, tcga_laml$expression[, 1:50])
#' steps <- recipes::recipe(risk ~ ., data) |>
#'   step_rbmnet(recipes::all_numeric_predictors(), nhidden = 3, penalty = 0.1) |>
#'   recipes::prep()
#' recipes::bake(steps, data[1:4, ])
#' @export
step_rbmnet <- function(recipe, ..., nhidden = 10, alpha = 0.9, penalty = NULL, linear = FALSE,
                        options = list(), prefix = "H", keep_original_cols = FALSE,
                        role = "predictor", skip = FALSE, id = recipes::rand_id("rbmnet")) {
  require_package("recipes", "step_rbmnet()")
  if (missing(recipe) || !inherits(recipe, "recipe")) {
    abort("`recipe` must come from recipes::recipe().")
  }
  recipes::add_step(recipe, recipes::step(
    "rbmnet", terms = step_selectors(...), role = role, trained = FALSE, nhidden = nhidden,
    alpha = alpha, penalty = penalty, linear = linear, options = check_step_options(options),
    prefix = check_string(prefix, "prefix"),
    keep_original_cols = check_flag(keep_original_cols, "keep_original_cols"), res = NULL,
    columns = NULL, skip = check_flag(skip, "skip"), id = check_string(id, "id"),
    # readRDS() loads a namespace that an object refers to, and with it the methods of the step.
    # It is an attribute because recipes, looking for tune(), fails on a bare environment.
    package = structure("rbmnet", namespace = topenv())
  ))
}

# A selector keeps the frame in which it was typed, with all its variables, unless it is given one
# that has only those which it uses.
step_selectors <- function(...) {
  given <- setdiff(...names(), c("", NA))
  if (length(given) > 0L) {
    abort("step_rbmnet() has no argument `", given[1L], "`. Give the number of units as ",
          "`nhidden`, lambda as `penalty`, and other arguments of rbmnet() in `options`.")
  }
  rlang::new_quosures(lapply(rlang::enquos(...), function(selector) {
    code <- rlang::quo_get_expr(selector)
    slim <- without_frames(as.function(list(code), rlang::quo_get_env(selector)))
    rlang::quo_set_env(selector, environment(slim))
  }))
}

check_step_options <- function(options) {
  own <- c("x", "nhidden", "alpha", "lambda", "linear", "weights", "covariates")
  if (!is.list(options) || (length(options) > 0L && !has_distinct_names(options)) ||
        any(names(options) %in% own)) {
    abort("`options` must be a named list of arguments for rbmnet(), other than ", toString(own),
          ".")
  }
  if (is.numeric(unlist(options[["offset"]]))) {
    abort('The `offset` in `options` must be "burden" or FALSE, since a step has no numbers for ',
          "the samples that it bakes.")
  }
  rapply(options, without_frames, "function", how = "replace")
}

#' @rawNamespace S3method(recipes::prep, step_rbmnet, prep_rbmnet_step)
prep_rbmnet_step <- function(x, training, info = NULL, ...) {
  x$columns <- recipes::recipes_eval_select(x$terms, training, info)
  x$trained <- TRUE
  if (length(x$columns) == 0L) {
    return(x)
  }
  weights <- recipes::get_case_weights(info, training)
  is_weighted <- isTRUE(recipes::are_weights_used(weights, unsupervised = TRUE))
  arguments <- c(list(training[x$columns], nhidden = check_nhidden(x$nhidden),
                      alpha = check_number(x$alpha, "alpha", 0, 1),
                      lambda = unless_null(x$penalty, check_number, "penalty", 0),
                      weights = if (is_weighted) as.double(weights), linear = x$linear),
                 utils::modifyList(list(trace.it = FALSE), x$options))
  x$res <- do.call(if (is.null(x$penalty)) cv.rbmnet else rbmnet, arguments)
  unitnames(x$res) <- paste0(x$prefix, seq_len(x$nhidden))
  x
}

#' @rawNamespace S3method(recipes::bake, step_rbmnet, bake_rbmnet_step)
bake_rbmnet_step <- function(object, new_data, ...) {
  if (length(object$columns) == 0L) {
    return(new_data)
  }
  recipes::check_new_data(object$columns, object, new_data)
  units <- unitnames(object$res)
  scores <- matrix(0, 0L, length(units))
  if (nrow(new_data) > 0L) scores <- predict(object$res, new_data[object$columns])
  if (!object$keep_original_cols) new_data <- new_data[!names(new_data) %in% object$columns]
  if (any(units %in% names(new_data))) {
    abort("The new columns must not replace others, as ",
          list_some(intersect(units, names(new_data))), " would. Choose another `prefix`.")
  }
  new_data[units] <- as.data.frame(unname(scores))
  new_data
}

#' @method print step_rbmnet
#' @export
print.step_rbmnet <- function(x, width = max(20, getOption("width") - 30), ...) {
  recipes::print_step(x$columns, x$terms, x$trained, "Hidden units of rbmnet from ", width)
  invisible(x)
}

#' @export
tidy.step_rbmnet <- function(x, ...) {
  if (is.null(x$res)) {
    terms <- if (x$trained) character() else recipes::sel2char(x$terms)
    return(tibble::tibble(terms = terms, value = NA_real_, component = NA_character_, id = x$id))
  }
  table <- signatures(x$res)
  tibble::tibble(terms = table$feature, value = table$weight, component = table$unit, id = x$id)
}

# The penalty's range is in powers of ten, and covers the useful part of a path for expression data.
#' @rawNamespace S3method(generics::tunable, step_rbmnet, tunable_rbmnet_step)
tunable_rbmnet_step <- function(x, ...) {
  tibble::tibble(
    name = c("nhidden", "alpha", "penalty"),
    call_info = list(list(pkg = "dials", fun = "hidden_units", range = c(2L, 12L)),
                     list(pkg = "dials", fun = "mixture", range = c(0.05, 1)),
                     list(pkg = "dials", fun = "penalty", range = c(-2.5, -0.75))),
    source = "recipe", component = "step_rbmnet", component_id = x$id
  )
}

#' @rawNamespace S3method(generics::required_pkgs, step_rbmnet, rbmnet_step_packages)
rbmnet_step_packages <- function(x, ...) {
  "rbmnet"
}
