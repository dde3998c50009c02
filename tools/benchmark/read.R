# Times read_tcga() on a text matrix of 1,000 samples by 20,000 genes, in turn with fread() and a
# transpose. The target is a ratio of medians of at most 1.5.
# With rbmnet installed: Rscript tools/benchmark/read.R [repeats]
repeats <- as.integer(c(commandArgs(trailingOnly = TRUE), 5L)[1L])

set.seed(1L)
x <- matrix(round(stats::rexp(1000L * 20000L, 0.2), 4L), 1000L,
            dimnames = list(sprintf("TCGA-AA-%04d-01", 1:1000), paste0("GENE", 1:20000)))
x[sample(length(x), 1000L)] <- NA

read_with_fread <- function(path) {
  t(as.matrix(data.table::fread(path, showProgress = FALSE), rownames = 1L))
}

time_layout <- function(layout, table) {
  path <- tempfile(fileext = ".tsv")
  on.exit(unlink(path))
  data.table::fwrite(data.table::as.data.table(table, keep.rownames = "id"), path, sep = "\t",
                     na = "NA", quote = FALSE, showProgress = FALSE)
  stopifnot(isTRUE(all.equal(rbmnet::read_tcga(path), x)))
  seconds <- replicate(repeats, c(system.time(rbmnet::read_tcga(path))[["elapsed"]],
                                  system.time(read_with_fread(path))[["elapsed"]]))
  medians <- apply(seconds, 1L, stats::median)
  data.frame(layout, read_tcga = medians[1L], fread = medians[2L],
             ratio = medians[1L] / medians[2L])
}

cat("Median seconds of", repeats, "runs, on", data.table::getDTthreads(), "data.table thread(s)\n")
print(rbind(time_layout("genes in rows", t(x)), time_layout("samples in rows", x)), digits = 3L,
      row.names = FALSE)
