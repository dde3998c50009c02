#' Name the hidden units
#'
#' Units are `H1`, `H2` and so on until they are named. Every table, plot and file then uses the
#' names, and so does every argument that picks units.
#'
#' @param object A fit from [rbmnet()], a cross-validation, or a network, whose first layer is
#'   meant.
#' @param ... For a cross-validation, `alpha`, `nhidden` and `gamma` pick a setting other than the
#'   best. Each setting has its own units, and so its own names.
#' @param value A character vector with a distinct name for each unit or, to rename only some, named
#'   by their present names, as in `c(H2 = "basal")`. `NULL` restores `H1`, `H2` and so on.
#' @return `unitnames()` returns a character vector. A new fit, as from [update()], has new units
#'   and does not keep the names.
#' @seealso [enrich()] and [associate()], to find out what a unit is, and [flip_units()] to turn
#'   one round.
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 3, lambda = 0.1)
#' unitnames(fit) <- c(H1 = "first")
#' unitnames(fit)[3] <- "last"
#' signatures(fit, n = 1)
#' @export
unitnames <- function(object, ...) {
  if (inherits(object, "dbnet")) object <- check_network(object)$pretrained[[1L]]
  unit_names(select_fit(object, ...))
}

#' @rdname unitnames
#' @export
`unitnames<-` <- function(object, ..., value) {
  present <- unitnames(object, ...)
  value <- unless_null(value, check_unit_names, present)
  if (inherits(object, "dbnet")) {
    return(rename_first_layer(check_network(object), value))
  }
  change_fit(object, ..., change = function(fit) {
    fit$unit.names <- value
    fit
  })
}

# A fit after `change()`, or a cross-validation with the fit of one setting changed.
change_fit <- function(object, ..., change) {
  if (!inherits(object, "cv.rbmnet")) {
    return(change(check_fit(object)))
  }
  object <- check_cv(object)
  position <- setting_position(object$grid, best_curve(object$grid, ...))
  if (is.null(object$other.fits[[position]])) {
    object$rbmnet.fit <- change(object$rbmnet.fit)
  } else {
    object$other.fits[[position]] <- change(object$other.fits[[position]])
  }
  object
}

check_unit_names <- function(value, present) {
  if (is.factor(value)) value <- stats::setNames(as.character(value), names(value))
  if (!is.character(value)) {
    abort("Unit names must be a character vector, not ", describe_value(value), ".")
  }
  if (!is.null(names(value))) {
    value <- replace(present, match_unit_names(names(value), "value", present), value)
  }
  if (length(value) != length(present)) {
    abort("There must be a name for each of the ", count_of(length(present), "unit"), ", not ",
          length(value), '. To rename only some, name them, as in c(H1 = "basal").')
  }
  is_wrong <- is.na(value) | !nzchar(value) | duplicated(value)
  if (any(is_wrong)) {
    abort("Unit names must be distinct, and neither empty nor NA, unlike ",
          list_some(encodeString(unique(value[is_wrong]), quote = '"')), ".")
  }
  as.vector(value)
}

# The first layer's units are the second layer's features.
rename_first_layer <- function(net, value) {
  net$pretrained[[1L]]$unit.names <- value
  if (length(net$pretrained) > 1L) {
    above <- net$pretrained[[2L]]
    names <- unit_names(net$pretrained[[1L]])
    labels <- if (has_blocks(above)) paste0(above$features$block, ":", names) else names
    net$pretrained[[2L]]$features[c("symbol", "name", "label")] <- list(names, names, labels)
  }
  net
}
