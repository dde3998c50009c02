# shellcheck shell=bash
# Sourced by .ci/run and tools/sanitize.sh, from the package root.

# Installs those of the named Debian packages that are missing.
apt_install() {
  local package missing=() as_root=()
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs R, a compiler, Debian's builds of every package in DESCRIPTION, and the packages named.
install_dependencies() {
  apt_install r-base-dev || return
  local declared
  declared=$(Rscript -e 'source("tools/setup.R")' \
    -e 'wanted <- names(declared_packages(c("Imports", "LinkingTo", "Suggests")))' \
    -e 'wanted <- setdiff(wanted, rownames(installed.packages(priority = "base")))' \
    -e 'bioconductor <- c("Biobase", "MultiAssayExperiment", "SummarizedExperiment")' \
    -e 'bioconductor <- c(bioconductor, "DelayedArray", "edgeR", "limma", "SingleCellExperiment")' \
    -e 'bioconductor <- c(bioconductor, "AnnotationDbi", "BiocParallel", "HDF5Array")' \
    -e 'bioconductor <- c(bioconductor, "org.Hs.eg.db", "S4Vectors")' \
    -e 'cat(paste0(ifelse(wanted %in% bioconductor, "r-bioc-", "r-cran-"), tolower(wanted)))') ||
    return
  # shellcheck disable=SC2086
  apt_install $declared "$@"
}

# The flags that compile a file of src/ from there, with others' headers as system headers.
source_flags() {
  Rscript -e 'headers <- file.path(find.package(c("Rcpp", "RcppEigen")), "include")' \
    -e 'cat("-std=gnu++17 -DNDEBUG -pthread", paste("-isystem", c(R.home("include"), headers)), "")'
  sed -n 's/^PKG_CPPFLAGS *= *//p' src/Makevars
}

# Exits unless every further argument is one of the words of the first.
check_names() {
  local name
  for name in "${@:2}"; do
    [[ " $1 " == *" $name "* ]] || { echo "Choose from: $1" >&2 && exit 2; }
  done
}
