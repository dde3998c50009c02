#' Cut each unit to a short, tested signature
#'
#' The lambda that predicts best leaves each unit hundreds of features, many of them noise.
#' `shorten()` tests each feature, keeps the strongest of those that pass, and makes of them a valid
#' model whose units keep their names, their direction and their meaning.
#'
#' @inheritParams coef.rbmnet
#' @param x The data of the fit; any others are refused. Its weights, offset and covariates are
#'   remembered.
#' @param size The most features that a unit keeps: one whole number, or one for each unit, in
#'   order or named by unit. `Inf` keeps all that pass.
#' @param s One lambda, a number. It may be left out if the path has only one. For a
#'   cross-validation also `"lambda.min"` or `"lambda.1se"`, the default.
#' @param fdr The false discovery rate within each unit, a number above 0 and at most 1. With 1,
#'   every feature that has a weight passes.
#'
#' @section The test:
#' Does a feature follow a unit, given the other units? A Gaussian feature is regressed on the
#' posterior means of all units, and has a t statistic. A binomial one is regressed on the units in
#' which it has weights, and has the signed root of the likelihood ratio. Offsets and covariates are
#' allowed for, missing values are left out, and a sample of weight 2 counts as two. Units that are
#' copies of each other share the credit for a feature.
#'
#' The units were fitted to the features that are tested, which would flatter these. So a feature's
#' own term is taken out of the links before its test, and each unit's statistics are divided by a
#' factor for overfitting. That is near 1 for a strong unit, and up to 2 for one that noise could
#' have made. `vignette("mathematics")` gives it.
#'
#' The p-values are adjusted within the unit, for all the features that could have had a weight.
#' First the unit must hold: at least two of its features must pass Benjamini and Yekutieli's strict
#' adjustment. Then each feature has twice Benjamini and Hochberg's adjusted p-value, a margin for
#' skewed data. `p.adjusted` is the least `fdr` at which it passes both steps. To be kept, its
#' statistic must also have the sign of its weight.
#'
#' Passing says that the feature belongs to the unit in this cohort. A weak unit may rest on a few
#' outlying samples, so see whether the unit itself recurs, with [stability.rbmnet()].
#'
#' @section The short model:
#' A feature's strength is the size of its weight times its sd. The strongest that pass are
#' reweighed so that their sum follows the full unit's link; none changes its sign. Maximum
#' likelihood then fits only a scale for each unit, the biases and the variances, whatever the
#' method of the fit. It keeps the limits, the L2 term, `sparsity` and `cardinality`.
#'
#' A unit in which no feature passes is dead, and a message names it. No unit is turned round, since
#' its scores would then run against the full unit's. So a linear unit with features on both sides
#' can come to be led by those that are down, which get larger weights if fewer of them are kept.
#' Every listing shows the signs, and [flip_units()] turns a unit if you prefer.
#'
#' The likelihood is below the full model's, because the dropped features count as noise, but never
#' below the null model's. The result is the same on every run.
#'
#' @return A fit of class `rbmnet` with one lambda. It holds no value for any single sample, so it
#'   can be shared, and cannot be refitted. [signatures()] gives each feature's `statistic` and
#'   `p.adjusted`. The component `fidelity` has, for each unit, the correlation in `x` of its link
#'   with the full unit's, or `NA` for a dead unit. Below 0.7 there is a warning.
#' @seealso [signatures()], [write_signatures()], and [stats::p.adjust()] for the two adjustments.
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 4, linear = TRUE, lambda = 0.05)
#' short <- shorten(fit, x, size = 20)
#' short$fidelity
#' signatures(short, n = 3)
#' @export
shorten <- function(object, x, size = 50, s = NULL, ..., gamma = NULL, fdr = 0.05) {
  chosen <- select_models(object, s, ..., gamma = gamma, single = "shorten()")
  if (missing(x)) abort("shorten() refits the model, so it needs the training data as `x`.")
  live_units(chosen, "shorten")
  fit <- chosen$fit
  if (!is.null(fit$fidelity)) {
    abort("This fit is a result of shorten() already. Give the full fit, with the `size` you want.")
  }
  size <- check_size(size, fit)
  fdr <- check_fdr(fdr)
  # The work is on the features that `ntop` kept.
  model <- narrow_model(chosen$models[[1L]], fit[["kept"]])
  input <- narrow_input(training_input(fit, x), fit)
  fit <- narrow_fit(fit)
  is_long <- interactive() && as.double(fit$nobs) * length(model$weights@x) > 1e8
  tested <- with_bar(is_long, function(show) choose_features(fit, model, input, size, fdr, show))
  kept <- tested[tested$is.kept, ]
  short <- fit_short_model(fit, input, model, chosen$lambda, kept)
  short$call <- detach_call(match.call(), "shorten", input$samples)
  short$unit.names <- fit$unit.names
  is_left <- is_live(short$models[[1L]])
  short$tests <- as.list(kept[is_left[kept$unit], c("statistic", "p.adjusted")])
  links <- lapply(list(model, short$models[[1L]]), function(own) infer_hidden(fit, own, input)$link)
  fidelity <- replace(paired_correlations(links, input$weights), !is_left, NA)
  short$fidelity <- stats::setNames(fidelity, unit_names(fit))
  report_lost_units(unit_names(fit), is_live(model), tabulate(kept$unit, fit$nhidden) > 0L, is_left,
                    fdr)
  warn_of_convergence(short)
  warn_of_fidelity(short$fidelity)
  strip_samples(widen_fit(short, chosen$fit))
}

check_fdr <- function(fdr) {
  fdr <- check_number(fdr, "fdr", 0, 1)
  if (fdr == 0) abort("`fdr` must be above 0, or no feature could pass. The usual value is 0.05.")
  fdr
}

# The model's weight_entries(), with each one's `statistic`, its `p.adjusted`, and whether it
# `is.kept`. `input` holds the data of the fit.
choose_features <- function(fit, model, input, size, fdr, show = invisible) {
  entries <- weight_entries(model)
  data <- as_core_data(view_input(input, input$weights > 0))
  tests <- in_core(core_test_weights(model, data, fit$settings$cardinality,
                                     fit$settings$control$threads, show))
  entries$statistic <- tests$statistic
  p_values <- split(2 * stats::pt(-abs(tests$statistic), tests$df),
                    factor(entries$unit, seq_len(fit$nhidden)))
  adjusted <- Map(adjust_in_unit, p_values, pmax(count_eligible(fit), lengths(p_values)))
  entries$p.adjusted <- as.double(unlist(adjusted, use.names = FALSE))
  passes <- fdr == 1 | (entries$p.adjusted <= fdr & entries$statistic * entries$weight > 0)
  strength <- abs(entries$weight) * feature_scale(fit)[entries$feature]
  place <- integer(nrow(entries))
  place[order(entries$unit, !passes, -strength)] <- sequence(lengths(p_values))
  entries$is.kept <- passes & place <= size[entries$unit]
  entries
}

# The adjusted p-values of one unit's features, of `count` that were tested.
#
# A unit is features that vary together, so first at least two must pass Benjamini and Yekutieli's
# adjustment, which holds under any correlation. That is too strict for the members of a unit that
# has passed. They get Benjamini and Hochberg's, doubled, because skewed features reach a small
# p-value up to half as often again as the t distribution says.
adjust_in_unit <- function(p_values, count) {
  of_unit <- c(sort(stats::p.adjust(p_values, "BY", count)), 1, 1)[2L]
  pmax(pmin(2 * stats::p.adjust(p_values, "BH", count), 1), of_unit)
}

# For each unit, the number of features that could have had a weight in it. The fit chose among all
# of these, so all count as tested.
count_eligible <- function(fit) {
  is_eligible <- replace(feature_scale(fit) > 0, fit$training$excluded, FALSE)
  is_gaussian <- feature_field(fit$layout, "family") == "gaussian"
  ifelse(is_linear_unit(fit$null), sum(is_eligible & is_gaussian), sum(is_eligible))
}

# A sparse matrix of features by units, from some of a model's weight_entries().
entry_matrix <- function(entries, values, model) {
  Matrix::sparseMatrix(entries$feature, entries$unit, x = as.double(values),
                       dims = dim(model$weights))
}

fit_short_model <- function(fit, input, model, lambda, kept) {
  control <- fit$settings$control
  if (fit$method != "ml") control <- rbmnet.control(threads = control$threads)
  control$init <- "spectral"
  weight <- if (!is.null(fit$settings[["sparsity"]])) fit$sparsity.weight
  settings <- refit_settings(fit$settings, lambda, relax = FALSE, control = control,
                             sparsity.weight = weight)
  used <- fitted_part(input, settings)
  options <- core_options(settings, used, list(model = model, lambda = lambda))
  model$weights <- entry_matrix(kept, kept$weight, model)
  path <- in_core(core_shorten(as_core_data(used), options, model))
  new_rbmnet(path, input, settings, fit$training$excluded)
}

# For each unit: had it weights, did any pass, and has it weights now?
report_lost_units <- function(units, was_live, has_passed, is_left, fdr) {
  if (any(was_live & !has_passed)) {
    inform("No feature of ", list_some(units[was_live & !has_passed]), " passes `fdr` = ", fdr,
           ", so the short model leaves ", if (sum(was_live & !has_passed) > 1L) "them" else "it",
           " dead.")
  }
  if (any(has_passed & !is_left)) {
    warn("The features that were kept explain no more than the null model does, so the result is ",
         "the null model. Raise `size` or `fdr`.")
  }
}

# Below this, a short score accounts for less than half of the variance of the full one.
least_fidelity <- 0.7

warn_of_fidelity <- function(fidelity) {
  low <- which(fidelity < least_fidelity)
  if (length(low) > 0L) {
    warn("Shortened, some units no longer follow the full ones: `fidelity` is ",
         list_some(paste(round(fidelity[low], 2L), "for", names(low))),
         ". Raise their `size`. A unit with fewer features than that is too weak for a signature.")
  }
}

check_size <- function(size, fit) {
  if (!is.numeric(size) || !length(size) %in% c(if (is.null(names(size))) 1L, fit$nhidden)) {
    abort("`size` must be one whole number, or one for each of the ",
          count_of(fit$nhidden, "unit"), ", not ", describe_value(size),
          if (!is.null(names(size))) paste(" for", list_some(names(size))), ".")
  }
  if (!is.null(names(size))) size <- size[order(check_units(names(size), "size", fit))]
  size[size %in% Inf] <- nrow(fit$features)
  rep_len(vapply(size, check_count, 1, "size", USE.NAMES = FALSE), fit$nhidden)
}

# Between the matching columns of a pair of matrices.
paired_correlations <- function(pair, weights) {
  centered <- lapply(pair, function(x) sweep(x, 2L, colSums(x * weights) / sum(weights)))
  product <- function(a, b) colSums(centered[[a]] * centered[[b]] * weights)
  product(1L, 2L) / sqrt(product(1L, 1L) * product(2L, 2L))
}
