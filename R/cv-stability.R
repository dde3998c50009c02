#' How reproducible are the units and their genes?
#'
#' Refits a model on random subsamples, matches each refit's units to the model's own, and counts
#' how often each feature is selected.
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
#'
#' @details Each refit searches for its own start, so it knows nothing of the model's units. The
#'   *similarity* of two units is the absolute cosine between their standardised weights, which
#'   ignores a swap of on and off. Units are matched one to one, for the greatest total similarity.
#'
#'   A subsample is noisier than the whole, so at the same lambda it selects more features by
#'   chance. That lowers every similarity, most of all at small lambdas: compare units with each
#'   other. Frequencies are not p-values.
#'
#' @inheritSection cv.rbmnet Parallel work
#'
#' @return A list of class `stability.rbmnet`:
#'   \item{units}{A data frame of `unit`, `reproducibility` (its mean similarity to its match, from
#'     0 to 1; `NA` if it has no weights), `nfeatures`, `nstable` (those of them that its match
#'     selects in at least 80% of subsamples) and `top` (the three selected most often).}
#'   \item{features}{A data frame of `block`, `feature`, `selected` (has it a weight in the model?),
#'     `frequency` (the share of subsamples in which any unit selects it), `unit` (the one whose
#'     match selects it most often, or `NA`) and `unit.frequency` (how often that is).}
#'   \item{frequency}{A `dgCMatrix` of features by units: the share of subsamples in which the
#'     unit's match selects the feature.}
#'   \item{similarity}{A matrix of subsamples by units.}
#'   \item{lambda, fraction}{As used.}
#' @seealso [plot.stability.rbmnet()], and [match_units()] to compare two cohorts.
#' @examples
#' set.seed(1)
#' x <- tcga_laml$expression[, 1:200]
#' fit <- rbmnet(x, nhidden = 4, lambda = 0.1)
#' stable <- stability.rbmnet(fit, x, nsubsamples = 10)
#' stable
#' head(stable$features[order(-stable$features$unit.frequency), ])
#' @export
stability.rbmnet <- function(object, x, s = NULL, nsubsamples = 50, parallel = FALSE, ...,
                             fraction = 0.5, gamma = NULL, trace.it = interactive()) {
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
  input <- training_input(fit, x)
  tasks <- Map(function(rows, name) {
    settings <- fit$settings
    settings$exclude <- exclusions_for(settings$exclude, input, rows, name)
    settings$relax <- chosen$is.relaxed
    list(name = name, settings = settings, lambda = chosen$lambda, rows = rows)
  }, draw_subsamples(nsubsamples, fraction, input), paste("subsample", seq_len(nsubsamples)))
  refits <- with_task_progress(nsubsamples, parallel, trace.it, function(tick) {
    run_tasks(tasks, subsample_task, input, parallel, tick)
  })
  warn_of_refits(refits, fit$settings$control)
  result <- count_selections(fit, chosen$models[[1L]], refits)
  structure(c(result, list(lambda = chosen$lambda, fraction = fraction,
                           format.version = max(known_formats))),
            class = "stability.rbmnet")
}

stable_frequency <- 0.8

subsample_task <- function(task, input) {
  fit <- refit_path(task, subset_input(input, task$rows), task$lambda)
  list(name = task$name, converged = fit$converged,
       weights = path_models(fit, task$settings$relax)[[1L]]$weights)
}

count_selections <- function(fit, model, refits) {
  scale <- feature_scale(fit)
  matches <- lapply(refits, function(refit) {
    match_by_cosine(model$weights * scale, refit$weights * scale)
  })
  average <- function(values) Reduce(`+`, values) / length(values)
  frequency <- average(Map(function(refit, match) {
    is_matched <- Matrix::Diagonal(x = as.double(match$similarity > 0))
    (refit$weights[, match$unit, drop = FALSE] != 0) %*% is_matched
  }, refits, matches))
  frequency <- Matrix::drop0(as_dgc(frequency))
  units <- unit_names(fit)
  dimnames(frequency) <- list(fit$features$label, units)
  similarity <- do.call(rbind, lapply(matches, `[[`, "similarity"))
  similarity[, !is_live(model)] <- NA
  colnames(similarity) <- units
  own <- weight_entries(model)
  own$frequency <- frequency[cbind(own$feature, own$unit)]
  own <- own[order(-own$frequency, -abs(own$weight) * scale[own$feature]), ]
  labels <- split(fit$features$label[own$feature], factor(own$unit, seq_along(units)))
  list(
    units = data.frame(unit = units, reproducibility = unname(colMeans(similarity)),
                       nfeatures = tabulate(own$unit, fit$nhidden),
                       nstable = tabulate(own$unit[own$frequency >= stable_frequency], fit$nhidden),
                       top = unname(vapply(lapply(labels, utils::head, 3L), toString, ""))),
    features = data.frame(block = as.character(fit$features$block), feature = fit$features$name,
                          selected = has_weight(list(model)),
                          frequency = average(lapply(refits, function(one) has_weight(list(one)))),
                          usual_units(frequency)),
    frequency = frequency, similarity = similarity
  )
}

usual_units <- function(frequency) {
  entries <- weight_entries(list(weights = frequency))
  entries <- entries[order(-entries$weight), ]
  first <- match(seq_len(nrow(frequency)), entries$feature)
  data.frame(unit = colnames(frequency)[entries$unit[first]],
             unit.frequency = ifelse(is.na(first), 0, entries$weight[first]))
}

# For each column of `weights`: the `unit` of `other` that it is matched to, and their `similarity`.
match_by_cosine <- function(weights, other) {
  cosine <- abs(unit_similarity(weights, other, is_centred = FALSE))
  unit <- best_pairs(cosine)
  list(unit = unit, similarity = cosine[cbind(seq_along(unit), unit)])
}
