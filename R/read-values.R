# From the text of cells to numbers and missing values.

missing_spellings <- c("", "na", "n/a", "#n/a", "<na>", "nan", "null", "--", "---", "'--", ".", "?",
                       "[not available]", "[not applicable]", "[not evaluated]", "[not reported]",
                       "[unknown]", "[discrepancy]", "[pending]", "[completed]")

# In any letter case. One pattern is several times quicker than lowering every cell.
is_spelt_as <- function(cells, words) {
  grepl(paste0("^(?i:", paste0("\\Q", words, "\\E", collapse = "|"), ")\\z"), cells, perl = TRUE)
}

is_missing_cell <- function(cells) {
  is.na(cells) | is_spelt_as(cells, missing_spellings)
}

# Among numbers these can only mean "missing"; among words they may be answers.
is_missing_number <- function(cells) {
  words <- c("-", "none", "missing", "unknown", "not reported", "not available", "nd", "n.d.",
             "n.a.", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!")
  is.na(cells) | is_spelt_as(cells, c(missing_spellings, words))
}

# NA where a cell is not a number.
parse_numbers <- function(cells, dec = ".") {
  cells <- sub("^\u2212", "-", cells)
  pattern <- sprintf("^[-+]?(([0-9]+[%1$s]?[0-9]*|[%1$s][0-9]+)(e[-+]?[0-9]+)?|inf(inity)?)$", dec)
  valid <- grepl(pattern, cells, ignore.case = TRUE, perl = TRUE)
  numbers <- rep(NA_real_, length(cells))
  numbers[valid] <- as.numeric(chartr(dec, ".", cells[valid]))
  numbers
}

is_truth_value <- function(cells) {
  grepl("^(true|false)$", cells, ignore.case = TRUE, perl = TRUE)
}

# In a matrix, TRUE and FALSE are numbers too.
parse_values <- function(cells, dec = ".") {
  is_truth <- is_truth_value(cells)
  replace(parse_numbers(cells, dec), is_truth, tolower(cells[is_truth]) == "true")
}

# The shortest usual spelling that keeps a number whole.
number_text <- function(numbers) {
  text <- sprintf("%.15g", numbers)
  ifelse(as.numeric(text) == numbers, text, sprintf("%.17g", numbers))
}

# Text, as opposed to a value, however badly written, or a missing one.
is_word <- function(cells) {
  is_wordy <- grepl("\\p{L}|^\\D*$", cells, perl = TRUE)
  is_wordy[is_wordy] <- !is_missing_number(cells[is_wordy]) &
    is.na(parse_values(chartr(",", ".", cells[is_wordy])))
  is_wordy
}

# The mark of decimals, if at least `needed` cells show it to be a comma. 1,234 may be a thousand
# and more. It is a decimal between semicolons, or where commas that can only be decimal outnumber
# either its like or the whole numbers that counts below a thousand would give.
decimal_mark <- function(cells, sep, needed = 1L) {
  count <- function(pattern) sum(grepl(pattern, cells, perl = TRUE))
  doubtful <- if (sep == ";") 0L else count("^[-+]?[1-9][0-9]{0,2},[0-9]{3}$")
  clear <- count("^[-+\u2212]?[0-9]*,[0-9]+([eE].*)?$") - doubtful
  is_comma <- clear >= needed && clear + doubtful >= count("^[-+]?[0-9]*[.][0-9]+([eE].*)?$") &&
    (clear > doubtful || clear > max(1L, count("^[-+]?[1-9][0-9]{0,2}$")))
  if (is_comma) "," else "."
}

# Where semicolons separate cells, a comma is usually the decimal mark and a point may group
# thousands. Only a number such as 1.5 or 0.125 shows that it does not.
could_hide_thousands <- function(cells, sep, dec = ".") {
  sep == ";" && dec == "." &&
    !any(grepl("^[-+]?(?![1-9][0-9]{0,2}[.][0-9]{3}$)[0-9]*[.][0-9]", cells, perl = TRUE))
}

has_doubtful_points <- function(cells, sep) {
  could_hide_thousands(cells, sep) && any(grepl("^[-+]?[0-9]+[.][0-9]{3}$", cells, perl = TRUE))
}

# Columns of numbers and text, as columns of numbers. `dec` is the mark that they were read with,
# and `rows` name their cells.
parse_columns <- function(columns, rows, dec, sep) {
  is_text <- vapply(columns, is.character, NA)
  if (any(is_text)) {
    cells <- unlist(columns[is_text], use.names = FALSE)
    has_fractions <- function(numbers) any(numbers != round(numbers), na.rm = TRUE)
    if (dec == "." && is.null(Find(has_fractions, columns[!is_text]))) {
      dec <- decimal_mark(cells, sep)
    }
    numbers <- parse_values(cells, dec)
    invalid <- which(is.na(numbers))
    invalid <- invalid[!is_missing_number(cells[invalid])]
    if (length(invalid) > 0L) {
      at <- arrayInd(invalid, c(length(rows), sum(is_text)))
      abort_not_numbers(cells[invalid], rows[at[, 1L]], names(columns)[is_text][at[, 2L]])
    }
    if (all(is_text) && has_doubtful_points(cells, sep)) {
      abort("between semicolons, ", grep("^[-+]?[0-9]+[.]", cells, value = TRUE)[1L],
            " is ambiguous: every point has three digits after it, and may mark thousands. Save ",
            "the file without thousands separators or, if these are decimals, with tabs or commas ",
            "between its cells.")
    }
    columns[is_text] <- split(numbers, rep(seq_len(sum(is_text)), each = length(rows)))
  }
  lapply(columns, function(x) if (anyNA(x) && any(is.nan(x))) replace(x, is.nan(x), NA) else x)
}

abort_not_numbers <- function(cells, rows, columns) {
  if (any(cells == columns)) {
    abort("its header recurs, as when files are joined. Give the separate files, or their folder.")
  }
  abort("values must be numbers or missing, but it has ",
        list_some(paste0("\"", cells, "\" in row ", rows, ", column ", columns), 3L),
        ". Write numbers with one kind of decimal mark and no thousands separators or units: ",
        "1,234 is ambiguous.")
}
