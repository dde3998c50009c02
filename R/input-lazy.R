# A lazy block is a matrix whose values are made only when they are asked for, a part at a time:
# data on disk, or sparse data that a step would make dense. It is a list of
#   source         a DelayedMatrix, a matrix in memory, or another lazy block
#   step           NULL, or a function(values, rows, columns) to apply to those cells of the source
#   is.rowwise     whether the step needs whole rows
#   rows, columns  its own, as positions in the source. NA is a row of NA, or a column of `fill`.
#   room           the cells that a pass may hold beside one block: what the fit will need anyway
# take_rows() and take_columns() keep it lazy. `[` and in_memory() read it.

lazy_block <- function(source, step = NULL, is.rowwise = FALSE) {
  structure(list(source = source, step = step, is.rowwise = is.rowwise,
                 room = if (is_lazy(source)) source$room else 0,
                 rows = seq_len(nrow(source)), columns = seq_len(ncol(source)),
                 fill = numeric(ncol(source)), names = list(rownames(source), colnames(source))),
            class = "rbmnet_lazy")
}

is_lazy <- function(x) {
  inherits(x, "rbmnet_lazy")
}

has_lazy_blocks <- function(input) {
  any(vapply(input$blocks, is_lazy, NA))
}

is_on_disk <- function(x) {
  if (is_lazy(x)) is_on_disk(x$source) else methods::is(x, "DelayedMatrix")
}

#' @export
dim.rbmnet_lazy <- function(x) {
  c(length(x$rows), length(x$columns))
}

#' @export
dimnames.rbmnet_lazy <- function(x) {
  x$names
}

#' @export
`dimnames<-.rbmnet_lazy` <- function(x, value) {
  x$names <- value
  x
}

#' @export
`[.rbmnet_lazy` <- function(x, i = TRUE, j = TRUE, drop = TRUE) {
  part <- in_memory(take_columns(take_rows(x, seq_len(nrow(x))[i]), seq_len(ncol(x))[j]))
  if (drop) part[, ] else part
}

#' @export
anyNA.rbmnet_lazy <- function(x, recursive = FALSE) {
  any(unlist(scan_columns(x, function(values, columns) anyNA(values))))
}

lazy_rows <- function(x, index) {
  x$rows <- x$rows[index]
  x$names[1L] <- list(x$names[[1L]][index])
  x
}

lazy_columns <- function(x, index, fill) {
  x$fill <- replace(x$fill[index], is.na(index), fill)
  x$columns <- x$columns[index]
  x$names[2L] <- list(x$names[[2L]][index])
  x
}

# To read, turn and transform a part of a file takes about this many copies of it.
copies_of_part <- 4

# Positions from 1 to `count`, in runs of which each has a part's worth of cells. For a file, the
# copies of a part fit in one of DelayedArray's blocks, and its `room`. In memory there are at most
# 50 parts, since each cut of a sparse matrix takes a pass over it.
part_positions <- function(x, count, cells_each) {
  cells <- if (is_on_disk(x)) {
    block <- DelayedArray::getAutoBlockLength("double")
    limit <- if (!is.null(getOption("rbmnet.memory"))) memory_limit() / 8
    min(block, min(block + x$room, limit) / copies_of_part)
  } else {
    max(2.5e5, count * cells_each / 50)
  }
  size <- max(floor(cells / max(cells_each, 1)), 1)
  lapply(seq(1, by = size, length.out = ceiling(count / size)), function(first) {
    seq.int(first, min(first + size - 1, count))
  })
}

column_parts <- function(x) {
  part_positions(x, ncol(x), as.double(nrow(x)))
}

row_parts <- function(x) {
  part_positions(x, nrow(x), as.double(ncol(if (needs_whole_rows(x)) bottom_source(x) else x)))
}

needs_whole_rows <- function(x) {
  is_lazy(x) && (x$is.rowwise || needs_whole_rows(x$source))
}

bottom_source <- function(x) {
  if (is_lazy(x)) bottom_source(x$source) else x
}

# Some cells of a source, cut first along the side that leaves less.
take_cells <- function(source, rows, columns) {
  # R would let the copies of several large parts pile up before it collected them.
  if (!is_lazy(source) && as.double(length(rows)) * length(columns) > 1e6) gc()
  if (length(rows) / nrow(source) < length(columns) / ncol(source)) {
    return(take_columns(take_rows(source, rows), columns))
  }
  take_rows(take_columns(source, columns), rows)
}

# All the values of a block that is small enough to be one part.
read_part <- function(x) {
  if (methods::is(x, "DelayedMatrix")) {
    return(as_block(if (DelayedArray::is_sparse(x)) methods::as(x, "CsparseMatrix") else
                      as.matrix(x), "A block"))
  }
  if (!is_lazy(x)) {
    return(x)
  }
  among_known <- function(index) replace(cumsum(!is.na(index)), is.na(index), NA)
  rows <- x$rows[!is.na(x$rows)]
  columns <- x$columns[!is.na(x$columns)]
  wanted <- if (x$is.rowwise) seq_len(ncol(x$source)) else columns
  if (length(rows) == 0L || length(columns) == 0L) {
    values <- matrix(0, length(rows), length(columns))
  } else {
    values <- read_part(take_cells(x$source, rows, wanted))
    if (!is.null(x$step)) values <- x$step(values, rows, wanted)
    if (x$is.rowwise) values <- take_columns(values, columns)
  }
  values <- take_columns(take_rows(values, among_known(x$rows)), among_known(x$columns),
                         x$fill[is.na(x$columns)])
  if (!identical(dimnames(values), x$names)) dimnames(values) <- x$names
  values
}

# A matrix with the block's values, read by parts; `sparse` asks for a dgCMatrix. If they cannot be
# held, the refusal comes before any are read, or for sparse values once the first part shows it.
in_memory <- function(x, title = "these data", remedy = "Give fewer samples or features at a time.",
                      sparse = FALSE) {
  if (!is_lazy(x)) {
    return(x)
  }
  x$room <- 0
  # A fit adds a working copy of half the size.
  check <- function(cells) check_memory(12 * cells, paste("Reading", title), remedy)
  if (!needs_whole_rows(x) && (sparse || is_sparse_on_disk(x))) {
    return(read_sparse_parts(x, check, sparse))
  }
  check(prod(dim(x)))
  read_dense_parts(x)
}

is_sparse_on_disk <- function(x) {
  is_on_disk(x) && DelayedArray::is_sparse(bottom_source(x))
}

read_dense_parts <- function(x) {
  is_rowwise <- needs_whole_rows(x)
  parts <- if (is_rowwise) row_parts(x) else column_parts(x)
  if (length(parts) <= 1L) {
    return(read_part(x))
  }
  values <- matrix(0, nrow(x), ncol(x), dimnames = x$names)
  for (at in parts) {
    if (is_rowwise) {
      values[at, ] <- as.matrix(read_part(take_rows(x, at)))
    } else {
      values[, at] <- as.matrix(read_part(take_columns(x, at)))
    }
  }
  values
}

# A step may have filled in the zeros of a sparse source, and then the result is dense.
read_sparse_parts <- function(x, check, sparse) {
  cells <- 0
  values <- lapply(column_parts(x), function(at) {
    part <- read_part(take_columns(x, at))
    if (sparse) part <- as_dgc(part)
    cells <<- cells + length(stored_values(part))
    check(2 * cells * ncol(x) / max(at))
    part
  })
  if (length(values) == 0L) read_part(x) else bind_columns(values)
}

# In pairs, so that no value of a sparse matrix is copied more than log2(parts) times.
bind_columns <- function(parts) {
  while (length(parts) > 1L) {
    parts <- lapply(split(parts, (seq_along(parts) + 1L) %/% 2L), Reduce, f = cbind)
  }
  parts[[1L]]
}

# A list of `f(values, columns)` for each part of the block's columns. One in memory is one part. A
# file is gone through by DelayedArray, and so on its BiocParallel back end.
scan_columns <- function(x, f, trace.it = FALSE) {
  if (!is_lazy(x)) {
    return(list(f(x, seq_len(ncol(x)))))
  }
  parts <- column_parts(x)
  if (!is_on_disk(x) || length(parts) <= 1L) {
    return(lapply(parts, function(at) f(column_part(x, at), at)))
  }
  grid <- DelayedArray::RegularArrayGrid(dim(x), c(nrow(x), length(parts[[1L]])))
  results <- with_bar(trace.it, function(show) {
    DelayedArray::gridApply(grid, scan_viewport, x, f, show)
  })
  failure <- Find(function(result) inherits(result, "rbmnet_error"), results)
  if (is.null(failure)) results else stop(failure)
}

column_part <- function(x, at) {
  (if (needs_whole_rows(x)) in_memory else read_part)(take_columns(x, at))
}

# A refusal is returned, because a back end would strip its class.
scan_viewport <- function(viewport, x, f, show) {
  at <- seq.int(DelayedArray::start(viewport)[2L], length.out = dim(viewport)[2L])
  on.exit(show(max(at) / ncol(x)))
  tryCatch(f(column_part(x, at), at), rbmnet_error = identity)
}

# From the results of scan_columns(), each a list of vectors or matrices with a row for each column.
bind_scans <- function(results) {
  lapply(stats::setNames(nm = names(results[[1L]])), function(name) {
    parts <- lapply(results, `[[`, name)
    if (is.matrix(parts[[1L]])) do.call(rbind, parts) else unlist(parts, use.names = FALSE)
  })
}

# `work(part)` gives a list of matrices with a row for each sample of a part of the input. These are
# stacked, with the dimnames `names`. An input that is all in memory is one part, unless `splits`.
over_sample_parts <- function(input, work, splits = FALSE, names = NULL) {
  if (!splits && !has_lazy_blocks(input)) {
    return(work(input))
  }
  count <- length(input$rows)
  widest <- Find(is_on_disk, input$blocks, nomatch = input$blocks[[1L]])
  parts <- part_positions(widest, count, as.double(nrow(input$features)))
  for (rows in parts) {
    part <- subset_input(input, rows)
    part$blocks <- lapply(part$blocks, in_memory)
    found <- work(part)
    if (rows[1L] == 1L) {
      stacked <- found
      for (at in seq_along(found)) {
        stacked[[at]] <- matrix(found[[at]][1L], count, NCOL(found[[at]]), dimnames = names)
      }
    }
    for (at in seq_along(found)) stacked[[at]][rows, ] <- found[[at]]
  }
  stacked
}
