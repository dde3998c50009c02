#' Draw synthetic samples from a fit
#'
#' Draws a state of the hidden units from the model's own distribution, and then the features given
#' that state.
#'
#' @inheritParams coef.rbmnet
#' @param nsim The whole number of samples.
#' @param seed A whole number for [set.seed()], after which the generator is put back as it was, or
#'   `NULL` to use the generator as it stands.
#' @param s One lambda, a number. It may be left out if the path has only one.
#' @param hidden Units to clamp, binary ones to 0 or 1 and linear ones to any number: a vector named
#'   by unit, such as `c(H2 = 1)`, or one with an entry for every unit and `NA` for the free ones.
#' @param newoffset For a fit with an offset, one number for all samples or one for each. After
#'   `offset = "burden"`, `NULL` draws them from a gamma distribution with the mean and sd that
#'   log(1 + total) had in training.
#' @param newcovariates For a fit with `covariates`, one row for all samples or one for each, in the
#'   form that [rbmnet()] took.
#'
#' @return A numeric matrix of `nsim` samples by features. Its attribute `hidden` is the matrix of
#'   the states behind them.
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, lambda = 0.1)
#' simulate(fit, nsim = 3, seed = 1, hidden = c(H1 = 1))[, 1:5]
#' @importFrom stats simulate
#' @export
simulate.rbmnet <- function(object, nsim = 1, seed = NULL, s = NULL, ..., hidden = NULL,
                            newoffset = NULL, gamma = NULL, exact = FALSE, x = NULL,
                            newcovariates = NULL) {
  nsim <- check_count(nsim, "nsim")
  if (!is.null(seed)) {
    withr::local_seed(check_count(seed, "seed", min = -.Machine$integer.max))
  }
  chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x,
                          single = "simulate()")
  fit <- chosen$fit
  check_memory(16 * nsim * (nrow(fit$features) + fit$nhidden), "This simulation",
               "Draw fewer samples at a time.")
  input <- list(rows = seq_len(nsim), layout = fit$layout, features = fit$features,
                is.joined = FALSE, offset = simulation_offsets(fit, newoffset, nsim))
  input <- with_newcovariates(input, fit, newcovariates, NULL, required = TRUE)
  clamp <- check_clamp(hidden, fit)
  draw <- function(models, part) {
    in_core(core_simulate(models[[1L]], core_layout(fit), part$offset, fit$settings$cardinality,
                          clamp, draw_key(), default_threads()))
  }
  draws <- over_covariate_parts(chosen$models, input, draw)
  colnames(draws$hidden) <- unit_names(fit)
  structure(add_gaussian_shifts(draws$visible, input), dimnames = list(NULL, fit$features$label),
            hidden = draws$hidden)
}

simulation_offsets <- function(fit, newoffset, nsim) {
  check_newoffset_given(fit, newoffset, required = TRUE)
  if (length(newoffset) == 0L) {
    block <- burden_block(fit$layout)
    return(if (is.null(block)) numeric(nsim) else draw_burdens(fit$layout[[block]]$burden, nsim))
  }
  if (is.list(newoffset) && length(newoffset) == 1L) newoffset <- newoffset[[1L]]
  newoffset <- check_numbers(newoffset, "newoffset", -1e100, 1e100)
  if (!length(newoffset) %in% c(1L, nsim)) {
    abort("`newoffset` must have one value, or `nsim` = ", nsim, ", not ", length(newoffset), ".")
  }
  rep_len(newoffset, nsim)
}

check_clamp <- function(hidden, fit) {
  clamp <- rep(NA_real_, fit$nhidden)
  if (is.null(hidden)) {
    return(clamp)
  }
  is_binary <- !is_linear_unit(fit$null)
  is_whole <- !is.null(names(hidden)) || length(hidden) == fit$nhidden
  if (!(is.numeric(hidden) || is.logical(hidden)) || !is_whole) refuse_clamp(is_binary)
  units <- if (is.null(names(hidden))) TRUE else check_units(names(hidden), "hidden", fit)
  clamp[units] <- hidden
  states <- clamp[is_binary]
  if (any(!states %in% c(0, 1, NA), abs(clamp) > 1e100, na.rm = TRUE)) refuse_clamp(is_binary)
  limits <- fit$settings$cardinality
  if (sum(states %in% 1) > limits[[2L]] || sum(!states %in% 0) < limits[[1L]]) {
    abort("`hidden` must leave a state with ", limits[[1L]], " to ", limits[[2L]], " units on, as ",
          "the fit's `cardinality` demands. Clamp fewer units.")
  }
  clamp
}

refuse_clamp <- function(is_binary) {
  abort("`hidden` must hold 0, 1 or NA", if (!all(is_binary)) " (or any number for a linear unit)",
        ", named by unit as in c(H1 = 1) or for each of the ", count_of(length(is_binary), "unit"),
        ".")
}
