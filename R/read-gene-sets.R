#' Read gene sets from a GMT or GMX file
#'
#' A GMT file has a line for each set: its name, a description and its members, separated by tabs.
#' A GMX file has the same in columns. MSigDB, Enrichr and [write_gmt()] supply such files.
#'
#' The file may be compressed, or be a workbook of one sheet. It is read as GMX if its name or its
#' layout says so.
#'
#' Some files have no descriptions. If the sets' second cells look like their members, they are kept
#' as members, and a message says so. A weight after a member (`TP53,1.0`) is dropped. Sets of one
#' name are merged, with a message, and a set without members is left out.
#'
#' @param path A string: the file.
#' @param ... Must be empty: the remaining argument is given by name.
#' @inheritParams read_tcga
#' @return A named list of character vectors.
#' @seealso [enrich()] to test the sets, and [map_features()] to translate their identifiers.
#' @examples
#' path <- tempfile(fileext = ".gmt")
#' writeLines(c("haemoglobin\tna\tHBA1\tHBA2\tHBB", "homeobox\tna\tHOXA9\tMEIS1"), path)
#' read_gmt(path)
#' unlink(path)
#' @export
read_gmt <- function(path, ..., encoding = "UTF-8") {
  check_dots_empty(...)
  if (missing(path)) abort("`path` must be given: the file to read.")
  path <- check_file(path)
  rows <- read_one_file(path, encoding, function(file) ragged_rows(content_lines(file)))
  if (grepl("[.]gmx([.][a-z0-9]+)?$", path, ignore.case = TRUE) || has_sets_in_columns(rows)) {
    rows <- unname(split(unlist(rows), sequence(lengths(rows))))
  }
  rows <- rows[lengths(rows) > 1L]
  cells <- as.character(unlist(rows))
  place <- sequence(lengths(rows))
  line <- rep(seq_along(rows), lengths(rows))
  names <- cells[place == 1L]

  cells <- without_weights(cells, place > 1L)
  is_member <- place > 2L & nzchar(cells)
  if (lacks_descriptions(cells[place == 2L], names, cells[is_member])) {
    is_first <- place == 2L & !is_description(cells)
    inform("The sets have no descriptions, so their second cells were read as members: ",
           list_some(cells[is_first], 3L), ".")
    is_member <- is_member | is_first
  }
  if (!any(is_member)) {
    abort("Cannot read '", path, "' as a GMT file: no line has a name, a description and genes, ",
          "separated by tabs. Save it with tabs.")
  }
  if (!all(nzchar(names[line[is_member]]))) {
    abort("Cannot read '", path, "' as a GMT file: a set has members but no name. Name it.")
  }
  filled <- names[unique(line[is_member])]
  if (anyDuplicated(filled)) {
    inform("Merged the sets of one name: ", list_some(unique(filled[duplicated(filled)])), ".")
  }
  lapply(split(cells[is_member], factor(names, unique(filled))[line[is_member]]), unique)
}

# The cells of each line. Only lines with quotes need the splitter of tables, which would pad
# thousands of short sets to the length of the longest.
ragged_rows <- function(lines) {
  quotes <- count_in(lines, '"')
  is_quoted <- quotes > 0L | cumsum(quotes) %% 2L == 1L
  plain <- strsplit(gsub("^ +| +(?=\t|$)|(?<=\t) +", "", lines[!is_quoted], perl = TRUE), "\t",
                    fixed = TRUE)
  rows <- c(stats::setNames(plain, names(lines)[!is_quoted]), split_lines(lines[is_quoted], "\t"))
  rows <- rows[order(as.integer(names(rows)))]
  unname(rows[!is_comment_line(lines[names(rows)])])
}

# Text that is no gene's identifier.
is_description <- function(cells) {
  grepl("^$|^(?i:na|n/a|null)$|://|[[:alpha:]],? [[:alpha:]]|\n", cells, perl = TRUE)
}

# In GMX the second line holds the descriptions, and a set that ends leaves blanks to the left of
# those that go on.
has_sets_in_columns <- function(rows) {
  if (length(rows) < 3L || length(rows[[1L]]) < max(lengths(rows))) {
    return(FALSE)
  }
  second <- rows[[2L]][nzchar(rows[[2L]])]
  has_gap <- function(cells) is.unsorted(!nzchar(cells[-2L]))
  all(nzchar(rows[[1L]])) &&
    ((length(second) > 1L && all(is_description(second))) || any(vapply(rows[-1:-2], has_gap, NA)))
}

without_weights <- function(cells, is_member) {
  weight <- "(?<=[^ ]), ?[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)?$"
  at <- which(is_member & grepl(weight, cells, perl = TRUE))
  if (any(grepl(", ?-", cells[at], perl = TRUE))) {
    inform("Some members have negative weights. The weights were dropped, so a set holds its up ",
           "and its down genes alike.")
  }
  replace(cells, at, sub(weight, "", cells[at], perl = TRUE))
}

# The `second` cells are members if most are made of the same kinds of character as the others, and
# they recur in other sets as the others do.
lacks_descriptions <- function(second, names, members) {
  shape <- function(cells) {
    has <- function(pattern) grepl(pattern, cells, perl = TRUE)
    paste(has("(?!orf)[a-z](?<!or|orf)"), has("[A-Z]"), has("^[^A-Z]*[0-9]"), has("[^-.\\w]"))
  }
  shapes <- table(shape(evenly_spaced(members, 1000L)))
  is_alike <- !is_description(second) & second != names &
    shape(second) %in% names(shapes)[shapes >= 0.1 * sum(shapes)]
  if (!isTRUE(mean(is_alike) > 0.5)) {
    return(FALSE)
  }
  is_one_label <- length(second) > 1L && all(second == second[1L])
  # At least 5 would be expected to recur, which leaves a chance of under 1% that none does.
  should_recur <- length(second) * mean(is_repeated(members)) >= 5
  any(second %in% members) || !(is_one_label || should_recur)
}
