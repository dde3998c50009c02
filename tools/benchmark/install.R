# The time and size of an installation from source, beside version 0.1.0.

source("tools/benchmark/common.R")

table_header("R CMD INSTALL with two jobs", "Commit", "Time (s)", "Installed (MB)")
for (commit in c(release_commit, "HEAD")) {
  folder <- tempfile()
  time <- seconds(install_commit(commit, folder))
  table_row(commit, time, sum(file.size(list.files(folder, full.names = TRUE, recursive = TRUE))) /
              2^20)
  unlink(folder, recursive = TRUE)
}
