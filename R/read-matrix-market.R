# Matrix Market files, alone or as Cell Ranger writes them: matrix.mtx has features in rows, and
# features.tsv (or genes.tsv) and barcodes.tsv beside it have the names. GEO adds a prefix.

market_pattern <- "[-_.]?(matrix|counts?)?[.]mtx([.](gz|bz2|xz))?$"
name_list_pattern <- "[-_.]?(features|genes|barcodes)[.](tsv|txt|csv)([.](gz|bz2|xz))?$"

# The lists of names are read with their matrix, and not as tables.
is_name_list <- function(files) {
  prefixes <- sub(market_pattern, "", grep(market_pattern, files, value = TRUE))
  grepl(name_list_pattern, files) & sub(name_list_pattern, "", files) %in% prefixes
}

# Cell Ranger's "outs" has a raw and a filtered matrix, among files of many other kinds.
check_lone_market_file <- function(names) {
  matrices <- grep(market_pattern, names, value = TRUE)
  if (length(matrices) > 0L && length(names) > 1L) {
    abort("it holds Matrix Market files, as Cell Ranger writes for 10x data, among others: ",
          list_some(matrices), ". Pick one with `member`, as in `member = \"", matrices[1L], "\"`.")
  }
}

read_matrix_market <- function(head, request) {
  x <- read_market_entries(head)
  features <- read_name_list(head, "features|genes", request$encoding)
  barcodes <- read_name_list(head, "barcodes", request$encoding)
  counts <- c(NROW(barcodes), NROW(features))
  fits <- function(shape) all(counts == 0L | counts == shape)
  in_rows <- switch(request$samples, rows = TRUE, columns = FALSE, !fits(rev(dim(x))))
  if (!in_rows) x <- Matrix::t(x)
  if (!fits(dim(x))) {
    abort("its ", nrow(x), " x ", ncol(x), " values do not agree with the ", counts[1L],
          " barcodes and ", counts[2L], " features beside it. Keep the three files of one run ",
          "together.")
  }
  if (any(counts == 0L)) {
    inform("Found no ", paste(c("barcodes.tsv", "features.tsv")[counts == 0L], collapse = " or "),
           " beside the Matrix Market file, so numbers stand for those names.",
           if (all(counts == 0L) && request$samples == "auto") {
             ' Took the columns as samples; if that is wrong, set `samples = "rows"`.'
           })
  }
  if (is.null(features)) features <- cbind(paste0("V", seq_len(ncol(x))))
  dimnames(x) <- list(if (is.null(barcodes)) as.character(seq_len(nrow(x))) else barcodes[, 1L],
                      features[, market_id_column(features, request$id)])
  # The third column tells genes from antibodies and the like.
  types <- if (ncol(features) > 2L) features[, 3L]
  take_columns(x, choose_measure(types, seq_len(ncol(x)), request$value))
}

market_id_column <- function(features, id) {
  header <- utils::head(c("gene_id", "gene_name"), ncol(features))
  if (is.null(id)) length(header) else match_id_column(id, header)
}

read_market_entries <- function(head) {
  if (!grepl("coordinate +(real|integer|pattern)", head$lines[1L], ignore.case = TRUE)) {
    abort("only sparse Matrix Market files of real numbers are read, and it is \"", head$lines[1L],
          "\". Save it as a table.")
  }
  sizes <- parse_numbers(strsplit(trimws(grep("^%", head$lines, invert = TRUE, value = TRUE)[1L]),
                                  "\\s+")[[1L]])
  if (length(sizes) != 3L || !all(in_range(sizes, c(1, 1, 0), .Machine$integer.max, FALSE))) {
    abort("a Matrix Market file must give its numbers of rows, columns and entries.")
  }
  check_memory(sum(c(100, 100, 40) * sizes), "Its matrix", "Read the filtered matrix.")
  input <- file(head$file, "r")
  on.exit(close(input))
  refuse <- function(...) {
    abort("it is a Matrix Market file that does not hold the ", count_of(sizes[3L], "entry",
          "entries"), " that it declares. If it was cut short, download it again.")
  }
  x <- or_else(Matrix::readMM(input), refuse)
  if (length(scan(input, "", n = 1L, quiet = TRUE)) > 0L) refuse()
  x <- as_block(x, "its matrix")
  # A line that stops before its value is filled with NA.
  if (anyNA(x@x)) refuse()
  x
}

# The cells of the list beside the matrix, which has no header; or NULL.
read_name_list <- function(head, kind, encoding) {
  beside <- list.files(dirname(head$origin), paste0("(", kind, ")[.]"))
  found <- beside[is_name_list(c(beside, basename(head$origin)))[seq_along(beside)]]
  if (length(found) == 0L) {
    return(NULL)
  }
  lines <- read_one_file(file.path(dirname(head$origin), found[1L]), encoding, content_lines)
  rows <- strsplit(lines, if (grepl("[.]csv", found[1L])) "," else "\t", fixed = TRUE)
  width <- min(3L, lengths(rows))
  matrix(vapply(rows, `[`, character(width), seq_len(width)), ncol = width, byrow = TRUE)
}
