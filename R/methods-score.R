# What models say about the samples of an input.

# list(link, response, state), each a matrix of samples by units.
infer_hidden <- function(fit, model, input) {
  stats::setNames(hidden_values(fit, list(model), input, hidden_types), hidden_types)
}

hidden_types <- c("link", "response", "state")

# A matrix for each of the `types` of each model. Lazy data are read once for them all.
hidden_values <- function(fit, models, input, types) {
  used <- weighted_part(models, input)
  over_sample_parts(used$input, function(part) {
    found <- lapply(used$models, function(model) posterior_of(fit, model, part)[types])
    unlist(unname(found), recursive = FALSE, use.names = FALSE)
  })
}

# As infer_hidden(), with each sample's `free.energy`, and whether that `is.bound`.
posterior_of <- function(fit, model, input) {
  in_core(core_infer(model, as_core_data(input), fit$settings$cardinality, default_threads()))
}

# The mean of every feature, given the hidden means.
reconstruct_visible <- function(fit, model, hidden, offset) {
  in_core(core_visible_means(model, core_layout(fit), hidden, offset))
}

# See core_loglik() for the result. Exact results use up no random numbers.
score_loglik <- function(fit, models, input, likelihood = "auto") {
  # With few units the whole takes a moment.
  is_long <- interactive() && length(models) > 1L && count_binary(fit$settings) > 15L
  # With one key, every part of the samples has the same normalising constants.
  key <- withr::with_preserve_seed(draw_key())
  scores <- NULL
  by_sample <- over_sample_parts(input, function(part) {
    scores <<- with_bar(is_long, function(show) {
      in_core(core_loglik(models, as_core_data(without_trends(part)), fit$settings$cardinality,
                          likelihood, key, default_threads(), show))
    })
    scores[c("loglik", "is.bound")]
  })
  scores[c("loglik", "is.bound")] <- list(by_sample$loglik, as.vector(by_sample$is.bound))
  if (!all(is.na(scores$ess))) draw_key()
  scores
}

warn_of_annealing <- function(lambda) {
  if (length(lambda) > 0L) {
    warn("The annealed likelihood cannot be trusted at lambda = ",
         list_some(signif(unique(lambda), 3L)), ": few chains carry its weight, or ",
         'they missed the heaviest state. It may be too high. Use `likelihood = "exact"`, fewer ',
         "units or a larger lambda.")
  }
}

# Deals the features into up to ten groups of equal size. Steps of the golden ratio scatter each
# group over the columns without any random numbers.
masking_groups <- function(count) {
  place <- rank((seq_len(count) * (sqrt(5) - 1) / 2) %% 1, ties.method = "first")
  ceiling(place * min(count, 10L) / count)
}

# list(deviance, mse), each samples x models. One group of features is hidden from each sample, in
# turn down the rows, and predicted from the rest. NA for a sample with none of its group observed.
score_hidden_entries <- function(fit, models, input) {
  deviance <- mse <- matrix(NA_real_, length(input$rows), length(models))
  scored <- which(is_scored(fit))
  groups <- split(scored, masking_groups(length(scored)))
  turn <- (input$rows - 1L) %% max(length(groups), 1L) + 1L
  is_used <- has_weight(models)
  for (group in intersect(seq_along(groups), turn)) {
    rows <- which(turn == group)
    part <- subset_input(input, rows)
    columns <- groups[[group]]
    truth <- dense_columns(part, columns)
    nhidden <- rowSums(!is.na(truth))
    nhidden[nhidden == 0] <- NA
    nobserved <- count_observed(part, scored)
    # The burden would give away what is hidden.
    if (isTRUE(part$is.burden)) {
      measured <- if (is.null(part$given)) rep(TRUE, nrow(part$features)) else part$given
      part <- with_burden(part, replace(measured, columns, FALSE))
    }
    masked <- hide_columns(part, columns[is_used[columns]])
    for (k in seq_along(models)) {
      hidden <- infer_hidden(fit, models[[k]], masked)$response
      # The null model's sd has a floor, which keeps a gene seen in one tumour from swamping others.
      loss <- in_core(core_entry_losses(models[[k]], core_layout(fit), hidden, part$offset, columns,
                                        truth, fit$null$sd[columns]))
      deviance[rows, k] <- loss$deviance / nhidden * nobserved
      mse[rows, k] <- loss$squares / nhidden
    }
  }
  list(deviance = deviance, mse = mse)
}

# Applies `f` to each block and the positions in it of those `columns` that are its own.
over_block_columns <- function(input, columns, f) {
  Map(function(x, own) f(x, which(own %in% columns)), input$blocks, block_columns(input$features))
}

dense_columns <- function(input, columns) {
  check_memory(16 * length(input$rows) * length(columns), "Holding these features",
               "Give fewer samples at a time.")
  parts <- over_block_columns(input, columns, function(x, j) as.matrix(x[, j, drop = FALSE]))
  do.call(cbind, unname(parts))
}

count_observed <- function(input, columns) {
  missing <- over_block_columns(input, columns, function(x, j) {
    if (anyNA(x)) Matrix::rowSums(is.na(x[, j, drop = FALSE])) else 0
  })
  length(columns) - Reduce(`+`, missing)
}

hide_columns <- function(input, columns) {
  input$blocks <- over_block_columns(input, columns, function(x, j) {
    take_columns(x, replace(seq_len(ncol(x)), j, NA))
  })
  input
}
