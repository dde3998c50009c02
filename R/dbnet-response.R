# The response of a network.

# A list of the family, the `classes` if there are any, and for each sample of the input:
#   is.labelled    whether it has a label and a positive weight
#   values         its class by number, its number, or its event indicator
#   times, strata  for Cox: its time, and its stratum by number
as_response <- function(y, family, input) {
  column <- response_column(y, input)
  is_survival <- clinical_kind(column) == "survival"
  response <- if (is_survival) survival_values(column, input) else list(values = column)
  response$is.labelled <- !is.na(response$values) & input$weights > 0
  labels <- response$values[response$is.labelled]
  if (length(labels) < 2L) {
    abort("`y` must label at least 2 samples of positive weight, not ", length(labels), ".")
  }
  response$family <- response_family(family, labels, is_survival)
  switch(response$family,
    gaussian = check_gaussian_response(response, labels),
    cox = check_events(response),
    as_classes(response, labels)
  )
}

# A number, a group or a survival outcome for each sample, read as any clinical column is.
response_column <- function(y, input) {
  is_table <- is.data.frame(y) || inherits(y, "DataFrame")
  if (!is_table && !is_one_column(y)) refuse_response(describe_value(y))
  given <- align_samples(y, "y", input)
  if (!is_table) given <- list(y = given)
  columns <- clinical_table(given, "y")
  if (length(columns) != 1L) refuse_response("a table of ", count_of(length(columns), "variable"))
  column <- columns[[1L]]
  switch(clinical_kind(column),
    date = refuse_response("dates"),
    untestable = abort("`y` cannot be read as a response: it is ", attr(column, "why"), "."),
    number = check_finite_response(column, input),
    group = report_missing_codes(given[[1L]], column)
  )
  column
}

is_one_column <- function(y) {
  is.atomic(y) && (NCOL(y) == 1L || inherits(y, "Surv") || is_outcome_matrix(y))
}

refuse_response <- function(...) {
  abort("`y` must be a factor, a character, logical or numeric vector, a Surv object, or a table ",
        "of one of these, not ", ..., ".")
}

check_finite_response <- function(values, input) {
  is_wild <- which(abs(values) > 1e100)
  if (length(is_wild) > 0L) {
    abort("`y` must give each sample a finite number or NA, but has ",
          list_some(paste(values, "for", sample_labels(input))[is_wild]), ".")
  }
}

report_missing_codes <- function(given, groups) {
  codes <- as.character(given)[!is.na(given) & is.na(groups)]
  if (length(codes) > 0L) {
    inform("Took ", list_some(dQuote(unique(codes), FALSE)), " in `y` for no label, in ",
           count_of(length(codes), "sample"), ".")
  }
}

# An outcome is its patient's, so it counts once, and for a tumour.
survival_values <- function(outcome, input) {
  times <- unclass(outcome)[, "time"]
  status <- unclass(outcome)[, "status"]
  is_known <- !is.na(times) & !is.na(status) & input$weights > 0
  counts <- once_per_patient(input, is_known & !is_normal_tissue(sample_labels(input)))
  if (any(is_known & !counts)) {
    inform("Each patient's outcome counts once, and for a tumour, so these samples are ",
           "unlabelled: ", list_some(sample_labels(input)[is_known & !counts], 3L), ".")
  }
  strata <- attr(outcome, "strata")
  list(values = replace(status, !counts, NA), times = times,
       strata = if (is.null(strata)) rep(1, length(times)) else as.double(strata))
}

response_family <- function(family, labels, is_survival) {
  is_number <- is.numeric(labels)
  by_count <- if (length(unique(labels)) > 2L) "multinomial" else "binomial"
  allowed <- if (is_survival) "cox" else unique(c(by_count, "multinomial", "gaussian"[is_number]))
  if (is.null(family)) {
    return(if (!is_survival && is_number && !all(labels %in% 0:1)) "gaussian" else allowed[1L])
  }
  family <- check_choice(family, "family", c("binomial", "multinomial", "gaussian", "cox"))
  if (!family %in% allowed) {
    needs <- c(binomial = "two classes", multinomial = "classes", gaussian = "numbers",
               cox = "survival::Surv(time, event)")
    abort('`family = "', family, '"` needs ', needs[[family]], " in `y`, and this `y` allows ",
          toString(dQuote(allowed, FALSE)), ". The family of `x` goes in `x.family`.")
  }
  family
}

check_gaussian_response <- function(response, labels) {
  if (all(labels == labels[1L])) abort("`y` must vary, but is ", labels[1L], " in every sample.")
  response
}

check_events <- function(response) {
  if (!has_informative_event(response, response$is.labelled)) {
    abort("`y` has no events", if (any(response$values[response$is.labelled] == 1)) {
      " with another sample still at risk"
    }, ", so a Cox model has nothing to learn from. Check that 1 marks an event.")
  }
  response
}

# Whether an event among these samples has another sample of its stratum at risk.
has_informative_event <- function(response, is_used) {
  any(vapply(split(which(is_used), response$strata[is_used]), function(rows) {
    times <- response$times[rows]
    sum(times >= min(times[response$values[rows] == 1], Inf)) >= 2L
  }, NA))
}

as_classes <- function(response, labels) {
  classes <- sort(unique(labels))
  if (length(classes) < 2L) {
    abort("`y` must have at least two classes, but every label is ", as.character(classes), ".")
  }
  if (length(classes) == length(labels)) {
    abort("`y` gives each sample a class of its own, as an identifier would. Give classes that ",
          "repeat, or numbers with `family = \"gaussian\"`.")
  }
  is_single <- tabulate(match(labels, classes)) == 1L
  if (any(is_single)) {
    warn("A class needs several samples to be learned well, and these have one: ",
         list_some(as.character(classes[is_single])), ". Merge them, or set their labels to NA.")
  }
  response$values <- match(response$values, classes)
  c(response, list(classes = as.character(classes)))
}
