# Bioconductor's containers, which have features in rows.

is_container <- function(x) {
  is_list_based(x) ||
    (isS4(x) && (methods::is(x, "SummarizedExperiment") || methods::is(x, "eSet")))
}

# edgeR's and limma's containers are lists underneath, but hold one matrix.
is_list_based <- function(x) {
  inherits(x, c("DGEList", "EList", "EListRaw"))
}

container_assay <- function(x, name, assay) {
  if (is_list_based(x)) {
    known <- if (inherits(x, "DGEList")) "counts" else "E"
    assay_position(assay, known, 1L, name)
    report_norm_factors(x$samples$norm.factors, name)
    return(x[[known]])
  }
  if (methods::is(x, "eSet")) {
    require_package("Biobase", "An ExpressionSet")
    known <- Biobase::assayDataElementNames(x)
    known <- known[order(known != "exprs")]
    return(Biobase::assayDataElement(x, known[assay_position(assay, known, length(known), name)]))
  }
  require_package("SummarizedExperiment", "A SummarizedExperiment")
  count <- length(SummarizedExperiment::assays(x, withDimnames = FALSE))
  known <- SummarizedExperiment::assayNames(x)
  position <- assay_position(assay, known, count, name)
  if (is.null(assay) && methods::is(x, "SingleCellExperiment")) report_first_assay(known, name)
  SummarizedExperiment::assay(x, position)
}

assay_position <- function(assay, known, count, name) {
  if (count == 0L) abort(name, " has no assays.")
  if (is.null(assay)) {
    return(1L)
  }
  is_single <- length(assay) == 1L && (is.character(assay) || is.numeric(assay))
  position <- if (is_single) match(assay, if (is.character(assay)) known else seq_len(count))
  if (!is_single || is.na(position)) {
    abort("`assay` must be the name or number of one assay, not ", describe_value(assay), ". ",
          name, " has ", list_some(if (is.null(known)) seq_len(count) else known), ".")
  }
  position
}

# Single-cell tools default to the log counts, which are seldom first.
report_first_assay <- function(known, name) {
  inform(name, " is read from its first assay", if (!is.null(known)) paste0(', "', known[1L], '"'),
         if ("logcounts" %in% known[-1L]) '. For normalised values, give `assay = "logcounts"`',
         ".")
}

# The factors belong to a whole cohort, so no transform of one sample could apply them to new data.
report_norm_factors <- function(factors, name) {
  if (any(factors != 1, na.rm = TRUE)) {
    inform(name, " is read as its counts, without its normalisation factors. To use them, give ",
           "t(edgeR::cpm(x, log = TRUE)) and no `transform`.")
  }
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
