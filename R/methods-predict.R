#' Weights and biases of a fit
#'
#' @param object A fit from [rbmnet()], or a cross-validation.
#' @param s A numeric vector of lambdas; `NULL` is the whole path. A value between two lambdas of
#'   the path is interpolated or, if a unit gains or loses all its weights between them, takes the
#'   nearer one, as do linear units with an offset, with covariates of binomial features, or
#'   beside more than 15 binary units. A value outside the path takes its nearest end, with a
#'   warning.
#' @param ... Must be empty for a fit. For a cross-validation, `alpha` and `nhidden` pick a setting.
#' @param layer `"hidden"` for the weights and hidden biases, `"visible"` for the features' own
#'   parameters, `"covariates"` for the effects of these, or `"units"` for the units' own.
#' @param gamma For a fit with `relax = TRUE`, the number 0 for the refit or 1 for the penalised
#'   fit. `NULL` takes the refit if there is one.
#' @param exact `TRUE` to refit at `s` instead of interpolating.
#' @param x With `exact = TRUE`, the data of the fit; any others are refused. Its weights, offset
#'   and covariates are remembered.
#' @param drop.dead `TRUE` to leave out the units that have no weights at any `s`.
#'
#' @return For the hidden layer, a `dgCMatrix` with a column for each unit. Its first row,
#'   `(Intercept)`, holds the hidden biases, so that `cbind(1, x) %*% coef(fit, s)` is the link.
#'   The other rows are the features, named `block:feature` for multi-omics.
#'
#'   For the visible layer, a data frame of `feature`, `family`, `bias`, `sd` (the residual sd: `NA`
#'   if binomial, 0 if constant), and the `center` and `scale` of the training data.
#'
#'   For the units, a data frame of `unit`, `type` (`"binary"` or `"linear"`), `bias` and
#'   `precision` (`NA` if binary).
#'
#'   For the covariates, the matrix `B` of features by the columns of the model matrix `z`, without
#'   its intercept. It is the same at every `s`. In the other layers, Gaussian features then stand
#'   for `x - z %*% t(B)`, and binomial biases are those at `z = 0`.
#'
#'   Several values of `s` give a list of these. All parameters are on the scale of the data, after
#'   any `transform`.
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, lambda = c(0.2, 0.1))
#' head(coef(fit, s = 0.15))
#' head(coef(fit, s = 0.15, layer = "visible"))
#' @importFrom stats coef
#' @export
coef.rbmnet <- function(object, s = NULL, ...,
                        layer = c("hidden", "visible", "covariates", "units"),
                        gamma = NULL, exact = FALSE, x = NULL, drop.dead = FALSE) {
  layer <- check_choice(layer, "layer", eval(formals(coef.rbmnet)$layer))
  chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x)
  units <- reported_units(chosen, drop.dead)
  describe <- switch(layer, hidden = hidden_coefficients, visible = visible_coefficients,
                     covariates = covariate_coefficients, units = unit_coefficients)
  only_or_all(lapply(chosen$models, describe, chosen$fit, units))
}

hidden_coefficients <- function(model, fit, units) {
  coefficients <- rbind(as_dgc(t(model$hidden.bias)), model$weights)[, units, drop = FALSE]
  dimnames(coefficients) <- list(c("(Intercept)", fit$features$label), names(units))
  Matrix::drop0(coefficients)
}

visible_coefficients <- function(model, fit, units) {
  bias <- model$visible.bias + if (is.null(fit$covariates)) 0 else fit$covariates$effects[, 1L]
  data.frame(feature = fit$features$label, family = feature_field(fit$layout, "family"),
             bias = bias, sd = model$sd, center = fit$center, scale = fit$scale, row.names = NULL)
}

unit_coefficients <- function(model, fit, units) {
  is_linear <- is_linear_unit(model)[units]
  data.frame(unit = names(units), type = c("binary", "linear")[is_linear + 1L],
             bias = model$hidden.bias[units],
             precision = as.double(model$precision)[units])
}

nonzero_features <- function(model, fit, units) {
  entries <- weight_entries(model)
  positions <- stats::setNames(entries$feature, fit$features$label[entries$feature])
  split(positions, factor(entries$unit, units, names(units)))
}

#' Hidden units, reconstructions and likelihoods of new samples
#'
#' @inheritParams coef.rbmnet
#' @param newx The samples, in any form that [rbmnet()] takes, or one sample as a vector. Features
#'   are matched by name if both have names (see [gene-matching]), and otherwise by position. `NA`
#'   is a missing value. For multi-omics, one matrix with columns named `block:feature` will
#'   also do.
#' @param type What to return, a string:
#'   * `"link"`: the input to each hidden unit. Probabilities saturate when there are many
#'     features, so this is the better embedding.
#'   * `"response"`: the probability that each unit is on, or a linear unit's mean.
#'   * `"state"`: the most probable allowed state of the units, as 0 and 1 if binary. A unit
#'     without weights can be on too; `drop.dead = TRUE` leaves those out.
#'   * `"reconstruction"`: the mean of every feature given those probabilities, which also fills in
#'     missing values. It needs one value of `s`.
#'   * `"loglik"`: each sample's log-likelihood, in nats.
#'   * `"free.energy"`: minus the log-likelihood, up to the model's normalising constant.
#'   * `"nonzero"`: for each unit, the positions of its features, named. It needs no `newx`.
#'   * `"coefficients"`: as [coef.rbmnet()]. It needs no `newx`.
#' @param newoffset For a fit with an offset, a numeric vector with one for each sample of `newx`.
#'   The hidden units need it only if the offset's block has missing values. After
#'   `offset = "burden"` it is worked out from `newx`, unless you give it.
#' @param newcovariates For a fit with `covariates`, those of `newx` in the same form, or one
#'   unnamed row for all its samples. After a formula, `NULL` takes them from the sample table of
#'   `newx`. An unseen level is an error. The hidden units of binomial data need them only if there
#'   are missing values.
#' @param absent What to do if `newx` lacks features that the result depends on, a string: stop
#'   with an `"error"`, or treat them as `"missing"` and report the share of each unit's weight that
#'   remains. `"zero"` is for a MAF, which lists only the genes that are mutated: absent binomial
#'   features count as 0, and others as missing. A likelihood depends on all features; the rest
#'   depend only on those with weights, though `"logcpm"` and `"rank"` draw on all that are given.
#' @param rescale `TRUE` to map each Gaussian feature of `newx` to the training mean and sd, for a
#'   cohort from another platform. **This assumes the same mix of samples**, as a message says: in a
#'   cohort of one subtype it erases that subtype. A fit with `transform = "rank"` needs no
#'   rescaling, and assumes no such thing. Without either, there is a warning if the typical
#'   feature lies over 1 sd from its training mean. It is an error if that is over 3 sd, or if
#'   nearly all features lie to one side.
#' @param transformed `TRUE` if `newx` is on the fit's transformed scale already, so that the
#'   transform is not applied again. A fit of counts then takes log CPM, the results of
#'   [simulate()][simulate.rbmnet] or, with `rescale = TRUE`, an array's log values.
#' @param assay The name or number of the assay of `newx`. `NULL` takes the fit's, by name.
#' @param likelihood How to find the normalising constant, a string: `"exact"` enumerates the hidden
#'   states, `"ais"` uses annealed importance sampling, and `"auto"` is exact where affordable.
#'
#' @details With missing values the link is \eqn{c + W'E[v | observed]}. The hidden states are then
#'   enumerated if that is affordable. Otherwise mean field is used, and the likelihood of such a
#'   sample is a lower bound.
#'
#' @return A matrix of samples by units for `"link"`, `"response"` and `"state"`, and of samples by
#'   features for `"reconstruction"`; a vector for `"loglik"` and `"free.energy"`; a list for
#'   `"nonzero"`. Several values of `s` add a last dimension, or make a list.
#'
#'   A sampled log-likelihood has the attribute `se`, its Monte Carlo error at each `s`. If any is
#'   a bound, the attribute `is.bound` marks those samples.
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x[1:150, ], nhidden = 4, lambda = 0.1)
#' predict(fit, x[151:155, ], type = "state")
#'
#' # A cohort with fewer genes, on another scale
#' other <- 2 * x[151:170, 1:400] + 5
#' head(predict(fit, other, absent = "missing", rescale = TRUE))
#' @importFrom stats predict
#' @export
predict.rbmnet <- function(object, newx = NULL, s = NULL,
                           type = c("link", "response", "state", "reconstruction", "loglik",
                                    "free.energy", "nonzero", "coefficients"),
                           ..., newoffset = NULL, absent = c("error", "missing", "zero"),
                           rescale = FALSE, assay = NULL, likelihood = c("auto", "exact", "ais"),
                           gamma = NULL, exact = FALSE, x = NULL, drop.dead = FALSE,
                           newcovariates = NULL, transformed = FALSE) {
  type <- check_choice(type, "type", eval(formals(predict.rbmnet)$type))
  likelihood <- check_choice(likelihood, "likelihood", c("auto", "exact", "ais"))
  chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x,
                          single = if (type == "reconstruction") "A reconstruction")
  units <- reported_units(chosen, drop.dead)
  if (type %in% c("nonzero", "coefficients")) {
    describe <- if (type == "nonzero") nonzero_features else hidden_coefficients
    return(only_or_all(lapply(chosen$models, describe, chosen$fit, units)))
  }
  warn_of_lambda_in_use(chosen$fit, chosen$lambda)
  use <- switch(type, loglik = , free.energy = "score", reconstruction = "visible", "hidden")
  input <- prepare_newx(chosen, newx, newoffset, absent, rescale, assay, use, newcovariates,
                        transformed)
  switch(use,
    hidden = predict_hidden(chosen, input, type, units),
    visible = predict_visible(chosen, input),
    score = predict_score(chosen, input, type, likelihood)
  )
}

predict_hidden <- function(chosen, input, type, units) {
  shape <- c(length(input$rows), length(units), length(chosen$models))
  check_memory(16 * prod(shape), "This prediction", "Give fewer samples or values of `s`.")
  values <- lapply(hidden_values(chosen$fit, chosen$models, input, type), function(own) {
    own[, units]
  })
  kept <- seq_len(if (shape[3L] == 1L) 2L else 3L)
  array(unlist(values, use.names = FALSE), shape[kept],
        list(input$samples, names(units), names(chosen$models))[kept])
}

# The features' means or, with `as_residuals`, the data less those. Made by parts, the result is the
# only large matrix.
predict_visible <- function(chosen, input, as_residuals = FALSE) {
  fit <- chosen$fit
  check_memory(10 * length(input$rows) * nrow(fit$features),
               if (as_residuals) "The matrix of residuals" else "This reconstruction",
               "Give fewer samples at a time.")
  over_sample_parts(input, function(part) {
    means <- visible_means(fit, chosen$models, part)
    if (!as_residuals) {
      return(list(means))
    }
    observed <- dense_columns(part, seq_len(ncol(means)))
    observed[, !part$given] <- NA
    list(observed - means)
  }, splits = TRUE, names = list(input$samples, fit$features$label))[[1L]]
}

visible_means <- function(fit, models, input) {
  result <- over_covariate_parts(models, input, function(models, part) {
    hidden <- infer_hidden(fit, models[[1L]], part)$response
    list(means = reconstruct_visible(fit, models[[1L]], hidden, part$offset))
  })
  add_gaussian_shifts(result$means, input)
}

predict_score <- function(chosen, input, type, likelihood) {
  if (type == "loglik") {
    scores <- score_loglik(chosen$fit, chosen$models, input, likelihood)
    warn_of_annealing(chosen$lambda[!scores$is.reliable])
    values <- scores$loglik
  } else {
    scores <- over_sample_parts(input, function(part) {
      posteriors <- lapply(chosen$models, posterior_of, fit = chosen$fit, input = part)
      list(energy = do.call(cbind, lapply(posteriors, `[[`, "free.energy")),
           is.bound = Reduce(`|`, lapply(posteriors, `[[`, "is.bound")))
    })
    values <- scores$energy
  }
  dimnames(values) <- list(input$samples, names(chosen$models))
  if (ncol(values) == 1L) values <- stats::setNames(as.vector(values), input$samples)
  structure(values, se = if (any(scores[["se"]] > 0)) scores[["se"]],
            is.bound = if (any(scores$is.bound)) as.vector(scores$is.bound))
}
