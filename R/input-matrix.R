# One block of data, with samples in rows: a double matrix, a dgCMatrix or, for a DelayedMatrix, a
# lazy block (see input-lazy.R).
# `name` is how messages refer to the block, such as "`x`" or "Block `rna` of `x`".

is_sparse <- function(x) {
  methods::is(x, "sparseMatrix")
}

as_block <- function(x, name) {
  if (is.data.frame(x)) {
    x <- frame_as_block(x, name)
  } else if (methods::is(x, "DelayedMatrix")) {
    x <- delayed_as_block(x, name)
  } else if (is_sparse(x)) {
    x <- methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
  } else if (!is_lazy(x)) {
    x <- dense_as_block(x, name)
  }
  if (any(dim(x) == 0L)) {
    abort(name, " must have samples and features, but is ", nrow(x), " x ", ncol(x), ".")
  }
  x
}

transposed_block <- function(x, name) {
  if (methods::is(x, "DelayedMatrix")) {
    return(as_block(DelayedArray::aperm(x), name))
  }
  # Converted first: an error raised while an S4 generic dispatches would lose its class.
  x <- as_block(x, name)
  check_copies(x, 1, paste("Turning", name, "to have samples in rows"))
  Matrix::t(x)
}

delayed_as_block <- function(x, name) {
  if (!DelayedArray::type(x) %in% c("double", "integer", "logical")) {
    abort(name, " must hold numbers, but is a DelayedMatrix of type ", DelayedArray::type(x), ".")
  }
  lazy_block(x)
}

dense_as_block <- function(x, name) {
  if (methods::is(x, "Matrix")) x <- as.matrix(x)
  if (!is.matrix(x)) {
    abort(name, " must be a matrix, a data frame, a container such as a SummarizedExperiment, or ",
          "a named list of them, not ", describe_value(x), ".")
  }
  if (!is.numeric(x) && !is.logical(x)) {
    abort(name, " must hold numbers, but is a ", typeof(x), " matrix. Move identifiers to the row ",
          "names and convert the rest with as.numeric().")
  }
  if (!is.object(x) && is.double(x)) {
    return(x)
  }
  check_copies(x, 1, paste("Converting", name, "to double precision"))
  `attributes<-`(as.double(x), list(dim = dim(x), dimnames = dimnames(x)))
}

frame_as_block <- function(x, name) {
  is_number <- function(column) (is.numeric(column) || is.logical(column)) && NCOL(column) == 1L
  is_valid <- vapply(x, is_number, NA)
  if (!all(is_valid)) {
    abort(name, " must have only numeric or logical columns, unlike ",
          list_some(paste0("`", names(x)[!is_valid], "`")),
          ". Move sample names to the row names, and drop or recode the others.")
  }
  check_copies(x, 2, paste("Converting", name, "to a matrix"))
  samples <- if (.row_names_info(x) > 0L) row.names(x)
  matrix(vapply(x, as.double, numeric(nrow(x))), nrow(x), ncol(x), FALSE, list(samples, names(x)))
}

stored_values <- function(x) {
  if (is_sparse(x)) x@x else x
}

# Unlike range(), min() and max() do not copy the matrix. c(Inf, -Inf) when all is missing.
value_range <- function(x) {
  values <- stored_values(x)
  zero <- if (length(values) < prod(dim(x))) 0
  c(min(values, zero, Inf, na.rm = TRUE), max(values, zero, -Inf, na.rm = TRUE))
}

# In pieces, so that the test makes no copy of a large matrix and most failures come at once.
all_values <- function(x, test) {
  values <- stored_values(x)
  piece <- 1e6
  for (first in seq(1, by = piece, length.out = ceiling(length(values) / piece))) {
    if (!all(test(values[first:min(first + piece - 1, length(values))]), na.rm = TRUE)) {
      return(FALSE)
    }
  }
  TRUE
}

# The first cells that pass `test`, as in "8.3 at [TCGA-A1-A0SD, TP53] and 2 more".
describe_cells <- function(x, test) {
  values <- stored_values(x)
  found <- which(test(values))
  shown <- utils::head(found, 5L)
  at <- if (is_sparse(x)) {
    cbind(x@i[shown] + 1L, findInterval(shown - 1L, x@p))
  } else {
    arrayInd(shown, dim(x))
  }
  along <- function(k) if (is.null(dimnames(x)[[k]])) at[, k] else dimnames(x)[[k]][at[, k]]
  cells <- paste0(signif(values[shown], 7L), " at [", along(1L), ", ", along(2L), "]")
  paste0(toString(cells), if (length(found) > 5L) paste(" and", length(found) - 5L, "more"))
}

# Stops at values that no model can take, and returns the family, detected if it is NULL.
check_block_values <- function(x, name, family = NULL, limits = value_range(x)) {
  largest <- 1e100
  if (limits[1L] < -largest || limits[2L] > largest) {
    abort(name, " must hold finite numbers (of size below 1e100) or NA, but has ",
          describe_cells(x, function(v) abs(v) > largest),
          ". If these come from log(0), use log2(x + 1); if they are unknown, set them to NA.")
  }
  if (is.null(family)) {
    is_binary <- limits[1L] >= 0 && limits[2L] <= 1 && all_values(x, function(v) v == 0 | v == 1)
    return(if (is_binary) "binomial" else "gaussian")
  }
  family <- check_choice(family, "family", names(core_families()))
  ends <- core_families()[[family]]
  if (limits[1L] < ends[1L] || limits[2L] > ends[2L]) {
    abort(name, " must lie between ", ends[1L], " and ", ends[2L], " for the ", family,
          " family, but has ", describe_cells(x, function(v) v < ends[1L] | v > ends[2L]),
          '. For continuous values, fit with `family = "gaussian"`.')
  }
  family
}

# The columns at `index`, with `fill` (0 or NA, for each) where it is NA. Sparse stays sparse.
take_columns <- function(x, index, fill = NA_real_) {
  if (identical(index, seq_len(ncol(x)))) {
    return(x)
  }
  if (is_lazy(x)) {
    return(lazy_columns(x, index, fill))
  }
  if (!is_sparse(x) && !is_on_disk(x)) {
    check_memory(8 * nrow(x) * length(index), "Picking out these features", "Give fewer samples.")
  }
  if (!anyNA(index)) {
    return(x[, index, drop = FALSE])
  }
  if (!is_sparse(x)) {
    x <- x[, index, drop = FALSE]
    x[, is.na(index)] <- rep(fill, each = nrow(x))
    return(x)
  }
  fill <- rep_len(fill, sum(is.na(index)))
  check_memory(12 * nrow(x) * sum(is.na(fill)), "Marking the missing cells of a sparse matrix",
               "Keep only the samples and features that were measured.")
  position <- ncol(x) + 1L + is.na(fill)
  spare <- as_dgc(cbind(0, rep(NA_real_, nrow(x))))
  cbind(x, spare)[, replace(index, is.na(index), position), drop = FALSE]
}

take_rows <- function(x, index) {
  if (identical(index, seq_len(nrow(x)))) {
    return(x)
  }
  if (is_lazy(x)) {
    return(lazy_rows(x, index))
  }
  if (is_sparse(x) && anyNA(index)) {
    transposed <- take_columns(Matrix::t(x), index)
    return(Matrix::t(transposed))
  }
  x[index, , drop = FALSE]
}

replace_columns <- function(x, columns, values) {
  if (!is_sparse(x)) {
    x[, columns] <- values
    return(x)
  }
  index <- replace(seq_len(ncol(x)), columns, ncol(x) + seq_along(columns))
  cbind(x, as_dgc(matrix(values, nrow(x), length(columns))))[, index, drop = FALSE]
}

as_dgc <- function(x) {
  methods::as(methods::as(x, "generalMatrix"), "CsparseMatrix")
}

# The mean and sd (divisor N) of each column's observed values, or NaN. Sparse stays sparse.
weighted_moments <- function(x, weights = rep(1, nrow(x))) {
  bind_scans(scan_columns(x, function(values, columns) {
    found <- summarize_values(values, weights)
    lapply(found[c("center", "scale")], replace, !found$mass > 0, NaN)
  }))
}

# See core_summarize(). `center` and `scale` are of `x` less `design %*% t(effects)`.
summarize_values <- function(x, weights, threads = default_threads(), design = NULL,
                             effects = NULL) {
  if (is.integer(x) || is.logical(x)) x <- x + 0
  data <- list(blocks = list(list(x = x, family = "gaussian", has.offset = FALSE)),
               weights = as.double(weights), offset = numeric())
  if (!is.null(effects)) {
    data$covariates <- list(design = design, trend = effects, bias = NULL, strata = NULL)
  }
  in_core(core_summarize(data, threads))
}
