#' Do the units hold in another cohort?
#'
#' Says for each unit how much of it a new cohort has measured, and whether its features still rise
#' and fall together there. It needs no outcome, and the cohort may be from another platform.
#'
#' @inheritParams signatures
#' @inheritParams predict.rbmnet
#' @param object A fit from [rbmnet()], a cross-validation, or a network, whose first layer is used.
#' @param newx The new cohort, in any form that [rbmnet()] takes and on any scale. Give all its
#'   features, not only the units', since the others show what chance gives. They are matched as
#'   [gene-matching] describes.
#' @param n The most features of each unit to use, strongest first, a whole number. `NULL` uses all
#'   with non-zero weights.
#' @param nperm The number of random sets of features for each unit, a whole number. The smallest
#'   p-value is `1 / (nperm + 1)`.
#' @param transformed `TRUE` to take the values of `newx` as they are. Otherwise counts, unlogged
#'   abundances and betas are first logged, so that a few large values do not decide.
#'
#' @details A unit's *coherence* is the mean correlation between two of its features in `newx`, with
#'   the sign turned where their weights have opposite signs. It is near 0 if the features have
#'   nothing in common there. Pairs count by the number of samples in which both were measured, and
#'   features that do not vary are left out. Covariates are not removed, so a batch that moves the
#'   features together adds to it.
#'
#'   The p-value is the share of random sets, with as many features from each block of `newx` and
#'   the same signs, that are as coherent. The sets are the same on every run, and your own random
#'   numbers are left alone. Of more than 20,000 features, a random part is read.
#'
#'   Use a cohort that had no part in the fit: on its own data every unit is coherent. A short
#'   signature, from [shorten()] or `n`, is a sharper test than thousands of small weights.
#'
#' @return A data frame with a row for each unit:
#'   * `unit`, and `nfeatures`, its number of features;
#'   * `nmeasured`: how many of these `newx` has a value for;
#'   * `coverage`: their share of the unit's absolute standardised weights;
#'   * `coherence`, `p.value` and `p.adjusted` (Benjamini and Hochberg's false discovery rate).
#'     These are `NA` if fewer than two of the features vary in `newx`.
#' @seealso [map_features()] if the cohort has other identifiers, [associate()] to test the units
#'   against its outcomes, and [match_units()] to compare with its own fit.
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x[1:85, ], nhidden = 4, lambda = 0.1)
#'
#' # The other patients, on a platform that has every second gene.
#' validate_units(fit, x[86:170, c(TRUE, FALSE)], n = 50)
#' @export
validate_units <- function(object, newx, s = NULL, ..., n = NULL, nperm = 1999, transformed = FALSE,
                           assay = NULL, gamma = NULL, exact = FALSE, x = NULL) {
  chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x,
                          single = "validate_units()")
  nperm <- check_count(nperm, "nperm", max = 1e6)
  transformed <- check_flag(transformed, "transformed")
  live_units(chosen, "validate")
  fit <- chosen$fit
  table <- signature_table(fit, chosen$models[[1L]], n, "label")
  feature <- match(table$feature, fit$features$label)
  unit <- factor(table$unit, unit_names(fit))
  model <- list(weights = Matrix::sparseMatrix(feature, as.integer(unit), x = table$weight,
                                               dims = c(nrow(fit$features), fit$nhidden)))
  cohort <- validation_cohort(fit, if (!missing(newx)) newx, has_weight(list(model)), assay,
                              transformed)
  column <- cohort$column[feature]
  # Copies of a gene that share a column count once, with the sign of their sum.
  signs <- lapply(split(seq_along(unit), unit), function(rows) {
    rows <- rows[cohort$varies[column[rows]] %in% TRUE]
    sums <- rowsum(table$std.weight[rows], column[rows])
    list(column = as.integer(rownames(sums)), sign = ifelse(as.vector(sums) < 0, -1, 1))
  })
  report_few_others(signs, cohort)
  is_long <- as.double(nrow(table)) * ncol(cohort$values) * nperm > 5e9
  tests <- with_bar(interactive() && is_long, total = length(signs), function(show) {
    t(vapply(unname(signs), function(own) {
      on.exit(show())
      with_own_seed(test_coherence(own$column, own$sign, cohort, nperm))
    }, numeric(2L)))
  })
  data.frame(unit = levels(unit), nfeatures = tabulate(unit, fit$nhidden),
             nmeasured = tabulate(unit[!is.na(column)], fit$nhidden),
             coverage = unit_coverage(fit, model, !is.na(cohort$column)), coherence = tests[, 1L],
             p.value = tests[, 2L], p.adjusted = stats::p.adjust(tests[, 2L], "BH"))
}

with_own_seed <- function(code) {
  withr::with_seed(1L, code, .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion",
                   .rng_sample_kind = "Rejection")
}

# Random sets are drawn from no more features than this, or four times those that the units have.
most_drawn_features <- 20000L

# The columns of `newx` that the tests need, as standardized_features() gives them, with
#   column  for each of the fit's features, its place among these, or NA if it has no value
#   block   for each of these, its block
#   pool    for each block, the places of those from which random sets are drawn
validation_cohort <- function(fit, newx, needed, assay, transformed) {
  layout <- if (transformed) lapply(fit$layout, without_transform) else fit$layout
  sources <- newx_blocks(fit, newx, assay, "newx", layout)
  features <- block_columns(fit$features)[names(sources)]
  parts <- Map(function(source, block, own) {
    title <- block_title("newx", block, has_blocks(fit))
    index <- match_columns(source$x, layout[[block]], fit$features$name[own], title, needed[own])
    index[!needed[own]] <- NA
    # In the order of their names, so that the order of the columns does not matter.
    pool <- order(valid_text(column_symbols(source$x)), method = "radix")
    most <- max(most_drawn_features, 4L * sum(needed[own]))
    if (length(pool) > most) pool <- pool[with_own_seed(sample.int(length(pool), most))]
    read <- sort(unique(c(pool, index)))
    source$x <- take_columns(source$x, read)
    if (transformed) check_block_values(source$x, title, "gaussian")
    list(x = if (transformed) source$x else logged_block(source, title),
         column = match(index, read), pool = match(pool, read))
  }, sources, names(sources), features)

  blocks <- join_blocks(lapply(parts, `[[`, "x"), "newx", newx)$blocks
  if (nrow(blocks[[1L]]) < 3L) {
    abort("`newx` must have at least 3 samples for correlations, not ", nrow(blocks[[1L]]), ".")
  }
  widths <- vapply(blocks, ncol, 1L)
  places <- function(field) Map(`+`, lapply(parts, `[[`, field), cumsum(widths) - widths)
  cohort <- standardized_features(Reduce(cbind, blocks))
  column <- replace(rep(NA_integer_, length(needed)), unlist(features), unlist(places("column")))
  c(cohort, list(column = replace(column, cohort$count[column] %in% 0, NA),
                 block = rep(seq_along(widths), widths),
                 pool = lapply(places("pool"), function(pool) pool[cohort$varies[pool]])))
}

# Features by samples: `values` less `shift` are z-scores, and 0 where a value is `missing`. The
# shift is kept apart only so that sparse data stay sparse. `count` is each one's number of values.
standardized_features <- function(x) {
  check_memory(32 * length(stored_values(x)), "Comparing the features of `newx`",
               "Give fewer samples or features.")
  moments <- lapply(weighted_moments(x), unname)
  values <- Matrix::t(x)
  missing <- if (anyNA(values)) as_dgc(Matrix::drop0(is.na(values) + 0))
  count <- ncol(values) - if (is.null(missing)) numeric(ncol(x)) else Matrix::rowSums(missing)
  varies <- count >= 3L & moments$scale > 1e-12 * abs(moments$center)
  center <- ifelse(varies, moments$center, 0)
  stretch <- ifelse(varies, 1 / moments$scale, 0)
  if (is_sparse(values)) {
    row <- values@i + 1L
    values@x <- ifelse(is.na(values@x), center[row], values@x) * stretch[row]
  } else {
    values <- (values - center) * stretch
    values <- methods::new("dgeMatrix", x = as.vector(replace(values, is.na(values), 0)),
                           Dim = dim(values))
  }
  list(values = values, shift = center * stretch * is_sparse(x), missing = missing,
       count = unname(count), varies = unname(varies))
}

report_few_others <- function(signs, cohort) {
  is_most <- vapply(signs, function(own) length(own$column) > sum(lengths(cohort$pool)) / 2, NA)
  if (any(is_most)) {
    inform("Over half of the features of `newx` are in ", list_some(names(signs)[is_most]),
           ", so random sets are much like the unit, and its p-value has little power. Give ",
           "`newx` with all its features, or test the strongest with `n`.")
  }
}

# The coherence of the features at `columns`, and its p-value.
test_coherence <- function(columns, signs, cohort, nperm) {
  observed <- if (length(columns) > 1L) coherence(cbind(columns), signs, cohort)
  if (!isTRUE(is.finite(observed))) {
    return(c(NA_real_, NA_real_))
  }
  by_block <- order(cohort$block[columns], signs)
  sizes <- tabulate(cohort$block[columns], length(cohort$pool))
  draw <- function(...) {
    unlist(Map(function(pool, size) pool[sample.int(length(pool), size)], cohort$pool, sizes),
           use.names = FALSE)
  }
  # In batches of a million cells, which bounds the memory and lets the user interrupt.
  batch <- ceiling(seq_len(nperm) * (max(length(columns), ncol(cohort$values)) / 1e6))
  random <- unlist(lapply(split(seq_len(nperm), batch), function(own) {
    coherence(vapply(own, draw, columns), signs[by_block], cohort)
  }))
  random <- random[is.finite(random)]
  c(max(min(observed, 1), -1), (1 + sum(random >= observed - 1e-10)) / (1 + length(random)))
}

# The coherence of each column of `sets`. With z a sample's signed z-scores on a set, the sum of
# z_i z_j over its pairs is (sum z)^2 - sum z^2, so no matrix of correlations is needed. Over the
# samples, each feature's z^2 add up to its count.
coherence <- function(sets, signs, cohort) {
  signed <- Matrix::sparseMatrix(as.vector(sets), as.vector(col(sets)), x = rep(signs, ncol(sets)),
                                 dims = c(nrow(cohort$values), ncol(sets)))
  sum_over <- function(values) as.matrix(Matrix::crossprod(signed, values))
  sums <- sum_over(cohort$values) - as.vector(sum_over(cohort$shift))
  measured <- array(nrow(sets), dim(sums))
  if (!is.null(cohort$missing)) {
    measured <- measured - as.matrix(Matrix::crossprod(abs(signed), cohort$missing))
  }
  (rowSums(sums^2) - colSums(array(cohort$count[sets], dim(sets)))) /
    rowSums(measured * (measured - 1))
}
