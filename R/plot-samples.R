# The samples, as the hidden units see them.

plot_activity <- function(chosen, input, style) {
  fit <- chosen$fit
  model <- chosen$models[[1L]]
  live <- is_live(model)
  if (is.null(input)) {
    units_on <- fit$units.on[, nearest_step(fit, chosen$lambda)]
    activity <- model$activity
  } else {
    posterior <- infer_hidden(fit, model, input)
    units_on <- tabulate(rowSums(posterior$state[, live, drop = FALSE]) + 1L, fit$nhidden + 1L)
    activity <- colMeans(posterior$response)
  }
  names(units_on) <- 0:fit$nhidden
  names(activity) <- unit_names(fit)
  old <- graphics::par(c("mfrow", "mar", "cex"))
  on.exit(graphics::par(old))
  graphics::par(mfrow = 1:2, mar = c(4.5, 4.2, 3, 0.8))
  shown <- seq_len(min(max(which(units_on > 0)) + 1L, length(units_on)))
  draw_bars(units_on[shown], style, xlab = "Units on", ylab = "Samples", main = "In each sample")
  draw_bars(activity * live, style, xlab = "Unit", ylab = "Share of samples on",
            main = "In each unit")
  graphics::points(which(!live), numeric(sum(!live)), pch = 4L)
  graphics::abline(h = fit$settings[["sparsity"]], lty = 2L)
  if (!all(live)) graphics::mtext("x: no weights", cex = 0.8)
  list(units.on = units_on, activity = activity)
}

draw_bars <- function(heights, style, ...) {
  at <- seq_along(heights)
  open_frame(style, xlim = range(at) + c(-0.5, 0.5), ylim = c(0, max(heights, 0.1)), xaxt = "n",
             bty = "n", ...)
  graphics::rect(at - 0.4, 0, at + 0.4, heights, col = safe_colours(1L), border = NA)
  graphics::axis(1L, at, names(heights), tick = FALSE, line = -0.7, cex.axis = 0.8)
}

# A factor with a legible number of levels and no NA, or NULL.
check_annotation <- function(annotation, input) {
  if (is.null(annotation)) {
    return(NULL)
  }
  if (!is.atomic(annotation) || NCOL(annotation) != 1L) {
    abort("`annotation` must be a vector or a factor, not ", describe_value(annotation), ".")
  }
  values <- match_to_samples(annotation, "annotation", input)
  if (all(is.na(values))) {
    abort("`annotation` has no value for any sample of `newx`. Name them alike.")
  }
  if (is.numeric(values) && length(unique(values)) > 8L) {
    breaks <- unique(stats::quantile(values, na.rm = TRUE))
    if (length(breaks) > 2L) values <- cut(values, breaks, include.lowest = TRUE)
  }
  groups <- as.character(values)
  levels <- levels(factor(values))
  if (length(levels) > 32L) {
    levels <- c(names(sort(-table(groups)))[1:31], "(other)")
    groups[!is.na(groups) & !groups %in% levels] <- "(other)"
  }
  groups[is.na(groups)] <- "(unknown)"
  droplevels(factor(groups, union(levels, "(unknown)")))
}

group_colours <- function(groups) {
  replace(safe_colours(nlevels(groups)), levels(groups) == "(unknown)", "grey75")
}

sample_links <- function(chosen, input, units) {
  predict_hidden(chosen, input, "link", stats::setNames(units, unit_names(chosen$fit)[units]))
}

plot_two_units <- function(chosen, input, units, annotation, style) {
  groups <- check_annotation(annotation, input)
  if (is.null(units)) {
    units <- utils::head(union(shown_units(chosen, NULL), seq_len(chosen$fit$nhidden)), 2L)
  }
  units <- shown_units(chosen, units)
  if (length(units) != 2L) {
    abort("This plot needs two `units`, not ", length(units), '. For one, use `type = "heatmap"`.')
  }
  links <- sample_links(chosen, input, units)
  titles <- paste(colnames(links), "(link)")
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

plot_heatmap <- function(chosen, input, units, annotation, style) {
  groups <- check_annotation(annotation, input)
  links <- sample_links(chosen, input, shown_units(chosen, units))
  if (ncol(links) == 0L) {
    plot_null_model(style)
    return(links)
  }
  # By group, then by which units are on, then by the first unit's link.
  keys <- unname(as.data.frame(cbind(groups, links <= 0, -links[, 1L])))
  links <- links[do.call(order, keys), , drop = FALSE]
  reach <- apply(abs(links), 2L, stats::quantile, 0.95)
  shades <- pmax(pmin(sweep(links, 2L, pmax(reach, 1e-12), "/"), 1), -1)
  ramp <- grDevices::hcl.colors(51L, "Blue-Red 3")[4:48]
  labels <- c("on", "borderline", "off",
              if (!is.null(groups)) c("", shorten_labels(levels(groups))))
  bar <- if (is.null(groups)) 0 else 0.08 * ncol(links)
  old <- graphics::par(mar = c(2.5, 4, 3, margin_for(labels, 0.8, 3)))
  on.exit(graphics::par(old))
  open_frame(style, xlim = c(0, nrow(links)), ylim = c(ncol(links), -bar), xaxs = "i", yaxs = "i",
             xlab = count_of(nrow(links), "sample"), ylab = "", axes = FALSE, mgp = c(1, 0.4, 0))
  graphics::image(0:nrow(links), 0:ncol(links), shades, zlim = c(-1, 1), col = ramp, add = TRUE,
                  useRaster = identical(grDevices::dev.capabilities()$rasterImage, "yes"))
  graphics::axis(2L, seq_len(ncol(links)) - 0.5, colnames(links), las = 1L, tick = FALSE,
                 line = -0.6)
  if (!is.null(groups)) draw_annotation_bar(groups, bar, ncol(links))
  fills <- c(ramp[c(45L, 23L, 1L)], if (!is.null(groups)) c(NA, group_colours(groups)))
  margin_legend(labels, fill = fills, border = ifelse(is.na(fills), NA, "grey60"))
  links
}

# The groups run in the legend's order, and are named where there is room.
draw_annotation_bar <- function(groups, height, nunits) {
  ends <- cumsum(table(groups))
  starts <- c(0, ends[-length(ends)])
  graphics::rect(starts, -height, ends, -0.25 * height, col = group_colours(groups), border = NA)
  graphics::segments(starts[-1L], rep(-height, length(ends) - 1L), starts[-1L],
                     rep(nunits, length(ends) - 1L))
  graphics::axis(3L, (starts + ends) / 2, shorten_labels(levels(groups)), tick = FALSE, line = -0.9,
                 cex.axis = 0.7, gap.axis = 0.25)
}
