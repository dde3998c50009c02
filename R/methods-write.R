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
#'   [coef.rbmnet()]. Weights are not rounded, and apply to the data after the fit's `transform`, of
#'   which a message reminds you. Without a `cardinality` limit, a binary unit is on where its link
#'   is positive.
#'
#'   With `covariates`, each column of their model matrix has a row too, such as
#'   `(Covariate) batchB`, whose value is 1 for a tumour of batch B and otherwise 0.
#'
#'   Tabs and line ends in a name become `_`, and a name that a spreadsheet would run as a formula
#'   gets a leading `'`, with a warning. Import the names as text, or a spreadsheet may turn genes
#'   such as MARCH1 into dates.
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
  rows <- sprintf("%s,%s,%.17g", quoted(table$unit), quoted(table$feature), table$weight)
  write_whole(c("unit,feature,weight", rows), file)
  transforms <- layout_field(fit$layout, "transform")
  if (length(transforms) > 0L) {
    inform("The weights apply to transformed values (",
           toString(paste0(if (has_blocks(fit)) paste0(names(transforms), ": "), transforms)),
           "). Pass that on with the file: ?rbmnet gives the formula.",
           if (any(transforms %in% c("logcpm", "rank"))) {
             " It takes all of a sample's features, not only those in the file."
           })
  }
  invisible(file)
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
    terms <- c(terms, paste("(Covariate)", colnames(fit$training$design)[-1L]))
  }
  rows <- data.frame(unit = unit_names(fit), feature = rep(terms, each = fit$nhidden),
                     weight = as.vector(weights))
  rows[rows$weight != 0 | rows$feature == terms[1L], ]
}

# Names that can neither break a line of a file nor run in a spreadsheet.
inert_text <- function(text) {
  text <- iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")
  safe <- sub("^( *[-=+@\"])", "'\\1", gsub("[[:cntrl:]\u0085\u2028\u2029]", "_", text))
  if (any(safe != text)) {
    warn("Names in the file cannot hold tabs or line ends, or begin as a formula does. These ",
         "were changed: ", list_some(encodeString(unique(text[safe != text]), quote = '"')), ".")
  }
  safe
}

check_output_path <- function(file) {
  if (!is.character(file) || length(file) != 1L || is.na(file) || !nzchar(file)) {
    abort("`file` must be one path, not ", describe_value(file), ".")
  }
  if (dir.exists(file) || !dir.exists(dirname(file))) {
    abort("`file` must name a file in a folder that exists, unlike ", file, ".")
  }
  file
}

# Through a neighbouring file, so that a failure leaves what was there.
write_whole <- function(lines, file) {
  force(lines)
  target <- normalizePath(file, mustWork = FALSE)
  draft <- tempfile(".rbmnet-", dirname(target))
  on.exit(unlink(draft))
  failure <- tryCatch({
    writeBin(charToRaw(paste0(lines, "\n", collapse = "")), draft)
    file.rename(draft, target)
    NULL
  }, error = identity, warning = identity)
  if (!is.null(failure)) {
    abort("Could not write ", file, ": ", conditionMessage(failure),
          ". Check the folder's permissions and free space.")
  }
}
