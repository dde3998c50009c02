# A download holds hundreds of files of one sample that differ only in their values. The first is
# read in full and leaves a template. Of the others it is enough to check that they fit it.

# From a result of read_measurements() with one column of values. NULL where the spelling of numbers
# would have to be judged again for each file.
file_template <- function(head, table) {
  if (table$dec != "." || head$sep == ";" || length(table$values) != 1L) {
    return(NULL)
  }
  skip <- as.integer(names(head$rows)[table$nheader + 1L]) - 1L
  list(sep = head$sep, skip = skip, top = top_of(head$file, skip, head$sep),
       measure = measure_in_name(head$label), select = table$select,
       is.id = table$is.id, id.columns = table$id.columns, type = typeof(table$values[[1L]]),
       kept = which(!is.na(table$ids) & !is_summary_name(table$ids)))
}

# The lines above the data, and the number of cells in the first line of data.
top_of <- function(file, skip, sep) {
  input <- file(file, "r", raw = TRUE)
  on.exit(close(input))
  lines <- as_utf8(readLines(input, skip + 1L, warn = FALSE, skipNul = TRUE))
  list(lines[seq_len(skip)], count_in(lines[skip + 1L], sep))
}

# The file's sample, as a matrix of one row. NULL if the file differs from the template in anything
# but its numbers, and so must be read in full.
read_by_template <- function(template, file, label) {
  is_alike <- !is.null(template) && measure_in_name(label) == template$measure &&
    !is_named_as_packed(file) && identical(last_bytes(file, 1L), as.raw(10L)) &&
    identical(top_of(file, template$skip, template$sep), template$top)
  columns <- if (is_alike) {
    fread_quietly(file = file, skip = template$skip, sep = template$sep, dec = ".",
                  na.strings = c("NA", "null"), select = template$select, showProgress = FALSE,
                  colClasses = list(character = template$select[template$is.id]))
  }
  if (fits_template(columns, template)) {
    values <- as.double(columns[!template$is.id][[1L]][template$kept])
    `attributes<-`(values, list(dim = c(1L, length(values)), dimnames = template$dimnames))
  }
}

fits_template <- function(columns, template) {
  if (length(columns) == 0L || length(attr(columns, "warnings")) > 0L ||
        !identical(columns[template$is.id], template$id.columns)) {
    return(FALSE)
  }
  values <- columns[!template$is.id][[1L]]
  is.numeric(values) && !is.object(values) && typeof(values) == template$type &&
    !(anyNA(values) && any(is.nan(values)))
}
