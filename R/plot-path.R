# The weights along the path.

plot_weight_paths <- function(chosen, xvar, label, units, n, style) {
  fit <- chosen$fit
  xvar <- check_choice(xvar, "xvar", c("lambda", "norm", "dev"))
  n <- if (is.null(n)) 12L else check_count(n, "n", 0L)
  if (!check_flag(label, "label")) n <- 0L
  units <- shown_units(chosen, units)
  paths <- strongest_paths(chosen, units, max(200L, n))
  named <- utils::head(seq_along(paths$unit), n)
  last_weight <- function(at) utils::tail(paths$weights[paths$weights[, at] != 0, at], 1L)
  labels <- data.frame(unit = unit_names(fit)[paths$unit[named]],
                       feature = fit$features$label[paths$feature[named]],
                       std.weight = vapply(named, last_weight, 1))
  if (length(paths$unit) == 0L) {
    plot_null_model(style)
    return(labels)
  }
  at <- switch(xvar, lambda = fit$lambda, norm = paths$norm,
               dev = path_dev_ratio(fit, chosen$is.relaxed))
  text <- sprintf("%s (%s)", shorten_labels(signed_names(labels$feature, labels$std.weight)),
                  shorten_labels(labels$unit, 12L))
  text <- fit_labels(text, graphics::par("fin")[1L] / 3, 0.75)
  old <- graphics::par(mar = c(4.5, 4.5, 4.5, margin_for(text, 0.75, 2)))
  on.exit(graphics::par(old))
  open_path_frame(at, xvar, range(0, paths$weights, paths$band), fit$nfeatures, style)
  graphics::polygon(c(at, rev(at)), c(paths$band[1L, ], rev(paths$band[2L, ])), col = "grey88",
                    border = NA)
  draw_weight_lines(at, paths, units, unit_names(fit)[units], n)
  name_path_ends(text, at[length(at)], paths$weights[length(at), named])
  labels
}

# The `most` strongest weights, taken from the units in turn, as lambdas x weights; the range of
# the others at each lambda; and the L1 norm of all. All are standardised.
strongest_paths <- function(chosen, units, most) {
  scale <- feature_scale(chosen$fit)
  standardised <- function(model) model$weights[, units, drop = FALSE] * scale
  # A mean over the path favours the weights that enter early and stay.
  strength <- Reduce(function(total, model) total + abs(standardised(model)), chosen$models,
                     0 * standardised(chosen$models[[1L]]))
  entries <- weight_entries(list(weights = strength))
  entries <- entries[order(entries$unit, -entries$weight), ]
  turn <- sequence(tabulate(entries$unit))
  entries <- utils::head(entries[order(turn, -entries$weight), ], most)
  cells <- cbind(entries$feature, entries$unit)
  position <- function(entries) entries$feature + (entries$unit - 1) * length(scale)
  steps <- lapply(chosen$models, function(model) {
    weights <- standardised(model)
    all <- weight_entries(list(weights = weights))
    c(sum(abs(model$weights * scale)), range(0, all$weight[!position(all) %in% position(entries)]),
      weights[cells])
  })
  steps <- do.call(rbind, steps)
  list(feature = entries$feature, unit = units[entries$unit], norm = steps[, 1L],
       band = t(steps[, 2:3, drop = FALSE]), weights = steps[, -(1:3), drop = FALSE])
}

# The null model is on the left, whatever the axis.
open_path_frame <- function(at, xvar, ylim, nfeatures, style) {
  is_lambda <- xvar == "lambda"
  titles <- c(lambda = "Lambda", norm = "L1 norm", dev = "Share of deviance explained")
  open_frame(style[names(style) != "main"], xlim = sort(range(at), decreasing = is_lambda),
             ylim = ylim + c(0, 0.12 * diff(ylim)), log = if (is_lambda && all(at > 0)) "x" else "",
             xlab = titles[[xvar]], ylab = "Standardised weight")
  graphics::axis(3L, at, nfeatures, tcl = -0.2, cex.axis = 0.8, mgp = c(0, 0.4, 0))
  graphics::mtext("Features", line = 1.4, cex = 0.8 * graphics::par("cex"))
  graphics::title(style$main, line = 2.8)
}

draw_weight_lines <- function(at, paths, units, names, nnamed) {
  colours <- safe_colours(length(units))
  dashes <- safe_dashes(length(units))
  order <- rev(seq_along(paths$unit))
  own <- match(paths$unit, units)[order]
  is_faint <- order > nnamed & nnamed > 0L
  graphics::matlines(at, paths$weights[, order, drop = FALSE], lty = dashes[own], pch = 16L,
                     type = if (length(at) > 1L) "l" else "p",
                     lwd = graphics::par("lwd") * ifelse(is_faint, 0.7, 2),
                     col = paste0(colours[own], ifelse(is_faint, "55", "FF")))
  if (length(units) <= 16L) {
    names <- shorten_labels(names, 16L)
    entry <- max(graphics::strwidth(names, "inches", 0.75)) + 2 * graphics::par("csi")
    ncol <- min(ceiling(length(units) / 2), max(floor(graphics::par("pin")[1L] / entry), 1))
    graphics::legend("topleft", names, col = colours, lty = dashes, lwd = 2, bty = "n", ncol = ncol,
                     cex = 0.75, seg.len = 1.5)
  }
}

# In the right margin, spread so that they do not overlap, each joined to its line.
name_path_ends <- function(text, end, heights) {
  if (length(text) == 0L) {
    return(invisible())
  }
  limits <- graphics::par("usr")[3:4]
  gap <- min(1.5 * abs(graphics::strheight("M", cex = 0.75)), abs(diff(limits)) / length(text))
  order <- order(heights)
  steps <- gap * (seq_along(text) - 1L)
  lowest <- stats::isoreg(heights[order] - steps)$yf
  places <- pmax(pmin(lowest, max(limits) - max(steps)), min(limits)) + steps
  edge <- graphics::grconvertX(1.02, "npc")
  graphics::segments(end, heights[order], edge, places, col = "grey50", lwd = 0.6, xpd = NA)
  graphics::text(edge, places, text[order], pos = 4L, offset = 0.15, cex = 0.75, xpd = NA)
}
