# The time and size of an installation of the last commit from source.

source("tools/benchmark/common.R")

folder <- tempfile()
dir.create(folder)
archive <- tempfile(fileext = ".tar.gz")
if (system2("git", c("archive --prefix=rbmnet/ -o", shQuote(archive), "HEAD")) != 0L) {
  stop("Run this in a git clone.", call. = FALSE)
}
time <- seconds(
  status <- system2(file.path(R.home("bin"), "R"), c("CMD INSTALL -l", shQuote(c(folder, archive))),
                    stdout = FALSE, stderr = FALSE, env = "MAKEFLAGS=-j2")
)
if (status != 0L) stop("Could not install the package.", call. = FALSE)

table_header("R CMD INSTALL with two jobs", "Time (s)", "Installed (MB)")
table_row(time, sum(file.size(list.files(folder, full.names = TRUE, recursive = TRUE))) / 2^20)
