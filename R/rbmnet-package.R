#' @aliases rbmnet-package NULL
#' @keywords internal
#' @useDynLib rbmnet, .registration = TRUE
#' @importFrom Rcpp sourceCpp
#' @importClassesFrom Matrix dgCMatrix
"_PACKAGE"
