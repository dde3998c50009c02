# The response of a network, and the choice of its validation samples.

# A list of the family, the `classes` if there are any, and for each sample of the input:
#   is.labelled  whether it has a label and a positive weight
#   values       its class by number, its number, or its event indicator
#   times        its time, for Cox
as_response <- function(y, family, input) {
  if (is.data.frame(y)) y <- if (ncol(y) == 1L) named_column(y) else as.matrix(y)
  is_survival <- inherits(y, "Surv") || (is.matrix(y) && setequal(colnames(y), c("time", "status")))
  response <- if (is_survival) survival_values(y, input) else plain_values(y, input)
  response$is.labelled <- !is.na(response$values) & input$weights > 0
  labels <- response$values[response$is.labelled]
  if (length(labels) < 2L) {
    abort("`y` must label at least 2 samples of positive weight, not ", length(labels), ". If it ",
          "has names, they must be those of the samples.")
  }
  response$family <- response_family(family, labels, is_survival)
  switch(response$family,
    gaussian = check_gaussian_response(response, labels),
    cox = check_events(response),
    as_classes(response, labels)
  )
}

named_column <- function(frame) {
  if (.row_names_info(frame) > 0L) stats::setNames(frame[[1L]], rownames(frame)) else frame[[1L]]
}

plain_values <- function(y, input) {
  is_known <- is.factor(y) || is.character(y) || is.logical(y) || is.numeric(y)
  if (!is_known || length(y) != NROW(y)) {
    abort("`y` must be a factor, a character, logical or numeric vector, or a Surv object, not ",
          describe_value(y), ".")
  }
  if (length(dim(y)) > 0L) y <- stats::setNames(c(y), rownames(y))
  values <- match_to_samples(y, "y", input)
  if (is.numeric(values)) check_sample_numbers(y, "y", input, optional = TRUE)
  if (is.factor(values)) values <- factor(values)
  list(values = values, times = numeric(0))
}

survival_values <- function(y, input) {
  if (inherits(y, "Surv") && !identical(attr(y, "type"), "right")) {
    abort("`y` must be right-censored, as from Surv(time, event), not of type ",
          describe_value(attr(y, "type")), ".")
  }
  y <- unclass(y)
  column <- function(name) {
    values <- stats::setNames(y[, name], rownames(y))
    check_sample_numbers(values, "y", input, min = 0, optional = TRUE)
  }
  times <- column("time")
  status <- column("status")
  if (!all(status %in% c(0, 1, NA))) {
    abort("The status in `y` must be 1 for an event or 0 for a censored time, not ",
          list_some(setdiff(status, c(0, 1, NA))), ".")
  }
  list(values = replace(status, is.na(times), NA), times = times)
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

has_informative_event <- function(response, rows) {
  times <- response$times[rows]
  sum(times >= min(times[response$values[rows] == 1], Inf)) >= 2L
}

as_classes <- function(response, labels) {
  # The radix order is the same in every locale.
  classes <- sort(unique(labels), method = "radix")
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

# Whether each sample is held out for early stopping.
validation_samples <- function(validation, response, input) {
  if (!is_share(validation)) {
    is_held <- given_validation(validation, input) & response$is.labelled
    fault <- split_fault(is_held, response)
    if (!is.null(fault)) abort("`validation` leaves ", fault, ". Give other rows, or a share.")
    return(is_held)
  }
  is_held <- draw_validation(validation, response, input)
  fault <- if (validation > 0) split_fault(is_held, response)
  if (!is.null(fault)) {
    warn("A `validation` share of ", validation, " leaves ", fault, ", so there is no early ",
         "stopping. Change the share, or label more samples.")
  }
  is_held & is.null(fault)
}

is_share <- function(validation) {
  is.numeric(validation) && length(validation) == 1L && isTRUE(validation >= 0 && validation < 1)
}

given_validation <- function(validation, input) {
  if (is.logical(validation) && length(validation) == length(input$rows) && !anyNA(validation)) {
    return(unname(validation))
  }
  known <- if (is.character(validation)) input$samples else input$rows
  is_vector <- is.character(validation) || is.numeric(validation)
  if (!is_vector || !all(validation %in% known)) {
    abort("`validation` must be a share from 0 to below 1, or rows of `x` by position, by name or ",
          "as TRUE and FALSE, not ",
          if (is_vector) list_some(setdiff(validation, known)) else describe_value(validation), ".")
  }
  input$rows %in% which(known %in% validation)
}

# Takes evenly spaced samples in the order of their labels, so both sides look alike. A patient's
# samples stay together, and every class keeps one for training.
draw_validation <- function(share, response, input) {
  rows <- which(response$is.labelled)
  patients <- if (is.null(input$samples)) NA else tcga_patient(input$samples[rows])
  patients <- rep_len(patients, length(rows))
  group <- ifelse(is.na(patients), seq_along(rows), match(patients, patients))
  leads <- unique(group)
  times <- if (response$family == "cox") response$times[rows[leads]] else numeric(length(leads))
  leads <- leads[order(response$values[rows[leads]], times, stats::runif(length(leads)))]
  held <- leads[diff(floor(share * (0:length(leads)) + stats::runif(1L))) > 0]
  if (!is.null(response$classes)) {
    labels <- response$values[rows]
    held <- setdiff(held, group[match(setdiff(labels, labels[!group %in% held]), labels)])
  }
  input$rows %in% rows[group %in% held]
}

# What is wrong with a split, or NULL.
split_fault <- function(is_held, response) {
  is_trained <- response$is.labelled & !is_held
  lacking <- response$classes[!seq_along(response$classes) %in% response$values[is_trained]]
  is_cox <- response$family == "cox"
  faults <- c(
    "no labelled sample to validate on"[!any(is_held)],
    "fewer than 2 labelled samples to train on"[sum(is_trained) < 2L],
    paste("no training sample of class", list_some(lacking))[length(lacking) > 0L],
    "too few events to validate on"[is_cox && !has_informative_event(response, is_held)],
    "too few events to train on"[is_cox && !has_informative_event(response, is_trained)]
  )
  if (length(faults) > 0L) faults[1L]
}
