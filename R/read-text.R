# From a path to plain text, and from its first lines to a separator and a header.

# Calls `read` on the head of the table in a file, and names the file in any error.
with_table <- function(path, read) {
  scratch <- tempfile("rbmnet")
  on.exit(unlink(scratch))
  tryCatch(
    read(table_head(plain_text_file(normalizePath(path), scratch))),
    rbmnet_error = function(e) abort("Cannot read '", path, "': ", conditionMessage(e))
  )
}

starts_with_bytes <- function(bytes, ...) {
  any(vapply(list(...), function(magic) identical(as.integer(bytes[seq_along(magic)]), magic), NA))
}

# The file itself if fread() can take it as it is, otherwise a copy at `scratch`.
plain_text_file <- function(path, scratch) {
  if (file.access(path, 4L) != 0L) abort("you have no permission to read it.")
  bytes <- readBin(path, "raw", 4096L)
  is_compressed <- starts_with_bytes(bytes, c(31L, 139L), c(66L, 90L, 104L), c(253L, 55L, 122L))
  if (is_compressed || grepl("[.](b?gz|bz2|zip|tar)$", path)) {
    path <- decompress_file(path, scratch)
    bytes <- readBin(path, "raw", 4096L)
  }
  if (starts_with_bytes(bytes, c(255L, 254L), c(254L, 255L))) {
    text <- iconv(list(readBin(path, "raw", file.size(path))), "UTF-16", "UTF-8", toRaw = TRUE)
    bytes <- c(raw(), text[[1L]])
    writeBin(bytes, scratch)
    path <- scratch
  }
  if (sum(utils::head(bytes, 4096L) < as.raw(9L)) > 8L) {
    abort("it is not a text file. Unpack an archive, or save a workbook as CSV, first.")
  }
  path
}

decompress_file <- function(path, target) {
  damaged <- function(...) abort("the compressed data is damaged or cut short. Download it again.")
  input <- gzfile(path, "rb")
  on.exit(close(input))
  output <- file(target, "wb")
  on.exit(close(output), add = TRUE)
  size <- 0
  repeat {
    chunk <- tryCatch(readBin(input, "raw", 2^20), warning = identity, error = identity)
    if (!is.raw(chunk)) damaged()
    if (length(chunk) == 0L) break
    writeBin(chunk, output)
    size <- size + length(chunk)
  }
  if (is_cut_gzip(path, size)) damaged()
  target
}

# gzfile() is silent when its input stops early. A whole gzip file ends with the size of its last
# member, where a cut one ends with arbitrary bytes.
is_cut_gzip <- function(path, size) {
  input <- file(path, "rb", raw = TRUE)
  on.exit(close(input))
  if (!starts_with_bytes(readBin(input, "raw", 2L), c(31L, 139L))) {
    return(FALSE)
  }
  seek(input, max(file.size(path) - 4, 0))
  last_size <- sum(as.integer(readBin(input, "raw", 4L)) * 256^(0:3))
  last_size > size
}

as_utf8 <- function(text) {
  invalid <- !validUTF8(text)
  text[invalid] <- iconv(text[invalid], "latin1", "UTF-8")
  Encoding(text) <- "UTF-8"
  text
}

is_comment_line <- function(lines) {
  grepl("^\"?([#!]|```|sep=.\"?$)", lines, perl = TRUE)
}

# The lines that hold anything, named by their numbers: all, or enough to judge the layout by.
content_lines <- function(file, at_least = Inf) {
  input <- file(file, "rt")
  on.exit(close(input))
  lines <- character()
  repeat {
    wanted <- if (is.finite(at_least)) max(4L, length(lines)) else -1L
    more <- as_utf8(readLines(input, wanted, warn = FALSE, skipNul = TRUE))
    lines <- c(lines, sub("^\ufeff", "", more, perl = TRUE))
    filled <- grepl("[^\\s,;\"]", lines, perl = TRUE)
    sizes <- nchar(lines[filled & !is_comment_line(lines)], "bytes")
    is_enough <- length(sizes) >= at_least && (length(sizes) >= 100L || sum(sizes) > 1e5)
    if (is_enough || length(more) != wanted) break
  }
  join_broken_cells(stats::setNames(lines, seq_along(lines))[filled])
}

# A quoted cell may run over several lines.
join_broken_cells <- function(lines) {
  quoted <- which(grepl('"', lines, fixed = TRUE))
  odd <- quoted[nchar(gsub('[^"]+', "", lines[quoted], perl = TRUE)) %% 2L == 1L]
  opens <- grepl('(^|[\t,;])"([^"]++|"")*+$', lines[odd], perl = TRUE)
  closes <- grepl('^([^"]++|"")*+"([\t,;]|$)', lines[odd], perl = TRUE)
  for (k in rev(which(opens & c(closes[-1L], FALSE)))) {
    span <- odd[k]:odd[k + 1L]
    lines[span[1L]] <- paste(stats::na.omit(lines[span]), collapse = "\n")
    lines[span[-1L]] <- NA
  }
  lines[!is.na(lines)]
}

# A quote opens a cell only at the cell's start, so 5'UTR and 3" are plain text.
quoted_cell_pattern <- function(sep) {
  sprintf('(?<![^%1$s]) *+"(?:[^"]++|""|\\\\")*+" *(?![^%1$s])', sep)
}

count_cells <- function(lines, sep) {
  lines <- gsub(quoted_cell_pattern(sep), "x", lines, perl = TRUE)
  if (sep == " ") lines <- gsub(" +", " ", trimws(lines))
  nchar(lines, "bytes") - nchar(gsub(sep, "", lines, fixed = TRUE), "bytes") + 1L
}

split_cells <- function(line, sep) {
  if (sep == " ") line <- trimws(line)
  boundary <- if (sep == " ") " +" else sep
  if (grepl('"', line, fixed = TRUE)) {
    boundary <- paste0(quoted_cell_pattern(sep), "(*SKIP)(*FAIL)|", boundary)
  }
  marked <- paste0(gsub(boundary, "\r", line, perl = TRUE), "\r")
  cells <- clean_cells(strsplit(marked, "\r", fixed = TRUE)[[1L]])
  quoted <- startsWith(cells, '"') & endsWith(cells, '"')
  cells[quoted] <- clean_cells(substr(cells[quoted], 2L, nchar(cells[quoted]) - 1L))
  cells
}

# fread() leaves doubled quotes doubled, and spaces inside quotes.
clean_cells <- function(cells) {
  cells <- as_utf8(cells)
  untidy <- grepl('^\\h|\\h$|.""|"".', cells, perl = TRUE)
  cells[untidy] <- gsub('""', '"', trimws(cells[untidy], whitespace = "\\h"), fixed = TRUE)
  cells
}

# The commonest number of cells above one; the later line decides a tie.
usual_width <- function(widths) {
  widths <- rev(widths[widths > 1L])
  if (length(widths) == 0L) 1L else widths[which.max(tabulate(match(widths, widths)))]
}

# The separator that gives most lines one width. Spaces also occur in text, so they count less.
find_separator <- function(lines) {
  separators <- c("\t", ";", ",", " ")
  agreement <- vapply(separators, function(sep) {
    widths <- count_cells(lines, sep)
    usual <- usual_width(widths)
    sum(widths > 1L & widths == usual) + 0.5 * sum(widths > 1L & widths != usual)
  }, 0)
  separators[which.max(agreement * c(1.5, 1, 1, 0.4))]
}

# Titles and export details fill few of the table's columns; a header fills all, or all but one.
is_title_row <- function(rows, width) {
  full <- do.call(rbind, rows[lengths(rows) == width])
  used <- sum(colSums(full != "") > 0L)
  filled <- vapply(rows, function(cells) sum(nzchar(cells)), 0L)
  if (used > 2L) {
    return(filled < used - 1L & filled <= max(2L, used / 2))
  }
  stands_apart <- c(diff(as.integer(names(rows))) > 1L, FALSE) | lengths(rows) > 1L
  filled < used & stands_apart & nzchar(vapply(rows, `[`, "", 1L))
}

# `rows` are the cells of the first lines from the header on, named by line number; `above` are the
# lines before them.
table_head <- function(file, at_least = 4L) {
  lines <- content_lines(file, at_least)
  is_comment <- is_comment_line(lines)
  if (all(is_comment)) abort("it is empty: line ", length(lines) + 1L, " should be a header.")
  sep <- find_separator(lines[!is_comment])
  rows <- lapply(lines, split_cells, sep)
  width <- usual_width(lengths(rows[!is_comment]))
  if (width == 1L) {
    abort("line ", names(lines)[!is_comment][1L], " has one column. Columns must be separated by ",
          "tabs, commas, semicolons or spaces.")
  }
  is_title <- !is_comment
  is_title[!is_comment] <- is_title_row(rows[!is_comment], width)
  is_above <- cumsum(!is_comment & !is_title) == 0L
  if (all(is_above)) abort("no line from line ", names(lines)[1L], " on is a header.")
  list(file = file, sep = sep, width = width, above = lines[is_above],
       rows = rows[!is_above & !(is_comment & lengths(rows) == 1L)])
}
