# Checks of single arguments. Each returns the value in its plain form, or stops.

describe_value <- function(value) {
  if (is.atomic(value) && length(value) == 1L && !is.object(value)) {
    return(deparse(unname(value)))
  }
  kind <- class(value)[1L]
  article <- if (grepl("^[aeiou]", kind, ignore.case = TRUE)) "an" else "a"
  if (is.null(value)) "NULL" else paste(article, kind, "of length", length(value))
}

describe_range <- function(min, max, open) {
  if (is.finite(min) && is.finite(max)) {
    return(paste0(if (open) " strictly", " between ", min, " and ", max))
  }
  if (is.finite(min)) paste0(if (open) " above " else " of at least ", min) else ""
}

in_range <- function(value, min, max, open) {
  is.finite(value) & (if (open) value > min & value < max else value >= min & value <= max)
}

check_number <- function(value, name, min = -Inf, max = Inf, open = FALSE) {
  if (!is.numeric(value) || length(value) != 1L || !in_range(value, min, max, open)) {
    abort("`", name, "` must be one finite number", describe_range(min, max, open), ", not ",
          describe_value(value), ".")
  }
  as.double(value)
}

check_numbers <- function(value, name, min = -Inf, max = Inf, open = FALSE) {
  rule <- paste0("`", name, "` must hold finite numbers", describe_range(min, max, open), ", not ")
  if (!is.numeric(value) || length(value) == 0L) abort(rule, describe_value(value), ".")
  valid <- in_range(value, min, max, open)
  if (!all(valid)) abort(rule, list_some(unique(value[!valid])), ".")
  as.double(value)
}

check_count <- function(value, name, min = 1L, max = .Machine$integer.max) {
  is_valid <- is.numeric(value) && length(value) == 1L && in_range(value, min, max, FALSE)
  if (!is_valid || value != round(value)) {
    shown_max <- if (max == .Machine$integer.max) Inf else max
    abort("`", name, "` must be one whole number", describe_range(min, shown_max, FALSE), ", not ",
          describe_value(value), ".")
  }
  as.integer(value)
}

check_flag <- function(value, name) {
  if (!isTRUE(value) && !isFALSE(value)) {
    abort("`", name, "` must be TRUE or FALSE, not ", describe_value(value), ".")
  }
  isTRUE(value)
}

# As match.arg(): the untouched default means its first entry, and a unique prefix will do.
check_choice <- function(value, name, choices) {
  if (identical(value, choices)) {
    return(choices[1L])
  }
  found <- if (is.character(value) && length(value) == 1L) pmatch(value, choices) else NA
  if (is.na(found)) {
    abort("`", name, "` must be one of ", paste0('"', choices, '"', collapse = ", "), ", not ",
          describe_value(value), ".")
  }
  choices[found]
}

# `known` are the caller's own arguments, from which a near miss is suggested.
check_dots_empty <- function(..., known = names(formals(sys.function(sys.parent())))) {
  if (...length() == 0L) {
    return(invisible())
  }
  given <- ...names()
  given <- given[!is.na(given) & nzchar(given)]
  if (length(given) == 0L) abort("Too many unnamed arguments. Give each option by its name.")
  known <- setdiff(known, "...")
  distance <- utils::adist(given[1L], known)
  hint <- if (any(distance <= 2L)) paste0(" Did you mean `", known[which.min(distance)], "`?")
  abort("Unknown argument: ", list_some(paste0("`", given, "`")), ".", hint)
}

check_string <- function(value, name) {
  if (!is.character(value) || length(value) != 1L || is.na(value) || !nzchar(value)) {
    abort("`", name, "` must be one string, not ", describe_value(value), ".")
  }
  value
}

unless_null <- function(value, check, ...) {
  if (!is.null(value)) check(value, ...)
}

# Which of a list of arguments have one of these names?
is_named_in <- function(arguments, names) {
  seq_along(arguments) %in% which(names(arguments) %in% names)
}
