# The samples, as the hidden units see them.

plot_activity <- function(chosen, input, style) {
  fit <- chosen$fit
  model <- chosen$models[[1L]]
  live <- is_live(model)
  is_linear <- is_linear_unit(model)
  if (is.null(input)) {
    units_on <- fit$units.on[, nearest_step(fit, chosen$lambda)]
    if (anyNA(units_on)) {
      abort("A fit does not know how many units are on in each training sample once flip_units() ",
            "has turned a binary one. Give the samples as `newx`.")
    }
    activity <- model$activity
    # Of a linear unit's variance of 1, the part that is not left once the sample is known.
    variance <- 1 - 1 / model$precision
  } else {
    states <- unit_scores(chosen, input, which(live & !is_linear), "state")
    units_on <- tabulate(rowSums(states) + 1L, fit$nhidden + 1L)
    means <- unit_scores(chosen, input, seq_len(fit$nhidden), "response")
    activity <- colMeans(means)
    variance <- weighted_moments(means)$scale^2
  }
  names(units_on) <- seq_along(units_on) - 1L
  names(activity) <- unit_names(fit)
  drawn <- list(units.on = units_on, activity = replace(activity, is_linear, NA))
  if (any(is_linear)) drawn$variance <- stats::setNames(variance, names(activity))[is_linear]
  with_panels(panel_shape(2L * any(!is_linear) + any(is_linear), fit$nhidden), function() {
    if (!all(is_linear)) {
      draw_units_on(units_on, style)
      draw_unit_bars(activity[!is_linear], live[!is_linear], style, ylab = "Share of samples on",
                     main = if (any(is_linear)) "Binary units" else "In each unit")
      graphics::abline(h = fit$settings[["sparsity"]], lty = 2L)
    }
    if (any(is_linear)) {
      draw_unit_bars(drawn$variance, live[is_linear], style, main = "Linear units",
                     ylab = "Variance of the posterior mean")
    }
  })
  drawn
}

draw_units_on <- function(counts, style) {
  at <- seq_len(min(max(which(counts > 0)) + 1L, length(counts)))
  graphics::par(mar = c(4.5, 4.2, 3, 0.8))
  open_frame(style, xlim = range(at) + c(-0.5, 0.5), ylim = c(0, max(counts)), xaxt = "n",
             bty = "n", xlab = "Units on", ylab = "Samples", main = "In each sample")
  draw_bars(counts[at])
  graphics::axis(1L, at, names(counts)[at], tick = FALSE, line = -0.7, cex.axis = 0.8)
}

draw_unit_bars <- function(heights, live, style, ...) {
  open_unit_frame(names(heights), style, ylim = c(0, max(heights * live, 0.1)), ...)
  draw_bars(heights * live)
  graphics::points(which(!live), numeric(sum(!live)), pch = 4L)
  if (!all(live)) graphics::mtext("x: no weights", cex = 0.8 * graphics::par("cex"))
}

draw_bars <- function(heights) {
  at <- seq_along(heights)
  graphics::rect(at - 0.4, 0, at + 0.4, heights, col = safe_colours(1L), border = NA)
}

plot_two_units <- function(chosen, input, units, annotation, style) {
  bars <- check_annotation(annotation, input)
  if (length(bars) > 1L) {
    abort("This plot takes one `annotation`, not ", length(bars),
          '. For more, use `type = "heatmap"`.')
  }
  groups <- if (length(bars) == 1L) bars[[1L]]
  if (is.null(units)) {
    units <- utils::head(union(shown_units(chosen, NULL), seq_len(chosen$fit$nhidden)), 2L)
  }
  units <- shown_units(chosen, units)
  if (length(units) != 2L) {
    abort("This plot needs two `units`, not ", length(units), '. For one, use `type = "heatmap"`.')
  }
  links <- unit_scores(chosen, input, units)
  titles <- paste(shorten_labels(colnames(links), 40L), "(link)")
  labels <- shorten_labels(as.character(levels(groups)))
  old <- graphics::par(mar = c(4.5, 4.5, 3, margin_for(labels, 0.8, 1 + 2 * !is.null(groups))))
  on.exit(graphics::par(old))
  open_frame(style, xlim = range(links[, 1L]), ylim = range(links[, 2L]),
             xlab = titles[1L], ylab = titles[2L])
  graphics::abline(h = 0, v = 0, col = "grey70", lty = 3L)
  if (is.null(groups)) {
    graphics::points(links, pch = 16L, col = paste0(safe_colours(1L), "AA"))
  } else {
    # Seven shapes against eight colours, so that no two groups look alike.
    shapes <- rep_len(c(16L, 17L, 15L, 3L, 18L, 1L, 4L), nlevels(groups))
    graphics::points(links, pch = shapes[groups], col = group_colours(groups)[groups])
    margin_legend(labels, pch = shapes, col = group_colours(groups))
  }
  links
}

plot_heatmap <- function(chosen, input, units, annotation, grouped, style) {
  bars <- check_annotation(annotation, input)
  units <- shown_units(chosen, units)
  links <- unit_scores(chosen, input, units)
  if (ncol(links) == 0L) {
    plot_null_model(style)
    return(links)
  }
  # By which units are on, then by the first unit's link.
  order <- order_samples(cbind(links <= 0, -links[, 1L]), bars, grouped)
  links <- links[order, , drop = FALSE]
  reach <- apply(abs(links), 2L, stats::quantile, 0.95)
  is_linear <- is_linear_unit(chosen$models[[1L]])[units]
  meanings <- if (all(is_linear)) c("high", "average", "low") else
    if (any(is_linear)) c("on, high", "between", "off, low") else c("on", "borderline", "off")
  key <- stats::setNames(diverging_colours(1:-1), meanings)
  draw_map(list(cells = diverging_colours(sweep(links, 2L, pmax(reach, 1e-12), "/")),
                labels = colnames(links), keys = list(Unit = key)),
           lapply(bars, `[`, order), grouped, style)
  links
}
