# Between all the features of an input, a model or a fit, and some of them: see fit-screen.R.
# `kept` has their increasing positions, with at least one in each block. NULL is all.

# A dense block is copied, and a lazy one stays lazy.
select_features <- function(input, kept) {
  if (is.null(kept) || length(kept) == nrow(input$features)) {
    return(input)
  }
  positions <- lapply(block_columns(input$features), function(own) which(own %in% kept))
  input$blocks <- Map(take_columns, input$blocks, positions)
  input$effects <- input$effects[kept, , drop = FALSE]
  for (field in c("given", "absent")) input[[field]] <- input[[field]][kept]
  narrow_layout(input, kept)
}

# Of an input or a fit. What a transform has learned is of no use for a part of its block.
narrow_layout <- function(object, kept) {
  object$features <- list2DF(lapply(object$features, `[`, kept))
  object$layout <- Map(function(record, count) {
    if (count < record$nfeatures) record[c("shares", "ranks")] <- NULL
    replace(record, "nfeatures", count)
  }, object$layout, tabulate(object$features$block, length(object$layout)))
  object
}

narrow_model <- function(model, kept) {
  if (is.null(kept)) {
    return(model)
  }
  model$weights <- model$weights[kept, , drop = FALSE]
  model[c("visible.bias", "sd")] <- lapply(model[c("visible.bias", "sd")], `[`, kept)
  model
}

# The settings for a fit to a screen's features, which are its `columns` of the screened input.
# `object` is the input or fit that has all features.
narrow_settings <- function(settings, screen, object) {
  settings$exclude <- screen$exclude
  kept <- screen[["kept"]]
  if (is.null(kept)) {
    return(settings)
  }
  features <- object$features
  is_excluded <- seq_len(nrow(features)) %in%
    unlist(Map(`[`, block_columns(features), screen$exclude), use.names = FALSE)
  settings$exclude <- lapply(split(is_excluded[kept], features$block[kept]), which)
  for (name in feature_settings) {
    if (length(settings[[name]]) > 1L) settings[[name]] <- settings[[name]][kept]
  }
  settings$ntop[screened_blocks(object$layout, settings$ntop)] <- Inf
  if (all(is.infinite(settings$ntop))) settings["ntop"] <- list(NULL)
  settings$ndropped <- nrow(features) - length(kept)
  settings$columns <- screen[["columns"]]
  settings
}

feature_settings <- c("penalty.factor", "lower.limits", "upper.limits")

# A fit as its solver saw it, on the features that `ntop` kept. It serves refits alone.
narrow_fit <- function(fit) {
  kept <- fit[["kept"]]
  if (is.null(kept)) {
    return(fit)
  }
  screen <- list(kept = kept, exclude = check_exclude(fit$training$excluded, fit$features))
  fit$settings <- narrow_settings(fit$settings, screen, fit)
  fit$training$excluded <- which(kept %in% fit$training$excluded)
  for (field in c("center", "scale")) fit[[field]] <- fit[[field]][kept]
  fit$null <- narrow_model(fit$null, kept)
  fit$covariates$effects <- fit$covariates$effects[kept, , drop = FALSE]
  fit[c("models", "relaxed", "kept")] <- NULL
  narrow_layout(fit, kept)
}

# The fit's training `input` for narrow_fit(fit), in memory.
narrow_input <- function(input, fit) {
  input <- select_features(input, fit[["kept"]])
  input$blocks <- lapply(input$blocks, in_memory)
  input
}

# A sparse matrix with these rows at `kept`, among `count`.
widen_rows <- function(matrix, kept, count) {
  if (!is.null(kept)) {
    matrix@i <- kept[matrix@i + 1L] - 1L
    matrix@Dim[1L] <- as.integer(count)
  }
  matrix
}

# A fit to the kept features, with the null model of the rest. `whole` is from a screen, or is an
# earlier fit to the same data, and `settings` are those for all features.
widen_fit <- function(fit, whole, settings = whole$settings) {
  kept <- whole[["kept"]]
  if (is.null(kept)) {
    return(fit)
  }
  count <- nrow(whole$features)
  widen_model <- function(model) {
    model$weights <- widen_rows(model$weights, kept, count)
    for (name in c("visible.bias", "sd")) {
      model[[name]] <- replace(whole$null[[name]], kept, model[[name]])
    }
    model
  }
  fit$null <- widen_model(fit$null)
  fit$models <- lapply(fit$models, widen_model)
  if (!is.null(fit$relaxed)) fit$relaxed <- lapply(fit$relaxed, widen_model)
  for (name in c("center", "scale")) fit[[name]] <- replace(whole[[name]], kept, fit[[name]])
  if (!is.null(fit$covariates)) {
    whole$covariates$effects[kept, ] <- fit$covariates$effects
    fit$covariates$effects <- whole$covariates$effects
  }
  fit$training$excluded <- which(replace(rep(TRUE, count), kept,
                                         seq_along(kept) %in% fit$training$excluded))
  shared <- c(feature_settings, "exclude", "ntop")
  fit$settings[shared] <- frozen_settings(settings)[shared]
  fit$settings[c("ndropped", "columns")] <- NULL
  fit[c("layout", "features", "kept")] <- whole[c("layout", "features", "kept")]
  with_rest_deviance(fit, unname(whole$null.deviance))
}

# `null_deviance` is each block's in all its features, or NA where the fit has all of them already.
with_rest_deviance <- function(fit, null_deviance) {
  rest <- pmax(null_deviance - fit$null.deviance, 0, na.rm = TRUE)
  fit$nulldev <- fit$nulldev + sum(rest) * sum(fit$training$weights)
  for (name in c("null.deviance", "deviance", if (!is.null(fit$relaxed)) "relaxed.deviance")) {
    fit[[name]] <- fit[[name]] + rest
  }
  fit$dev.ratio <- path_dev_ratio(fit, FALSE)
  fit
}

# list(models, input), where a lazy input is cut to the features on which the hidden units depend.
weighted_part <- function(models, input) {
  if (!has_lazy_blocks(input)) {
    return(list(models = models, input = input))
  }
  kept <- which(has_weight(models) | !duplicated(input$features$block))
  list(models = lapply(models, narrow_model, kept), input = select_features(input, kept))
}

# The input in memory, for work that takes all the fit's columns but uses only those that could get
# weights. A lazy block becomes a sparse matrix, with zeros in the others.
with_eligible_values <- function(input, fit) {
  is_eligible <- !seq_len(nrow(input$features)) %in% fit$training$excluded
  input$blocks <- Map(function(x, own) {
    if (!is_lazy(x) || all(is_eligible[own])) {
      return(in_memory(x))
    }
    read <- which(is_eligible[own])
    take_columns(in_memory(take_columns(x, read), sparse = TRUE), match(seq_along(own), read), 0)
  }, input$blocks, block_columns(input$features))
  input
}
