# Whether the tables of a folder or an archive are of one kind, and so can be stacked: mutations, or
# one measure of the same features in other samples. Only their first lines are looked at.

# What a table's head shows of it: its `kind`, some of its `features` and `samples`, and whether its
# values `are.whole`, which tells counts or calls from other values.
table_traits <- function(head, name) {
  layout <- find_layout(head)$name
  if (layout %in% c("mutations", "SOFT", "Matrix Market")) {
    return(list(kind = layout))
  }
  rows <- head$rows[lengths(head$rows) == head$width]
  first <- vapply(rows, `[`, "", 1L, USE.NAMES = FALSE)
  last <- vapply(rows, `[`, "", head$width, USE.NAMES = FALSE)
  kind <- paste(layout, measure_in_name(name))
  if (layout == "long") {
    return(list(kind = paste(kind, toString(sort(head$keys)))))
  }
  traits <- list(kind = kind, features = first, are.whole = are_whole_cells(last))
  if (layout %in% c("one sample", "no header", "STAR")) {
    traits$kind <- paste(kind, head$width, toString(intersect(head$keys, known_measures)))
    return(traits)
  }
  header <- if (layout == "GCT") rows[[which.max(is_word(first))]] else header_cells(head)
  is_value <- !is_word(rows[[length(rows)]]) & !is_annotation_name(header) &
    !is_bare_statistic(header) & seq_along(header) > 1L
  sides <- list(setdiff(first, header[1L]), unique(header[is_value]))
  if (likely_side(head, list(samples = "auto")) == "rows") sides <- rev(sides)
  replace(traits, c("features", "samples"), sides)
}

# "htseq.counts" or "fpkm-uq": the end of a file's name, without its format.
measure_in_name <- function(file) {
  gsub("[._](gz|bz2|xz|txt|tsv|csv|tab|xlsx)\\b", "", tolower(file_ending(file)), perl = TRUE)
}

# NA if the cells leave a doubt.
are_whole_cells <- function(cells) {
  cells <- grep("^-?[0-9.,]*[1-9]", cells, value = TRUE, perl = TRUE)
  share <- mean(grepl("[.,]", cells, perl = TRUE))
  if (length(cells) >= 20L && share == 0) TRUE else if (isTRUE(share > 0.5)) FALSE else NA
}

# `kinds` is a list of traits, each with the `names` of its tables. The table joins the first that
# it could be stacked on, or else begins another.
add_to_kinds <- function(kinds, traits, name) {
  at <- Position(function(kind) {
    kind$kind == traits$kind && !isTRUE(kind$are.whole != traits$are.whole) &&
      !any(traits$samples %in% kind$samples) &&
      (length(traits$features) == 0L || any(traits$features %in% kind$features))
  }, kinds)
  if (is.na(at)) {
    return(c(kinds, list(c(traits, list(names = name)))))
  }
  kinds[[at]]$names <- c(kinds[[at]]$names, name)
  kinds[[at]]$samples <- c(kinds[[at]]$samples, traits$samples)
  if (anyNA(kinds[[at]]$are.whole)) kinds[[at]]$are.whole <- traits$are.whole
  kinds
}

refuse_several_kinds <- function(kinds) {
  if (length(kinds) < 2L) {
    return(invisible())
  }
  examples <- vapply(kinds, function(kind) kind$names[1L], "")
  more <- vapply(kinds, function(kind) length(kind$names) - 1L, 1L)
  abort("it holds several kinds of table: ",
        list_some(paste0(examples, ifelse(more > 0L, paste(" and", more, "like it"), "")), 30L),
        ". Pick with `member`, as in `member = \"", examples[1L], "\"`; \"*\" stands for any ",
        "text, and alone it stacks them all.")
}

# `files` are named by member. One that is no table is a kind of its own.
check_one_kind <- function(files, scratch) {
  check_lone_market_file(names(files))
  refuse_several_kinds(Reduce(function(kinds, i) {
    name <- names(files)[i]
    traits <- tryCatch(table_traits(table_head(files[[i]], scratch), name),
                       rbmnet_error = function(e) list(kind = name))
    add_to_kinds(kinds, traits, name)
  }, seq_along(files), list()))
}
