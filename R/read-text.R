# From a file of text to the head of its table: the separator, the header and the first rows.

# A line of 935,000 EPIC probes, with 17 digits each, has 19 MB.
max_line_bytes <- 50e6
max_columns <- 2e6
# GEO, which puts the most above a table, has a few hundred lines there.
max_lines_above <- 100000L

# A spreadsheet's #N/A begins no comment.
is_comment_line <- function(lines) {
  grepl("^\"?(#(?!N/A|NAME[?]|REF!|VALUE!)|!|```|sep=.\"?$)", lines, perl = TRUE)
}

check_line_length <- function(text) {
  if (any(nchar(text, "bytes") > max_line_bytes, na.rm = TRUE)) {
    abort("a line may have at most ", count_of(max_line_bytes, "byte"), ". Check that it is a ",
          "table, and put the longer side in rows.")
  }
}

# The lines that hold anything, named by their numbers.
filled_lines <- function(lines) {
  check_line_length(lines)
  lines <- sub("^\ufeff", "", file_text(lines), perl = TRUE)
  filled <- grep("[^\\s,;\"\\x1a]", lines, perl = TRUE)
  stats::setNames(lines[filled], filled)
}

content_lines <- function(file) {
  check_memory(3 * file.size(file), "Going through its lines", "Split the file.")
  filled_lines(readLines(file, warn = FALSE, skipNul = TRUE))
}

# Enough lines to judge the layout by: 100 beside the comments, or `at_least` if they are long.
first_lines <- function(file, at_least) {
  wanted <- 2^15
  repeat {
    bytes <- readBin(file, "raw", wanted)
    if (sum(utils::head(bytes, 4096L) < as.raw(9L)) > 8L) {
      abort("it is not a text file, a .zip or .tar archive of them, or an .xlsx workbook. If it ",
            'is text, name its `encoding`: Excel\'s "Unicode Text" is "UTF-16".')
    }
    input <- rawConnection(bytes)
    lines <- readLines(input, max_lines_above, warn = FALSE, skipNul = TRUE)
    close(input)
    check_line_length(lines)
    is_all <- length(bytes) < wanted && length(lines) < max_lines_above
    filled <- filled_lines(if (is_all) lines else lines[-length(lines)])
    is_row <- !is_comment_line(filled)
    enough <- which(cumsum(is_row) >= at_least &
                      (cumsum(is_row) >= 100L | cumsum(is_row * nchar(filled, "bytes")) > 1e5))
    if (is_all || length(enough) > 0L) {
      return(utils::head(filled, min(enough, length(filled))))
    }
    if (length(lines) == max_lines_above) {
      abort("it has no table in its first ", count_of(max_lines_above, "line"), ".")
    }
    wanted <- 4 * wanted
  }
}

count_in <- function(lines, character) {
  nchar(lines, "bytes") - nchar(gsub(character, "", lines, fixed = TRUE), "bytes")
}

# The commonest number of cells above one; the later line decides a tie.
usual_width <- function(widths) {
  widths <- rev(widths[widths > 1L])
  if (length(widths) == 0L) 1L else widths[which.max(tabulate(match(widths, widths)))]
}

# The separator that gives most lines one width. Spaces also occur in text, so they count less.
find_separator <- function(lines) {
  separators <- c("\t", ";", ",", " ")
  lines <- gsub('"[^"]*"', "x", lines, perl = TRUE)
  lines <- gsub("^ +| +$| +(?= )", "", lines, perl = TRUE)
  agreement <- vapply(separators, function(sep) {
    widths <- count_in(lines, sep) + 1L
    sum(widths > 1L) + sum(widths > 1L & widths == usual_width(widths))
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

# Formats that are not one table, by their first line.
text_formats <- c("Matrix Market" = "^%%MatrixMarket",
                  "GEO SOFT" = "^\\^(DATABASE|SERIES|PLATFORM|SAMPLE|DATASET|ANNOTATION)\\b")

# A file's first `lines`, its `last` and whether that `is_ended`, and its `format`. For a "table"
# the cells of those lines come too.
table_head <- function(file, scratch, at_least = 4L) {
  lines <- first_lines(file, at_least)
  is_format <- vapply(text_formats, grepl, NA, lines[1L], ignore.case = TRUE, perl = TRUE)
  ending <- last_bytes(file, 4096L)
  last <- rev(filled_lines(strsplit(as_utf8(rawToChar(ending[ending != 0L])), "[\r\n]")[[1L]]))[1L]
  c(list(file = file, scratch = scratch, lines = lines, last = last,
         format = c(names(text_formats)[is_format], "table")[1L]),
    if (!any(is_format)) head_cells(lines),
    is_ended = is_comment_line(last) ||
      as.integer(ending[length(ending)]) %in% c(0L, 10L, 13L, 26L))
}

# `rows` are the cells of the first `lines` from the header on, named by line number, and
# `preamble` those of the lines `above`. `keys` are the header's names, made comparable.
head_cells <- function(lines) {
  is_comment <- is_comment_line(lines)
  if (all(is_comment)) abort("it is empty: line ", length(lines) + 1L, " should be a header.")
  sep <- find_separator(lines[!is_comment])
  rows <- split_lines(lines, sep)
  is_comment <- is_comment_line(lines[names(rows)])
  width <- usual_width(lengths(rows[!is_comment]))
  if (width == 1L) {
    abort("line ", names(rows)[which.min(is_comment)], " has one column. Columns must be ",
          "separated by tabs, commas, semicolons or spaces.")
  }
  is_above <- is_comment
  is_above[!is_comment] <- is_title_row(rows[!is_comment], width)
  if (all(is_above)) abort("no line from line ", names(lines)[1L], " on is a header.")
  is_above <- cumsum(!is_above) == 0L
  preamble <- rows[is_above]
  rows <- rows[!is_above & !(is_comment & lengths(rows) == 1L)]
  list(sep = sep, width = width, rows = rows, preamble = preamble, above = lines[names(preamble)],
       keys = name_key(rows[[1L]]))
}

# Comments are expected above a table; anything else that is passed over is reported.
report_titles <- function(above) {
  titles <- above[!is_comment_line(above)]
  if (length(titles) > 0L) {
    inform("Skipped ", count_of(length(titles), "line"), " above the header, beginning \"",
           trimws(substr(titles[1L], 1L, 40L)), "\".")
  }
}
