#' Write the units' weights for use without R
#'
#' Writes a CSV file from which anyone can score a tumour, for example in a spreadsheet. A unit's
#' link is its `(Intercept)` plus the sum of each feature's value times its weight.
#'
#' @inheritParams signatures
#' @param object A fit from [rbmnet()], or a cross-validation.
#'
#' @details The file is in UTF-8, with the columns `unit`, `feature` and `weight`. Each unit has its
#'   `(Intercept)` and then its features with non-zero weights, strongest first, named as in
#'   [coef.rbmnet()]. Weights are not rounded. Without a `cardinality` limit, a binary unit is on
#'   where its link is positive.
#'
#'   If the fit has a `transform`, the weights apply to the transformed values. A fourth column,
#'   `transform`, then gives its name and formula in each row, such as `log2: log2(x + 1)`.
#'
#'   With `covariates`, each column of their model matrix has a row too, such as
#'   `(Covariate) batchB`, whose value is 1 for a tumour of batch B and otherwise 0.
#'
#'   Tabs and line ends in a name become `_`, and a name that a spreadsheet would run as a formula
#'   gets a leading `'`, with a warning. Import the names as text, or a spreadsheet may turn genes
#'   such as MARCH1 into dates.
#'
#'   A file that is written over keeps its permissions, and stays as it was if the writing fails.
#'
#' @return `file`, invisibly.
#' @seealso [shorten()] to cut the signatures first, and [write_gmt()] for gene sets.
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, lambda = 0.1)
#' file <- write_signatures(fit, tempfile(fileext = ".csv"))
#' head(read.csv(file))
#' unlink(file)
#' @export
write_signatures <- function(object, file, s = NULL, ..., gamma = NULL, exact = FALSE, x = NULL) {
  file <- check_output_path(if (!missing(file)) file)
  chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x,
                          single = "write_signatures()")
  live_units(chosen, "write")
  fit <- chosen$fit
  model <- chosen$models[[1L]]
  units <- unit_names(fit)
  table <- rbind(design_rows(fit, model),
                 signature_table(fit, model, NULL, "label")[c("unit", "feature", "weight")])
  table <- table[order(match(table$unit, units)), ]
  quoted <- function(text) paste0('"', gsub('"', '""', inert_text(text), fixed = TRUE), '"')
  lines <- c("unit,feature,weight",
             sprintf("%s,%s,%.17g", quoted(table$unit), quoted(table$feature), table$weight))
  transforms <- layout_field(fit$layout, "transform")
  if (length(transforms) > 0L) {
    block <- as.character(fit$features$block)[match(table$feature, fit$features$label)]
    lines <- paste0(lines, ",", c("transform", quoted(describe_transforms(transforms[block]))))
  }
  write_whole(lines, file)
  if (length(transforms) > 0L) {
    inform("The weights apply to transformed values (",
           toString(paste0(if (has_blocks(fit)) paste0(names(transforms), ": "), transforms)),
           "). The file's column `transform` gives the formula.",
           if (any(transforms %in% c("logcpm", "rank"))) {
             " It takes all of a sample's features, not only those in the file."
           })
  }
  invisible(file)
}

# For a reader who has only the file. NA stands for no transform.
describe_transforms <- function(transforms) {
  formulas <- c(
    log2 = "log2(x + 1)",
    logcpm = "log2(1000000 * x / library size + 1)",
    mvalue = sprintf("log2(x / (1 - x)), with x kept between %g and %g", beta_margin,
                     1 - beta_margin),
    rank = "normal quantile of (rank of x in its sample - 0.5) / number of features"
  )
  ifelse(is.na(transforms), "none", paste0(transforms, ": ", formulas[transforms]))
}

# The rows for the intercept and the covariates. The link sees Gaussian features less their
# covariates' part, which comes to a weight for each column of the design.
design_rows <- function(fit, model) {
  weights <- cbind(model$hidden.bias)
  terms <- "(Intercept)"
  if (!is.null(fit$covariates)) {
    effects <- fit$covariates$effects * (feature_field(fit$layout, "family") == "gaussian")
    weights <- -as.matrix(Matrix::crossprod(model$weights, effects))
    weights[, 1L] <- weights[, 1L] + model$hidden.bias
    terms <- c(terms, paste("(Covariate)", names(fit$covariates$coding$mean)[-1L]))
  }
  rows <- data.frame(unit = unit_names(fit), feature = rep(terms, each = fit$nhidden),
                     weight = as.vector(weights))
  rows[rows$weight != 0 | rows$feature == terms[1L], ]
}
