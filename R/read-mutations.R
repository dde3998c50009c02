#' Read mutation calls into a matrix of tumours by genes
#'
#' Reads files in the Mutation Annotation Format (MAF), as the GDC, cBioPortal and Firehose supply
#' them, or Xena's tables of mutations. Files may be compressed, and saved in any of the ways that
#' [read_tcga()] accepts.
#'
#' Every tumour in the files has a row, even if none of its variants is in `classes`. A tumour
#' without any variant is in no MAF file, and so has no row. Variants without a tumour or a gene
#' (or with the gene `Unknown`) are left out with a message.
#'
#' @param ... Must be empty.
#' @param path A character vector of files or folders. Folders are searched with their subfolders,
#'   passing over manifests and logs.
#' @param classes A character vector: the values of `Variant_Classification` that count, in any
#'   letter case. The default is those that change the protein; `NULL` counts every variant.
#' @return A sparse matrix of class `dgCMatrix`, 1 where a tumour has a counted variant in a gene
#'   and otherwise 0. Its rows are the tumours in order of first appearance, and its columns the
#'   genes with such a variant, sorted.
#' @seealso [read_tcga()], [match_samples()]
#' @examples
#' path <- tempfile(fileext = ".maf")
#' writeLines(c("Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode",
#'              "NPM1\tFrame_Shift_Ins\tTCGA-AB-0001-03A",
#'              "FLT3\tMissense_Mutation\tTCGA-AB-0001-03A",
#'              "TP53\tSilent\tTCGA-AB-0002-03A"), path)
#' read_mutations(path)
#' read_mutations(path, classes = NULL)
#' unlink(path)
#' @export
read_mutations <- function(path,
                           classes = c("Frame_Shift_Del", "Frame_Shift_Ins", "In_Frame_Del",
                                       "In_Frame_Ins", "Missense_Mutation", "Nonsense_Mutation",
                                       "Nonstop_Mutation", "Splice_Site",
                                       "Translation_Start_Site"), ...) {
  check_dots_empty(...)
  if (missing(path)) abort("`path` must be given: a file, several files or a folder.")
  if (!is.null(classes) && (!is.character(classes) || length(classes) == 0L || anyNA(classes))) {
    abort("`classes` must be NULL or names of variant classes, not ", describe_value(classes), ".")
  }
  files <- list_data_files(path)
  variants <- read_variants(files[!is_sample_sheet(files)], with_class = !is.null(classes))
  tumours <- unique(variants$tumour[!is_missing_cell(variants$tumour)])
  if (length(tumours) == 0L) abort("There are no variants of named tumours in '", path[1L], "'.")

  is_counted <- if (is.null(classes)) TRUE else is_in_classes(variants$class, classes)
  is_named <- variants$tumour %in% tumours & !is_missing_cell(variants$gene) &
    variants$gene != "Unknown"
  if (any(is_counted & !is_named)) {
    inform("Left out ", count_of(sum(is_counted & !is_named), "variant"),
           " without a gene or a tumour.")
  }
  variants <- lapply(variants, `[`, is_counted & is_named)
  genes <- sort(unique(variants$gene), method = "radix")
  warn_of_date_symbols(genes)
  Matrix::sparseMatrix(
    match(variants$tumour, tumours), match(variants$gene, genes), x = rep(1, length(variants$gene)),
    dims = c(length(tumours), length(genes)), dimnames = list(tumours, genes), use.last.ij = TRUE
  )
}

read_variants <- function(files, with_class) {
  wanted <- list(gene = c("Hugo_Symbol", "gene"),
                 tumour = c("Tumor_Sample_Barcode", "sample", "Sample_ID"),
                 class = c("Variant_Classification", "effect"))[c(TRUE, TRUE, with_class)]
  parts <- read_each_file(files, function(head) read_named_columns(head, wanted))
  is_empty <- vapply(parts, function(part) length(part$gene) == 0L, NA)
  if (any(is_empty) && !all(is_empty)) {
    inform("No variants, and so no tumour, in ", list_some(basename(files[is_empty])), ".")
  }
  lapply(stats::setNames(nm = names(wanted)), function(name) unlist(lapply(parts, `[[`, name)))
}

is_in_classes <- function(found, classes) {
  standard <- tolower(c(eval(formals(read_mutations)$classes), "Silent", "Intron", "IGR", "RNA",
                        "3'UTR", "5'UTR", "3'Flank", "5'Flank", "Splice_Region", "Targeted_Region"))
  present <- unique(found)
  misspelt <- classes[!tolower(classes) %in% c(standard, tolower(present))]
  if (length(misspelt) > 0L) {
    abort("`classes` must name variant classes, not ", list_some(misspelt), ". The files have ",
          list_some(present, 20L), ".")
  }
  counted <- present[tolower(present) %in% tolower(classes)]
  unusual <- setdiff(present[!tolower(present) %in% standard], counted)
  if (length(counted) == 0L) {
    warn("No variant is in `classes`, so the matrix has no genes. The files have ",
         list_some(present, 20L), ".")
  } else if (length(unusual) > 0L) {
    inform("Variants of the unfamiliar classes ", list_some(dQuote(unusual, FALSE)),
           " were not counted. Add them to `classes` to count them.")
  }
  found %in% counted
}
