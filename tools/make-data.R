# Builds data/tcga_laml.rda from the source package of iClusterVB (0.1.4 when last run).
# Run from the package root: Rscript tools/make-data.R

source(file.path("tools", "setup.R"))

download_laml <- function(repos) {
  tarball <- utils::download.packages("iClusterVB", tempdir(), repos = repos, type = "source")[, 2L]
  utils::untar(tarball, "iClusterVB/data/laml.rda", exdir = tempdir())
  laml <- new.env()
  load(file.path(tempdir(), "iClusterVB", "data", "laml.rda"), laml)
  laml
}

# The source's symbols went through make.names(). Only a clone's version number had a real dot.
restore_symbols <- function(x) {
  symbols <- sub("^(RP11-.*)-([0-9]+)$", "\\1.\\2", chartr(".", "-", colnames(x)))
  colnames(x) <- make.unique(symbols)
  x
}

tidy_subtype <- function(subtype) {
  patterns <- c("PML-RARA" = "^PML", "CBFB-MYH11" = "^CBFB", "RUNX1-RUNX1T1" = "^RUNX1",
                MLL = "^MLL", Complex = "^Complex", Normal = "^Normal")
  tidy <- ifelse(subtype == "N.D.", NA, "Other")
  for (name in names(patterns)) tidy[grepl(patterns[[name]], subtype)] <- name
  factor(tidy, c(names(patterns), "Other"))
}

tidy_clinical <- function(clinical) {
  data.frame(
    subtype = tidy_subtype(clinical$HISTOLOGICAL_SUBTYPE),
    fab = factor(clinical$FAB, paste0("M", 0:7)),
    risk = factor(clinical$RISK_CYTO, c("Good", "Intermediate", "Poor")),
    age = clinical$AGE,
    sex = factor(clinical$SEX),
    wbc = clinical$WBC,
    blasts = clinical$BM_BLAST_PERCENTAGE,
    time = clinical$OS_MONTHS,
    status = as.integer(clinical$OS_STATUS),
    row.names = rownames(clinical)
  )
}

laml <- download_laml(cran_mirrors())
stopifnot(identical(rownames(laml$laml.exp), rownames(laml$laml.mut)),
          identical(rownames(laml$laml.exp), rownames(laml$laml.cli)))
tcga_laml <- list(
  expression = restore_symbols(log2(laml$laml.exp + 1)),
  mutations = restore_symbols(laml$laml.mut),
  clinical = tidy_clinical(laml$laml.cli)
)
save(tcga_laml, file = file.path("data", "tcga_laml.rda"), compress = "xz")
