#' Exact inference under a cardinality limit
#'
#' The hidden layer of a cardinality RBM (Swersky et al., 2012) has the distribution
#' \eqn{p(h \mid a) \propto \exp(a'h)}{p(h | a) ~ exp(a'h)} over the binary states `h` that have an
#' allowed number of units on. These functions give its means, exact draws from it, and the
#' derivative of the means, in time proportional to the number of units times the upper limit.
#'
#' The Jacobian of the means is the covariance matrix of `h`. `cardinality_jvp()` multiplies by it
#' without forming it: `"exact"` differentiates the recursion, and `"difference"` takes the paper's
#' central difference, with a step that moves no input by more than `1e-5`.
#'
#' Inputs in the thousands lose no accuracy. Small means keep their relative accuracy down to
#' `exp(-200)`, and are zero below that. `options(rbmnet.threads)` sets the number of threads, on
#' which no result depends.
#'
#' @param a A numeric matrix of inputs to the hidden units, with a sample in each row. A vector is
#'   one sample. Values must be smaller than `1e100` in size.
#' @param cardinality A whole number `k`, for at most `k` units on, or a range
#'   `c(min = , max = )`, of which either end may be left out. `NULL` is no limit.
#' @param l A numeric matrix or vector of the same shape as `a`: a direction for each sample.
#' @param method `"exact"` or `"difference"`.
#' @return A numeric matrix with a row for each sample, a column for each unit and the names of `a`.
#'   * `cardinality_marginals()`: the probability that each unit is on. The attribute
#'     `"log.normalizer"` holds each sample's log of the sum of `exp(a'h)` over the allowed states.
#'   * `cardinality_sample()`: one draw of zeros and ones for each sample.
#'   * `cardinality_jvp()`: the derivative of each sample's means along its direction.
#' @references Swersky, K., Tarlow, D., Sutskever, I., Salakhutdinov, R., Zemel, R. and Adams, R.
#'   (2012). Cardinality restricted Boltzmann machines. *Advances in Neural Information Processing
#'   Systems* 25.
#' @examples
#' a <- rbind(c(3, 2, 1, 0), c(1000, 999, 998, -1000))
#' cardinality_marginals(a, 2)
#' cardinality_sample(a, c(min = 1, max = 2))
#' cardinality_jvp(a[1, ], c(1, 0, 0, 0), 2)
#' @export
cardinality_marginals <- function(a, cardinality) {
  a <- as_unit_matrix(a, "a")
  limits <- check_cardinality(cardinality, ncol(a))
  # The trellis takes about a second for each 10^9 cells.
  seconds <- length(a) * as.numeric(limits[["max"]]) / 1e9
  means <- marginals_in_pieces(a, limits, if (interactive()) min(nrow(a), floor(seconds)) else 1)
  dimnames(means) <- dimnames(a)
  means
}

# More than one piece shows a progress bar.
marginals_in_pieces <- function(a, limits, count) {
  marginals <- function(inputs) in_core(core_hidden_marginals(inputs, limits, default_threads()))
  if (count <= 1) {
    return(marginals(a))
  }
  pieces <- unname(split(seq_len(nrow(a)), ceiling(seq_len(nrow(a)) * count / nrow(a))))
  parts <- with_bar(TRUE, total = length(pieces), function(show) {
    lapply(pieces, function(rows) {
      on.exit(show())
      marginals(a[rows, , drop = FALSE])
    })
  })
  structure(do.call(rbind, parts), log.normalizer = unlist(lapply(parts, attr, "log.normalizer")))
}

#' @rdname cardinality_marginals
#' @export
cardinality_sample <- function(a, cardinality) {
  a <- as_unit_matrix(a, "a")
  limits <- check_cardinality(cardinality, ncol(a))
  states <- in_core(core_hidden_sample(a, limits, draw_key(), default_threads()))
  dimnames(states) <- dimnames(a)
  states
}

#' @rdname cardinality_marginals
#' @export
cardinality_jvp <- function(a, l, cardinality, method = c("exact", "difference")) {
  a <- as_unit_matrix(a, "a")
  l <- as_unit_matrix(l, "l")
  if (!identical(dim(l), dim(a))) {
    abort("`l` must have the shape of `a`, ", nrow(a), " x ", ncol(a), ", not ", nrow(l), " x ",
          ncol(l), ". Give one direction for each sample.")
  }
  limits <- check_cardinality(cardinality, ncol(a))
  exact <- check_choice(method, "method", c("exact", "difference")) == "exact"
  products <- in_core(core_hidden_jvp(a, l, limits, exact, default_threads()))
  dimnames(products) <- dimnames(a)
  products
}

as_unit_matrix <- function(value, name) {
  if (is.data.frame(value) || methods::is(value, "Matrix")) value <- as.matrix(value)
  if (!is.numeric(value) || length(dim(value)) > 2L) {
    abort("`", name, "` must be a numeric matrix or vector, not ", describe_value(value), ".")
  }
  if (!is.matrix(value)) value <- t(value)
  if (ncol(value) == 0L) abort("`", name, "` must have a column for each unit, but it has none.")
  if (!is.double(value)) storage.mode(value) <- "double"
  largest <- 1e100
  if (!core_all_below(value, largest)) {
    cells <- which(is.na(value) | abs(value) >= largest, arr.ind = TRUE)
    abort("`", name, "` must hold finite numbers, smaller than ", largest, " in size, but has ",
          list_some(sprintf("%g at [%d, %d]", value[cells], cells[, 1L], cells[, 2L])),
          ". Replace those values or drop their rows.")
  }
  value
}

# Returns the integers c(min = , max = ).
check_cardinality <- function(cardinality, nhidden) {
  limits <- c(min = 0L, max = as.integer(nhidden))
  if (is.null(cardinality)) {
    return(limits)
  }
  ends <- cardinality_ends(cardinality)
  for (at in seq_along(ends)) {
    name <- if (length(ends) == 1L) "cardinality" else paste0('cardinality["', ends[at], '"]')
    limits[ends[at]] <- check_count(cardinality[[at]], name, min = as.integer(ends[at] == "max"))
  }
  if (max(limits) > nhidden) {
    abort("`cardinality` cannot exceed the ", count_of(nhidden, "hidden unit"), ", but is ",
          max(limits), ". Lower it or add units.")
  }
  if (limits[["min"]] > limits[["max"]]) {
    abort("The `min` of `cardinality` cannot exceed its `max`, but they are ", limits[["min"]],
          " and ", limits[["max"]], ". Swap them.")
  }
  limits
}

cardinality_ends <- function(cardinality) {
  ends <- names(cardinality)
  if (is.null(ends) && length(cardinality) == 1L) ends <- "max"
  is_named <- length(ends) > 0L && all(ends %in% c("min", "max")) && !anyDuplicated(ends)
  if (!is.numeric(cardinality) || !is_named) {
    abort("`cardinality` must be one number, the most units on at once, or a named range such as ",
          "c(min = 1, max = 3), not ", describe_value(cardinality), ".")
  }
  ends
}
