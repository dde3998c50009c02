# Predictions and draws under covariates. Samples with the same levels share a model without
# covariates: that of the Gaussian residuals, with the other features' biases shifted.

# The most residuals of a block that are made at once, unless the caller needs them all.
residual_cells <- 1e7

# The rows of each part of an input that can share a model. Samples that differ in `by` are parted.
covariate_parts <- function(input, by = 1L) {
  nsamples <- length(input$rows)
  if (is.null(input$effects)) {
    return(list(seq_len(nsamples)))
  }
  is_gaussian <- layout_field(input$layout, "family") == "gaussian"
  stratum <- if (all(is_gaussian)) rep(1L, nsamples) else row_groups(input$design)
  has_sparse <- any(vapply(input$blocks[is_gaussian], is_sparse, NA))
  most <- if (has_sparse) ceiling(residual_cells / nrow(input$features)) else nsamples
  parts <- lapply(split(seq_len(nsamples), list(stratum, by), drop = TRUE), function(rows) {
    split(rows, (seq_along(rows) - 1L) %/% most)
  })
  unname(unlist(parts, recursive = FALSE))
}

# The input without covariates, and with their part taken from its Gaussian blocks, now dense.
residual_input <- function(input) {
  input <- without_trends(input, names(input$blocks))
  input[c("design", "effects")] <- NULL
  input
}

# Takes the covariates' part from the Gaussian ones among `blocks`, and leaves them no effects. The
# core would do that anew for each model, as it does for a block that is sparse or large.
without_trends <- function(input, blocks = small_dense_blocks(input)) {
  columns <- block_columns(input$features)
  for (block in blocks) {
    if (is.null(input$effects) || input$layout[[block]]$family != "gaussian") next
    input <- copy_view(input)
    shifts <- covariate_shifts(input, columns[[block]])
    input$blocks[[block]] <- as.matrix(input$blocks[[block]]) - shifts
    input$effects[columns[[block]], ] <- 0
  }
  input
}

small_dense_blocks <- function(input) {
  names(Filter(function(x) !is_sparse(x) && length(input$rows) <= residual_cells / ncol(x),
               input$blocks))
}

# `work(models, input)` gives a list of matrices, each with a row for each sample.
over_covariate_parts <- function(models, input, work, by = 1L) {
  if (is.null(input$effects)) {
    return(work(models, input))
  }
  shifts_bias <- feature_field(input$layout, "family") != "gaussian"
  parts <- covariate_parts(input, by)
  results <- lapply(parts, function(rows) {
    shift <- shifts_bias * drop(input$effects %*% input$design[rows[1L], ])
    work(lapply(models, function(model) {
      replace(model, "visible.bias", list(model$visible.bias + shift))
    }), residual_input(subset_input(input, rows)))
  })
  stacked <- do.call(Map, c(list(rbind), unname(results)))
  lapply(stacked, function(values) values[order(unlist(parts)), , drop = FALSE])
}

# Every tenth sample has the same entries hidden, and these are scored together anyway. So the
# residuals are made for a tenth at a time.
adjusted_entry_losses <- function(fit, models, input) {
  over_covariate_parts(models, input, function(models, part) {
    score_hidden_entries(fit, models, part)
  }, by = input$rows %% 10L)
}

# From Gaussian residuals back to values.
add_gaussian_shifts <- function(values, input) {
  if (!is.null(input$effects)) {
    gaussian <- which(feature_field(input$layout, "family") == "gaussian")
    values[, gaussian] <- values[, gaussian] + covariate_shifts(input, gaussian)
  }
  values
}

covariate_coefficients <- function(model, fit, units) {
  if (is.null(fit$covariates)) {
    abort('`layer = "covariates"` is for a fit with `covariates`, and this one has none.')
  }
  effects <- fit$covariates$effects
  dimnames(effects) <- list(fit$features$label, names(fit$covariates$coding$mean))
  effects[, -1L, drop = FALSE]
}
