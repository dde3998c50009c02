# `ntop` for Gaussian blocks. A feature without weights is independent of all others, so the solver
# is given only the features that are kept. One pass over the data, the screening, ranks the
# features and finds the null model of the rest. widen_fit() then puts the two together.
#
# A screen is the result for one set of samples:
#   exclude    the setting, with positions in place of functions
#   kept       the positions of the features that the solver gets; NULL if that is all
#   columns    their positions in the screened input, which holds those of every set
#   whole      for a "fit", what widen_fit() needs
#   rest.loss  for a "fold", minus the log-likelihood of the other features in each held-out sample

# list(input, screens). `sets` is a list of logical vectors over the samples, named for messages,
# and `uses` says for each whether it is for a "fit", a "fold" or a "ranking" alone.
screen_input <- function(input, settings, sets = list(TRUE), uses = "fit", trace.it = FALSE) {
  sets <- lapply(sets, rep_len, length(input$rows))
  uses <- rep_len(uses, length(sets))
  screens <- lapply(seq_along(sets), function(at) {
    list(exclude = exclusions_in(settings$exclude, input, sets[[at]], names(sets)[at]))
  })
  blocks <- screened_blocks(input$layout, settings$ntop)
  if (length(blocks) == 0L) {
    return(list(input = input, screens = screens))
  }
  input <- copy_view(input)
  is_unread <- vapply(input$blocks[blocks], function(x) is_lazy(x) && !is_sparse_on_disk(x), NA)
  check_memory(12 * length(input$rows) * sum(settings$ntop[blocks][is_unread]),
               "Reading the features that `ntop` keeps", "Lower `ntop`.")
  found <- lapply(blocks, screen_block, input, settings, sets, uses, screens, trace.it)
  screens <- lapply(seq_along(sets), function(at) {
    c(screens[[at]], join_screens(lapply(found, `[[`, at), input, uses[at]))
  })
  columns <- sort(unique(unlist(lapply(screens, `[[`, "kept"))))
  input <- select_features(input, columns)
  input$blocks <- lapply(input$blocks, in_memory, "the features that `ntop` keeps", "Lower `ntop`.")
  list(input = input, screens = lapply(screens, function(screen) {
    c(screen, list(columns = match(screen$kept, columns)))
  }))
}

screened_blocks <- function(layout, ntop) {
  is_cut <- if (is.null(ntop)) FALSE else ntop < layout_field(layout, "nfeatures")
  stats::setNames(nm = names(layout)[layout_field(layout, "family") == "gaussian" & is_cut])
}

exclusions_in <- function(exclude, input, rows, name) {
  if (!is.null(name) || all(vapply(exclude, is.integer, NA))) {
    return(exclusions_for(exclude, input, rows, name))
  }
  check_exclude(excluded_features(exclude, subset_input(input, rows & input$weights > 0)),
                input$features)
}

# For each set, the block's null model and its `kept` columns.
screen_block <- function(block, input, settings, sets, uses, screens, trace.it) {
  own <- block_columns(input$features)[[block]]
  x <- input$blocks[[block]]
  samples <- samples_of(input, block)
  parts <- scan_columns(x, summary_scanner(samples, sets, uses, settings$control$threads), trace.it)
  is_allowed <- is.finite(rep_len(settings$penalty.factor, nrow(input$features))[own])
  nulls <- lapply(seq_along(sets), function(at) {
    of_set <- lapply(parts, `[[`, at)
    null <- bind_scans(lapply(of_set, `[[`, "features"))
    candidates <- which(replace(is_allowed, screens[[at]]$exclude[[block]], FALSE))
    top <- largest_first(null$raw.scale, candidates, settings$ntop[[block]])
    # The core takes no empty block. This feature stays excluded.
    null$kept <- if (length(top) > 0L) sort(top) else 1L
    null$held.loss <- Reduce(`+`, lapply(of_set, `[[`, "held.loss"))
    if (uses[at] == "ranking") null["kept"] else with_tied_floor(null)
  })
  is_fold <- uses == "fold"
  if (any(is_fold)) nulls[is_fold] <- with_rest_losses(nulls[is_fold], x, samples, sets[is_fold])
  nulls
}

# Up to `count` of the candidates. The rounding makes ties the same for dense and for sparse data.
largest_first <- function(scale, candidates, count) {
  utils::head(candidates[order(-signif(scale[candidates], 12L))], count)
}

# The input with one block's record, and none of its features.
samples_of <- function(input, block) {
  input$present <- input$present[, match(block, names(input$layout)), drop = FALSE]
  input$layout <- input$layout[block]
  input[c("blocks", "features", "effects")] <- NULL
  input
}

with_values <- function(samples, values) {
  samples$blocks <- stats::setNames(list(values), names(samples$layout))
  samples$layout[[1L]]$nfeatures <- ncol(values)
  samples$features <- list2DF(list(block = factor(rep(names(samples$layout), ncol(values)))))
  samples
}

# The function that the pass applies to each part. A worker gets its frame, so that holds no data.
summary_scanner <- function(samples, sets, uses, threads) {
  list(samples, sets, uses, threads)
  function(values, columns) {
    part <- with_values(samples, values)
    Map(function(rows, use) {
      if (use == "ranking") {
        return(list(features = summarize_values(values, part$weights * rows, threads)["raw.scale"]))
      }
      null <- gaussian_null(part, rows, threads)
      list(features = null,
           held.loss = if (use == "fold") null_losses(part, !rows, null, !null$is.tied))
    }, sets, uses)
  }
}

# As in the core, the residual sd of a feature is at least this share of its own sd and, if its
# values are nearly all ties, this share of the median sd in its block.
own_sd_floor <- 0.2
median_sd_floor <- 0.25

# The null model of one block's features in these rows, short of the floor for ties.
gaussian_null <- function(part, rows, threads) {
  weights <- part$weights * rows
  x <- part$blocks[[1L]]
  effects <- if (!is.null(part$design)) covariate_effects(subset_input(part, weights > 0), threads)
  null <- summarize_values(x, weights, threads, part$design, effects)
  residual <- if (!part$layout[[1L]]$has.offset) null else
    summarize_values(x, weights, threads, cbind(part$design, part$offset),
                     cbind(effects, rep(1, ncol(x))))
  varies <- null$scale > 0
  list(raw.scale = null$raw.scale, center = null$center, scale = null$scale,
       is.tied = null$is.tied, effects = effects,
       bias = ifelse(varies, residual$center, null$center),
       sd = varies * pmax(residual$scale, own_sd_floor * null$scale),
       deviance = ifelse(varies, null$mass * (residual$scale / null$scale)^2, 0))
}

with_tied_floor <- function(null) {
  is_floored <- null$is.tied & null$scale > 0
  floor <- median_sd_floor * stats::median(null$scale[null$scale > 0])
  null$sd[is_floored] <- pmax(null$sd[is_floored], floor)
  null
}

# Minus the null log-likelihood of the features that are `counted`, in each of these rows.
null_losses <- function(part, rows, null, counted) {
  held <- view_input(part, rows)
  held$weights[] <- 1
  held$effects <- null$effects
  model <- list(weights = Matrix::sparseMatrix(integer(), integer(), x = numeric(),
                                               dims = c(length(counted), 1L)),
                hidden.bias = 0, visible.bias = null$bias, sd = null$sd * counted, activity = 0.5,
                precision = NA_real_)
  -in_core(core_loglik(list(model), as_core_data(held), c(0L, 1L), "exact", c(0, 0), 1L,
                       function(share) NULL))$loglik[, 1L]
}

# The pass scored every feature that has no floor for ties, which was not yet known. So the tied
# features of the rest are added now, and the untied ones that are kept are taken out again.
with_rest_losses <- function(nulls, x, samples, sets) {
  signs <- lapply(nulls, function(null) {
    (null$is.tied - seq_along(null$sd) %in% null$kept) * (null$sd > 0)
  })
  again <- which(Reduce(`|`, signs, FALSE))
  changes <- if (length(again) > 0L) {
    scan_columns(take_columns(x, again), function(values, at) {
      part <- with_values(samples, values)
      Map(function(null, sign, rows) {
        own <- list(bias = null$bias[again[at]], sd = null$sd[again[at]],
                    effects = null$effects[again[at], , drop = FALSE])
        sign <- sign[again[at]]
        null_losses(part, !rows, own, sign > 0) - null_losses(part, !rows, own, sign < 0)
      }, nulls, signs, sets)
    })
  }
  lapply(seq_along(nulls), function(at) {
    list(kept = nulls[[at]]$kept,
         held.loss = Reduce(`+`, lapply(changes, `[[`, at), nulls[[at]]$held.loss))
  })
}

# One set's screen, from its `nulls` of the screened blocks.
join_screens <- function(nulls, input, use) {
  columns <- block_columns(input$features)
  kept <- unlist(Map(function(own, block) {
    if (block %in% names(nulls)) own[nulls[[block]]$kept] else own
  }, columns, names(columns)), use.names = FALSE)
  if (use != "fit") {
    return(list(kept = kept, rest.loss = Reduce(`+`, lapply(nulls, `[[`, "held.loss"))))
  }
  screened <- unlist(columns[names(nulls)], use.names = FALSE)
  spread <- function(name) {
    values <- unlist(lapply(nulls, `[[`, name), use.names = FALSE)
    replace(numeric(nrow(input$features)), screened, values)
  }
  whole <- list(kept = kept, layout = input$layout, features = input$features,
                center = spread("center"), scale = spread("scale"),
                null = list(visible.bias = spread("bias"), sd = spread("sd")),
                null.deviance = vapply(nulls, function(null) sum(null$deviance), 1)[names(columns)])
  if (!is.null(input$design)) {
    whole$covariates$effects <- matrix(0, nrow(input$features), ncol(input$design))
    whole$covariates$effects[screened, ] <- do.call(rbind, lapply(nulls, `[[`, "effects"))
  }
  list(kept = kept, whole = whole)
}
