# What a clinical column holds. Tests, plots, responses and covariates all read their columns here.

# A table's columns, each as from clinical_column(), with every time and its status joined into one
# outcome. `name` is the argument that held the table.
clinical_table <- function(columns, name) {
  columns <- join_outcomes(as.list(columns), name)
  titles <- ifelse(names(columns) == name, paste0("`", name, "`"),
                   paste0("Column `", names(columns), "` of `", name, "`"))
  values <- Map(clinical_column, columns, titles)
  kinds <- vapply(values, clinical_kind, "")
  for (kind in c("number", "date")) {
    is_converted <- vapply(columns, is_plain_text, NA) & kinds == kind
    if (any(is_converted)) {
      inform("Read the text of ", list_some(paste0("`", names(columns)[is_converted], "`")), " as ",
             kind, "s.")
    }
  }
  values
}

# One column, in its own length and order, as a double, a Date, a factor without empty levels or a
# right-censored Surv. Codes for a missing value are NA. What is none of these is all NA, and says
# why in its attribute "why". Errors call the column `name`.
clinical_column <- function(column, name) {
  if (inherits(column, "Surv") || is_outcome_matrix(column)) {
    return(survival_column(column, name))
  }
  if (!is.null(attr(column, "why"))) {
    return(column)
  }
  if (inherits(column, c("Date", "POSIXt"))) {
    return(calendar_date(column))
  }
  type <- if (NCOL(column) != 1L) "table" else if (is.factor(column)) "character" else mode(column)
  switch(type, numeric = as.double(column), character = , logical = text_column(column),
         untestable(column, "not numbers, dates, groups or a Surv"))
}

clinical_kind <- function(values) {
  if (!is.null(attr(values, "why"))) {
    return("untestable")
  }
  kinds <- c(Surv = "survival", Date = "date", factor = "group")
  unname(c(kinds[names(kinds) %in% class(values)], "number")[1L])
}

untestable <- function(column, why) {
  structure(rep(NA, NROW(column)), why = why)
}

is_plain_text <- function(column) {
  is.character(column) || (is.factor(column) && !is.ordered(column))
}

# The time of day stays, as a fraction of the day.
calendar_date <- function(moments) {
  days <- if (inherits(moments, "Date")) unclass(moments) else as.double(moments) / 86400
  structure(as.double(days), class = "Date")
}

# A table of covariates, in which numbers that stayed text are numbers. Other text keeps its levels,
# "unknown" and the days of batches among them, since every sample needs a value. For later samples,
# `is_number` says by name which columns were numbers in the fit.
with_text_numbers <- function(table, name, is_number = NULL) {
  for (header in names(Filter(is.character, table))) {
    text <- trimws(table[[header]])
    text[is_missing_answer(text)] <- NA
    distinct <- unique(text[!is.na(text)])
    is_wanted <- if (is.null(is_number)) {
      clinical_kind(text_column(text)) == "number"
    } else {
      is_number[[header]]
    }
    numbers <- if (is_wanted && length(distinct) > 0L) text_numbers(distinct, can.be.codes = FALSE)
    if (!is.numeric(numbers)) next
    table[[header]] <- numbers[match(text, distinct)]
    if (is.null(is_number)) {
      inform("Read the text of `", header, "` in `", name, "` as numbers. If they are the names ",
             "of groups, convert it with factor().")
    }
  }
  table
}

## Text

# Text with more distinct values than this may be numbers or dates. With fewer it is taken for
# groups, such as grades or the days on which batches were run. A factor was more likely meant so.
most_text_groups <- c(character = 8L, factor = 24L)

text_column <- function(column) {
  text <- trimws(as.character(column), whitespace = "[\\h\\v]")
  text[is_missing_answer(text)] <- NA
  distinct <- unique(text[!is.na(text)])
  if (is.factor(column)) {
    groups <- factor(text, intersect(trimws(levels(column), whitespace = "[\\h\\v]"), distinct),
                     ordered = is.ordered(column))
    # No reader makes a factor of plain numbers, so the user did.
    if (is.ordered(column) || !anyNA(parse_numbers(levels(column)))) {
      return(groups)
    }
  } else {
    groups <- text_groups(text, distinct)
  }
  # One ">89" is enough for a reader to make a factor of ages.
  is_meant <- is.factor(column) && !any(grepl("^[<>]", distinct))
  if (length(distinct) <= most_text_groups[[1L + is_meant]]) {
    return(groups)
  }
  values <- text_dates(distinct)
  if (is.null(values)) values <- text_numbers(distinct)
  if (is.null(values)) {
    return(groups)
  }
  if (is.character(values)) untestable(column, values) else values[match(text, distinct)]
}

# "Male" and "male" are one group, under the first spelling, but the genotypes AA and Aa are two.
# The groups are in the same order in every locale.
text_groups <- function(text, distinct) {
  is_genotype <- grepl("^([a-z])\\1$", distinct, ignore.case = TRUE, perl = TRUE)
  keys <- ifelse(is_genotype, distinct, tolower(distinct))
  first <- which(!duplicated(keys))
  first <- first[order(tolower(keys[first]), distinct[first], method = "radix")]
  factor(distinct[match(keys, keys)][match(text, distinct)], distinct[first])
}

# As name_key() spells them. "None", "other" and "indeterminate" are answers.
missing_answers <- c("notreported", "notavailable", "notapplicable", "notevaluated", "notassessed",
                     "notdone", "notperformed", "notdetermined", "notspecified", "notrecorded",
                     "notknown", "notallowedtocollect", "unknown", "unk", "unavailable",
                     "unspecified", "unreported", "missing", "nodata")

is_missing_answer <- function(text) {
  distinct <- unique(text)
  keys <- name_key(distinct)
  is_missing <- is_missing_cell(distinct) | keys %in% missing_answers |
    is_spelt_as(distinct, c("n.a.", "n.d.")) | (distinct %in% "-" & !any(grepl("^[+]", distinct)))
  # In staging, X means "cannot be assessed": NX beside N0 and N1, GX beside G2.
  for (at in grep("^([cp]?[tnm]|g|stage)x$", keys)) {
    is_missing[at] <- any(grepl(paste0("^", sub("x$", "", keys[at]), "[0-4i]"), keys))
  }
  is_missing[match(text, distinct)]
}

# NA where a string is no number, or is ambiguous: beside 980, 1,120 and 1.120 may be thousands.
plain_numbers <- function(text) {
  is_doubtful <- has_doubtful_points(text, ";") && any(grepl("^[0-9]+$", text))
  replace(parse_numbers(text, decimal_mark(text, "\t")),
          is_doubtful & grepl(".", text, fixed = TRUE), NA)
}

# The two readers below take distinct strings. They give the values, or NULL if the strings are not
# of their kind, or else the reason why they cannot be read.

# Numbers may share a unit, as in "45 years". A bound counts as the next value beyond it in its last
# digit, so ">89", under which TCGA hides the oldest, is 90.
text_numbers <- function(text, can.be.codes = TRUE) {
  bare <- sub("^(<=?|>=?|\u2264|\u2265)\\h*", "", text, perl = TRUE)
  bare <- sub("(?i)\\h*([+]|(or|and) (older|over|more|above))$", "", bare, perl = TRUE)
  bare <- without_unit(bare)
  numbers <- plain_numbers(bare)
  # Sites such as 02, and batches numbered from 1 without a gap, are codes.
  is_codes <- can.be.codes && (any(grepl("^0[0-9]", text)) || setequal(text, seq_along(text)))
  if (is_codes || mean(is.na(parse_numbers(chartr(",", ".", bare)))) > 0.5) {
    return(NULL)
  }
  is_unread <- is.na(numbers) & !is_missing_number(text)
  if (any(is_unread)) {
    return(paste0("numbers mixed with text such as ", dQuote(text[is_unread][1L], FALSE)))
  }
  side <- grepl("^>[^=]", text) - grepl("^<[^=]", text)
  numbers + side * 10^-nchar(sub("^[^.,]*[.,]?", "", bare))
}

without_unit <- function(text) {
  units <- sub("^[-+]?[0-9.,]+\\h*", "", text, perl = TRUE)
  unit <- setdiff(units, "")
  is_shared <- length(unit) == 1L && mean(nzchar(units)) > 0.5 &&
    grepl("^([a-z]+|%)$", unit, ignore.case = TRUE)
  if (is_shared) trimws(substr(text, 1L, nchar(text) - nchar(units))) else text
}

# Every order of year, month and day that is in use is tried, and only one may fit all the dates.
text_dates <- function(text) {
  text <- tolower(sub("[T ][0-9]{1,2}:[0-9]{2}.*$", "", text))
  for (month in 1:12) {
    text <- sub(paste0("\\b", tolower(month.abb[month]), "[a-z]*"), paste0("m", month), text)
  }
  is_date <- grepl("^m?[0-9]{1,4}([-/., ]+m?[0-9]{1,4}){2}$", text)
  if (mean(is_date) <= 0.5) {
    return(NULL)
  }
  fields <- if (all(is_date)) do.call(rbind, strsplit(text, "[-/., ]+"))
  readings <- if (all(is_date)) lapply(list(1:3, 3:1, c(3L, 1L, 2L)), dates_in_order, fields)
  readings <- unique(Filter(Negate(anyNA), readings))
  if (length(readings) == 1L) readings[[1L]] else "dates in no one clear format: use as.Date()"
}

# `order` gives the fields of the year, the month and the day.
dates_in_order <- function(order, fields) {
  year <- fields[, order[1L]]
  day <- fields[, order[3L]]
  is_short <- all(nchar(year) == 2L)
  if (!(is_short || all(nchar(year) == 4L)) || any(nchar(day) > 2L)) {
    return(NA)
  }
  dates <- as.Date(paste(year, sub("m", "", fields[, order[2L]]), day),
                   if (is_short) "%y %m %d" else "%Y %m %d")
  # R takes 68 for 2068 and 69 for 1969, which would scramble the dates of a cohort's births.
  if (is_short && isTRUE(diff(range(as.double(dates))) > 50 * 365.25)) NA else dates
}
