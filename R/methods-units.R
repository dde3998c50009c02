# What kind each unit of a model is, and which units repeat each other.

is_linear_unit <- function(model) {
  !is.na(model$precision)
}

# A unit is in use if it has weights and, if binary, is on in some samples and off in others.
is_in_use <- function(model, nobs) {
  varies <- is_linear_unit(model) | pmin(model$activity, 1 - model$activity) * nobs >= 0.5
  is_live(model) & varies
}

# Above this, one unit's score accounts for 90% of the variance of the other's.
copy_correlation <- 0.95

# Units x units: is the column's unit a copy of the row's earlier one?
is_copy <- function(model) {
  both <- outer(is_live(model), is_live(model), `&`)
  both & upper.tri(both) & !is.na(model$correlation) & abs(model$correlation) > copy_correlation
}

copy_table <- function(fit, model) {
  pairs <- which(is_copy(model), arr.ind = TRUE)
  data.frame(unit = unit_names(fit)[pairs[, 2L]], copy.of = unit_names(fit)[pairs[, 1L]],
             correlation = as.double(model$correlation[pairs]))
}
