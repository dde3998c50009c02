# GEO's SOFT files. A line such as "^SAMPLE = GSM1" begins each entity, lines of "!" and "#"
# describe it, and its table follows. A series has a table for each sample, and a data set has one.

read_soft <- function(head, request) {
  lines <- content_lines(head$file)
  is_start <- startsWith(lines, "^")
  is_note <- is_start | startsWith(lines, "!") | startsWith(lines, "#")
  marks <- function(side) sum(grepl(paste0("^!\\w+_table_", side), lines[is_note], TRUE))
  if (marks("begin") != marks("end")) {
    abort("it is cut short: each table of a GEO SOFT file has a closing line. Download it again.")
  }
  titles <- lines[is_start]
  tables <- split(lines[!is_note], factor(cumsum(is_start)[!is_note], seq_along(titles)))
  is_data <- grepl("^.(SAMPLE|DATASET)", titles, ignore.case = TRUE) & lengths(tables) > 1L
  if (!any(is_data)) {
    abort("it is a GEO SOFT file without samples' values. Those of sequencing studies are in the ",
          "series' supplementary files.")
  }
  names <- trimws(sub("^[^=]*=", "", titles[is_data]))
  parts <- Map(function(table, title, name) {
    file <- scratch_lines(head$scratch, table)
    on.exit(unlink(file))
    naming_file(name, read_soft_table(table_head(file, head$scratch), request, title, name))
  }, tables[is_data], titles[is_data], names)
  stack_samples(unname(parts), names)
}

read_soft_table <- function(head, request, title, name) {
  header <- header_cells(head)
  if (grepl("^.DATASET", title, ignore.case = TRUE)) {
    annotation <- grep("^GSM[0-9]+$", header, invert = TRUE)
    return(bind_measurements(read_measurements(head, request, header, 1L, NULL, annotation),
                             "columns"))
  }
  if (is.null(request$value) && "VALUE" %in% header) request$value <- "VALUE"
  x <- bind_measurements(read_measurements(head, request, header, 1L, header), "one")
  `rownames<-`(x, name)
}
