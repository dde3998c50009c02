# Which column of a table names its rows.

# The column that the caller named; else that of symbols, if they are wanted; else `usual`.
choose_id_column <- function(header, usual, request) {
  if (!is.null(request$id)) {
    return(match_id_column(request$id, header))
  }
  keys <- name_key(header)
  wants_symbols <- request$ids == "symbol" || all(c("genename", "unstranded") %in% keys)
  c(if (wants_symbols) which(keys %in% symbol_names), usual)[1L]
}

# The column that names the rows, then the one that stands in where it is blank.
find_id_columns <- function(header, cells, annotation, request) {
  keys <- name_key(header)
  first <- choose_id_column(header, usual_id_column(header, cells, annotation), request)
  if (is.na(first)) {
    if (switch(request$samples, columns = TRUE, rows = FALSE, sample_likeness(header) > 0)) {
      abort("no column names the rows: the first, ", header[1L], ", holds ",
            list_some(dQuote(cells[, 1L], FALSE), 3L), ". Add one, or name it in `id`.")
    }
    return(integer())
  }
  # A header that lost a name looks like write.table()'s, but puts "gene" over the first values.
  is_shifted <- !nzchar(header[1L]) && keys[2L] %in% annotation_names &&
    any(is_word(cells[, 1L])) && any(grepl("^-?[0-9]+[.,][0-9]+$", cells[, 2L]))
  if (is_shifted) abort("its header line has one name too few. Give each column a name.")
  c(first, utils::head(setdiff(which(keys %in% feature_id_names), first), 1L))
}

# The first column of annotation, or else one named as identifiers if the first is a position or
# lies beyond the values. Row numbers serve only where nothing else does.
usual_id_column <- function(header, cells, annotation) {
  numbering <- row_number_columns(header, cells)
  others <- setdiff(annotation, numbering)
  keys <- name_key(header[others])
  is_trait <- grepl(feature_trait_pattern, keys, perl = TRUE) & !grepl("^(entrez|hgnc|ncbi)", keys)
  is_text <- colSums(matrix(is_word(cells[, others]), nrow(cells))) > 0L
  leading <- sum(numbering == seq_along(numbering))
  is_first <- others == others[1L] & others <= max(2L, leading + 1L) & !is_trait
  named <- others[keys %in% id_names]
  found <- c(others[is_first], named, rev(numbering), others[!is_trait | is_text | others == 1L])
  if (length(found) == 0L) NA else preferred_id_column(header, cells, c(found[1L], named))
}

# Formats whose rows are probes or antibodies have a column for these, whatever else they list.
row_key_names <- c("idref", "compositeelementref", "hybridizationref", "entitystableid")

# The first of the `candidates`, unless the headers show that another is meant: a format's own key
# before all, an identifier before a description, and a symbol before an Entrez number.
preferred_id_column <- function(header, cells, candidates) {
  keys <- name_key(header[candidates])
  # GISTIC calls the Entrez number "Gene ID".
  is_entrez <- grepl("^(entrez|locus)", keys) |
    (keys == "geneid" & "cytoband" %in% name_key(header))
  is_description <- !keys %in% c(id_names, "") &
    (is_annotation_name(keys) | anyDuplicated(cells[, candidates[1L]]) > 0L)
  is_second <- is_entrez & any(keys %in% c(symbol_names, "gene"))
  candidates[order(!keys %in% c(row_key_names, ""), is_description, is_second)[1L]]
}

# Columns that only number the rows. pandas' names for them are sure. Other names count only ahead
# of the identifiers, since X may be a sample, and "ID" only if it runs 1, 2, 3 ahead of the genes.
row_number_columns <- function(header, cells) {
  keys <- name_key(header)
  is_counter <- seq_along(header) == 1L & !keys %in% c(feature_id_names, sample_id_names) &
    keys[2L] %in% feature_id_names & all(diff(parse_numbers(cells[, 1L])) %in% 1)
  is_named <- is_saved_index(header) | is_counter |
    keys %in% c("", "no", "nr", "row", "rowid", "rownames", "rownumber", "column1")
  is_named[is_named] <- vapply(which(is_named), function(j) {
    all(grepl("^[0-9]*$", cells[, j])) && any(nzchar(cells[, j]))
  }, NA)
  after <- min(which(!is_named), length(header))
  is_ahead <- seq_along(header) < after & (keys[after] %in% id_names | any(is_word(cells[, after])))
  which(is_named & (is_ahead | (seq_along(header) == 1L & keys == "") |
                      grepl("^(unnamed0|level0$|index$)", keys)))
}

# Distinct whole numbers are identifiers, unless their column is named like its neighbours, or one
# beyond the values is named as the identifiers.
is_first_column_ids <- function(header, cells, is_annotation) {
  first <- cells[, 1L]
  is_whole <- all(grepl("^[0-9]*$", first), !duplicated(first), any(nzchar(first)))
  is_id_name <- grepl("(id|no|nr|num|number|index|row)$|^gene", name_key(header[1L]))
  are_symbols <- all(grepl("^[A-Z][A-Z0-9-]+$", header[1:2]), sample_likeness(header[-1L]) <= 0)
  is_like_next <- are_symbols | gsub("[0-9]", "", header[1L]) == gsub("[0-9]", "", header[2L])
  has_later_ids <- !is_annotation[2L] && any(name_key(header) %in% id_names)
  !nzchar(header[1L]) ||
    all(is_whole, sample_likeness(header[1L]) == 0, is_id_name | !(is_like_next | has_later_ids))
}

fill_blank_ids <- function(columns, names) {
  columns <- lapply(columns, function(ids) replace(ids, is_missing_cell(ids), NA))
  if (length(columns) < 2L) {
    return(unlist(columns))
  }
  blank <- which(is.na(columns[[1L]]))
  standing_in <- columns[[2L]][blank]
  shown <- standing_in[!is.na(standing_in) & !is_summary_name(standing_in)]
  if (length(shown) > 0L) {
    inform("Named ", count_of(length(shown), "row"), " without ", names[1L], " by ", names[2L],
           ": ", list_some(shown), ".")
  }
  replace(columns[[1L]], blank, standing_in)
}
