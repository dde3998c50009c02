# Installs the packages that rbmnet needs and that are missing, then rbmnet itself.
# Run from the package root: Rscript tools/setup.R
# demo.R and test.R do so themselves. Only base R may be used here.

# The packages in some fields of DESCRIPTION: their lowest versions, by name.
declared_packages <- function(fields) {
  entries <- trimws(unlist(strsplit(stats::na.omit(c(read.dcf("DESCRIPTION", fields))), ",")))
  versions <- ifelse(grepl(">=", entries), gsub(".*>=|[ )]", "", entries), "0.0")
  stats::setNames(versions, sub("[ (].*", "", entries))
}

missing_packages <- function(wanted) {
  is_present <- vapply(names(wanted), function(package) {
    nzchar(system.file(package = package)) && utils::packageVersion(package) >= wanted[[package]]
  }, NA)
  unique(names(wanted)[!is_present])
}

cran_mirrors <- function() {
  repos <- getOption("repos")
  if (length(repos) == 0L) repos <- c(CRAN = "@CRAN@")
  replace(repos, repos == "@CRAN@", "https://cloud.r-project.org")
}

# The first library if it can be written to, otherwise the user's own, which R then puts first.
writable_library <- function() {
  if (file.access(.libPaths()[1L], 2L) != 0L) {
    own <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1L]][1L])
    dir.create(own, showWarnings = FALSE, recursive = TRUE)
    if (is.na(own) || file.access(own, 2L) != 0L) {
      stop("No R library can be written to. Set R_LIBS_USER to a folder of yours.", call. = FALSE)
    }
    .libPaths(c(own, .libPaths()))
  }
  Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  .libPaths()[1L]
}

# Returns the names of those that are still missing.
install_missing <- function(wanted) {
  absent <- missing_packages(wanted)
  if (length(absent) > 0L) {
    message("Installing from CRAN: ", toString(absent), ". Compiling can take a few minutes.")
    # testthat needs fs, which needs the system's libuv unless cmake can build its own.
    if (nzchar(Sys.which("cmake"))) Sys.setenv(USE_BUNDLED_LIBUV = "1")
    # Compilers print thousands of lines, of which only the end of a failure is of use.
    logs <- tempfile()
    utils::install.packages(absent, writable_library(), repos = cran_mirrors(), quiet = TRUE,
                            keep_outputs = logs)
    for (log in list.files(logs, full.names = TRUE)) {
      lines <- readLines(log, warn = FALSE)
      if (any(startsWith(lines, "ERROR"))) writeLines(utils::tail(lines, 30L), stderr())
    }
  }
  missing_packages(wanted)
}

# The core's object files, which its unit tests link to. R takes no notice of this folder.
objects_folder <- function() {
  file.path(writable_library(), ".rbmnet-objects")
}

# Compiles a copy, so that the checkout stays clean, and not at all if nothing has changed.
install_rbmnet <- function() {
  files <- c("DESCRIPTION", "NAMESPACE",
             list.files(c("R", "src", "man", "data", "inst"), recursive = TRUE, full.names = TRUE))
  files <- files[!grepl("[.](o|so|dll)$", files)]
  sources <- c(R.version.string, paste(tools::md5sum(files), files))
  record <- file.path(writable_library(), "rbmnet", "sources.md5")
  if (file.exists(record) && dir.exists(objects_folder()) &&
        setequal(readLines(record), sources)) {
    return(invisible())
  }
  copy <- file.path(tempfile(), "rbmnet", files)
  for (folder in unique(dirname(copy))) dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  file.copy(files, copy)
  message("Compiling rbmnet into ", writable_library(), ". This takes a minute or two, once.")
  arguments <- c("CMD", "INSTALL", "-l", shQuote(c(writable_library(), dirname(copy[1L]))))
  log <- tempfile()
  if (system2(file.path(R.home("bin"), "R"), arguments, stdout = log, stderr = log) != 0L) {
    writeLines(readLines(log), stderr())
    stop("rbmnet did not install: see above. It needs make and a C++17 compiler.", call. = FALSE)
  }
  objects <- list.files(file.path(dirname(copy[1L]), "src", c("core", "unity")), "[.]o$",
                        recursive = TRUE, full.names = TRUE)
  unlink(objects_folder(), recursive = TRUE)
  dir.create(objects_folder())
  file.copy(objects[basename(objects) != "glue.o"], objects_folder())
  writeLines(sources, record)
}

# `needed` and `optional` name suggested packages to install as well.
set_up <- function(needed = character(), optional = character()) {
  if (!nzchar(Sys.getenv("MAKEFLAGS"))) {
    Sys.setenv(MAKEFLAGS = paste0("-j", min(parallel::detectCores(), 4L, na.rm = TRUE)))
  }
  suggested <- declared_packages("Suggests")
  absent <- install_missing(c(declared_packages(c("Imports", "LinkingTo")), suggested[needed]))
  if (length(absent) > 0L) {
    stop("Could not install ", toString(absent), ": see above. Your system's package manager may ",
         "have builds for this version of R, such as r-cran-", tolower(absent[1L]), ".",
         if ("testthat" %in% absent) " From source, testthat needs cmake or libuv.", call. = FALSE)
  }
  absent <- install_missing(suggested[optional])
  if (length(absent) > 0L) message("Going on without ", toString(absent), ".")
  install_rbmnet()
}

if (sys.nframe() == 0L) set_up()
