# read_tcga() on a text matrix of 1,000 samples by 20,000 genes, beside fread() and a transpose,
# on a folder of HTSeq files beside fread() of each, and on ten times as many files of one sample.
source("tools/benchmark/common.R")
data.table::setDTthreads(threads)

set.seed(1L)
nsamples <- sized(1000L, 50L)
x <- matrix(round(stats::rexp(nsamples * 20000L, 0.2), 4L), nsamples,
            dimnames = list(sprintf("TCGA-AA-%04d-01", seq_len(nsamples)), paste0("GENE", 1:20000)))
x[sample(length(x), 1000L)] <- NA
path <- tempfile(fileext = ".tsv")

table_header("Reading a text matrix", "Layout", "read_tcga (s)", "fread (s)", "Ratio", "Target")
for (layout in c("genes in rows", "samples in rows")) {
  orient <- if (layout == "genes in rows") t else identity
  data.table::fwrite(data.table::as.data.table(orient(x), keep.rownames = "id"), path, sep = "\t",
                     na = "NA", quote = FALSE, showProgress = FALSE)
  stopifnot(isTRUE(all.equal(read_tcga(path), x)))
  times <- median_seconds(
    ours = function() read_tcga(path),
    peer = function() orient(as.matrix(data.table::fread(path, showProgress = FALSE)[, -1L]))
  )
  table_row(layout, times[["ours"]], times[["peer"]], times[["ours"]] / times[["peer"]],
            "at most 1.2")
}

# HTSeq files as the GDC wrote them for TCGA's 472 melanomas: 60,483 genes and five tallies.
ids <- c(sprintf("ENSG%011d.1", seq_len(sized(60483L, 2000L))), "__no_feature", "__ambiguous",
         "__too_low_aQual", "__not_aligned", "__alignment_not_unique")
dir.create(folder <- tempfile())
files <- file.path(folder, sprintf("%d.htseq.counts", seq_len(sized(472L, 20L))))
for (file in files) {
  data.table::fwrite(list(ids, stats::rnbinom(length(ids), 0.2, mu = 900)), file, sep = "\t")
}
times <- median_seconds(
  ours = function() suppressMessages(read_tcga(folder)),
  peer = function() do.call(rbind, lapply(files, function(file) data.table::fread(file)[[2L]]))
)
table_row(paste(length(files), "HTSeq files"), times[["ours"]], times[["peer"]],
          times[["ours"]] / times[["peer"]], "at most 1.5")
unlink(folder, recursive = TRUE)

# STAR files as the GDC writes them, of 60,660 genes.
genes <- seq_len(sized(60660L, 2000L))
star <- data.frame(gene_id = sprintf("ENSG%011d.1", genes), gene_name = paste0("GENE", genes),
                   gene_type = "protein_coding", unstranded = stats::rpois(length(genes), 500),
                   tpm_unstranded = round(stats::rexp(length(genes), 0.1), 4L))
data.table::fwrite(star, path, sep = "\t")
files <- file.path(tempdir(), sprintf("%d.augmented_star_gene_counts.tsv", seq_len(sized(500, 50))))
stopifnot(file.copy(path, files))
read_files <- function(files) dim(suppressMessages(read_tcga(files)))
few <- measure_afresh(read_files, utils::head(files, length(files) / 10), packages = "data.table")
many <- measure_afresh(read_files, files, packages = "data.table")

table_header("Reading ten times the files", "Cost", paste(length(files) / 10, "files"),
             paste(length(files), "files"), "Ratio", "Target")
for (cost in c("seconds", "megabytes")) {
  table_row(cost, few[[cost]], many[[cost]], many[[cost]] / few[[cost]], "at most 12")
}
