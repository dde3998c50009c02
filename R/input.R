# An input is the user's data, converted and checked once. It is a list of
#   blocks    named list of matrices (double, dgCMatrix or lazy), transformed, with the same rows
#   layout    for each block, the record of what its data were: see input-record.R
#   features  see feature_table()
#   samples   the row names, or NULL
#   present   samples x blocks: does the sample have the block?
#   is.joined whether the rows were rearranged to join the blocks
#   rows      each sample's row in the whole input, which subsets keep
#   weights   one for each sample
#   offset    one for each sample, or NULL: see input-offset.R
# With covariates it also has
#   design    a row for each sample, and their `coding`: see input-covariates.R
#   factors   a data frame of those that are factors, for the whole input
#   effects   once they are estimated: see fit-covariates.R
# A view is a subset whose blocks are still whole, so they are read through as_core_data() or
# copy_view(). It has
#   view      each sample's row in the blocks

# `nhidden` lets a fit that cannot be held in memory be refused before any pass over the data.
# `ntop` lets a block stay on disk, as a lazy one.
as_input <- function(x, family = NULL, assay = NULL, weights = NULL, offset = NULL, nhidden = 1L,
                     transform = NULL, covariates = NULL, ntop = NULL) {
  parts <- block_parts(x, "x")
  transforms <- one_by_block(transform, "transform", names(parts))
  sources <- read_blocks(parts, x, "x", assay, lapply(transforms, function(own) {
    list(transform = check_transform(own))
  }))
  sizes <- vapply(sources, function(source) dim(source$x), numeric(2L))
  ntop <- check_ntop(ntop, names(sources))
  check_fit_size(max(sizes[1L, ]), sum(pmin(sizes[2L, ], ntop)), nhidden)
  titles <- block_title("x", names(sources), is_multi_block(x))
  recorded <- Map(record_block, sources, titles, one_by_block(family, "family", names(sources)),
                  transforms, ntop)
  input <- join_blocks(lapply(recorded, `[[`, "x"), "x", x)
  input$layout <- lapply(recorded, `[[`, "record")
  input$features <- feature_table(input$blocks, is_multi_block(x))
  input$rows <- seq_len(nrow(input$present))
  input$weights <- check_sample_weights(weights, input)
  input <- with_offset(input, offset)
  warn_of_repeated_patients(input$samples)
  with_covariates(input, covariates, x)
}

warn_of_repeated_patients <- function(samples) {
  patients <- tcga_patient(as.character(samples))
  repeated <- unique(patients[duplicated(patients) & !is.na(patients)])
  if (length(repeated) > 0L) {
    warn("Samples are taken as independent, but `x` has several from ",
         count_of(length(repeated), "patient"), ": ", list_some(repeated),
         ". match_samples() keeps one aliquot of each.")
  }
}

subset_input <- function(input, rows) {
  copy_view(view_input(input, rows))
}

# The core frees its copy of dense rows at once, where R's would set off a full garbage collection.
view_input <- function(input, rows) {
  rows <- seq_along(input$rows)[rows]
  if (identical(rows, seq_along(input$rows))) {
    return(input)
  }
  input$view <- if (is.null(input$view)) rows else input$view[rows]
  input$present <- input$present[rows, , drop = FALSE]
  input$design <- input$design[rows, , drop = FALSE]
  for (field in c("samples", "rows", "weights", "offset")) input[[field]] <- input[[field]][rows]
  input
}

copy_view <- function(input) {
  if (!is.null(input$view)) input$blocks <- lapply(input$blocks, take_rows, input$view)
  input$view <- NULL
  input
}

# The `data` argument of the core's entry points.
as_core_data <- function(input) {
  blocks <- Map(function(x, block) {
    x <- in_memory(x)
    own <- c(list(x = x), block[c("family", "has.offset")])
    if (!is_sparse(x)) own$view <- input$view
    if (is_sparse(x) && !is.null(input$view)) own$x <- take_rows(x, input$view)
    own
  }, input$blocks, input$layout)
  list(blocks = unname(blocks), weights = input$weights, offset = as.double(input$offset),
       covariates = core_covariates(input))
}

column_symbols <- function(x) {
  symbols <- colnames(x)
  if (is.null(symbols)) symbols <- character(ncol(x))
  blank <- which(is.na(symbols) | !nzchar(symbols))
  replace(symbols, blank, sprintf("V%d", blank))
}

# A row for each feature: its block, its symbol as given, its name (unique within the block) and
# its label ("block:name" when the data came as blocks).
feature_table <- function(blocks, is_multi) {
  symbols <- lapply(blocks, column_symbols)
  block <- factor(rep(names(blocks), lengths(symbols)), names(blocks))
  name <- unlist(lapply(symbols, make.unique), use.names = FALSE)
  data.frame(block = block, symbol = unlist(symbols, use.names = FALSE), name = name,
             label = if (is_multi) paste0(block, ":", name) else name)
}

# The positions of each block's features among all.
block_columns <- function(features) {
  split(seq_len(nrow(features)), features$block)
}

# One of the layout's fields, for each block or for each feature.
layout_field <- function(layout, field) {
  unlist(lapply(layout, `[[`, field))
}

feature_field <- function(layout, field) {
  rep(unname(layout_field(layout, field)), layout_field(layout, "nfeatures"))
}
