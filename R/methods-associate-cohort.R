# The samples that a test or a survival curve counts, and what it allows for.

# A list of
#   variables     the columns of `y` that are to be tested, from clinical_table()
#   adjusters     those that `adjust` names, and `strata`, those that it names in strata()
#   adjusted.for  their names, and those of the fit's covariates
#   is.complete   for each sample, whether it has all of them
#   input         with the design of the fit's covariates, and `columns`, as `y` had them
clinical_cohort <- function(chosen, input, y, adjust = NULL) {
  columns <- sample_columns(y, "y", input)
  report_rows(attr(columns, "rows"), "y", input, columns)
  variables <- clinical_table(columns, "y")
  named <- adjusted_columns(adjust, variables)
  covariates <- names(chosen$fit$covariates$coding$variables)
  # The scores of mutations need no covariates, but their tests do.
  if (is.null(input$design)) input <- with_newcovariates(input, chosen$fit, NULL, NULL, TRUE)
  is_complete <- Reduce(`&`, lapply(variables[named], Negate(is.na)), !is.na(attr(columns, "rows")))
  report_left_out(!is.na(attr(columns, "rows")), is_complete, input, columns)
  is_stratum <- named != adjust
  list(variables = variables[!names(variables) %in% named],
       adjusters = variables[named[!is_stratum]], strata = variables[named[is_stratum]],
       adjusted.for = union(named, covariates), is.complete = is_complete, input = input,
       columns = columns)
}

# The names of the columns in `adjust`, without any strata() around them.
adjusted_columns <- function(adjust, variables) {
  if (length(adjust) == 0L) {
    return(character())
  }
  if (!is.character(adjust)) {
    abort('`adjust` must name columns of `y`, as in c("age", "stage"), not be ',
          describe_value(adjust), ".")
  }
  named <- ifelse(adjust %in% names(variables), adjust, sub("^strata\\((.*)\\)$", "\\1", adjust))
  if (!all(named %in% names(variables))) {
    abort("`adjust` must name columns of `y` (", list_some(names(variables), 10L), "), unlike ",
          list_some(setdiff(named, names(variables))), ".")
  }
  if (all(names(variables) %in% named)) {
    abort("`adjust` names every column of `y`, which leaves none to test. Add the outcome to `y`.")
  }
  for (name in named) {
    values <- variables[[name]]
    why <- c(attr(values, "why"), "a survival outcome"[inherits(values, "Surv")],
             "infinite"[any(is.infinite(values))], "never known"[all(is.na(values))])
    if (length(why) > 0L) {
      abort("`adjust` takes finite numbers, dates and groups, unlike `", name, "` (", why[1L],
            "). Convert it, or leave it out.")
    }
  }
  named
}

# What report_rows() has not said already.
report_left_out <- function(is_listed, is_complete, input, columns) {
  labels <- sample_labels(input)
  is_counted <- once_per_patient(input, is_listed, columns)
  if (any(is_counted & !is_complete)) {
    inform("Left out ", count_of(sum(is_counted & !is_complete), "sample"), " with a missing ",
           "value in `adjust`: ", list_some(labels[is_counted & !is_complete], 3L), ".")
  }
  is_normal <- is_normal_tissue(labels)
  if (any(is_counted & is_normal) && any(is_listed & !is_normal)) {
    inform("Left out ", count_of(sum(is_counted & is_normal), "sample"), " of normal tissue, ",
           "except from columns that tell it from tumour: ",
           list_some(labels[is_counted & is_normal], 3L), ".")
  }
}

# The positions of the samples that count for one variable: at most one a patient.
tested_rows <- function(cohort, values, is_measured = TRUE) {
  input <- cohort$input
  usable <- cohort$is.complete & is_measured & !is.na(values)
  is_normal <- is_normal_tissue(sample_labels(input))
  if (tells_tissue(values, usable & is_normal, usable & !is_normal)) {
    # Normal tissue is the scarcer, so it stands for a patient who gave both.
    patient <- patient_groups(input)
    usable <- usable & (is_normal | !patient %in% patient[usable & is_normal])
  } else if (inherits(values, "Surv") || any(usable & !is_normal)) {
    # A table with a row for each sample, as Xena's is, repeats the tumour's data in the normal's.
    usable <- usable & !is_normal
  }
  which(once_per_patient(input, usable, cohort$columns))
}

# Have the normal samples a group of their own, as in a column of sample types?
tells_tissue <- function(values, is_normal, is_tumour) {
  is.factor(values) && sum(is_normal) > 1L && length(unique(values[is_normal])) == 1L &&
    !any(values[is_tumour] %in% values[is_normal])
}

# list(design, strata): a matrix of the terms to allow for in these samples, without an intercept,
# and a list of the factors that divide them into strata.
cohort_terms <- function(cohort, rows) {
  covariates <- cohort$input$design[rows, -1L, drop = FALSE]
  adjusters <- lapply(cohort$adjusters, function(values) term_columns(values[rows]))
  list(design = do.call(cbind, c(list(matrix(0, length(rows), 0L), covariates), unname(adjusters))),
       strata = lapply(unname(cohort$strata), function(values) factor(values[rows])))
}

# A number as one column, or an indicator for each group but the first.
term_columns <- function(values) {
  if (!is.factor(values)) {
    return(cbind(as.double(values)))
  }
  values <- droplevels(values)
  outer(as.integer(values), seq_len(nlevels(values))[-1L], `==`) + 0
}

# The units' links, or their states. They are NA for a sample in which none of a unit's features was
# measured: the model would guess them from its other units.
measured_scores <- function(chosen, input, units, type = "link") {
  scores <- unit_scores(chosen, input, units, type)
  weights <- chosen$models[[1L]]$weights
  for (k in seq_along(units)) {
    scores[count_observed(input, which(weights[, units[k]] != 0)) == 0, k] <- NA
  }
  scores
}
