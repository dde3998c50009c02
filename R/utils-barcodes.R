# TCGA barcodes: TCGA-site-participant-sample(vial)-portion(analyte)-plate-centre, cut after any
# field from the participant on. R's data frames turn the dashes into dots.

is_tcga_barcode <- function(ids) {
  grepl("^TCGA[-.][A-Z0-9]{2}[-.][A-Z0-9]{4}([-.][A-Z0-9]+)*$", ids, ignore.case = TRUE,
        perl = TRUE, useBytes = TRUE)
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
