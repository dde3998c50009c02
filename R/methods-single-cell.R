#' Hidden units as a reduced dimension
#'
#' Fits [rbmnet()] to a SingleCellExperiment and stores the units' scores (their links) in it, as
#' `runPCA()` of scater does with principal components. scater's plots then take `dimred = "RBM"`.
#'
#' @param x A SingleCellExperiment.
#' @param ... Arguments of [rbmnet()] or, when it cross-validates, of [cv.rbmnet()]. With one
#'   `lambda` there is one fit. Otherwise lambda is chosen by cross-validation.
#' @param name The name of the reduced dimension, a string.
#' @param assay The name or number of the assay to fit. `NULL` takes `logcounts` if it is there, as
#'   [rbmnet()] does.
#' @param s The lambda to score at, a number, which saves the cross-validation; or the string
#'   `"lambda.min"` or `"lambda.1se"`. `NULL` is `"lambda.1se"`, or the one `lambda`.
#'
#' @return `x`, with a matrix of cells by units in `reducedDim(x, name)`. The matrix has the
#'   attributes `rotation` (the weights, as a sparse matrix of features by units), `percentVar`
#'   (100 times the shares of [summary.rbmnet()]), `fit` (the fit or cross-validation) and `lambda`.
#' @examplesIf nzchar(system.file(package = "SingleCellExperiment"))
#' \donttest{
#' sce <- SingleCellExperiment::SingleCellExperiment(list(logcounts = t(tcga_laml$expression)))
#' sce <- runRBM(sce, nhidden = 4, lambda = 0.1)
#' head(SingleCellExperiment::reducedDim(sce, "RBM"))
#' }
#' @export
runRBM <- function(x, ..., name = "RBM", # nolint: object_name_linter.
                   assay = NULL, s = NULL) {
  require_package("SingleCellExperiment", "runRBM()")
  if (missing(x) || !methods::is(x, "SingleCellExperiment")) {
    abort("`x` must be a SingleCellExperiment. For other data, use rbmnet() and predict().")
  }
  name <- check_string(name, "name")
  given <- list(...)
  is_chosen <- is.numeric(s) || (is.null(s) && length(given[["lambda"]]) == 1L)
  if (!is.null(s) && !is_chosen) s <- check_choice(s, "s", c("lambda.1se", "lambda.min"))
  if (is.numeric(s)) s <- check_number(s, "s", 0)
  fit <- do.call(if (is_chosen) rbmnet else cv.rbmnet, c(list(x, assay = assay), given))
  known <- given[is_named_in(given, c("offset", "covariates"))]
  if (!any(rapply(list(known$offset), is.numeric))) known$offset <- NULL
  names(known) <- sprintf("new%s", names(known))
  s <- unname(select_models(fit, s)$lambda)
  scores <- do.call(predict, c(list(fit, x, s), known))
  SingleCellExperiment::reducedDim(x, name) <- structure(
    scores, rotation = coef(fit, s)[-1L, , drop = FALSE],
    percentVar = 100 * summary(fit, s)$units$share, fit = fit, lambda = s
  )
  x
}
