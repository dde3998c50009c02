#' Which units recur in another fit?
#'
#' Pairs the units of two fits one to one, for example those of two cohorts, by the correlation of
#' their standardised weights over the features that both have.
#'
#' @param a,b Fits from [rbmnet()], or cross-validations.
#' @param s One lambda for both, or a vector or list of one for each: numbers or, for a
#'   cross-validation, `"lambda.min"` or `"lambda.1se"`. `NULL` is the last lambda of a path, and
#'   `"lambda.1se"` of a cross-validation.
#' @param ... Options that choose the model in both, such as `gamma`.
#'
#' @details The pairs have the greatest total absolute correlation. Every unit with weights gets a
#'   match while any is left, however poor, so judge by `correlation`. Features are matched by name,
#'   and by block if both fits have blocks. A fit of one matrix is compared with the other's block
#'   that has most of its features.
#'
#' @return A data frame with a row for each unit of `a`: `unit`, `match` (a unit of `b`) and
#'   `correlation`, which is negative if one unit is the other turned round. Both are `NA` for a
#'   unit that has no weights on the common features, or for which no match is left.
#' @seealso [stability.rbmnet()], which does this for subsamples of one cohort.
#' @examples
#' x <- tcga_laml$expression
#' first <- rbmnet(x[1:85, ], nhidden = 4, lambda = 0.1)
#' second <- rbmnet(x[86:170, ], nhidden = 4, lambda = 0.1)
#' match_units(first, second)
#' @export
match_units <- function(a, b, s = NULL, ...) {
  if (missing(a) || missing(b)) abort("match_units() needs two fits, `a` and `b`.")
  if (!is.null(s) && (!is.vector(s) || !length(s) %in% 1:2)) {
    abort("`s` must be one lambda, or one for each fit, not ", describe_value(s), ".")
  }
  s <- if (is.null(s)) list(NULL, NULL) else rep_len(as.list(s), 2L)
  both <- list(compared_model(a, "a", s[[1L]], ...), compared_model(b, "b", s[[2L]], ...))
  weights <- Map(function(chosen, rows) {
    (chosen$models[[1L]]$weights * feature_scale(chosen$fit))[rows, , drop = FALSE]
  }, both, common_features(both[[1L]]$fit, both[[2L]]$fit))
  live <- lapply(weights, function(own) which(Matrix::colSums(abs(own)) > 0))
  correlation <- unit_similarity(weights[[1L]], weights[[2L]], is_centred = TRUE)
  partner <- rep(NA_integer_, nrow(correlation))
  pairs <- best_pairs(abs(correlation[live[[1L]], live[[2L]], drop = FALSE]))
  partner[live[[1L]]] <- live[[2L]][pairs]
  data.frame(unit = unit_names(both[[1L]]$fit), match = unit_names(both[[2L]]$fit)[partner],
             correlation = correlation[cbind(seq_along(partner), partner)])
}

compared_model <- function(object, name, s, ..., gamma = NULL) {
  if (!inherits(object, c("rbmnet", "cv.rbmnet"))) {
    abort("`", name, "` must be a fit from rbmnet() or cv.rbmnet(), not ", describe_value(object),
          ".")
  }
  path <- select_path(object, s, ..., gamma = gamma, known = c("s", "gamma"))
  select_models(path$fit, last_unless_given(path), gamma = gamma, single = "match_units()")
}

# The positions in each fit of the features that both have.
common_features <- function(a, b) {
  keys <- list(feature_keys(a, b), feature_keys(b, a))
  common <- intersect(keys[[1L]][!is.na(keys[[1L]])], keys[[2L]])
  # Any two points lie on a line.
  if (length(common) < 3L) {
    abort("`a` and `b` must have at least 3 features in common, not ", length(common),
          ". Those of `a` are named like ", list_examples(a$features$label),
          ", and those of `b` like ", list_examples(b$features$label), ". Name them alike.")
  }
  if (length(common) < min(lengths(keys))) {
    inform("Comparing the units over the ", count_of(length(common), "feature"), " in common.")
  }
  lapply(keys, function(key) match(common, key))
}

feature_keys <- function(fit, other) {
  features <- fit$features
  if (!has_blocks(fit) || has_blocks(other)) {
    return(features$label)
  }
  shared <- table(features$block[features$name %in% other$features$name])
  replace(features$name, features$block != names(which.max(shared)), NA)
}

# The cosine of each column of `weights` with each of `other` or, centred, their correlation.
unit_similarity <- function(weights, other, is_centred) {
  centre <- function(w) is_centred * Matrix::colSums(w) / sqrt(nrow(w))
  norms <- function(w) sqrt(pmax(Matrix::colSums(w^2) - centre(w)^2, 1e-200))
  products <- as.matrix(Matrix::crossprod(weights, other)) - outer(centre(weights), centre(other))
  pmax(pmin(products / outer(norms(weights), norms(other)), 1), -1)
}

# For each row its own column, at the greatest total similarity; NA once the columns run out.
best_pairs <- function(similarity) {
  size <- max(dim(similarity))
  if (size == 0L) {
    return(integer())
  }
  cost <- matrix(1, size, size)
  cost[seq_len(nrow(similarity)), seq_len(ncol(similarity))] <- 1 - similarity
  column <- as.integer(clue::solve_LSAP(cost))[seq_len(nrow(similarity))]
  replace(column, column > ncol(similarity), NA)
}
