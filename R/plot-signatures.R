# The top features of each unit, by the samples: a heat map, an oncoprint, or rows of both.

plot_signatures <- function(chosen, input, units, n, annotation, grouped, is_oncoprint, style) {
  fit <- chosen$fit
  bars <- check_annotation(annotation, input)
  is_binomial <- feature_field(fit$layout, "family") == "binomial"
  if (is_oncoprint && !any(is_binomial)) {
    abort('`type = "oncoprint"` shows binomial features, such as mutations, and this fit has ',
          'none. Use `type = "signatures"`.')
  }
  top <- mapped_features(chosen, shown_units(chosen, units), n, is_binomial | !is_oncoprint)
  columns <- match(top$feature, fit$features$label)
  distinct <- sort(unique(columns))
  values <- dense_columns(input, distinct)[, match(columns, distinct), drop = FALSE]
  is_mark <- is_binomial[columns]
  if (!is.null(input$effects)) {
    values[, !is_mark] <- values[, !is_mark] - covariate_shifts(input, columns[!is_mark])
  }
  dimnames(values) <- list(input$samples, top$feature)
  if (nrow(top) == 0L) {
    plot_null_model(style, if (any(is_live(chosen$models[[1L]]))) "No weights to show")
    return(list(features = top, values = values))
  }
  links <- unit_scores(chosen, input, match(unique(top$unit), unit_names(fit)))
  # An oncoprint's samples fall in steps: those with the first mutation, then with the second.
  keys <- if (all(is_mark)) cbind(-values, -links) else cbind(links <= 0, -links[, 1L])
  order <- order_samples(keys, bars, grouped)
  values <- values[order, , drop = FALSE]
  map <- feature_map(values, is_mark, fit$center[columns], feature_scale(fit)[columns])
  map$sections <- top$unit
  map$labels <- paste0(signed_names(fit$features$name[columns], top$weight), map$labels)
  draw_map(map, lapply(bars, `[`, order), grouped, style)
  list(features = top, values = values)
}

# The rows whose names can be read on a page.
legible_rows <- 50L

# Each unit's strongest features among those that `is_allowed`: the positive ones, then the others.
mapped_features <- function(chosen, units, n, is_allowed) {
  fit <- chosen$fit
  top <- signature_table(fit, chosen$models[[1L]], NULL, "label")
  top <- top[top$feature %in% fit$features$label[is_allowed], ]
  top$rank <- sequence(rle(top$unit)$lengths)
  units <- intersect(unit_names(fit)[units], top$unit)
  if (is.null(n)) n <- min(max(legible_rows %/% max(length(units), 1L), 1L), 25L)
  n <- if (identical(n, Inf)) Inf else check_count(n, "n")
  top <- top[top$unit %in% units & top$rank <= n, ]
  `rownames<-`(top[order(match(top$unit, units), top$block, top$weight < 0), ], NULL)
}

feature_map <- function(values, is_mark, center, scale) {
  cells <- diverging_colours(t((t(values) - center) / pmax(scale, 1e-300)) / 2)
  blank <- "grey93"
  ramp <- grDevices::colorRampPalette(c(blank, "black"))(21L)
  cells[, is_mark] <- ifelse(is.na(values[, is_mark]), NA, blank)
  marks <- array(NA_character_, dim(values))
  marks[, is_mark] <- c(NA, ramp[-1L])[round(20 * values[, is_mark]) + 1L]
  keys <- list(
    `Sd from mean` = if (!all(is_mark)) {
      stats::setNames(diverging_colours(2:-2 / 2), c("2 or more", 1:-1, "-2 or less"))
    },
    Altered = if (any(is_mark)) c(yes = "black", no = blank)
  )
  keys <- Filter(Negate(is.null), keys)
  if (anyNA(values)) keys[[length(keys)]]["missing"] <- unknown_colour
  rates <- sprintf(" %.0f%%", 100 * colMeans(values, na.rm = TRUE))
  list(cells = cells, marks = marks, keys = keys,
       labels = ifelse(is_mark & colSums(!is.na(values)) > 0L, rates, ""))
}
