#' The features of each hidden unit
#'
#' `signatures()` lists each unit's features, strongest first. `write_gmt()` writes them as gene
#' sets for GSEA and similar tools.
#'
#' @inheritParams coef.rbmnet
#' @param object A fit from [rbmnet()], a cross-validation, or a network, whose first layer is used.
#'   `write_gmt()` also takes the result of `signatures()`, or some of its rows.
#' @param s One lambda, a number. It may be left out if the path has only one.
#' @param n The most features for each unit, a whole number. `NULL` gives all with non-zero weights.
#' @param file The path to write, a string. The file is written whole or not at all.
#'
#' @details A GMT file has an `_UP` and a `_DN` set for each unit and block, such as `H1_UP` or
#'   `H1_expression_DN`: the features that are higher, and lower, when the unit is on or high.
#'   Empty sets are left out. Members are genes as other tools know them, without the block:
#'   `TP53|7157` is written as `TP53`, a copy `CD44.1` as `CD44`, `HLA.A` as `HLA-A`, an Ensembl
#'   identifier without its version, and `A /// B` as both. Tabs and line ends in a name become `_`,
#'   and a name that a spreadsheet would run as a formula gets a leading `'`, with a warning.
#'
#' @return `signatures()` returns a data frame of `unit`, `block`, `feature`, `weight`, `std.weight`
#'   (the weight times the feature's sd in the training data) and `rank` (within the unit, by
#'   absolute `std.weight`). The block of a single matrix is `"x"`. A positive weight means that the
#'   feature is up when the unit is on or high. A weight alone is no evidence that a feature belongs
#'   to a unit: for a result of [shorten()] there are also its test's `statistic` and `p.adjusted`.
#'
#'   `write_gmt()` returns `file`, invisibly.
#' @seealso [shorten()] for a model with short signatures, [write_signatures()] for its weights, and
#'   [enrich()] to test gene sets in R.
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, lambda = 0.1)
#' signatures(fit, n = 3)
#'
#' file <- write_gmt(fit, tempfile(fileext = ".gmt"), n = 5)
#' readLines(file)
#' unlink(file)
#' @export
signatures <- function(object, s = NULL, n = NULL, ..., gamma = NULL, exact = FALSE, x = NULL) {
  chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x,
                          single = "signatures()")
  signature_table(chosen$fit, chosen$models[[1L]], n)
}

# `naming` is the column of the fit's features that names them.
signature_table <- function(fit, model, n = NULL, naming = "name") {
  n <- if (is.null(n) || identical(n, Inf)) Inf else check_count(n, "n")
  entries <- weight_entries(model)
  entries$std.weight <- entries$weight * feature_scale(fit)[entries$feature]
  tests <- intersect(c("statistic", "p.adjusted"), names(fit[["tests"]]))
  entries[tests] <- fit[["tests"]][tests]
  entries <- entries[order(entries$unit, -abs(entries$std.weight)), ]
  entries$rank <- sequence(tabulate(entries$unit, fit$nhidden))
  entries <- entries[entries$rank <= n, ]
  data.frame(unit = unit_names(fit)[entries$unit],
             block = as.character(fit$features$block[entries$feature]),
             feature = fit$features[[naming]][entries$feature],
             entries[c("weight", "std.weight", "rank", tests)], row.names = NULL)
}

# "+CD34", "-MPO": a feature is never shown without its direction.
signed_names <- function(names, weights) {
  sprintf("%s%s", ifelse(weights < 0, "-", "+"), names)
}

# For each of `units`, the first three of its rows in a table like that of signatures(), as text.
leading_features <- function(table, units) {
  signed <- split(signed_names(table$feature, table$weight), factor(table$unit, units))
  vapply(signed, function(names) toString(utils::head(names, 3L)), "", USE.NAMES = FALSE)
}
