# Cox models of scores, or of the groups of a survival plot, beside the terms to adjust for.

count_events <- function(outcome) {
  sum(unclass(outcome)[, "status"])
}

with_outcome_strata <- function(terms, outcome) {
  terms$strata <- c(terms$strata, unless_null(attr(outcome, "strata"), list))
  terms
}

# A function that fits the Cox model of the terms and some further columns. It gives those columns'
# `coefficients` and `se`, the `loglik`, the martingale `residuals`, and whether the coefficients
# are finite. They are not if the columns order the events perfectly.
cox_fitter <- function(outcome, terms) {
  strata <- if (length(terms$strata) > 0L) as.integer(interaction(terms$strata, drop = TRUE))
  outcome <- survival::aeqSurv(outcome)
  function(x = NULL) {
    has_warned <- FALSE
    # A term of the adjustment may be infinite too, as for a stage without deaths. That is harmless.
    model <- withCallingHandlers(
      survival::coxph.fit(cbind(terms$design, x), outcome, strata, offset = NULL, init = NULL,
                          control = survival::coxph.control(), weights = NULL, method = "efron",
                          rownames = NULL),
      warning = function(w) {
        has_warned <<- TRUE
        invokeRestart("muffleWarning")
      }
    )
    own <- ncol(terms$design) + seq_len(if (is.null(x)) 0L else ncol(x))
    se <- if (length(own) > 0L) sqrt(diag(model$var))[own]
    list(coefficients = unname(model$coefficients[own]), se = se, residuals = model$residuals,
         loglik = utils::tail(model$loglik, 1L), is.finite = !has_warned | (se > 0 & se < 5))
  }
}

# As regression_tests(), for standardised scores.
cox_tests <- function(scores, outcome, terms, adjustment, name) {
  fit <- cox_fitter(outcome, terms)
  null <- fit()
  # The score test of a Cox model is a regression on the null model's martingale residuals.
  parts <- regression_parts(scores, cbind(null$residuals), adjustment)
  if (is.null(parts)) {
    return(NULL)
  }
  models <- lapply(seq_len(ncol(scores)), function(unit) fit(scores[, unit, drop = FALSE]))
  field <- function(name) unlist(lapply(models, `[[`, name))
  is_infinite <- field("is.finite") %in% FALSE
  if (any(is_infinite)) {
    warn("The Cox model of `", name, "` did not converge for ",
         list_some(colnames(scores)[is_infinite]), ", so the hazard ratio may be infinite. Do not ",
         "rely on its `effect`; the outcome needs more events.")
  }
  effect <- field("coefficients")
  deviance <- pmax(2 * (field("loglik") - null$loglik), 0)
  margin <- ifelse(is_infinite, Inf, stats::qnorm(0.975) * field("se"))
  # A score whose variance lies in a few samples learns only from their events.
  kurtosis <- nrow(scores) * colSums(parts$scores^4)
  is_doubtful <- has_few_events(count_events(outcome) * pmin(3 / kurtosis, 1), terms)
  p_value <- pmax(stats::pchisq(deviance, 1L, lower.tail = FALSE), least_p(parts),
                  permutation_p(parts, is_doubtful, deviance), na.rm = TRUE)
  with_interval(effect, effect - margin, effect + margin, replace(p_value, is.na(effect), NA))
}

# Each term of the adjustment uses up some events.
has_few_events <- function(events, terms) {
  events < 20 + 5 * ncol(terms$design)
}
