# What a clinical column holds.

check_right_censored <- function(outcome, name) {
  require_package("survival", "A survival outcome")
  if (!identical(attr(outcome, "type"), "right")) {
    abort(name, " must be right-censored, as from Surv(time, event), not of type ",
          describe_value(attr(outcome, "type")), ".")
  }
  time <- unclass(outcome)[, "time"]
  if (any(is.infinite(time) | time < 0, na.rm = TRUE)) {
    abort(name, " must have finite times of at least 0, not ",
          list_some(time[which(is.infinite(time) | time < 0)]), ". Set unknown times to NA.")
  }
  outcome
}
