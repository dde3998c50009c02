# Bioconductor's containers, which have features in rows.

is_container <- function(x) {
  is_list_based(x) ||
    (isS4(x) && (methods::is(x, "SummarizedExperiment") || methods::is(x, "eSet")))
}

# edgeR's and limma's containers are lists underneath, but hold one matrix.
is_list_based <- function(x) {
  inherits(x, c("DGEList", "EList", "EListRaw"))
}

# The user's object for each block. A lone matrix is the block "x".
block_parts <- function(x, argument) {
  parts <- if (!is_multi_block(x)) list(x = x) else if (is.list(x)) x else experiment_list(x)
  if (length(parts) == 0L || !has_distinct_names(parts)) {
    abort("A list in `", argument, "` must give each block a name of its own, as in ",
          "list(expression = , mutations = ).")
  }
  parts
}

# For each of the `parts` of `x`, list(x, assay, library): its matrix with samples in rows, which
# assay that was, and any library sizes. `records` has what is known of each block, if anything.
read_blocks <- function(parts, x, argument, assay, records) {
  if (!is.null(assay) && !any(vapply(parts, is_container, NA))) {
    abort("`assay` picks a matrix from a SummarizedExperiment or an ExpressionSet, and `",
          argument, "` holds neither. Leave it out.")
  }
  sources <- Map(read_block, parts, block_title(argument, names(parts), is_multi_block(x)),
                 by_block(assay, "assay", names(parts)), records)
  if (!methods::is(x, "MultiAssayExperiment")) {
    return(sources)
  }
  Map(function(source, block) replace(source, "x", list(block)), sources,
      name_by_primary(lapply(sources, `[[`, "x"), x))
}

experiment_list <- function(x) {
  require_package("MultiAssayExperiment", "A MultiAssayExperiment")
  lapply(MultiAssayExperiment::experiments(x), function(part) {
    if (is_container(part)) part else transposed_block(part, "An experiment")
  })
}

read_block <- function(x, title, assay, record) {
  if (!is_container(x)) {
    return(list(x = as_block(x, title)))
  }
  assays <- assay_list(x)
  if (length(assays) == 0L) abort(title, " has no assays.")
  position <- if (is.null(assay)) default_assay(x, assays, record, title) else
    assay_position(assay, assays, title)
  name <- names(assays)[position]
  source <- list(x = transposed_block(assays[[position]], title),
                 assay = if (length(name) == 1L && nzchar(name)) name else position)
  if (inherits(x, "DGEList")) source$library <- library_sizes(x$samples, title)
  source
}

assay_list <- function(x) {
  if (is_list_based(x)) {
    return(unclass(x)[if (inherits(x, "DGEList")) "counts" else "E"])
  }
  if (methods::is(x, "eSet")) {
    require_package("Biobase", "An ExpressionSet")
    known <- Biobase::assayDataElementNames(x)
    return(lapply(stats::setNames(nm = known[order(known != "exprs")]), Biobase::assayDataElement,
                  object = x))
  }
  require_package("SummarizedExperiment", "A SummarizedExperiment")
  as.list(SummarizedExperiment::assays(x))
}

assay_position <- function(assay, assays, title) {
  known <- if (is.null(names(assays))) seq_along(assays) else names(assays)
  is_single <- length(assay) == 1L && (is.character(assay) || is.numeric(assay))
  position <- if (is_single) match(assay, if (is.character(assay)) known else seq_along(assays))
  if (!is_single || is.na(position)) {
    abort("`assay` must be the name or number of one assay, not ", describe_value(assay), ". ",
          title, " has ", list_some(known), ".")
  }
  position
}

# The fit's assay, or else the one that suits the transform. A name that its class gives a matrix
# says nothing of its content, so the names that must agree are those that people choose.
default_assay <- function(x, assays, record, title) {
  known <- names(assays)
  wanted <- record[["assay"]]
  if (any(wanted %in% if (is.character(wanted)) known else seq_along(assays))) {
    return(assay_position(wanted, assays, title))
  }
  is_chosen <- function(name) is.character(name) && !name[1L] %in% c("exprs", "E", "")
  if (is_chosen(wanted) && is_chosen(known) && !is_list_based(x)) {
    abort('The fit was made from the assay "', wanted, '", which ', title, " lacks: it has ",
          list_some(known), ". Name the one that holds the same kind of values, as `assay`.")
  }
  suitable_assay(x, assays, record, title)
}

suitable_assay <- function(x, assays, record, title) {
  known <- names(assays)
  preferred <- if (any(record$transform %in% c("log2", "logcpm"))) "counts" else
    if (methods::is(x, "SingleCellExperiment")) "logcounts"
  position <- c(which(known %in% preferred), 1L)[1L]
  if (length(assays) > 1L && !identical(known[position], "exprs")) {
    if (is.null(known)) known <- seq_along(assays)
    inform(title, " has the assays ", list_some(known, 10L), ", and only ", known[position],
           " is read. `assay` picks another.")
  }
  position
}

# The factors belong to a whole cohort, so no transform of one sample could apply them to new data.
library_sizes <- function(samples, title) {
  if (any(samples$norm.factors != 1, na.rm = TRUE)) {
    inform(title, " is read as its counts, without its normalisation factors. To use them, give ",
           "t(edgeR::cpm(x, log = TRUE)).")
  }
  unless_null(samples$lib.size, check_numbers, "lib.size", 0)
}

# The sample tables of a container, or of those in a list.
sample_tables <- function(x) {
  if (methods::is(x, "MultiAssayExperiment")) {
    return(list(MultiAssayExperiment::colData(x)))
  }
  containers <- Filter(is_container, if (is_multi_block(x)) x else list(x))
  lapply(containers, function(part) {
    if (!is_list_based(part)) {
      return(if (methods::is(part, "eSet")) Biobase::pData(part) else
        SummarizedExperiment::colData(part))
    }
    table <- if (inherits(part, "DGEList")) part$samples else part$targets
    # limma keeps the rows in the order of the samples, but need not name them so.
    if (!is.null(table) && !anyDuplicated(colnames(part))) rownames(table) <- colnames(part)
    table
  })
}
