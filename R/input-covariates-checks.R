# Covariates that cannot be fitted, or that probably do not do what the user meant.

check_level_counts <- function(levels, input) {
  is_many <- lengths(levels) > max(length(input$rows) - 2L, 1L)
  if (any(is_many)) {
    abort("A factor in `covariates` must group the samples, but `", names(which(is_many))[1L],
          "` has ", lengths(levels)[is_many][1L], " levels for ", length(input$rows), ". Move ",
          "sample names to the row names, and convert numbers with as.numeric().")
  }
}

# Batches are often coded 1, 2, 3, and then look like a dose. Only the user knows which they are.
report_numbered_groups <- function(frame) {
  could_be_groups <- function(values, name) {
    count <- length(unique(values))
    is_code <- count <= 12L || setequal(values, seq_len(count)) ||
      grepl("batch|plate|site|cent(er|re)|lane|chip|slide|run|group|cohort|study", tolower(name))
    all(values == round(values)) && count > 2L && count <= length(values) / 2 && is_code
  }
  numbers <- Filter(is.numeric, frame)
  found <- names(numbers)[as.logical(Map(could_be_groups, numbers, names(numbers)))]
  if (length(found) > 0L) {
    inform("Numbers in `covariates` are fitted as one slope, and so are the few whole numbers of ",
           list_some(paste0("`", found, "`")), ". If they are codes of groups, such as batches, ",
           "give them as a factor().")
  }
}

# A number with two values is as good as a factor. Binomial effects have a prior, and are safe.
warn_of_lone_levels <- function(frame, input) {
  if (!any(layout_field(input$layout, "family") == "gaussian")) {
    return(invisible())
  }
  is_counted <- input$weights > 0
  lone <- unlist(Map(function(values, variable) {
    if (is.numeric(values) && (NCOL(values) > 1L || length(unique(values)) > 2L)) {
      return(NULL)
    }
    values <- as.character(values)[is_counted]
    is_lone <- !values %in% values[duplicated(values)]
    sprintf("%s of `%s` (%s)", values, variable, sample_labels(input)[is_counted])[is_lone]
  }, frame, names(frame)))
  if (length(lone) > 0L) {
    warn("A level of `covariates` with one sample takes that sample's values as its effect, so ",
         "the sample's scores mean nothing and the fit holds its profile: ", list_some(lone),
         ". Merge rare levels, or drop these samples.")
  }
}

# The design, its full coding, their factorisations and the core's copy are all held at once, and
# the effects three times. `frame` is not yet coded, since even the contrasts could be too large.
check_design_size <- function(frame, coding, name, input) {
  widths <- vapply(frame, NCOL, 1L)
  widths[names(coding$levels)] <- lengths(coding$levels)
  width <- 1 + sum(apply(attr(coding$terms, "factors") > 0L, 2L, function(has) prod(widths[has])))
  copies <- if (name == "covariates") 8 else 3
  check_memory(8 * width * (copies * nrow(frame) + 3 * nrow(input$features) + 4 * width),
               paste0("The design of `", name, "`, with ", count_of(width, "column"), " for ",
                      count_of(nrow(frame), "sample"), ","),
               "Merge levels, or use fewer covariates.")
}

# Each combination of levels costs as much as a fit without covariates.
most_strata <- 256L

# A number with two values is as good as a factor.
check_binomial_covariates <- function(frame, input) {
  if (all(layout_field(input$layout, "family") == "gaussian")) {
    return(invisible())
  }
  is_graded <- vapply(frame, function(v) is.numeric(v) && length(unique(c(v))) > 2L, NA)
  if (any(is_graded)) {
    abort("With the binomial `family`, `covariates` must be factors, unlike ",
          list_some(names(which(is_graded))), ". Group the values with factor() or cut().")
  }
  count <- max(row_groups(input$design))
  if (count > most_strata) {
    abort("With the binomial `family`, `covariates` may have ", most_strata, " combinations of ",
          "levels, not ", count, ", since each has its own normalising constant. Merge levels.")
  }
}
