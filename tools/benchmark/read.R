# read_tcga() on a text matrix of 1,000 samples by 20,000 genes, beside fread() and a transpose.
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
            "at most 1.5")
}
