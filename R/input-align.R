#' How values are matched to samples
#'
#' Every argument with a value for each sample follows these rules: `covariates`, `weights`,
#' `offset`, `foldid`, their `new` forms, the `y` and `validation` of [dbnet()], the table of
#' [associate()], and the outcomes and annotations of plots.
#'
#' @section By name or in order:
#' If the samples and the values both have identifiers, they are matched by them, and values for
#' other samples are ignored. If either has none, the values are taken in order. Identifiers that
#' match no sample are an error, and so are two values for one sample.
#'
#' A sample without a value is left out of a test or a curve, with a message, and is unlabelled in a
#' network. Covariates, weights, offsets and folds must have a value for every sample.
#'
#' @section Identifiers:
#' The samples' identifiers are the row names of `x`, or the column names of a container. Those of a
#' vector or factor are its names, and those of a matrix or [survival::Surv()] object its row names.
#'
#' A table has them as row names or in a column of text, factors or whole numbers. The one that
#' names the most samples is used, and is then no variable. If none names a sample, a column with a
#' header such as `sample_id`, with barcodes, or with different text in every row is an error.
#'
#' Subsetting a data frame leaves the old row numbers as its row names. These count as identifiers
#' only if the samples are numbered too, or if all are above 1,000. `rownames(table) <- NULL`
#' removes them.
#'
#' R's changes to a name are undone: `X1001` is `1001`, `A.1` is `A-1`, and `007` is `7`.
#'
#' @section TCGA barcodes:
#' Barcodes match at any length and in either letter case. A sample takes the value named by its own
#' barcode, or else by its vial (`TCGA-A1-A0SD-01A`), its sample (`-01`) or its patient.
#'
#' Normal tissue (types 10 to 29) does not take its patient's label, outcome, annotation or offset,
#' and is not joined to a block named by patient, because these describe the tumour. To give it a
#' value, name that by the sample's barcode. It does take its patient's covariates, weight and fold.
#'
#' @section Several samples of one patient:
#' Samples with one TCGA patient, or with the same name, are one patient's. They stay together in
#' folds and subsamples, and count once in a test or a survival curve. The one that counts has the
#' lowest sample type, so a primary tumour comes before a metastasis or normal tissue. A test also
#' learns the patients from a column such as `patient_id`.
#'
#' @section Containers:
#' A container's own sample table goes with it row by row, even if names recur, as cell barcodes do
#' between libraries. Another table can be matched only once the names are unique.
#'
#' Values must have names if blocks with different rows were joined, or if a MultiAssayExperiment's
#' experiments are not in the order of its `colData()`. Give `colData(mae)["age"]`, which has names,
#' in place of `mae$age`, which has none.
#'
#' @seealso [match_samples()], to cut several tables to the same samples beforehand.
#' @examples
#' x <- tcga_laml$expression[, 1:100]
#' fit <- rbmnet(x, nhidden = 2, lambda = 0.1)
#' shuffled <- data.frame(patient = rownames(x), age = tcga_laml$clinical$age)[sample(nrow(x)), ]
#' associate(fit, x, shuffled)
#' @name sample-matching
NULL

# A vector, factor, matrix, Surv or table, with one unnamed entry for each sample of the input. A
# table comes back as a plain data frame, without its identifiers.
#   name        the argument, for messages
#   required    whether a sample without a value is an error. Otherwise it has NA.
#   of.patient  whether a value named by a patient also holds for that patient's normal tissue
#   variables   the columns of a table that are known to be no identifiers
align_samples <- function(value, name, input, required = FALSE, of.patient = FALSE,
                          variables = NULL) {
  found <- locate_samples(value, name, input, of.patient, variables)
  if (required && anyNA(found$rows)) {
    lacking <- input$samples[is.na(found$rows)]
    abort("`", name, "` is matched to the samples by name, and lacks ", list_some(lacking),
          ". Its own are ", list_some(found$ids, 2L), ". ", matching_remedy(lacking, of.patient))
  }
  take_entries(found$value, found$rows)
}

# list(value, ids, rows): the value without a column of identifiers, the identifiers of its entries
# or NULL, and the entry of each sample or NA.
locate_samples <- function(value, name, input, of.patient = FALSE, variables = NULL) {
  found <- split_identifiers(value, name, input$samples, variables)
  found$rows <- if (is.null(found$ids) || is.null(input$samples)) {
    rows_in_order(NROW(found$value), name, input)
  } else {
    rows_by_name(found$ids, name, input, of.patient)
  }
  found
}

rows_in_order <- function(count, name, input) {
  if (input$is.joined) {
    abort("`", name, "` must be named by sample, because the blocks differ in their rows, from ",
          "each other or from colData(). Give it names, or give a table with row names.")
  }
  if (count != length(input$rows)) {
    abort("`", name, "` must have one value for each of the ",
          count_of(length(input$rows), "sample"), ", not ", count, ".")
  }
  seq_len(count)
}

rows_by_name <- function(ids, name, input, of.patient) {
  samples <- input$samples
  if (is_own_order(ids, samples)) {
    return(seq_along(ids))
  }
  check_recurring_names(ids, name, input)
  rows <- sample_positions(samples, ids, of.patient)
  if (length(attr(rows, "repeated")) > 0L) {
    abort("`", name, "` is matched to the samples by name, but repeats ",
          list_some(attr(rows, "repeated")), ". Give each sample once, as match_samples() does.")
  }
  if (all(is.na(rows))) {
    abort("`", name, "` has no value for any sample: its names are ", list_some(ids, 2L),
          ", and the samples' are ", list_some(samples, 2L), ". ",
          matching_remedy(samples, of.patient), " If the order is right, remove the names.")
  }
  as.vector(rows)
}

# A data frame cannot repeat a row name, so R adds a suffix to those of a container's own table.
is_own_order <- function(ids, samples) {
  identical(ids, samples) || (anyDuplicated(samples) > 0L && !anyNA(samples) &&
    (identical(ids, make.unique(samples)) || identical(ids, make.names(samples, unique = TRUE))))
}

# Rows of a matrix that share a name are one patient's, and share a value. Cells of a container that
# share a barcode are unrelated, and so are samples for which the table has rows with a suffix.
check_recurring_names <- function(ids, name, input) {
  samples <- input$samples[!is.na(input$samples)]
  is_repeat <- duplicated(samples)
  is_unrelated <- isTRUE(input$is.container) || any(make.unique(samples)[is_repeat] %in% ids)
  if (any(is_repeat) && is_unrelated) {
    abort("`", name, "` cannot be matched by name, because the samples repeat ",
          list_some(unique(samples[is_repeat]), 3L), ". Give them unique names, or give a value ",
          "for each sample in their own order.")
  }
}

matching_remedy <- function(lacking, of.patient) {
  if (of.patient || !all(is_normal_tissue(lacking))) {
    return("Name them alike.")
  }
  "Normal tissue takes only a value that is named by its own barcode, not by its patient."
}

take_entries <- function(value, rows) {
  if (is.data.frame(value)) {
    return(as_plain_frame(lapply(value, take_entries, rows), length(rows)))
  }
  if (length(dim(value)) < 2L) {
    return(unname(value[rows]))
  }
  if (inherits(value, "Surv")) require_package("survival", "A survival outcome")
  taken <- value[rows, , drop = FALSE]
  rownames(taken) <- NULL
  # Where glmnet::stratifySurv() keeps them.
  attr(taken, "strata") <- attr(value, "strata")[rows]
  taken
}

sample_labels <- function(input) {
  if (is.null(input$samples)) paste("row", input$rows) else input$samples
}

# As align_samples(), for an argument that must be one vector. A table may hold it beside the
# samples' identifiers.
align_vector <- function(value, name, input, ...) {
  values <- align_samples(value, name, input, ...)
  if (NCOL(values) != 1L) {
    abort("`", name, "` must have one value for each sample, not ", NCOL(values), " columns.")
  }
  if (length(dim(values)) == 2L) values[, 1L] else values
}

# Samples for which `optional` is TRUE may go without.
check_sample_numbers <- function(value, name, input, min = -1e100, optional = FALSE,
                                 of.patient = FALSE) {
  values <- align_vector(value, name, input, required = !any(optional), of.patient = of.patient)
  if (!is.numeric(values)) abort("`", name, "` must be numeric, not ", describe_value(values), ".")
  values <- as.double(values)
  is_valid <- in_range(values, min, 1e100, FALSE) | (optional & is.na(values))
  if (!all(is_valid)) {
    abort("`", name, "` must give each sample a finite number", if (min == 0) " of at least 0",
          ", but has ", list_some(paste(values, "for", sample_labels(input))[!is_valid]), ".")
  }
  values
}

check_sample_weights <- function(weights, input) {
  if (is.null(weights)) {
    return(rep(1, length(input$rows)))
  }
  weights <- check_sample_numbers(weights, "weights", input, min = 0, of.patient = TRUE)
  if (!any(weights > 0)) abort("`weights` must not all be zero.")
  # A weight is a count of samples, against which the biases' priors are weighed. Weights too small
  # to be counts, such as shares of 1, can only be relative.
  is_relative <- max(weights) < 0.5 || sum(weights) < 2
  if (is_relative) weights / mean(weights[weights > 0]) else weights
}
