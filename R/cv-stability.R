#' How reproducible are the units and their genes?
#'
#' Refits a model on random subsamples, matches each refit's units to the model's own, and counts
#' how often [shorten()] would keep each feature. For binary units it also says how sure each
#' tumour's state is.
#'
#' @inheritParams cv.rbmnet
#' @param object A fit from [rbmnet()], or a cross-validation. Its settings, weights, offset and
#'   covariates are used in every refit. It cannot be a result of [shorten()].
#' @param x The data of the fit; any others are refused.
#' @param s One lambda, a number. For a cross-validation also `"lambda.min"`, or `"lambda.1se"`,
#'   which is the default.
#' @param nsubsamples The whole number of subsamples.
#' @param ... For a cross-validation, `alpha` and `nhidden` pick a setting.
#' @param fraction The share of the samples in each subsample, a number between 0 and 1. They are
#'   drawn without replacement, and those of one TCGA patient go together.
#' @param gamma After `relax = TRUE`, the number 0 for the refit or 1 for the penalised fit.
#' @param size,fdr As in [shorten()]: a unit *selects* its `size` strongest features among those
#'   that pass `fdr`. With `size = Inf` and `fdr = 1` it selects all that have weights.
#'
#' @details Each refit makes its own start, so it knows nothing of the model's units. The
#'   *similarity* of two units is the absolute cosine between their standardised weights, which
#'   ignores a swap of on and off. Units are matched one to one, for the greatest total similarity.
#'
#'   A subsample is noisier than the whole, which lowers every similarity, most of all at small
#'   lambdas: compare units with each other. Where many features follow a unit about equally well,
#'   they take turns among its `size` strongest, so each has a modest frequency though the unit is
#'   sound. Frequencies are not p-values.
#'
#' @inheritSection cv.rbmnet Parallel work
#'
#' @return A list of class `stability.rbmnet`:
#'   \item{units}{A data frame of `unit`, `reproducibility` (its mean similarity to its match, from
#'     0 to 1; `NA` if it has no weights), `nfeatures` (those that it selects in all of `x`),
#'     `nstable` (those of them that its match selects in at least 80% of subsamples) and `top` (the
#'     three of them selected most often, with `+` for up and `-` for down).}
#'   \item{features}{A data frame of `block`, `feature`, `selected` (does any unit select it in all
#'     of `x`?), `frequency` (the share of subsamples in which any unit selects it), `unit` (the one
#'     whose match selects it most often, or `NA`), `unit.frequency` (how often that is) and
#'     `direction` (`"up"` or `"down"` when that unit is on or high).}
#'   \item{frequency}{A `dgCMatrix` of features by units: the share of subsamples in which the
#'     unit's match selects the feature.}
#'   \item{similarity}{A matrix of subsamples by units.}
#'   \item{samples}{A matrix of samples by binary units: of the refits without the sample, the share
#'     that give it the state that the model does. Near 1 the state is sure, and near 0.5 it is a
#'     toss-up, whatever the posterior says. It is `NA` for a unit without weights, and for a sample
#'     that no subsample left out. The rows are in the order of `predict(object, x)`. They have no
#'     names, so that a saved result names no patient.}
#'   \item{lambda, fraction, size, fdr}{As used.}
#' @seealso [plot.stability.rbmnet()], and [match_units()] to compare two cohorts.
#' @examples
#' set.seed(1)
#' x <- tcga_laml$expression[, 1:200]
#' fit <- rbmnet(x, nhidden = 4, lambda = 0.1)
#' stable <- stability.rbmnet(fit, x, nsubsamples = 10)
#' stable
#' head(stable$features[order(-stable$features$unit.frequency), ])
#' colMeans(stable$samples >= 0.9, na.rm = TRUE)
#' @export
stability.rbmnet <- function(object, x, s = NULL, nsubsamples = 50, parallel = FALSE, ...,
                             fraction = 0.5, gamma = NULL, trace.it = interactive(),
                             size = 50, fdr = 0.05) {
  chosen <- select_models(object, s, ..., gamma = gamma, single = "stability.rbmnet()")
  nsubsamples <- check_count(nsubsamples, "nsubsamples", max = 1000000L)
  parallel <- check_parallel(parallel)
  fraction <- check_number(fraction, "fraction", 0, 1, open = TRUE)
  trace.it <- check_trace(trace.it)
  if (missing(x)) abort("stability.rbmnet() refits the model, so it needs the fit's data as `x`.")
  fit <- chosen$fit
  if (!is.null(fit$fidelity)) {
    abort("stability.rbmnet() cannot repeat the cut made by shorten(). Give it the full fit.")
  }
  size <- check_size(size, fit)
  fdr <- check_fdr(fdr)
  model <- chosen$models[[1L]]
  input <- training_input(fit, x)
  subsamples <- draw_subsamples(nsubsamples, fraction, input)
  names(subsamples) <- paste("subsample", seq_len(nsubsamples))
  screened <- screen_input(input, fit$settings, subsamples, "ranking", trace.it)
  target <- model$weights * feature_scale(fit)
  tasks <- Map(function(name, rows, screen) {
    settings <- narrow_settings(fit$settings, screen, input)
    settings$relax <- chosen$is.relaxed
    list(name = name, settings = settings, lambda = chosen$lambda, rows = rows, target = target,
         features = screen[["kept"]], size = size, fdr = fdr)
  }, names(subsamples), subsamples, screened$screens, USE.NAMES = FALSE)
  refits <- with_bar(trace.it, total = nsubsamples, parallel = parallel, function(tick) {
    run_tasks(tasks, subsample_task, screened$input, parallel, tick)
  })
  warn_of_refits(refits, fit$settings$control)
  own <- choose_features(narrow_fit(fit), narrow_model(model, fit[["kept"]]),
                         narrow_input(input, fit), size, fdr)
  own$feature <- weight_entries(model)$feature
  structure(c(count_selections(fit, model, own[own$is.kept, ], refits),
              list(samples = state_agreement(fit, model, input, refits), lambda = chosen$lambda,
                   fraction = fraction, size = size, fdr = fdr,
                   format.version = max(known_formats))),
            class = "stability.rbmnet")
}

stable_frequency <- 0.8

# One refit, in terms of the model's units, whose standardised weights are `task$target`:
#   similarity   of each unit to its match
#   selections   features x units: 1 or -1 where the match selects the feature as up or as down
#   is.selected  for each feature, by any unit
#   left.out     the samples that it has not seen, and their `states` in the model's binary units
subsample_task <- function(task, input) {
  used <- subset_input(input, task$rows)
  fit <- refit_path(task, used, task$lambda)
  model <- path_models(fit, task$settings$relax)[[1L]]
  # With `ntop`, the refit has only some `features` of the target's.
  among_all <- function(matrix) widen_rows(matrix, task$features, nrow(task$target))
  weights <- among_all(model$weights * feature_scale(fit))
  match <- match_by_cosine(task$target, weights)
  used$effects <- fit$covariates$effects
  tested <- choose_features(fit, model, used, task$size[order(match$unit)], task$fdr)
  kept <- tested[tested$is.kept, ]
  signs <- among_all(entry_matrix(kept, sign(kept$weight), model))
  list(name = task$name, converged = fit$converged, similarity = match$similarity,
       selections = signs[, match$unit, drop = FALSE] %*% Matrix::Diagonal(x = match$sign),
       is.selected = has_weight(list(list(weights = signs))), left.out = which(!task$rows),
       states = matched_states(fit, model, weights, task$target, subset_input(input, !task$rows)))
}

# Samples by the binary units of `target`: the state of each one's match among the refit's binary
# units, turned round where that is. NA for a unit that has no match.
matched_states <- function(fit, model, weights, target, input) {
  binary <- which(!is_linear_unit(model))
  if (length(binary) == 0L || length(input$rows) == 0L) {
    return(matrix(NA, length(input$rows), length(binary)))
  }
  match <- match_by_cosine(target[, binary, drop = FALSE], weights[, binary, drop = FALSE])
  input$effects <- fit$covariates$effects
  is_on <- infer_hidden(fit, model, input)$state[, match$unit, drop = FALSE] == 1
  sweep(is_on, 2L, ifelse(match$sign == 0, NA, match$sign > 0), "==")
}

# A refit that has lost a unit gives no sample that unit's state.
state_agreement <- function(fit, model, input, refits) {
  is_binary <- !is_linear_unit(model)
  is_on <- infer_hidden(fit, model, input)$state[, is_binary, drop = FALSE] == 1
  agreed <- matrix(0, nrow(is_on), ncol(is_on), dimnames = list(NULL, unit_names(fit)[is_binary]))
  for (refit in refits) {
    rows <- refit$left.out
    agrees <- refit$states == is_on[rows, , drop = FALSE]
    agreed[rows, ] <- agreed[rows, ] + (agrees & !is.na(agrees))
  }
  asked <- tabulate(unlist(lapply(refits, `[[`, "left.out")), nrow(is_on))
  agreed[, !is_live(model)[is_binary]] <- NA
  agreed / replace(asked, asked == 0L, NA)
}

# `own` are the weight_entries() that the model selects in all the data.
count_selections <- function(fit, model, own, refits) {
  average <- function(part) Reduce(`+`, lapply(refits, part)) / length(refits)
  units <- unit_names(fit)
  frequency <- Matrix::drop0(as_dgc(average(function(refit) abs(refit$selections))))
  dimnames(frequency) <- list(fit$features$label, units)
  similarity <- do.call(rbind, lapply(refits, `[[`, "similarity"))
  similarity[, !is_live(model)] <- NA
  colnames(similarity) <- units
  own$frequency <- frequency[cbind(own$feature, own$unit)]
  own <- own[order(-own$frequency, -abs(own$weight) * feature_scale(fit)[own$feature]), ]
  named <- data.frame(unit = own$unit, feature = fit$features$label[own$feature],
                      weight = own$weight)
  list(
    units = data.frame(unit = units, reproducibility = unname(colMeans(similarity)),
                       nfeatures = tabulate(own$unit, fit$nhidden),
                       nstable = tabulate(own$unit[own$frequency >= stable_frequency], fit$nhidden),
                       top = leading_features(named, seq_along(units))),
    features = data.frame(block = as.character(fit$features$block), feature = fit$features$name,
                          selected = tabulate(own$feature, nrow(frequency)) > 0L,
                          frequency = average(function(refit) refit$is.selected),
                          usual_units(frequency, average(function(refit) refit$selections))),
    frequency = frequency, similarity = similarity
  )
}

# `leaning` is the mean sign with which each unit's matches select each feature.
usual_units <- function(frequency, leaning) {
  entries <- weight_entries(list(weights = frequency))
  entries <- entries[order(-entries$weight), ]
  directions <- c("down", NA, "up")[sign(leaning[cbind(entries$feature, entries$unit)]) + 2]
  first <- match(seq_len(nrow(frequency)), entries$feature)
  data.frame(unit = colnames(frequency)[entries$unit[first]],
             unit.frequency = ifelse(is.na(first), 0, entries$weight[first]),
             direction = directions[first])
}

# For each column of `weights`: the `unit` of `other` that it is matched to, their `similarity`, and
# the `sign` of their cosine, which is 0 if either has no weights.
match_by_cosine <- function(weights, other) {
  cosine <- unit_similarity(weights, other, is_centred = FALSE)
  unit <- best_pairs(abs(cosine))
  matched <- cosine[cbind(seq_along(unit), unit)]
  list(unit = unit, similarity = abs(matched), sign = sign(matched))
}
