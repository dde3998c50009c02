# Settings are all that a fit needs besides its input, checked, and valid for any subset of rows.

# `given` is a list of the arguments of rbmnet() that are not about the samples. Those that it
# lacks take their defaults.
as_settings <- function(input, given) {
  defaults <- lapply(formals(rbmnet)[setting_names], eval, envir = environment(rbmnet))
  given <- c(given, defaults[setdiff(setting_names, names(given))])
  features <- input$features
  nhidden <- check_nhidden(given$nhidden)
  linear <- check_linear(given$linear, nhidden)
  settings <- list(
    nhidden = nhidden,
    alpha = check_number(given$alpha, "alpha", 0, 1),
    nlambda = check_count(given$nlambda, "nlambda", max = 10000L),
    lambda.min.ratio = unless_null(given$lambda.min.ratio, check_number, "lambda.min.ratio", 0, 1,
                                   open = TRUE),
    lambda = unless_null(given[["lambda"]], check_lambda),
    standardize = check_flag(given$standardize, "standardize"),
    penalty.factor = check_feature_numbers(given$penalty.factor, "penalty.factor", features, 1, 1),
    exclude = check_exclude(given$exclude, features),
    lower.limits = check_feature_numbers(given$lower.limits, "lower.limits", features, -Inf, -1),
    upper.limits = check_feature_numbers(given$upper.limits, "upper.limits", features, Inf, 1),
    dfmax = if (identical(given$dfmax, Inf)) Inf else check_count(given$dfmax, "dfmax", 0L),
    relax = check_flag(given$relax, "relax"),
    sparsity = unless_null(given[["sparsity"]], check_number, "sparsity", 0, 1, open = TRUE),
    sparsity.weight = unless_null(given$sparsity.weight, check_number, "sparsity.weight", 0),
    cardinality = check_binary_cardinality(given, nhidden, linear),
    block.weights = check_block_weights(given$block.weights, levels(features$block)),
    control = check_control(given$control),
    ntop = unless_null(given$ntop, check_ntop, levels(features$block)),
    linear = linear
  )
  check_sparsity_target(settings)
  check_linear_fit(settings, input)
  if (settings$control$l1 == "subgradient" && is.finite(settings$dfmax)) {
    abort('`dfmax` counts features with non-zero weights, and `l1 = "subgradient"` gives no ',
          'zeros. Use `l1 = "proximal"`.')
  }
  settings
}

setting_names <- c(
  "nhidden", "alpha", "nlambda", "lambda.min.ratio", "lambda", "standardize", "penalty.factor",
  "exclude", "lower.limits", "upper.limits", "dfmax", "relax", "sparsity", "sparsity.weight",
  "cardinality", "block.weights", "control", "ntop", "linear"
)

check_lambda <- function(lambda) {
  sort(unique(check_numbers(lambda, "lambda", 0)), decreasing = TRUE)
}

check_sparsity_target <- function(settings) {
  target <- settings[["sparsity"]]
  if (is.null(target)) {
    if (!is.null(settings$sparsity.weight)) {
      abort("`sparsity.weight` weighs the penalty on missing a target activity. Set `sparsity`.")
    }
    return(invisible())
  }
  limits <- settings$cardinality / count_binary(settings)
  if (target < limits[[1L]] - 1e-12 || target > limits[[2L]] + 1e-12) {
    abort("`sparsity` must be between ", signif(limits[[1L]], 3L), " and ",
          signif(limits[[2L]], 3L), ", the shares of the units that `cardinality` lets be on, not ",
          target, ".")
  }
}

check_block_weights <- function(value, blocks) {
  weights <- one_by_block(value, "block.weights", blocks)
  vapply(weights, function(weight) {
    if (is.null(weight)) 1 else check_number(weight, "block.weights", 0, open = TRUE)
  }, 1)
}

check_ntop <- function(value, blocks) {
  vapply(one_by_block(value, "ntop", blocks), function(count) {
    if (is.null(count) || identical(count, Inf)) Inf else check_count(count, "ntop")
  }, 1)
}

# One number for each feature, or one for all. `sign` is the side of zero that is allowed.
check_feature_numbers <- function(value, name, features, default, sign) {
  if (is.list(value) && !is.data.frame(value)) {
    parts <- Map(function(part, own) {
      rep_len(check_feature_numbers(part, name, own, default, sign), nrow(own))
    }, by_block(value, name, levels(features$block)), split(features, features$block))
    return(unlist(parts, use.names = FALSE))
  }
  if (is.null(value)) {
    return(default)
  }
  is_wrong <- if (is.numeric(value)) is.na(value) | sign * value < 0 else TRUE
  if (any(is_wrong)) {
    abort("`", name, "` must hold numbers of at ", if (sign > 0) "least" else "most", " 0, not ",
          if (is.numeric(value)) list_some(unique(value[is_wrong])) else describe_value(value), ".")
  }
  spread_over_features(value, name, features, default)
}

spread_over_features <- function(value, name, features, default) {
  if (!is.null(names(value)) && !identical(names(value), features$symbol)) {
    at <- match_feature_names(names(value), name, features)
    return(ifelse(is.na(at), default, as.double(value)[at]))
  }
  if (!length(value) %in% c(1L, nrow(features))) {
    abort("`", name, "` must have one value, one for each of the ",
          count_of(nrow(features), "feature"), ", or names, but has ", length(value), " unnamed.")
  }
  as.double(value)
}

# For each feature, its position in `given`, which may use labels, names or symbols.
match_feature_names <- function(given, name, features) {
  unknown <- setdiff(given, c(features$label, features$name, features$symbol))
  if (length(unknown) > 0L) {
    abort("`", name, "` must name features of `x`, unlike ", list_some(unknown), ".")
  }
  at <- match(features$label, given)
  for (kind in c("name", "symbol")) at[is.na(at)] <- match(features[[kind]][is.na(at)], given)
  at
}

# For each block, a function or the positions within it.
check_exclude <- function(exclude, features) {
  blocks <- levels(features$block)
  if (!is.list(exclude) && !is.function(exclude)) {
    is_excluded <- seq_len(nrow(features)) %in% excluded_positions(exclude, features)
    return(lapply(split(is_excluded, features$block), which))
  }
  Map(function(rule, own) if (is.function(rule)) rule else excluded_positions(rule, own),
      by_block(exclude, "exclude", blocks), split(features, features$block))
}

excluded_positions <- function(value, features) {
  count <- nrow(features)
  if (is.character(value)) {
    return(which(!is.na(match_feature_names(value, "exclude", features))))
  }
  if (is.logical(value) && length(value) == count && !anyNA(value)) {
    return(which(unname(value)))
  }
  is_valid <- if (is.numeric(value)) value %in% seq_len(count) else length(value) == 0L
  if (!all(is_valid)) {
    abort("`exclude` must give feature names, positions from 1 to ", count, ", or TRUE or FALSE ",
          "for each feature, not ",
          if (is.numeric(value)) list_some(value[!is_valid]) else describe_value(value), ".")
  }
  as.integer(value)
}

# Runs the `exclude` functions, each on the samples that have its block.
excluded_features <- function(exclude, input) {
  positions <- Map(function(rule, x, columns, block) {
    if (is.list(rule)) rule <- thaw_function(rule)
    if (!is.function(rule)) {
      return(columns[rule])
    }
    rows <- which(input$present[, block])
    x <- in_memory(take_rows(x, rows), "the data for the function in `exclude`",
                   "Give `exclude` as names or positions, or use `ntop` alone.")
    found <- run_exclude(rule, x, input$weights[rows])
    columns[excluded_positions(found, input$features[columns, ])]
  }, exclude, input$blocks, block_columns(input$features), seq_along(exclude))
  unlist(positions, use.names = FALSE)
}

run_exclude <- function(rule, x, weights) {
  tryCatch(
    if ("weights" %in% names(formals(rule))) rule(x, weights = weights) else rule(x),
    error = function(e) {
      abort("The function in `exclude` failed: ", conditionMessage(e), ". It must take the data ",
            "as its first argument, and use no other matrix or data frame when a fit is redone.")
    }
  )
}

# The candidates that are not among their block's `ntop` of largest variance.
features_below_top <- function(ntop, input, is_candidate) {
  unlist(Map(function(count, x, columns) {
    if (count < sum(is_candidate[columns])) {
      candidates <- which(is_candidate[columns])
      top <- largest_first(weighted_moments(x, input$weights)$scale, candidates, count)
      columns[setdiff(candidates, top)]
    }
  }, ntop, input$blocks, block_columns(input$features)), use.names = FALSE)
}

# As in glmnet, the factors sum to the number of features, an excluded one counting as 1. So do
# the `ndropped` that screening left out.
scaled_penalty_factor <- function(settings, input) {
  factor <- rep_len(settings$penalty.factor, nrow(input$features))
  factor[excluded_features(settings$exclude, input)] <- Inf
  if (!is.null(settings$ntop)) {
    factor[features_below_top(settings$ntop, input, is.finite(factor))] <- Inf
  }
  is_kept <- is.finite(factor)
  if (!any(is_kept)) {
    abort("`exclude` and `penalty.factor` leave no feature to fit. Exclude fewer.")
  }
  if (all(factor[is_kept] == 0)) {
    abort("`penalty.factor` must be positive for some feature. For no penalty, use `lambda = 0`.")
  }
  factor / mean(c(ifelse(is_kept, factor, 1), rep(1, sum(settings[["ndropped"]]))))
}
