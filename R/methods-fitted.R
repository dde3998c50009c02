#' @importFrom generics augment
#' @export
generics::augment

#' Fitted values, residuals and scores beside the data
#'
#' `fitted()` is the reconstruction of [predict.rbmnet()], and `residuals()` is the data less that.
#' `augment()` adds the units' scores to the data. A fit keeps no copy of its data, so each must be
#' given samples, which may be those of the fit.
#'
#' @inheritParams associate
#' @param object,x A fit from [rbmnet()], or a cross-validation.
#' @param newx,newdata The samples, as for [predict.rbmnet()]. A data frame in `newdata` may have
#'   other columns too, of any type, and supplies the fit's covariates unless `newcovariates` does.
#' @param type The scores to add, a string: `"link"`, `"response"` or `"state"`, as in
#'   [predict.rbmnet()].
#'
#' @return `fitted()` and `residuals()` return a matrix of samples by features, on the scale of the
#'   fit's `transform`. A missing value has a fitted value, and its residual is `NA`.
#'
#'   `augment()` returns a data frame with a row for each sample: `.rownames` if the samples have
#'   names, the columns of `newdata` if it is a data frame or an ordinary matrix, and a column for
#'   each unit, such as `.H1`.
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 3, lambda = 0.1)
#' residuals(fit, x)[1:3, 1:4]
#'
#' scored <- augment(fit, cbind(tcga_laml$clinical, x))
#' boxplot(.H1 ~ risk, scored)
#' @importFrom stats fitted
#' @export
fitted.rbmnet <- function(object, newx = NULL, s = NULL, ...) {
  samples <- select_samples(object, newx, s, list(...), "fitted()", use = "visible")
  predict_visible(samples$chosen, samples$input)
}

#' @rdname fitted.rbmnet
#' @importFrom stats residuals
#' @export
residuals.rbmnet <- function(object, newx = NULL, s = NULL, ...) {
  samples <- select_samples(object, newx, s, list(...), "residuals()", use = "score")
  predict_visible(samples$chosen, samples$input, as_residuals = TRUE)
}

#' @rdname fitted.rbmnet
#' @export
augment.rbmnet <- function(x, newdata = NULL, s = NULL, ...,
                           type = c("link", "response", "state")) {
  type <- check_choice(type, "type", c("link", "response", "state"))
  given <- if (is.data.frame(newdata)) {
    split_newdata(newdata, x, list(...))
  } else {
    list(newx = newdata, dots = list(...))
  }
  samples <- select_samples(x, given$newx, s, given$dots, "augment()", c("newdata", "type"),
                            argument = "newdata")
  scores <- predict_hidden(samples$chosen, samples$input, type,
                           reported_units(samples$chosen, FALSE))
  table <- if (is.data.frame(newdata) || is.matrix(newdata)) {
    as.data.frame(newdata)
  } else {
    data.frame(row.names = seq_len(nrow(scores)))
  }
  if (!is.null(rownames(scores)) && !".rownames" %in% names(table)) {
    table <- cbind(.rownames = rownames(scores), table)
  }
  table[paste0(".", colnames(scores))] <- as.data.frame(unname(scores))
  table
}

# list(newx, dots): the columns that can be features, and the options with the table's covariates.
split_newdata <- function(newdata, object, dots) {
  fit <- if (inherits(object, "cv.rbmnet")) object[["rbmnet.fit"]] else object
  wanted <- if (inherits(fit, "rbmnet")) names(fit$covariates$coding$variables)
  if (length(wanted) > 0L && all(wanted %in% names(newdata)) && is.null(dots[["newcovariates"]])) {
    # Without row names, since the rows are the samples' own.
    dots$newcovariates <- list2DF(as.list(newdata)[wanted])
  }
  is_number <- vapply(newdata, function(column) {
    (is.numeric(column) || is.logical(column)) && NCOL(column) == 1L
  }, NA)
  is_covariate <- names(newdata) %in% wanted
  if (any(is_covariate)) is_covariate <- is_covariate & !names(newdata) %in% fit$features$label
  list(newx = newdata[is_number & !is_covariate], dots = dots)
}
