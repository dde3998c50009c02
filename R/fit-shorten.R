#' Cut each unit to a short signature
#'
#' The lambda that fits new samples best leaves each unit hundreds of features, and a larger one
#' loses units. `shorten()` instead keeps each unit's strongest features, and refits the model on
#' those without the L1 term. The result is a valid model whose units keep their names and meaning.
#'
#' @inheritParams coef.rbmnet
#' @param x The data of the fit; any others are refused. Its weights, offset and covariates are
#'   remembered.
#' @param size The most features that a unit keeps: one whole number, or one for each unit, in
#'   order or named by unit.
#' @param s One lambda, a number. It may be left out if the path has only one. For a
#'   cross-validation also `"lambda.min"` or `"lambda.1se"`, the default.
#'
#' @details A feature's strength is the size of its weight times its sd. The refit is by maximum
#'   likelihood, whatever the method of the fit, and keeps the limits, the L2 term, `sparsity` and
#'   `cardinality`. Its likelihood is below the full model's, because it treats the features that
#'   it has dropped as noise.
#'
#' @return A fit of class `rbmnet` with one lambda. Its component `fidelity` has, for each unit, the
#'   correlation in `x` of its link with the full unit's, or `NA` for a unit without weights. If
#'   that is below 0.7 there is a warning: raise the unit's `size`.
#' @seealso [signatures()], [write_signatures()]
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 4, lambda = 0.05)
#' short <- shorten(fit, x, size = 20)
#' short$fidelity
#' signatures(short, n = 3)
#' @export
shorten <- function(object, x, size = 50, s = NULL, ..., gamma = NULL) {
  chosen <- select_models(object, s, ..., gamma = gamma, single = "shorten()")
  if (missing(x)) abort("shorten() refits the model, so it needs the training data as `x`.")
  live_units(chosen, "shorten")
  fit <- chosen$fit
  start <- list(model = chosen$models[[1L]], lambda = chosen$lambda, size = check_size(size, fit))
  input <- training_input(fit, x)
  control <- fit$settings$control
  if (fit$method != "ml") control <- rbmnet.control(threads = control$threads)
  short <- refit_path(fit, input, chosen$lambda, relax = FALSE, control = control, start = start,
                      sparsity.weight = if (!is.null(fit$settings[["sparsity"]])) {
                        fit$sparsity.weight
                      })
  short$call <- detach_call(match.call(), "shorten")
  short$unit.names <- fit$unit.names
  links <- lapply(list(start$model, short$models[[1L]]), function(model) {
    infer_hidden(fit, model, input)$link
  })
  short$fidelity <- stats::setNames(paired_correlations(links, input$weights), unit_names(fit))
  short$fidelity[!is_live(short$models[[1L]])] <- NA
  warn_of_convergence(short)
  warn_of_copies(short)
  warn_of_fidelity(short$fidelity)
  short
}

# Below this, a short score accounts for less than half of the variance of the full one.
least_fidelity <- 0.7

warn_of_fidelity <- function(fidelity) {
  low <- which(fidelity < least_fidelity)
  if (length(low) > 0L) {
    warn("Shortened, some units no longer follow the full ones: `fidelity` is ",
         list_some(paste(round(fidelity[low], 2L), "for", names(low))),
         ". Raise their `size`, or shorten at a larger `s`.")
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
