# Lints all R code: the package, its tests, tools and vignettes. rbmnet must be installed.
# Run from the package root: Rscript tools/lint.R

# Lints a folder with what its files can see when they run: the names that `shared` files define.
lint_folder <- function(folder, shared = character()) {
  code <- unlist(lapply(shared, function(file) as.list(parse(file))))
  assignments <- Filter(function(line) is.call(line) && identical(line[[1L]], quote(`<-`)), code)
  visible <- attach(NULL, name = "shared")
  on.exit(detach("shared"))
  for (line in assignments) assign(deparse1(line[[2L]]), function(...) NULL, visible)
  files <- list.files(folder, "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE)
  unlist(lapply(setdiff(files, "R/RcppExports.R"), lintr::lint), recursive = FALSE)
}

lints <- c(lint_folder("R"), lint_folder("vignettes"),
           lint_folder("tools", c("tools/setup.R", "tools/benchmark/common.R")))
library(testthat)
lints <- c(lints, lint_folder("tests", Sys.glob("tests/testthat/helper*.R")))
for (lint in lints) print(lint)
cat(length(lints), "lints\n")
quit(status = as.integer(length(lints) > 0L))
