# Installs rbmnet and its peers, then runs benchmarks and prints their tables in Markdown.
# Run from the package root: Rscript tools/benchmark.R [parts]
# The parts are the scripts in tools/benchmark; all run by default. See common.R there for the data.

source("tools/setup.R")

# The peers are no dependencies of the package.
debian_peers <- c("python3-sklearn", "r-cran-glmnet", "libopenblas0-pthread",
                  "dataset-fashion-mnist", "r-cran-fastica", "r-cran-rcppml", "r-cran-irlba")
cran_peers <- c(glmnet = "0.0", deepnet = "0.0", softImpute = "0.0", survival = "0.0")

is_debian_installed <- function(package) {
  arguments <- c("-W", shQuote("-f=${db:Status-Status}"), package)
  identical(suppressWarnings(system2("dpkg-query", arguments, stdout = TRUE, stderr = FALSE)),
            "installed")
}

install_debian_peers <- function() {
  if (!nzchar(Sys.which("apt-get"))) {
    return(message("Without apt-get, install the equivalents of ", toString(debian_peers), "."))
  }
  absent <- Filter(Negate(is_debian_installed), debian_peers)
  if (length(absent) == 0L) {
    return(invisible())
  }
  apt <- paste0(if (Sys.info()[["effective_user"]] != "root") "sudo ", "apt-get")
  command <- paste(apt, "update &&", apt, "install -y", paste(absent, collapse = " "))
  if (system(paste0("(", command, ") >&2")) != 0L) {
    stop("Could not install ", toString(absent), ": see above.", call. = FALSE)
  }
}

describe_machine <- function() {
  models <- if (file.exists("/proc/cpuinfo")) {
    sub(".*: ", "", grep("^model name", readLines("/proc/cpuinfo"), value = TRUE))
  }
  cat("# rbmnet benchmarks\n\n", c(models, R.version$arch)[1L], ", ", parallel::detectCores(),
      " cores; two threads each; ", R.version.string, "; the peers' BLAS is from ",
      basename(dirname(extSoftVersion()[["BLAS"]])), ".\n", sep = "")
}

known <- setdiff(sub("[.]R$", "", list.files("tools/benchmark", "[.]R$")), "common")
parts <- commandArgs(trailingOnly = TRUE)
if (length(parts) == 0L) parts <- known
if (!all(parts %in% known)) {
  stop("No part is called ", toString(setdiff(parts, known)), ". Choose from ", toString(known),
       ".", call. = FALSE)
}

install_debian_peers()
absent <- install_missing(cran_peers)
if (length(absent) > 0L) message("Going on without ", toString(absent), ".")
set_up()

Sys.setenv(OPENBLAS_NUM_THREADS = 2L, OMP_NUM_THREADS = 2L)
describe_machine()
failed <- Filter(function(part) {
  system2(file.path(R.home("bin"), "Rscript"), paste0("tools/benchmark/", part, ".R")) != 0L
}, parts)
if (length(failed) > 0L) stop("These parts failed: ", toString(failed), ".", call. = FALSE)
