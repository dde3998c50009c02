#' Score a fit on held-out samples
#'
#' @inheritParams predict.rbmnet
#' @param weights A numeric vector with a weight of at least 0 for each sample of `newx`.
#'
#' @details The log-likelihood is the measure to tune by. `deviance` and `mse` ask how well the
#'   model predicts entries that it has not seen: a tenth of each sample's features are hidden, and
#'   predicted from the rest. Which ones are hidden depends only on the sample's row, so they are
#'   the same for all fits to these features and do not involve the random seed.
#'
#' @return A data frame with a row for each `s`:
#'   \item{lambda}{The penalty.}
#'   \item{loglik}{The mean log-likelihood, in nats a sample.}
#'   \item{loglik.se}{Its Monte Carlo error: 0 when it is exact.}
#'   \item{null.loglik}{The same mean for the null model, which includes any covariates.}
#'   \item{deviance}{The deviance of the hidden entries, scaled up to a whole sample. A Gaussian
#'     entry counts its squared error over the null model's variance.}
#'   \item{mse}{Their mean squared error, on the scale of the data.}
#'   \item{ess}{The effective number of the 128 annealed chains behind `loglik`: `NA` when it is
#'     exact. There is a warning if it is below 5, or if the chains missed the heaviest state.}
#'   If missing values make the log-likelihood a lower bound, a message says so.
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x[1:130, ], nhidden = 4, nlambda = 8)
#' assess.rbmnet(fit, x[131:170, ])
#' @export
assess.rbmnet <- function(object, newx, s = NULL, ..., likelihood = c("auto", "exact", "ais"),
                          weights = NULL, newoffset = NULL, absent = c("error", "missing", "zero"),
                          rescale = FALSE, assay = NULL, gamma = NULL, exact = FALSE, x = NULL,
                          newcovariates = NULL, transformed = FALSE) {
  likelihood <- check_choice(likelihood, "likelihood", c("auto", "exact", "ais"))
  chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x)
  if (missing(newx)) newx <- NULL
  input <- prepare_newx(chosen, newx, newoffset, absent, rescale, assay, "score", newcovariates,
                        transformed)
  weights <- check_sample_weights(weights, input)
  average <- function(values) apply(cbind(values), 2L, stats::weighted.mean, weights, na.rm = TRUE)
  scores <- score_loglik(chosen$fit, chosen$models, input, likelihood)
  if (any(scores$is.bound)) {
    inform("`loglik` is a lower bound: mean field stood in for the missing values of ",
           count_of(sum(scores$is.bound), "sample"), ".")
  }
  warn_of_annealing(chosen$lambda[!scores$is.reliable])
  errors <- over_sample_parts(input, function(part) {
    adjusted_entry_losses(chosen$fit, chosen$models, part)
  })
  if (all(is.na(errors$mse[weights > 0, ]))) {
    warn("`deviance` and `mse` are undefined, because `newx` has no observed entry to hide. Give ",
         "more samples, with features that varied in training.")
  }
  null <- score_loglik(chosen$fit, list(chosen$fit$null), input)
  data.frame(lambda = chosen$lambda, loglik = average(scores$loglik), loglik.se = scores$se,
             null.loglik = average(null$loglik),
             deviance = average(errors$deviance), mse = average(errors$mse), ess = scores$ess,
             row.names = NULL)
}
