#' Read mutation calls into a matrix of tumours by genes
#'
#' Reads files in the Mutation Annotation Format (MAF), as the GDC, cBioPortal and Firehose supply
#' them, and tables with a gene, a sample and an effect, such as Xena's, VEP's and ANNOVAR's. Files
#' may be packed and saved in any of the ways that [read_tcga()] accepts. MAF files joined with
#' `cat` are read as if apart, and a line may stop after the last column that is needed.
#'
#' Effects in Sequence Ontology or ANNOVAR terms count as their MAF classes. Of several terms in one
#' cell (`stop_gained;splice_region_variant`), the most severe decides.
#'
#' Every tumour in the files has a row, even if none of its variants is counted. A tumour without
#' any variant has a row only if a `#sequenced_samples:` line lists it. Variants without a tumour or
#' a gene (or with a placeholder such as `Unknown` or `-`) are left out with a message.
#'
#' @inheritParams read_tcga
#' @param ... Must be empty: the remaining arguments are given by name.
#' @param path A character vector of files, archives or folders, which are searched with their
#'   subfolders.
#' @param classes A character vector: the values of `Variant_Classification` that count, in any
#'   letter case. The default is those that change the protein; `NULL` counts every class.
#' @param all.calls A flag. Calls whose mutation or validation status is germline, wild type,
#'   invalid or redacted, or whose mutation status is `LOH` or `None`, are left out with a message.
#'   `TRUE` counts them too.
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
                                       "Translation_Start_Site"), ...,
                           all.calls = FALSE, member = NULL, encoding = "UTF-8") {
  check_dots_empty(...)
  if (missing(path)) abort("`path` must be given: a file, several files or a folder.")
  if (!is.null(classes) && (!is.character(classes) || length(classes) == 0L || anyNA(classes))) {
    abort("`classes` must be NULL or names of variant classes, not ", describe_value(classes), ".")
  }
  all.calls <- check_flag(all.calls, "all.calls")
  calls <- read_calls(path, member, encoding, needs_class = !is.null(classes))
  tumours <- unique(c(calls$tumour, calls$sequenced))
  tumours <- tumours[!is_placeholder(tumours)]
  if (length(tumours) == 0L) abort("There are no variants of named tumours in '", path[1L], "'.")

  is_counted <- if (is.null(classes)) TRUE else is_in_classes(calls$class, classes)
  leave_out <- function(is_left, why) {
    count <- sum(is_counted & is_left)
    if (count > 0L) inform("Left out ", count_of(count, "variant"), " ", why, ".")
    is_counted & !is_left
  }
  genes <- unique(calls$gene)
  # UNK, in capitals, is a gene.
  genes <- genes[!is_placeholder(genes) | genes %in% "UNK"]
  is_counted <- leave_out(!calls$tumour %in% tumours | !calls$gene %in% genes,
                          "without a gene or a tumour")
  is_counted <- leave_out(calls$is_refuted & !all.calls,
                          paste("marked germline, wild type, LOH, None or invalid;",
                                "`all.calls = TRUE` counts them"))
  gene <- as.character(calls$gene[is_counted])
  genes <- sort(unique(gene), method = "radix")
  warn_of_date_symbols(genes)
  Matrix::sparseMatrix(
    match(calls$tumour[is_counted], tumours), match(gene, genes), x = rep(1, length(gene)),
    dims = c(length(tumours), length(genes)), dimnames = list(tumours, genes), use.last.ij = TRUE
  )
}

is_placeholder <- function(names) {
  is_missing_number(names) | name_key(names) %in% c("unknown", "unk", "unnamed", "notapplicable")
}

# The names that tools give each column, in order of preference.
maf_columns <- list(
  gene = c("Hugo_Symbol", "SYMBOL", "Gene_Symbol", "Gene.refGene", "Gene.refGeneWithVer",
           "Gene_Name", "ANN[*].GENE", "gene", "gene_affected"),
  tumour = c("Tumor_Sample_Barcode", "Tumour_Sample_Barcode", "sample", "Sample_ID", "Sample_Name",
             "Sample_Barcode", "Tumor_Sample", "Tumor_ID", "submitted_sample_id", "icgc_sample_id",
             "Model_ID", "DepMap_ID", "Patient_ID"),
  class = c("Variant_Classification", "effect", "One_Consequence", "Consequence",
            "consequence_type", "ExonicFunc.refGene", "ExonicFunc.refGeneWithVer", "ANN[*].EFFECT",
            "Mutation_Type", "Variant_Info", "Annotation"),
  region = c("Func.refGene", "Func.refGeneWithVer"),
  status = "Mutation_Status", validation = "Validation_Status", gdc = "GDC_Validation_Status"
)

read_calls <- function(path, member, encoding, needs_class) {
  optional <- setdiff(names(maf_columns), c("gene", "tumour", if (needs_class) "class"))
  files <- read_tables(path, member, encoding = encoding, function(head) {
    if (!is_sample_sheet(head$label)) read_maf(head, optional)
  })
  files <- Filter(Negate(is.null), files)
  is_empty <- vapply(files, function(calls) length(c(calls$tumour, calls$sequenced)) == 0L, NA)
  if (any(is_empty) && !all(is_empty)) {
    inform("No variants, and so no tumour, in ", list_some(basename(names(files)[is_empty])), ".")
  }
  pool_calls(files)
}

pool_calls <- function(parts) {
  fields <- c("gene", "tumour", "class", "is_refuted", "sequenced")
  lapply(stats::setNames(nm = fields), function(field) {
    unlist(lapply(parts, `[[`, field), use.names = FALSE)
  })
}

# Joined files have a header each. One further down would put a name among the classes, so a file
# of known classes alone is not searched for them.
read_maf <- function(head, optional) {
  parts <- maf_parts(head$lines, head, optional)
  report_titles(head$lines[as.integer(names(head$lines)) < as.integer(names(parts[[1L]]$rows)[1L])])
  columns <- if (length(parts) == 1L) regular_columns(parts[[1L]], 1L, parts[[1L]]$at)
  if (!is.null(columns)) names(columns) <- names(parts[[1L]]$at)
  lines <- head$lines
  if (!is.null(columns$class) && all(is_known_effect(unique(columns$class))) && head$is_ended) {
    columns <- list(columns)
  } else {
    lines <- content_lines(head$file)
    parts <- maf_parts(lines, head, optional)
    columns <- lapply(parts, maf_part_columns, optional)
    if (!head$is_ended) check_last_call(columns[[length(parts)]], parts[[length(parts)]])
  }
  listed <- grep("^\"?# *sequenced[_ ]samples *:", lines, ignore.case = TRUE, perl = TRUE)
  sequenced <- unlist(strsplit(sub("^[^:]*:", "", lines[listed]), "[\\s,;\"]+", perl = TRUE))
  pool_calls(c(lapply(columns, as_calls), list(list(sequenced = sequenced))))
}

# A head for each run of lines under one header, with the places `at` of the columns to read.
maf_parts <- function(lines, head, optional) {
  has_column <- function(lines, names) {
    pattern <- sprintf("(^#?|%1$s) *\"?%2$s\"? *(%1$s|$)", head$sep, name_pattern(names))
    grep(pattern, lines, perl = TRUE)
  }
  headers <- has_column(lines, maf_columns$tumour)
  headers <- headers[has_column(lines[headers], maf_columns$gene)]
  # Of a commented header and a plain one below it, the plain one counts.
  headers <- headers[!(is_comment_line(lines[headers]) & (headers + 1L) %in% headers)]
  if (length(headers) == 0L) headers <- match(names(head$rows)[1L], names(lines))
  firsts <- headers[c(TRUE, lines[headers[-1L]] != lines[headers[-length(headers)]])]
  is_body <- !is_comment_line(lines) & !seq_along(lines) %in% headers
  bodies <- split(lines[is_body], factor(findInterval(which(is_body), firsts), seq_along(firsts)))
  Map(function(first, body) {
    head$rows <- c(split_lines(lines[first], head$sep),
                   split_lines(utils::head(body, 100L), head$sep))
    head$width <- max(length(head$rows[[1L]]), usual_width(lengths(head$rows)))
    at <- find_named_columns(header_cells(head), maf_columns, optional, names(lines)[first])
    c(head, list(body = body, at = at))
  }, firsts, bodies)
}

maf_part_columns <- function(part, optional) {
  if (length(part$body) == 0L) {
    return(list())
  }
  shortest <- max(part$at[!names(part$at) %in% optional])
  columns <- mended_columns(part, part$body, part$at, shortest = shortest)
  `names<-`(columns, names(part$at))
}

# A last line without a line end was cut if it alone is short, or stops in a column that is read:
# before the table's last, or with the mere beginning of a barcode or class.
check_last_call <- function(columns, part) {
  widths <- attr(columns, "widths")
  n <- length(widths)
  if (n == 0L) {
    return()
  }
  field <- names(part$at)[part$at == widths[n]]
  is_short <- widths[n] < part$width && (length(field) > 0L || all(widths[-n] == part$width))
  last <- unlist(columns[field])[n]
  others <- columns$tumour[-n]
  is_begun <- switch(c(field, "")[1L], FALSE,
                     tumour = n > 1L && all(is_tcga_barcode(others), nchar(others) > nchar(last)),
                     class = !is_known_effect(last) && any(startsWith(maf_classes, last)))
  if (is_short || isTRUE(is_begun)) {
    abort("it is cut short in line ", names(part$body)[length(part$body)], ". Download it again.")
  }
}

as_calls <- function(columns) {
  is_refuted <- logical(length(columns$gene))
  for (status in columns[intersect(c("status", "validation", "gdc"), names(columns))]) {
    is_refuted <- is_refuted |
      grepl("^(germ[-_ ]?line|wild[-_ ]?type|invalid|redacted)$", status, TRUE, perl = TRUE)
  }
  # As cBioPortal does. A validation status of "None" only says that none was tried.
  if (!is.null(columns$status)) {
    is_refuted <- is_refuted | is_spelt_as(columns$status, c("LOH", "None"))
  }
  # ANNOVAR gives an effect only within exons, and otherwise the region.
  if (!is.null(columns$region) && !is.null(columns$class)) {
    columns$class <- ifelse(is_missing_cell(columns$class), columns$region, columns$class)
  }
  list(gene = columns$gene, tumour = columns$tumour, class = columns$class, is_refuted = is_refuted)
}
