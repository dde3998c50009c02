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
#'   match while any is left, however poor, so judge by `correlation`. Features are matched by name
#'   (see [gene-matching]), and by block if both fits have blocks. A fit of one matrix is compared
#'   with the other's block that has most of its features. Where one fit has a gene twice and the
#'   other once, its two weights are added.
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
  weights <- Map(function(chosen, gene) {
    sum_by_group(gene) %*% (chosen$models[[1L]]$weights * feature_scale(chosen$fit))
  }, both, common_genes(both))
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

# For the features of each of the two fits, a number for each gene that both have, and otherwise NA.
common_genes <- function(both) {
  fits <- lapply(both, `[[`, "fit")
  names <- lapply(fits, function(fit) fit$features$name)
  is_used <- lapply(both, function(chosen) has_weight(chosen$models))
  genes <- lapply(lengths(names), rep, x = NA_integer_)
  for (pair in paired_blocks(fits)) {
    a <- pair[[1L]]
    b <- pair[[2L]]
    forth <- match_features(names[[1L]][a], names[[2L]][b], "`b`", is_used[[1L]][a])
    back <- match_features(names[[2L]][b], names[[1L]][a], "`a`", is_used[[2L]][b], is_quiet = TRUE)
    genes[[1L]][a] <- b[forth]
    genes[[2L]][b] <- b[ifelse(seq_along(b) %in% forth, seq_along(b), forth[back])]
  }
  common <- sort(unique(genes[[1L]]))
  # Any two points lie on a line.
  if (length(common) < 3L) {
    abort("`a` and `b` must have at least 3 features in common, not ", length(common),
          ". Those of `a` are named like ", list_examples(fits[[1L]]$features$label),
          ", and those of `b` like ", list_examples(fits[[2L]]$features$label),
          ". Name them alike, as map_features() does.")
  }
  if (length(common) < min(lengths(names))) {
    inform("Comparing the units over the ", count_of(length(common), "feature"), " in common.")
  }
  lapply(genes, match, common)
}

# The blocks to compare, each as the positions of its features in the two fits.
paired_blocks <- function(fits) {
  columns <- lapply(fits, function(fit) block_columns(fit$features))
  if (has_blocks(fits[[1L]]) && has_blocks(fits[[2L]])) {
    shared <- intersect(names(columns[[1L]]), names(columns[[2L]]))
    return(Map(list, columns[[1L]][shared], columns[[2L]][shared]))
  }
  pairs <- unname(Map(list, columns[[1L]], columns[[2L]]))
  if (length(pairs) == 1L) {
    return(pairs)
  }
  pairs[which.max(vapply(pairs, function(pair) {
    count_matches(fits[[1L]]$features$name[pair[[1L]]], fits[[2L]]$features$name[pair[[2L]]])
  }, 1L))]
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
