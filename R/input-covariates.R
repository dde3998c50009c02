# The user's covariates, as a design: a model matrix with an intercept and treatment contrasts.
# Their coding is what it takes to make the design of other samples:
#   terms       of the model frame
#   variables   for each column of the user's table, whether it is numeric
#   levels      for each factor of the model frame
#   is.formula  whether the table came from a container
#   basis       takes the design, less its intercept, to a column for every level and for every
#               number, of range 1. Effects are estimated there, so that no level is special.
#   mean, covariance  of the design's columns, which name the mean

with_covariates <- function(input, covariates, x) {
  if (is.null(covariates)) {
    return(input)
  }
  is_formula <- inherits(covariates, "formula")
  given <- if (is_formula) formula_table(covariates, x) else covariates
  table <- covariate_table(given, "covariates", input, if (is_formula) all.vars(covariates))
  # Ages stay text for a few such as ">89". Text that is all digits was meant so, as plates are.
  has_bounds <- vapply(table, function(v) is.character(v) && any(grepl("^ *[<>]", v)), NA)
  table[has_bounds] <- with_text_numbers(table[has_bounds], "covariates")
  check_covariate_values(table, "covariates", input)
  frame <- covariate_frame(if (is_formula) covariates else ~., table, "covariates")
  coding <- list(terms = attr(frame, "terms"), variables = vapply(table, is.numeric, NA),
                 levels = lapply(Filter(Negate(is.numeric), frame), function(v) levels(factor(v))),
                 is.formula = is_formula)
  if (length(labels(coding$terms)) == 0L) abort("The formula in `covariates` has no terms.")
  if (!is.null(attr(coding$terms, "offset"))) {
    abort("The formula in `covariates` cannot hold offset(). Give those numbers as `offset`.")
  }
  attr(coding$terms, "intercept") <- 1L
  # The formula's own environment could carry the data along.
  environment(coding$terms) <- globalenv()
  check_level_counts(coding$levels, input)
  check_design_size(frame, coding, "covariates", input)
  input$design <- covariate_design(frame, coding, "covariates", input)
  check_binomial_covariates(frame, input)
  report_numbered_groups(frame[intersect(names(frame), names(table))])
  warn_of_lone_levels(frame, input)
  coding$basis <- covariate_basis(input$design, covariate_design(frame, coding, "", input, FALSE))
  input$coding <- c(coding, design_moments(input$design))
  input$factors <- frame[names(coding$levels)]
  input
}

formula_table <- function(formula, x) {
  wanted <- all.vars(formula)
  if (length(formula) != 2L || length(wanted) == 0L) {
    abort("A formula in `covariates` must be one-sided and name some variables, as in ",
          "~ batch + age, not be ", deparse1(formula), ".")
  }
  tables <- sample_tables(x)
  if (length(tables) == 0L) {
    abort("A formula in `covariates` refers to the sample table of a container, such as a ",
          "SummarizedExperiment, and `x` has none. Give a data frame instead.")
  }
  table <- table_with(tables, wanted)
  if (is.null(table)) {
    known <- colnames(tables[[1L]])
    abort("A formula in `covariates` must name columns of the sample table of `x` (",
          if (length(known) > 0L) list_some(known, 10L) else "there are none", "), unlike ",
          list_some(setdiff(wanted, known)), ".")
  }
  table
}

# These columns of the first table that has them all, or NULL.
table_with <- function(tables, wanted) {
  table <- Find(function(table) all(wanted %in% colnames(table)), tables)
  if (!is.null(table)) table[, wanted, drop = FALSE]
}

# A data frame with a row for each sample of the input, from any form of the argument but a formula.
covariate_table <- function(value, name, input, variables = NULL) {
  value <- align_samples(value, name, input, required = TRUE, of.patient = TRUE, variables)
  columns <- if (is.data.frame(value)) {
    as.list(value)
  } else if (is.matrix(value)) {
    stats::setNames(lapply(seq_len(ncol(value)), function(j) value[, j]), column_symbols(value))
  } else {
    list(covariate = value)
  }
  if (length(columns) == 0L || !has_distinct_names(columns)) {
    abort("`", name, "` must have one or more columns, each with a name of its own.")
  }
  as_plain_frame(columns, length(input$rows))
}

check_covariate_values <- function(table, name, input) {
  is_plain <- vapply(table, function(v) {
    NCOL(v) == 1L && (is.numeric(v) || is.factor(v) || is.character(v) || is.logical(v))
  }, NA)
  if (!all(is_plain)) {
    abort("Each column of `", name, "` must be numeric, logical, text or a factor, unlike ",
          list_some(names(which(!is_plain))), ". Convert it with factor() or as.numeric().")
  }
  for (variable in names(table)) {
    column <- table[[variable]]
    refuse_unknown(if (is.numeric(column)) !is.finite(column) else is_blank_level(column), variable,
                   name, input)
  }
}

is_blank_level <- function(column) {
  trimws(as.character(column)) %in% c(NA, "")
}

refuse_unknown <- function(is_unknown, variable, name, input) {
  if (any(is_unknown)) {
    abort("`", name, "` must be known and finite for every sample, but `", variable, "` is not ",
          "for ", list_some(sample_labels(input)[is_unknown]), ". Drop these samples, fill in a ",
          'value, or give them a level such as "unknown".')
  }
}

covariate_frame <- function(formula, table, name) {
  tryCatch(stats::model.frame(formula, table, na.action = stats::na.pass), error = function(e) {
    abort("The formula could not be evaluated on `", name, "`: ", conditionMessage(e), ".")
  })
}

# Without `contrasts`, every level has a column.
covariate_design <- function(frame, coding, name, input, contrasts = TRUE) {
  for (variable in names(coding$levels)) {
    known <- coding$levels[[variable]]
    values <- as.character(frame[[variable]])
    refuse_unknown(is.na(values), variable, name, input)
    if (!all(values %in% known)) {
      abort("`", name, "` must have levels of `", variable, "` that the fit has seen (",
            list_some(known), "), unlike ", list_some(setdiff(values, known)),
            ". Drop these samples, or fit with them.")
    }
    frame[[variable]] <- if (length(known) > 1L) factor(values, known) else 0
  }
  attr(frame, "terms") <- coding$terms
  codes <- lapply(Filter(function(known) length(known) > 1L, coding$levels), stats::contr.treatment,
                  contrasts = contrasts)
  design <- stats::model.matrix(coding$terms, frame, if (length(codes) > 0L) codes)
  for (column in colnames(design)) refuse_unknown(!is.finite(design[, column]), column, name, input)
  matrix(design, nrow(design), dimnames = list(NULL, colnames(design)))
}

# Unlike centring, this leaves exact zeros in a constant column.
less_first_row <- function(x) {
  x - rep(x[1L, ], each = nrow(x))
}

covariate_basis <- function(design, full) {
  full <- less_first_row(full[, -1L, drop = FALSE])
  ranges <- apply(full, 2L, function(column) diff(range(column)))
  basis <- qr.coef(qr(less_first_row(design[, -1L, drop = FALSE])),
                   t(t(full) / ifelse(ranges > 0, ranges, 1)))
  is_redundant <- is.na(basis[, 1L])
  if (any(is_redundant)) {
    inform("Some `covariates` are constant or follow from the others, and get no effect of their ",
           "own: ", list_some(colnames(design)[-1L][is_redundant]), ".")
  }
  unname(replace(basis, is.na(basis), 0))
}

# The input with its design and the fit's effects. Binomial features move the hidden units only
# through missing cells, so unless they are `required` the covariates may then be left out.
with_newcovariates <- function(input, fit, newcovariates, newx, required) {
  coding <- fit$covariates$coding
  if (is.null(coding)) {
    if (!is.null(newcovariates)) {
      abort("`newcovariates` is for a fit with `covariates`, and this one has none. Leave it out.")
    }
    return(input)
  }
  required <- required || any(fit$family == "gaussian") || any(vapply(input$blocks, anyNA, NA))
  if (is.null(newcovariates) && !required) {
    return(input)
  }
  table <- new_covariate_table(newcovariates, newx, coding, input)
  table <- with_text_numbers(table, "newcovariates", coding$variables)
  check_covariate_values(table, "newcovariates", input)
  is_text <- coding$variables & !vapply(table, is.numeric, NA)
  if (any(is_text)) {
    abort("`newcovariates` must be numeric where the fit's were, unlike ",
          list_some(names(which(is_text))), ". Convert it with as.numeric().")
  }
  frame <- covariate_frame(coding$terms, table, "newcovariates")
  check_design_size(frame, coding, "newcovariates", input)
  input$design <- covariate_design(frame, coding, "newcovariates", input)
  check_components("fit",
                   covariates = identical(colnames(input$design), names(coding$mean)))
  input$effects <- fit$covariates$effects
  input
}

new_covariate_table <- function(value, newx, coding, input) {
  wanted <- names(coding$variables)
  if (inherits(value, "formula") || (is.null(value) && coding$is.formula)) {
    value <- table_with(sample_tables(newx), wanted)
  }
  if (is.null(value)) {
    abort("The fit has `covariates`, so this needs `newcovariates`: each sample's ",
          list_some(wanted), if (coding$is.formula) ", as a data frame or in a container", ".")
  }
  wanted_columns(covariate_table(spread_lone_row(value, input), "newcovariates", input, wanted),
                 wanted)
}

# One row stands for all samples, unless it is to be matched by name.
spread_lone_row <- function(value, input) {
  if (NROW(value) != 1L) {
    return(value)
  }
  parts <- split_identifiers(value, "newcovariates", input$samples)
  if (!is.null(input$samples) && !is.null(parts$ids)) {
    return(value)
  }
  rows <- take_entries(parts$value, rep(1L, length(input$rows)))
  if (!input$is.joined) rows else if (is.null(dim(rows))) stats::setNames(rows, input$samples) else
    `rownames<-`(rows, input$samples)
}

# A bare vector, on either side, stands for the other's only column.
wanted_columns <- function(columns, wanted) {
  both <- c(wanted, names(columns))
  if (length(both) == 2L && "covariate" %in% both) names(columns) <- wanted
  if (!all(wanted %in% names(columns))) {
    abort("`newcovariates` must have the columns of the fit's `covariates`, but lacks ",
          list_some(setdiff(wanted, names(columns))), ".")
  }
  columns[wanted]
}
