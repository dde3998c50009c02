# TCGA barcodes: TCGA-site-participant-sample(vial)-portion(analyte)-plate-centre, cut after any
# field from the participant on. R's data frames turn the dashes into dots.

is_tcga_barcode <- function(ids) {
  grepl("^TCGA[-.][A-Z0-9]{2}[-.][A-Z0-9]{4}([-.][A-Z0-9]+)*$", ids, ignore.case = TRUE,
        perl = TRUE, useBytes = TRUE)
}

is_sample_barcode <- function(ids) {
  is_tcga_barcode(ids) & grepl("^.{13}[0-9]{2}[A-Za-z]?([-.]|$)", ids, useBytes = TRUE)
}

# In capitals and with dashes; NA where an identifier is not a barcode.
tcga_barcode <- function(ids) {
  barcodes <- rep(NA_character_, length(ids))
  valid <- is_tcga_barcode(ids)
  barcodes[valid] <- chartr(".", "-", toupper(ids[valid]))
  barcodes
}

tcga_patient <- function(ids) {
  substr(tcga_barcode(ids), 1L, 12L)
}

# Sort keys for Firehose's choice among a sample's aliquots: the analyte (H before R before T for
# RNA, then DNA), the latest plate, native DNA before amplified, and the barcode that sorts last.
aliquot_ranks <- function(barcodes) {
  field <- function(n) vapply(strsplit(barcodes, "-", fixed = TRUE), `[`, "", n)
  descending <- function(text) match(text, sort(unique(text), decreasing = TRUE, method = "radix"))
  analyte <- match(substring(field(5L), 3L), c("H", "R", "T", "D", "G", "W", "X"))
  list(pmin(analyte, 4L), descending(field(6L)), pmin(analyte, 5L), descending(barcodes))
}

# The first characters of a barcode that has so many, and otherwise NA.
barcode_prefix <- function(ids, width) {
  barcodes <- tcga_barcode(ids)
  replace(substr(barcodes, 1L, width), which(nchar(barcodes) < width), NA)
}

# 1 to 9 are tumours, 10 to 19 normal tissues and 20 to 29 controls. NA where there is no type.
tcga_sample_type <- function(ids) {
  types <- rep(NA_integer_, length(ids))
  has_type <- is_sample_barcode(ids)
  replace(types, has_type, as.integer(substr(ids[has_type], 14L, 15L)))
}

is_normal_tissue <- function(ids) {
  tcga_sample_type(ids) %in% 10:29
}
