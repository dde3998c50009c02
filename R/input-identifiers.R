# When two identifiers name one sample, and when two samples are one patient's. The rules are in
# ?`sample-matching`.

# The position among `ids` of each sample, or NA. The attribute "repeated" has the keys under which
# a sample found several. Each kind of key is tried, in turn, on the samples that are still left.
sample_positions <- function(samples, ids, of.patient = FALSE) {
  # A table with a row for each sample, in their order, may name only their patients.
  is_listed <- anyDuplicated(ids) > 0L && identical(tcga_barcode(ids), tcga_patient(samples)) &&
    all(is_tcga_barcode(ids))
  if (is_listed) {
    return(replace(seq_along(ids), !of.patient & is_normal_tissue(samples), NA))
  }
  rows <- rep(NA_integer_, length(samples))
  repeated <- character()
  for (kind in identifier_keys(of.patient)) {
    left <- which(is.na(rows))
    if (length(left) == 0L) break
    wanted <- kind$sample(samples[left])
    offered <- kind$value(ids, samples)
    rows[left] <- match(wanted, offered, incomparables = c(NA, ""))
    repeated <- c(repeated, intersect(offered[duplicated(offered)], wanted[!is.na(rows[left])]))
  }
  structure(rows, repeated = repeated)
}

# From the closest match to the loosest: functions that give the keys of the samples and of the
# values. A key is NA where its kind does not apply.
identifier_keys <- function(of.patient) {
  both <- function(key) list(sample = key, value = function(ids, samples) key(ids))
  patient_alone <- function(ids) replace(tcga_patient(ids), is_sample_barcode(ids), NA)
  patient_of_tumour <- function(ids) replace(tcga_patient(ids), is_normal_tissue(ids), NA)
  list(
    exact = both(identity),
    # "01" and "1" are two samples if both are there.
    spelling = list(sample = plain_spelling, value = function(ids, samples) {
      replace(plain_spelling(ids), ids %in% samples, NA)
    }),
    vial = both(function(ids) barcode_prefix(ids, 16L)),
    sample = both(function(ids) barcode_prefix(ids, 15L)),
    patient = list(sample = if (of.patient) tcga_patient else patient_of_tumour,
                   value = function(ids, samples) patient_alone(ids)),
    tumour = list(sample = patient_alone, value = function(ids, samples) patient_of_tumour(ids))
  )
}

# One spelling for a name and for what R makes of it as a column name or as a number.
plain_spelling <- function(ids) {
  is_text <- !is.na(ids) & validEnc(ids)
  text <- sub("^X(?=[0-9])", "", trimws(ids[is_text]), perl = TRUE)
  is_power <- grepl("^[0-9.]+e[+][0-9]+$", text)
  text[is_power] <- sprintf("%.0f", suppressWarnings(as.numeric(text[is_power])))
  text <- gsub("[^[:alnum:]_]", ".", sub("^0+(?=[0-9]+$)", "", text, perl = TRUE))
  ifelse(is_tcga_barcode(ids), tcga_barcode(ids), replace(ids, is_text, text))
}

# A number for each sample, shared by those of one TCGA patient or of one name: the position of the
# first of them.
patient_groups <- function(input) {
  keys <- patient_keys(input$samples)
  groups <- seq_along(input$rows)
  is_known <- which(!is.na(keys))
  replace(groups, is_known, match(keys[is_known], keys))
}

patient_keys <- function(samples) {
  samples <- as.character(samples)
  keys <- ifelse(is_tcga_barcode(samples), tcga_patient(samples), samples)
  replace(keys, !nzchar(keys), NA)
}

# Which samples count in a test or a curve: of each patient's `usable` ones, that of the lowest
# sample type, then of the first name. `columns`, from sample_columns(), may name the patients too.
once_per_patient <- function(input, usable = TRUE, columns = NULL) {
  usable <- rep_len(usable, length(input$rows))
  keep_first <- function(kept, groups) kept[!duplicated(groups[kept], incomparables = NA)]
  groups <- patient_groups(input)
  listed <- attr(columns, "patients")
  if (!anyDuplicated(groups) && !anyDuplicated(listed)) {
    return(usable)
  }
  labels <- sample_labels(input)
  ranked <- order(tcga_sample_type(labels), labels, method = "radix")
  kept <- keep_first(ranked[usable[ranked]], groups)
  seq_along(usable) %in% if (is.null(listed)) kept else keep_first(kept, listed)
}
