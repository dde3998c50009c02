# The labelled samples that fine-tuning holds out, to choose its penalty and when to stop.

# Labels are few below this many for each class, or for each side of a number's median. More than
# `most_counted_classes` classes ask for no more, as a fifth of those labels can validate.
labels_per_class <- 10L
most_counted_classes <- 10L

# Too few to tune thousands of weights, or to spare some. A Cox model learns from its events.
has_few_labels <- function(response) {
  labels <- response$values[response$is.labelled]
  count <- if (response$family == "cox") sum(labels) else length(labels)
  count < labels_per_class * min(max(length(response$classes), 2L), most_counted_classes)
}

# Whether each sample is held out.
validation_samples <- function(validation, response, input) {
  if (!is_share(validation)) {
    is_held <- with_whole_patients(given_validation(validation, input), response, input)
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
  if (is.logical(validation) || length(dim(validation)) == 2L) {
    is_held <- align_vector(validation, "validation", input, required = TRUE, of.patient = TRUE)
    if (!is.logical(is_held) || anyNA(is_held)) refuse_validation(describe_value(validation))
    return(is_held)
  }
  if (!is.atomic(validation)) refuse_validation(describe_value(validation))
  if (is.numeric(validation) && any(validation %in% input$rows)) {
    samples_at(validation, input)
  } else {
    samples_named(unique(as.character(validation)), input)
  }
}

refuse_validation <- function(what) {
  abort("`validation` must be a share from 0 to below 1, or rows of `x` by position, by name or ",
        "as TRUE and FALSE, not ", what, ".")
}

samples_at <- function(rows, input) {
  if (input$is.joined) refuse_validation("positions, because the blocks differ in their rows")
  if (!all(rows %in% input$rows)) refuse_validation(list_some(setdiff(rows, input$rows)))
  input$rows %in% rows
}

# A patient's name stands for all of that patient's samples.
samples_named <- function(ids, input) {
  positions <- function(ids) sample_positions(as.character(input$samples), ids, of.patient = TRUE)
  found <- positions(ids)
  unused <- ids[!seq_along(ids) %in% found]
  unknown <- Filter(function(id) all(is.na(positions(id))), unused)
  if (length(unknown) > 0L) refuse_validation(list_some(unknown))
  !is.na(found)
}

# A patient on both sides would make the validation loss too hopeful.
with_whole_patients <- function(is_held, response, input) {
  is_held <- is_held & response$is.labelled
  patient <- patient_groups(input)
  joins <- response$is.labelled & !is_held & patient %in% patient[is_held]
  if (any(joins)) {
    inform("Added ", count_of(sum(joins), "sample"), " to `validation`, to keep each patient on ",
           "one side: ", list_some(sample_labels(input)[joins], 3L), ".")
  }
  is_held | joins
}

# Takes evenly spaced samples in the order of their labels, so both sides look alike. A patient's
# samples stay together, and every class keeps one for training.
draw_validation <- function(share, response, input) {
  rows <- which(response$is.labelled)
  patient <- patient_groups(input)[rows]
  first <- rows[!duplicated(patient)]
  keys <- unname(response[intersect(c("strata", "values", "times"), names(response))])
  keys <- c(lapply(keys, `[`, first), list(stats::runif(length(first))))
  ranked <- unique(patient)[do.call(order, keys)]
  held <- ranked[diff(floor(share * (0:length(ranked)) + stats::runif(1L))) > 0]
  if (!is.null(response$classes)) {
    labels <- response$values[rows]
    held <- setdiff(held, patient[match(setdiff(labels, labels[!patient %in% held]), labels)])
  }
  input$rows %in% rows[patient %in% held]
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
