# The layouts of a file of measurements. The first that recognises a head reads it, to a matrix with
# samples in rows. `request` holds the caller's arguments.

find_layout <- function(head) {
  layout <- function(name, recognises, read) list(name = name, recognises = recognises, read = read)
  Find(function(layout) layout$recognises(head), list(
    layout("Matrix Market", function(head) head$format == "Matrix Market", read_matrix_market),
    layout("SOFT", function(head) head$format == "GEO SOFT", read_soft),
    layout("GCT", function(head) grepl("^\"?#1[.][23]\\b", head$lines[1L]), read_gct),
    layout("cut GEO", is_cut_geo, function(...) {
      abort("it is cut short: a GEO series matrix ends with !series_matrix_table_end. Download it ",
            "again.")
    }),
    layout("STAR", function(head) head$width == 4L && head$keys[1L] == "nunmapped", read_star),
    layout("no header", lacks_header, read_headless),
    layout("mutations", lists_mutations, refuse_mutations),
    layout("segments", lists_segments, function(...) {
      abort("it lists copy-number segments, not genes. Read a table by gene, such as GISTIC's ",
            "all_data_by_genes.txt or the GDC's gene-level copy number.")
    }),
    layout("long", function(head) !is.null(find_long_columns(head)), read_long),
    layout("several header rows", function(head) count_header_rows(head) > 0L, read_header_rows),
    layout("measures in names", has_named_measures, read_named_measures),
    layout("one sample", function(head) has_one_sample(head, NULL), read_one_sample),
    layout("wide", function(head) TRUE, function(head, request) {
      if (has_one_sample(head, request$value)) read_one_sample(head, request) else
        read_wide(head, request, samples = request$samples)
    })
  ))
}

is_cut_geo <- function(head) {
  any(grepl("^\"?!series_matrix_table_begin", head$above, ignore.case = TRUE)) &&
    !grepl("^\"?!series_matrix_table_end", head$last, ignore.case = TRUE)
}

read_star <- function(head, request) {
  header <- c("gene_id", "unstranded", "stranded_first", "stranded_second")
  read_wide(head, request, header, nheader = 0L, measures = header, samples = "one")
}

# Names can be whole numbers, but then the corner is empty or says what the rows are.
lacks_header <- function(head) {
  cells <- head$rows[[1L]][-1L]
  length(cells) == head$width - 1L && !head$keys[1L] %in% c("", annotation_names) &&
    !startsWith(head$keys[1L], "unnamed0") &&
    !any(is_word(utils::head(cells, 100L))) && !any(grepl("^[0-9]+[-_/]", cells))
}

read_headless <- function(head, request) {
  commented <- sub("^# *", "", unlist(utils::tail(head$preamble, 1L), use.names = FALSE))
  if (head$sep == " ") commented <- commented[nzchar(commented)]
  if (length(commented) == head$width && all(nzchar(commented))) {
    return(read_wide(head, request, commented, nheader = 0L, samples = request$samples))
  }
  if (head$width > 2L) {
    abort("line ", names(head$rows)[1L], " holds numbers where a header should name the columns.")
  }
  read_wide(head, request, c("gene_id", "value"), nheader = 0L, samples = "one")
}

lists_mutations <- function(head) {
  has <- function(names) head$keys %in% name_key(names)
  effects <- unlist(lapply(head$rows[-1L], `[`, which(has(maf_columns$class))))
  "variantclassification" %in% head$keys ||
    (any(has(maf_columns$gene)) && any(has(maf_columns$tumour)) && any(is_known_effect(effects)))
}

refuse_mutations <- function(...) {
  abort("it lists mutations. Use read_mutations().")
}

lists_segments <- function(head) {
  has <- function(pattern) any(grepl(pattern, head$keys, perl = TRUE))
  has("^(loc|chrom|seg(ment)?)?start(pos(ition)?|bp)?$") && has("^chr(om(osome)?)?$") &&
    (has("^(seg(ment)?(mean|cn)|(num|n)?probes|num?mark(ers)?)$") ||
       (has("^((total|modal|major)?(cn|copynumber)|log2|nmajor|value)$") &&
          !any(head$keys %in% feature_id_names)))
}

# The columns of samples and of features in a table with a row for each pair; otherwise NULL.
find_long_columns <- function(head) {
  rows <- head$rows[-1L][lengths(head$rows[-1L]) == head$width]
  if (!head$width %in% 3:30 || length(rows) == 0L) {
    return(NULL)
  }
  header <- header_cells(head)
  keys <- name_key(header)
  cells <- do.call(rbind, unname(rows))
  is_text <- colMeans(matrix(is_word(cells), nrow(cells))) > 0.5
  likeness <- is_text * apply(cells, 2L, sample_likeness)
  is_sample <- likeness > 0 | (keys %in% sample_id_names & likeness == 0)
  is_feature <- !is_sample & (likeness < 0 | keys %in% c(feature_id_names, "variable"))
  # Without a telling name, features show in the repeating of samples.
  if (!any(is_feature) && anyDuplicated(cells[, which.max(is_sample)])) {
    is_feature <- is_text & !is_sample & sum(is_text) == 2L
  }
  is_value <- !is_text & !is_annotation_name(keys) & !keys %in% statistic_names
  is_value[row_number_columns(header, cells)] <- FALSE
  are_measures <- sum(is_value) == 1L | any(keys[is_value] %in% c(measure_names, value_names))
  is_long <- all(any(is_sample), any(is_feature), are_measures)
  if (is_long && sample_likeness(header[is_value]) == 0) {
    list(sample = order(!is_sample, match(keys, sample_id_names))[1L],
         feature = preferred_id_column(header, cells, which(is_feature)),
         values = which(is_value))
  }
}

read_long <- function(head, request) {
  refuse_isoforms(head, request)
  header <- header_cells(head)
  at <- find_long_columns(head)
  feature <- choose_id_column(header, at$feature, request)
  if (feature != at$sample) at$feature <- feature
  value <- choose_measure(header, setdiff(at$values, at$feature), request$value)[1L]
  report_titles(head$above)
  columns <- read_columns(head, 1L, c(at$sample, at$feature, value),
                          c(at$sample, at$feature, if (head$sep == ";") value))
  is_named <- !is_missing_cell(columns[[1L]]) & !is_missing_cell(columns[[2L]])
  report_unnamed(sum(!is_named & !is_missing_number(columns[[3L]])))
  columns <- lapply(columns, `[`, is_named & !is_summary_name(columns[[2L]]))
  if (length(columns[[1L]]) == 0L) abort("it has no named row and column of values.")
  values <- parse_columns(stats::setNames(columns[3L], header[value]),
                          paste(columns[[1L]], columns[[2L]]), ".", head$sep)[[1L]]
  # A pair that recurs makes a repeated feature, for `duplicates` to settle.
  features <- paste(columns[[2L]], data.table::rowidv(columns[1:2]), sep = "\n")
  names <- list(unique(columns[[1L]]), unique(features))
  check_memory(8 * prod(lengths(names)), "Making it wide", "Split the file.")
  x <- array(NA_real_, lengths(names), list(names[[1L]], sub("\n[0-9]+$", "", names[[2L]])))
  x[cbind(match(columns[[1L]], names[[1L]]), match(features, names[[2L]]))] <- values
  inform("Made a long table wide: ", header[value], " by ", header[at$sample], " and ",
         header[at$feature], ".", if (length(x) > length(values)) " Pairs that it lacks are NA.")
  x
}

# GCT declares its size: rows, samples and, from version 1.3, annotation columns and rows.
read_gct <- function(head, request) {
  line <- head$lines[2L]
  sizes <- stats::na.omit(parse_numbers(strsplit(line, "[\\s,;\"]+", perl = TRUE)[[1L]]))
  if (!length(sizes) %in% c(2L, 4L) || !all(in_range(sizes, 0, 1e9, FALSE))) {
    abort("line ", names(line), " of a GCT file must give its numbers of rows and columns.")
  }
  sizes <- stats::setNames(c(sizes, 1, 0)[1:4], c("rows", "samples", "columns", "annotation rows"))
  head <- table_head(head$file, head$scratch, at_least = sizes[[4L]] + 6L)
  if (all(startsWith(head$above, "#"))) head$rows <- head$rows[-1L]
  if (length(head$rows) == 0L) abort("it ends before its header.")
  head[c("above", "width")] <- list(character(), usual_width(lengths(head$rows)))

  # Annotation rows can hold numbers, so the declared count stands if the last such row is padded as
  # one, or holds text. Otherwise they end at the last row that is.
  leading <- seq_len(min(sizes[["columns"]] + 1, head$width))
  nrows <- max(0L, which(vapply(utils::head(head$rows[-1L], sizes[[4L]]), function(cells) {
    padding <- cells[leading[-1L]]
    all(is_missing_cell(padding) | padding == "-666") || any(is_word(cells[-leading]))
  }, NA)))
  table <- read_measurements(head, request, header_cells(head), 1L + nrows, NULL, leading)
  found <- c(length(table$ids), length(table$values), nrows)
  if (found[1L] < sizes[["rows"]]) {
    abort("it is cut short: it declares ", count_of(sizes[["rows"]], "row"), " and has ", found[1L],
          ". Download it again or, if you removed rows, mend line ", names(line), ".")
  }
  wrong <- found != sizes[-3L]
  if (any(wrong)) {
    warn("The GCT header declares ", paste(sizes[-3L][wrong], names(sizes)[-3L][wrong],
                                           "but the file has", found[wrong], collapse = ", and "),
         ". All that it has was read.")
  }
  bind_measurements(table, if (request$samples == "rows") "rows" else "columns")
}
