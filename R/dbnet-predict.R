#' Predictions and weights of a deep network
#'
#' @inheritParams predict.rbmnet
#' @param object A network from [dbnet()].
#' @param newx New samples, in any form that `x` may take, or one named vector. Features are matched
#'   by name, as in [predict.rbmnet()]. A missing value counts as its feature's training mean.
#' @param type A string:
#'   * `"link"`: the input to the output layer: log odds of the second class, a score for each
#'     class, the predicted number, or the log relative hazard.
#'   * `"response"`: the probability of the second class or of each class, the predicted number, or
#'     the relative hazard.
#'   * `"class"`: the most probable class.
#'   * `"hidden"`: the means of a hidden layer's units.
#' @param layer A layer, by its whole number from 1 upwards, or `"output"`. `coef()` takes the first
#'   by default. `predict()` takes the last, or for `"hidden"` the last hidden one. Of a hidden
#'   layer, as in a network without `y`, `"link"` gives the units' inputs and `"response"` their
#'   means.
#' @param ... Must be empty.
#'
#' @return `predict()` returns a numeric matrix with a row for each sample and a column for each
#'   output or unit, or for `"class"` a factor named by sample.
#'
#'   `coef()` returns a `dgCMatrix` with a column for each unit of the layer. Its rows are
#'   `(Intercept)` and then the layer's inputs, so that `cbind(1, inputs) %*% coef(object, layer)`
#'   is the layer's link. The first layer's weights are on the scale of `x`, after any `transform`,
#'   and its Gaussian inputs are less the effects of any `covariates`.
#' @examples
#' x <- tcga_laml$expression[, 1:100]
#' npm1 <- ifelse(tcga_laml$mutations[, "NPM1"] == 1, "mutated", "wild type")
#' set.seed(1)
#' net <- dbnet(x[-(1:5), ], npm1[-(1:5)], layers = c(6, 3))
#' predict(net, x[1:5, ], type = "class")
#' predict(net, x[1:5, ], type = "hidden", layer = 1)
#' coef(net, "output")
#' @export
predict.dbnet <- function(object, newx = NULL, type = c("link", "response", "class", "hidden"),
                          layer = NULL, ..., absent = c("error", "missing", "zero"),
                          rescale = FALSE, assay = NULL, newcovariates = NULL,
                          transformed = FALSE) {
  check_dots_empty(...)
  object <- check_network(object)
  fit <- first_machine(object)
  type <- check_choice(type, "type", c("link", "response", "class", "hidden"))
  depth <- check_layer(layer, object, type == "hidden")
  is_output <- depth > length(object$pretrained)
  if (type == "class" && (!is_output || is.null(object$classes))) {
    abort('`type = "class"` is for the output of a network that was trained on classes. Use ',
          '"link", "response" or "hidden".')
  }
  input <- prepare_newx(list(fit = fit, models = fit$models, lambda = 0), newx, NULL, absent,
                        rescale, assay, newcovariates = newcovariates, transformed = transformed)
  result <- forward_layers(object$layers[seq_len(depth)], input, fit, default_threads())
  values <- result[[if (type == "link") "link" else "values"]]
  dimnames(values) <- list(input$samples, layer_names(object, depth))
  if (is_output && type != "link") from_output_link(values, object, type) else values
}

#' @rdname predict.dbnet
#' @export
coef.dbnet <- function(object, layer = 1, ...) {
  check_dots_empty(...)
  object <- check_network(object)
  fit <- first_machine(object)
  depth <- check_layer(layer, object)
  own <- object$layers[[depth]]
  coefficients <- Matrix::drop0(rbind(as_dgc(t(own$bias)), own$weights))
  inputs <- if (depth == 1L) fit$features$label else layer_names(object, depth - 1L)
  dimnames(coefficients) <- list(c("(Intercept)", inputs), layer_names(object, depth))
  coefficients
}

# Serves signatures(), write_gmt() and enrich(), the callers that take `n`. Others need a true
# machine. The default fitted() and residuals() would return NULL, so they are sent here too.
#' @rawNamespace S3method(fitted, dbnet, fitted.rbmnet)
#' @rawNamespace S3method(residuals, dbnet, residuals.rbmnet)
#' @rawNamespace S3method(augment, dbnet, augment.rbmnet)
#' @export
select_path.dbnet <- function(object, s, ..., known) { # nolint: object_name_linter.
  if (!"n" %in% known) {
    abort("This needs a fit from rbmnet(), not a network. The first layer as it was before ",
          "fine-tuning is one: `object$pretrained[[1]]`.")
  }
  if (!is.null(s)) abort("`s` picks a lambda of a path, and a network has one. Leave it out.")
  object <- check_network(object)
  fit <- first_machine(object)
  select_path(object$pretrained[[1L]], s, ..., known = known)
  list(fit = fit, s = s)
}

# The first layer's fit, with the network's own weights. It need not pass check_fit(): fine-tuning
# gives a linear unit weights from binomial features too.
first_machine <- function(net) {
  fit <- net$pretrained[[1L]]
  fit$models[[1L]][c("weights", "hidden.bias")] <- net$layers[[1L]][c("weights", "bias")]
  fit
}

check_layer <- function(layer, net, hidden_only = FALSE) {
  count <- length(if (hidden_only) net$pretrained else net$layers)
  has_output <- count > length(net$pretrained)
  if (is.null(layer) || (has_output && identical(layer, "output"))) {
    return(count)
  }
  if (!is.numeric(layer) || length(layer) != 1L || !layer %in% seq_len(count)) {
    abort("`layer` must be a whole number from 1 to ", count, if (has_output) ', or "output"',
          ", not ", describe_value(layer), ".")
  }
  as.integer(layer)
}

layer_names <- function(net, depth) {
  if (depth <= length(net$pretrained)) {
    return(unit_names(net$pretrained[[depth]]))
  }
  switch(net$family, multinomial = net$classes, binomial = net$classes[2L], "y")
}

from_output_link <- function(link, net, type) {
  scores <- if (net$family == "binomial") cbind(numeric(nrow(link)), link) else link
  top <- max.col(scores, "first")
  if (type == "class") {
    return(stats::setNames(factor(net$classes[top], net$classes), rownames(link)))
  }
  switch(net$family, gaussian = link, cox = exp(link), binomial = 1 / (1 + exp(-link)),
         multinomial = proportions(exp(link - link[cbind(seq_along(top), top)]), 1L))
}

# The core sees (x - center) / scale, and a missing value as zero.
network_data <- function(input, fit, scale = rep(1, length(fit$center))) {
  c(as_core_data(with_eligible_values(input, fit)),
    list(center = replace(fit$center, is.na(fit$center), 0), scale = scale))
}

# Not a matrix product, whose last bit would depend on R's BLAS.
mean_input <- function(weights, data) {
  colSums(weights * data$center)
}

core_layers <- function(layers, data) {
  for (depth in seq_along(layers)) layers[[depth]]$weights <- as.matrix(layers[[depth]]$weights)
  layers[[1L]]$bias <- layers[[1L]]$bias + mean_input(layers[[1L]]$weights, data)
  layers[[1L]]$weights <- layers[[1L]]$weights * data$scale
  layers
}

# list(link, values) of the last of the layers.
forward_layers <- function(layers, input, fit, threads) {
  data <- network_data(input, fit)
  in_core(core_network_forward(core_layers(layers, data), data, threads))
}
