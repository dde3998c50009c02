# From lines to cells, and from the head of a table to its columns. fread() does the splitting.

# Its columns, with its warnings as the attribute "warnings". NULL if it fails.
fread_quietly <- function(...) {
  warnings <- character()
  columns <- tryCatch(withCallingHandlers(
    data.table::fread(..., header = FALSE, blank.lines.skip = TRUE, integer64 = "double",
                      logical01 = FALSE, keepLeadingZeros = FALSE, data.table = FALSE,
                      verbose = FALSE,
                      nThread = min(default_threads(), data.table::getDTthreads())),
    warning = function(w) {
      warnings <<- c(warnings, conditionMessage(w))
      invokeRestart("muffleWarning")
    }
  ), error = function(e) if (inherits(e, "rbmnet_error")) stop(e))
  if (!is.null(columns)) structure(unname(as.list(columns)), warnings = warnings)
}

# fread() leaves doubled quotes doubled, and spaces inside quotes.
clean_cells <- function(cells) {
  check_line_length(cells)
  cells <- file_text(cells)
  untidy <- grepl('^\\h|\\h$|(?<!^)""|""(?!$)', cells, perl = TRUE)
  cells[untidy] <- gsub('""', '"', trimws(cells[untidy], whitespace = "\\h"), fixed = TRUE)
  cells
}

# The cells of each row, named as the line that it starts on: a quoted cell may run over several.
# fread() fills short rows with blanks, so a last cell of ours shows where each ended.
split_lines <- function(lines, sep, quote = "\"") {
  if (length(lines) == 0L) {
    return(list())
  }
  widest <- max(count_in(lines, sep)) + 1
  if (widest > max_columns) abort("a table may have at most ", count_of(max_columns, "column"), ".")
  check_memory(32 * widest * length(lines), "Splitting its lines", "Mend the longest line.")
  end <- paste0(sep, "\001\n")
  is_alone <- length(lines) == 1L
  # fread() takes the number of columns from the first lines, so the widest goes first.
  ruler <- if (!is_alone) paste(rep("x", widest), collapse = sep)
  columns <- fread_quietly(text = paste0(c(ruler, lines), end, collapse = ""), sep = sep,
                           fill = !is_alone, colClasses = "character", na.strings = NULL,
                           quote = quote, showProgress = FALSE)
  cells <- matrix(as.character(unlist(columns)), ncol = max(1L, length(columns)))
  cells[is.na(cells)] <- ""
  if (!is_alone) cells <- cells[-1L, , drop = FALSE]
  cells <- cells[cumsum(rowSums(cells == "\001") != 1L) == 0L, , drop = FALSE]
  # Stray quotes are mended only in a line that stands alone. One that never closes is text.
  if (nrow(cells) == 0L && is_alone) {
    if (!nzchar(quote)) abort_unsplit(names(lines))
    return(lapply(split_lines(lines, sep, ""), sub, pattern = '^"(.*)"$', replacement = "\\1"))
  }
  if (nrow(cells) == 0L) {
    half <- seq_len(length(lines) %/% 2L)
    return(c(split_lines(lines[half], sep), split_lines(lines[-half], sep)))
  }
  widths <- max.col(cells == "\001", "first") - 1L
  is_broken <- grepl("\n", cells, fixed = TRUE, useBytes = TRUE)
  cells[] <- clean_cells(cells)
  breaks <- replace(array(0L, dim(cells)), is_broken, count_in(cells[is_broken], "\n"))
  cells[is_broken] <- gsub(end, "\n", cells[is_broken], fixed = TRUE)
  starts <- cumsum(c(1L, rowSums(breaks) + 1L))
  rows <- lapply(seq_along(widths), function(i) cells[i, seq_len(widths[i])])
  c(stats::setNames(rows, names(lines)[starts[seq_along(rows)]]),
    split_lines(lines[seq_along(lines) >= max(starts)], sep))
}

abort_unsplit <- function(line) {
  abort("its cells cannot be told apart. Check the quotes from line ", line, " on.")
}

abort_ragged <- function(lines, widths, width) {
  abort("every line must have the table's ", width, " cells, but ",
        list_some(paste("line", lines, "has", widths)),
        ". Mend the file, or download it again if it was cut short.")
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

# The columns `select` of the lines below the first `nheader` rows, as a list. Those in `as_text`
# are character; the others are numbers or logical if fread() finds them so.
read_columns <- function(head, nheader, select = seq_len(head$width), as_text = select, dec = ".") {
  if (length(head$rows) <= nheader) {
    return(rep(list(character()), length(select)))
  }
  columns <- regular_columns(head, nheader, select, as_text, dec)
  if (!is.null(columns)) {
    return(columns)
  }
  lines <- content_lines(head$file)
  is_below <- as.integer(names(lines)) >= as.integer(names(head$rows)[nheader + 1L])
  mended_columns(head, lines[is_below], select, as_text, dec)
}

fread_columns <- function(file, skip, head, select, as_text, dec) {
  columns <- fread_quietly(
    file = file, skip = skip, sep = head$sep, dec = dec, na.strings = c("NA", "null"),
    select = if (!identical(select, seq_len(head$width))) unname(select),
    colClasses = if (length(as_text) > 0L) list(character = unname(as_text)),
    showProgress = interactive()
  )
  if (length(columns) != length(select)) {
    return(NULL)
  }
  # Dates, and whole numbers past 2^31 that first come far down, are not doubles as asked.
  is_classed <- vapply(columns, is.object, NA) & !select %in% as_text
  if (any(is_classed)) {
    return(fread_columns(file, skip, head, select, c(as_text, select[is_classed]), dec))
  }
  is_text <- vapply(columns, is.character, NA)
  columns[is_text] <- lapply(columns[is_text], clean_cells)
  columns
}

# The columns straight from the file, or NULL if its lines are not all alike. fread() warns of that
# far down, but passes over irregular lines at the top in silence: so its first row must be ours.
regular_columns <- function(head, nheader, select, as_text = select, dec = ".") {
  rows <- head$rows[seq_along(head$rows) > nheader]
  if (length(rows) == 0L || !suits_fread(head, lengths(rows))) {
    return(NULL)
  }
  check_memory(file.size(head$file) * length(select) / head$width, "Its table", "Split the file.")
  columns <- fread_columns(head$file, as.integer(names(rows)[1L]) - 1L, head, select, as_text, dec)
  is_harmless <- grepl("footer: <<[#!]", attr(columns, "warnings"), useBytes = TRUE)
  if (is.null(columns) || !all(is_harmless)) {
    return(NULL)
  }
  checked <- unique(c(utils::head(seq_along(select), 50L), length(select)))
  is_same <- mapply(function(column, cell) {
    if (is.na(column[1L])) {
      return(is_missing_number(cell))
    }
    if (is.character(column)) column[1L] == cell else
      isTRUE(all.equal(as.double(column[1L]), parse_values(cell, dec)))
  }, columns[checked], rows[[1L]][select[checked]])
  if (all(is_same)) c(columns)
}

# fread() would unpack such a file for its name alone.
is_named_as_packed <- function(file) {
  grepl("[.](b?gz|bz2|zip|tar)$", file)
}

# To fread() a lone carriage return is text, though it ends a line of the head.
suits_fread <- function(head, widths) {
  has_returns <- function() length(grepRaw("\r[^\n]", readBin(head$file, "raw", 1e6))) > 0L
  !is_named_as_packed(head$file) && widths[1L] == head$width &&
    (all(widths == head$width) || has_returns())
}

# The slow road: every line is looked at, so that a ragged one can be named. Comments are dropped,
# and lines of at least `shortest` cells filled.
mended_columns <- function(head, lines, select, as_text = select, dec = ".",
                           shortest = head$width) {
  widths <- count_in(lines, head$sep) + 1L
  quotes <- count_in(lines, '"')
  is_open <- cumsum(quotes %% 2L) %% 2L == 1L
  unsure <- which(head$sep == " " | is_open | (quotes > 0L & widths != head$width) | quotes %% 2L)
  rows <- split_lines(lines[unsure], head$sep)
  widths[unsure] <- lengths(rows)[match(names(lines)[unsure], names(rows))]
  # A line without a width of its own goes on with the row above.
  row <- cumsum(!is.na(widths))
  starts <- lines[!is.na(widths)]
  widths <- widths[!is.na(widths)]
  is_kept <- widths == head$width | !is_comment_line(starts)
  is_ragged <- is_kept & (widths < shortest | widths > head$width)
  if (any(is_ragged)) abort_ragged(names(starts)[is_ragged], widths[is_ragged], head$width)
  if (!any(is_kept)) {
    return(rep(list(character()), length(select)))
  }
  is_last <- !duplicated(row, fromLast = TRUE)
  lines[is_last] <- paste0(lines[is_last], strrep(head$sep, pmax(head$width - widths, 0L)))
  file <- scratch_lines(head$scratch, lines[is_kept[row]])
  columns <- fread_columns(file, 0L, head, select, as_text, dec)
  if (length(columns[[1L]]) != sum(is_kept)) abort_unsplit(names(lines)[which.max(quotes > 0L)])
  structure(c(columns), widths = widths[is_kept])
}
