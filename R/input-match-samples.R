#' Align tables by patient or sample
#'
#' Gives expression, mutations, clinical data and outcomes the same rows in the same order, and
#' reports every row that it drops.
#'
#' TCGA barcodes are understood at any length from the patient's (`TCGA-A1-A0SD`) to the aliquot's,
#' in either letter case, with dashes or with the dots that data frames put in their place. An input
#' whose names all lack the leading `TCGA-` (`A1-A0SD-01`) is understood too. Other names must match
#' exactly.
#'
#' Where an input has several rows for one patient (or sample), one is kept: that of the type which
#' comes first in `sample.type`, then that which `aliquot` prefers, then the first row.
#'
#' @param ... The inputs, or one list of them. Each is a matrix, sparse matrix or data frame with
#'   samples as row names, or a vector, factor or [survival::Surv()] object with samples as names. A
#'   data frame without row names, such as a tibble, needs a column of barcodes or one named like
#'   `sample_id` or `patient_id`. A SummarizedExperiment, ExpressionSet, DGEList, EList or
#'   MultiAssayExperiment is matched by its samples, and its sample table goes with them. A sample
#'   table alone, from `colData()` or `phenoData()`, is taken as a data frame.
#' @param level A string. `"patient"` matches on the first 12 characters of a barcode. `"sample"`
#'   matches on the first 15, so that a tumour and its normal tissue stay apart; a row that names
#'   only a patient then serves each of that patient's tumour samples. Normal tissue gets NA in its
#'   place, since such a row describes the tumour.
#' @param join A string. `"inner"` keeps those in every input. `"outer"` keeps those in any, with
#'   rows of NA where an input lacks them, in sparse matrices too. A container cannot be so filled.
#' @param sample.type TCGA's codes of the sample types to keep, in order of preference, as numbers
#'   or strings; `NULL` keeps all. The default is the primary cancers: solid tumours (01), and blood
#'   cancers from blood (03) or marrow (09). Recurrences are 02, metastases 06 (most of the melanoma
#'   cohort) and normal tissues 11. Names without a type are always kept.
#' @param aliquot A string: which of a sample's aliquots to keep. `"first"` takes the barcode that
#'   sorts first, so vial A before vial B. `"latest"` follows Firehose: the preferred analyte (H,
#'   then R, then T for RNA), then the latest plate. Amplified DNA wins only on a later plate.
#' @return A list of the inputs, tables as plain data frames. All have the same samples, named by
#'   patient or sample, in order of first appearance. The attribute `"dropped"` is a data frame of
#'   the rows left out: their `input`, `id` and `reason`.
#' @seealso [sample-matching], [read_tcga()], [read_mutations()], [read_clinical()]
#' @examples
#' age <- c(TCGA.AB.2988 = 67, TCGA.AB.2826 = 64, TCGA.AB.0000 = 50)
#' matched <- match_samples(x = tcga_laml$expression[1:3, 1:4], age = age)
#' matched$x
#' matched$age
#' attr(matched, "dropped")
#' @export
match_samples <- function(..., level = c("patient", "sample"), join = c("inner", "outer"),
                          sample.type = c("01", "03", "09"), aliquot = c("first", "latest")) {
  aliquot <- check_choice(aliquot, "aliquot", c("first", "latest"))
  level <- check_choice(level, "level", c("patient", "sample"))
  join <- check_choice(join, "join", c("inner", "outer"))
  types <- check_sample_types(sample.type)
  inputs <- list(...)
  if (length(inputs) == 1L && identical(class(inputs[[1L]]), "list")) inputs <- inputs[[1L]]
  if (length(inputs) == 0L) abort("Give the tables to match, such as `match_samples(x, clinical)`.")
  labels <- paste("input", seq_along(inputs))
  labels[nzchar(names(inputs))] <- names(inputs)[nzchar(names(inputs))]

  inputs <- lapply(inputs, plain_sample_table)
  rosters <- Map(function(x, label) sample_roster(sample_ids_of(x, label), level, types, aliquot),
                 inputs, labels)
  keys <- joined_keys(rosters, join)
  if (length(keys) == 0L) abort_no_match(rosters, labels, level)
  rows <- lapply(rosters, roster_rows, keys)
  dropped <- do.call(rbind, unname(Map(dropped_rows, rosters, rows, labels)))
  matched <- Map(take_samples, inputs, rows, list(keys), labels)
  report_matching(dropped, rows, labels, level)
  structure(matched, dropped = dropped)
}

check_sample_types <- function(types) {
  if (is.null(types)) {
    return(NULL)
  }
  if (!is.atomic(types) || length(types) == 0L || !all(grepl("^[0-9][0-9]?$", types))) {
    abort("`sample.type` must be NULL or two-digit codes such as \"01\" and \"11\", not ",
          describe_value(types), ".")
  }
  sprintf("%02d", as.integer(as.character(types)))
}

has_sample_table <- function(x) {
  is_container(x) || inherits(x, "MultiAssayExperiment")
}

plain_sample_table <- function(x) {
  if (inherits(x, "AnnotatedDataFrame")) {
    return(Biobase::pData(x))
  }
  # S4Vectors registers its conversion as a method of the base function.
  if (inherits(x, "DataFrame")) as.data.frame(x, optional = TRUE) else x
}

sample_ids_of <- function(x, label) {
  if (has_sample_table(x)) {
    return(container_ids(x, label))
  }
  is_table <- length(dim(x)) == 2L
  is_plain <- is.atomic(x) || inherits(x, c("data.frame", "Matrix", "DelayedArray"))
  if (!is_plain || length(dim(x)) > 2L) {
    abort("`", label, "` must be a container, matrix, data frame or named vector, not ",
          describe_value(x), ".")
  }
  ids <- if (is.data.frame(x)) data_frame_ids(x) else if (is_table) rownames(x) else names(x)
  if (is_table) check_samples_in_rows(ids, colnames(x), label)
  if (length(ids) == 0L) {
    abort("`", label, "` must have its samples as ", if (is_table) "row names." else
      "names. If it is meant as an option, those are `level`, `join`, `sample.type` and `aliquot`.")
  }
  ids
}

# The column names, unless only the sample table has barcodes.
container_ids <- function(x, label) {
  if (is_list_based(x)) {
    require_package(if (inherits(x, "DGEList")) "edgeR" else "limma", "Matching such a container")
  }
  ids <- if (is_container(x)) colnames(x) else rownames(MultiAssayExperiment::colData(x))
  if (!any(is_tcga_barcode(ids))) {
    table <- as.list(plain_sample_table(sample_tables(x)[[1L]]))
    listed <- as.character(unlist(table[find_id_field(table)]))
    if (is.null(ids) || any(is_tcga_barcode(listed))) ids <- listed
  }
  if (length(ids) == 0L) abort("`", label, "` must have its samples as column names.")
  ids
}

check_samples_in_rows <- function(ids, columns, label) {
  if (!any(is_tcga_barcode(ids)) && any(is_tcga_barcode(columns))) {
    abort("`", label, "` must have its samples in rows, but has barcodes as column names. ",
          "Transpose it with t().")
  }
}

# Row names that are numbers may be left from subsetting, so a column of identifiers comes first.
data_frame_ids <- function(x) {
  column <- if (!is.character(attr(x, "row.names"))) find_id_field(x)
  if (is.null(column)) {
    return(if (.row_names_info(x) > 0L) rownames(x))
  }
  ids <- x[[column]]
  if (is.double(ids)) replace(sprintf("%.15g", ids), is.na(ids), NA) else as.character(ids)
}

# For each row of an input: the key to match it by, and the reason to drop it, if there is one.
sample_roster <- function(ids, level, types, aliquot) {
  lacks_prefix <- all(grepl("^[A-Z0-9]{2}[-.][A-Z0-9]{4}[-.][0-9]{2}([A-Z]|$)", ids))
  barcode <- tcga_barcode(if (lacks_prefix) paste0("TCGA-", ids) else ids)
  type <- ifelse(grepl("^.{13}[0-9]{2}", barcode), substr(barcode, 14L, 15L), NA)
  key <- substr(barcode, 1L, ifelse(level == "sample" & !is.na(type), 15L, 12L))
  key[is.na(barcode)] <- ids[is.na(barcode)]

  reason <- rep(NA_character_, length(ids))
  reason[is.na(key) | !nzchar(key)] <- "no name"
  is_other <- !is.null(types) & !is.na(type) & !type %in% types
  reason[is_other] <- paste("sample type", type[is_other])
  key[!is.na(reason)] <- NA
  ranks <- if (aliquot == "latest") c(list(type), aliquot_ranks(barcode)) else list(barcode)
  ranked <- do.call(order, c(list(match(type, types)), ranks, method = "radix"))
  ranked <- ranked[is.na(reason[ranked])]
  reason[ranked[duplicated(key[ranked])]] <- paste("repeated", level)
  data.frame(id = ids, key = ifelse(is.na(reason), key, NA), reason = reason,
             appearance = match(key, key))
}

roster_rows <- function(roster, keys, of.patient = FALSE) {
  rows <- match(keys, roster$key)
  is_left <- is.na(rows) & (of.patient | !is_normal_tissue(keys))
  replace(rows, is_left, match(tcga_patient(keys[is_left]), roster$key, incomparables = NA))
}

joined_keys <- function(rosters, join) {
  keys <- unique(unlist(lapply(rosters, function(roster) roster$key[order(roster$appearance)])))
  keys <- keys[!is.na(keys)]
  # A patient gives way to that patient's samples.
  patients <- tcga_patient(keys)
  keys <- setdiff(keys, patients[which(patients != keys)])
  if (join == "outer") {
    return(keys)
  }
  keys[Reduce(`&`, lapply(rosters, function(roster) !is.na(roster_rows(roster, keys, TRUE))))]
}

abort_no_match <- function(rosters, labels, level) {
  shown <- vapply(rosters, function(roster) list_some(roster$id, 2L), "")
  has_other_types <- any(grepl("^sample type", unlist(lapply(rosters, `[[`, "reason"))))
  abort("No ", level, " is in every input: ", paste0("`", labels, "` has ", shown, collapse = "; "),
        ". Check the names", if (has_other_types) ", and `sample.type`, which left some out", ".")
}

dropped_rows <- function(roster, rows, label) {
  roster$reason[is.na(roster$reason)] <- "not in every input"
  lost <- setdiff(seq_len(nrow(roster)), rows)
  data.frame(input = rep(label, length(lost)), id = roster$id[lost], reason = roster$reason[lost])
}

report_matching <- function(dropped, rows, labels, level) {
  group <- paste0(dropped$input, ", ", dropped$reason, recycle0 = TRUE)
  losses <- vapply(split(dropped$id, factor(group, unique(group))), function(ids) {
    paste0("dropped ", length(ids), " (", list_some(ids, 3L), ")")
  }, "")
  absent <- vapply(rows, function(at) sum(is.na(at)), 0L)
  lines <- c(sprintf("%s: %s", names(losses), losses),
             sprintf("%s: %d absent, filled with NA", labels, absent)[absent > 0L])
  inform("Matched ", count_of(length(rows[[1L]]), level), ".",
         paste0("\n  ", lines, collapse = "", recycle0 = TRUE))
}

take_samples <- function(x, rows, keys, label) {
  if (has_sample_table(x)) {
    return(take_container_samples(x, rows, keys, label))
  }
  if (inherits(x, "Surv")) require_package("survival", "Matching a Surv object")
  if (length(dim(x)) < 2L) {
    return(stats::setNames(x[rows], keys))
  }
  if (isS4(x) && anyNA(rows)) {
    x <- if (inherits(x, "Matrix")) rbind(x, NA) else
      DelayedArray::arbind(x, DelayedArray::DelayedArray(matrix(NA, 1L, ncol(x))))
    rows[is.na(rows)] <- nrow(x)
  }
  # Tibbles and data tables cannot hold row names.
  if (is.data.frame(x)) x <- as.data.frame(x)
  x <- x[rows, , drop = FALSE]
  rownames(x) <- keys
  x
}

take_container_samples <- function(x, rows, keys, label) {
  if (anyNA(rows)) {
    abort("A container cannot hold samples that it lacks, and `", label, "` lacks ",
          list_some(keys[is.na(rows)]), ". Use `join = \"inner\"`, or give its matrix, transposed.")
  }
  if (inherits(x, "MultiAssayExperiment")) {
    if (anyDuplicated(rows)) abort("`", label, "` has a row a patient. Use `level = \"patient\"`.")
    return(MultiAssayExperiment::renamePrimary(x[, rows], keys))
  }
  x <- x[, rows]
  if (inherits(x, "eSet")) Biobase::sampleNames(x) <- keys else colnames(x) <- keys
  x
}
