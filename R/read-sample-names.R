# What to call the sample in a file that does not name it.

is_sample_sheet <- function(files) {
  grepl("^gdc_sample_sheet", basename(files))
}

read_sample_sheet <- function(head) {
  wanted <- list(folder = "File ID", file = "File Name", sample = "Sample ID",
                 type = c("Sample Type", "Tissue Type"))
  at <- find_named_columns(header_cells(head), wanted, "type", names(head$rows)[1L])
  stats::setNames(read_columns(head, 1L, at), names(at))
}

# The GDC puts each file in a folder named by its File ID.
names_from_sheet <- function(files, listed, label) {
  # Rows for one file count as one row that lists them all.
  entry <- paste(listed$folder, listed$file)
  by_file <- function(cells) stats::ave(cells, entry, FUN = toString)
  bare <- function(names) sub("[.]gz$", "", basename(names))
  row <- match(basename(dirname(files)), listed$folder)
  row[is.na(row)] <- match(bare(files[is.na(row)]), bare(listed$file))
  unlisted <- is_missing_cell(listed$sample[row])
  if (any(unlisted)) {
    abort("The sample sheet '", label, "' must list every file, but lacks ",
          list_some(basename(files[unlisted])), ". Use the sheet that came with these files.")
  }
  types <- if (is.null(listed$type)) "" else by_file(listed$type)[row]
  unlist(Map(tumour_among, strsplit(by_file(listed$sample)[row], " *, *"), strsplit(types, ",")))
}

# A file made from a tumour and its normal describes the tumour. Normals have the types 10 to 19.
tumour_among <- function(samples, types) {
  is_normal <- ifelse(is_sample_barcode(samples), substr(samples, 14L, 14L) == "1",
                      grepl("normal", types[seq_along(samples)], ignore.case = TRUE))
  toString(unique(samples[!is_normal | all(is_normal)]))
}

ending_pattern <- paste0(
  "([._](gz|bz2|xz|txt|tsv|csv|tab|xlsx|out|htseq|counts?|rsem|genes|results|rna_seq|",
  "normalized_results|augmented_star_gene_counts|ReadsPerGene|FPKM(-UQ)?|rpkm|tpm|cpm))+$"
)

file_ending <- function(file) {
  file <- sub("[.]gz$", "", file)
  substring(file, nchar(sub(ending_pattern, "", file, ignore.case = TRUE)) + 1L)
}

names_from_files <- function(files) {
  workbooks <- sub("([.]xlsx)/[^/]*$", "\\1", files)
  if (!anyDuplicated(workbooks)) files <- workbooks
  names <- sub(ending_pattern, "", basename(files), ignore.case = TRUE)
  if (anyDuplicated(names) && !anyDuplicated(dirname(files))) names <- basename(dirname(files))
  sub("^.*?(TCGA-[A-Z0-9]{2}-[A-Z0-9]{4}(-[A-Z0-9]+)*).*$", "\\1", names, perl = TRUE)
}
