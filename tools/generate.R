# Rewrites the generated files: the Rcpp exports, NAMESPACE and man/.
# Run from the package root: Rscript tools/generate.R
invisible(Rcpp::compileAttributes())
roxygen2::roxygenise()
