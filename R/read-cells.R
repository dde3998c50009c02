# From the head of a table to its columns, and from their text to numbers.

missing_spellings <- c("", "na", "n/a", "#n/a", "<na>", "nan", "null", "--", "---", "'--", ".", "?",
                       "[not available]", "[not applicable]", "[not evaluated]", "[not reported]",
                       "[unknown]", "[discrepancy]", "[pending]", "[completed]")

is_missing_cell <- function(cells) {
  is.na(cells) | tolower(cells) %in% missing_spellings
}

# Among numbers these can only mean "missing"; among words they may be answers.
is_missing_number <- function(cells) {
  words <- c("-", "none", "missing", "unknown", "not reported", "not available", "nd", "n.d.",
             "n.a.", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!")
  is.na(cells) | tolower(cells) %in% c(missing_spellings, words)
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

# Text, as opposed to a number, however badly written, or a missing one.
is_word <- function(cells) {
  is_wordy <- grepl("\\p{L}|^\\D*$", cells, perl = TRUE)
  is_wordy[is_wordy] <- !is_missing_number(cells[is_wordy]) &
    is.na(parse_numbers(chartr(",", ".", cells[is_wordy])))
  is_wordy
}

# 1,234 may be a thousand and more, so it counts as a decimal only between semicolons.
decimal_mark <- function(cells, sep) {
  commas <- grep("^[-+]?[0-9]*,[0-9]+([eE].*)?$", cells, value = TRUE, perl = TRUE)
  points <- sum(grepl("^[-+]?[0-9]*[.][0-9]+([eE].*)?$", cells, perl = TRUE))
  is_clear <- sep == ";" || !all(grepl("^[-+]?[1-9][0-9]{0,2},[0-9]{3}$", commas))
  if (is_clear && length(commas) >= points) "," else "."
}

# Names made comparable: "Gene Symbol", "gene.symbol" and "GENE_SYMBOL" are one.
name_key <- function(names) {
  tolower(gsub("[^A-Za-z0-9]", "", names, perl = TRUE))
}

match_id_column <- function(id, header) {
  column <- match(name_key(id), name_key(header))
  if (is.na(column)) abort("`id` must name one of its columns: ", list_some(header), ".")
  column
}

# A name for each column. write.table() leaves out the first; a stray separator adds a last.
header_cells <- function(head) {
  header <- head$rows[[1L]]
  last <- vapply(head$rows[-1L], `[`, "", head$width)
  if (length(header) == head$width - 1L) {
    return(if (any(nzchar(last))) c("", header) else c(header, ""))
  }
  if (length(header) < head$width || any(nzchar(header[-seq_len(head$width)]))) {
    abort_ragged(names(head$rows)[1L], length(header), head$width)
  }
  header[seq_len(head$width)]
}

abort_ragged <- function(lines, widths, width) {
  abort("every line must have the table's ", width, " cells, but ",
        list_some(paste("line", lines, "has", widths)),
        ". Mend the file, or download it again if it was cut short.")
}

# The columns `select` of the lines below the first `nheader` rows, as a list. Those in `as_text`
# are character; the others take the type that fread() finds.
read_columns <- function(head, nheader, select = seq_len(head$width), as_text = select, dec = ".") {
  if (length(head$rows) <= nheader) {
    return(rep(list(character()), length(select)))
  }
  first <- head$rows[[nheader + 1L]]
  start <- as.integer(names(head$rows)[nheader + 1L])
  read <- function(...) fread_columns(head, select, as_text, dec, ...)
  columns <- if (length(first) == head$width) read(file = head$file, skip = start - 1L)
  if (!is_faithful(columns, first[select], dec)) {
    lines <- regular_lines(head, start)
    scratch <- tempfile("rbmnet")
    on.exit(unlink(scratch))
    writeLines(lines, scratch, useBytes = TRUE)
    columns <- read(file = scratch, skip = 0L)
    if (length(columns) != length(select) || length(columns[[1L]]) != length(lines)) {
      suspect <- c(grep('"', lines, fixed = TRUE), 1L)[1L]
      abort("its cells cannot be told apart. Check the quotes from line ", names(lines)[suspect],
            " on.")
    }
  }
  is_text <- vapply(columns, is.character, NA)
  columns[is_text] <- lapply(columns[is_text], clean_cells)
  columns
}

# NULL if fread() fails. Its warnings become the attribute "warned".
fread_columns <- function(head, select, as_text, dec, ...) {
  warned <- FALSE
  columns <- tryCatch(withCallingHandlers(
    data.table::fread(
      ..., sep = head$sep, dec = dec, header = FALSE, na.strings = c("NA", "null"),
      select = if (length(select) < head$width) select, colClasses = list(character = as_text),
      blank.lines.skip = TRUE, integer64 = "double", logical01 = FALSE, keepLeadingZeros = FALSE,
      data.table = FALSE, showProgress = interactive(), verbose = FALSE
    ),
    warning = function(w) {
      warned <<- TRUE
      invokeRestart("muffleWarning")
    }
  ), error = function(e) NULL)
  if (!is.null(columns)) structure(unname(as.list(columns)), warned = warned)
}

# fread() passes over irregular lines at the top in silence, so its first row must be ours.
is_faithful <- function(columns, first, dec) {
  if (length(columns) != length(first) || attr(columns, "warned") || length(columns[[1L]]) == 0L) {
    return(FALSE)
  }
  checked <- unique(c(utils::head(seq_along(first), 50L), length(first)))
  all(mapply(function(column, cell) {
    found <- column[1L]
    if (is.na(found)) {
      return(is_missing_number(cell))
    }
    if (is.numeric(found)) isTRUE(all.equal(found, parse_numbers(cell, dec))) else
      identical(clean_cells(as.character(found)), cell) || is.logical(found)
  }, columns[checked], first[checked]))
}

# The slow road: every line is looked at, so that a ragged one can be named.
regular_lines <- function(head, start) {
  lines <- content_lines(head$file)
  lines <- lines[as.integer(names(lines)) >= start]
  widths <- count_cells(lines, head$sep)
  is_ragged <- widths != head$width
  is_fault <- is_ragged & !is_comment_line(lines)
  if (any(is_fault)) abort_ragged(names(lines)[is_fault], widths[is_fault], head$width)
  lines[!is_ragged]
}

# Comments are expected above a table; anything else that is passed over is reported.
report_titles <- function(head) {
  titles <- head$above[!is_comment_line(head$above)]
  if (length(titles) > 0L) {
    inform("Skipped ", count_of(length(titles), "line"), " above the header, beginning \"",
           substr(titles[1L], 1L, 40L), "\".")
  }
}

# write.csv() and pandas put row numbers in a first column without a name.
is_row_numbers <- function(name, cells) {
  !nzchar(name) && all(grepl("^[0-9]*$", cells))
}
