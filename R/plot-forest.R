# The effects of associate(), with their intervals.

effect_titles <- c(spearman = "Spearman's correlation", wilcoxon = "Rank-biserial correlation",
                   kruskal = "Share of variance (ranks)", lm = "Standardised slope",
                   anova = "Share of variance", cox = "Hazard ratio for one sd")

plot_forest <- function(table, n, level, style) {
  level <- check_number(level, "level", 0, 1)
  n <- if (is.null(n)) 4L else check_count(n, "n", max = 12L)
  units <- intersect(c(attr(table, "units"), table$unit), table$unit)
  variables <- utils::head(unique(table$variable[order(table$p.value, na.last = NA)]), n)
  # Many units need the whole height.
  count <- length(variables)
  shape <- if (length(units) > 12L) c(1L, count) else rev(grDevices::n2mfrow(count))
  if (count == 2L) shape <- 1:2
  with_panels(shape, function() {
    for (variable in variables) {
      tests <- table[table$variable == variable, ]
      draw_forest(tests[match(units, tests$unit), ], units, variable, attr(table, "adjust"), level,
                  style)
    }
  })
  table[table$variable %in% variables, ]
}

# Of two groups, it says which way round the effect is.
effect_title <- function(tests, test) {
  at <- which(!is.na(tests$highest) & tests$effect != 0 & !test %in% unsigned_tests)
  if (length(at) == 0L) {
    return(effect_titles[[test]])
  }
  at <- at[which.max(tests$effect[at])]
  paste0(if (test == "lm") "Difference in sds" else "Rank-biserial r", " (",
         if (tests$effect[at] > 0) "positive" else "negative", ": higher in ",
         shorten_labels(tests$highest[at], 14L), ")")
}

# `tests` has a row for each of the `units`, which may be NA.
draw_forest <- function(tests, units, variable, adjust, level, style) {
  test <- stats::na.omit(tests$test)[1L]
  on_axis <- if (test == "cox") exp else identity
  figure <- graphics::par("fin")
  labels <- margin_labels(units, figure[2L] - 7 * graphics::par("csi"), figure[1L] / 3)
  graphics::par(mar = c(3.6, labels$lines + 1, 3.2, 3.4))
  # An infinite hazard ratio must not set the scale.
  limits <- range(0, unlist(tests[is.finite(tests$conf.low), c("conf.low", "conf.high")]))
  if (test == "cox") limits <- pmin(pmax(limits, -log(1e3)), log(1e3))
  open_frame(style[names(style) != "main"], xlim = on_axis(limits),
             ylim = c(length(units) + 0.5, 0.5), log = if (test == "cox") "x" else "",
             xlab = effect_title(tests, test), ylab = "", yaxt = "n", yaxs = "i", bty = "n",
             mgp = c(2.1, 0.7, 0))
  graphics::title(if (is.null(style$main)) panel_title(variable) else style$main, line = 1.6)
  size <- 0.75 * graphics::par("cex")
  if (length(adjust) > 0L) {
    graphics::mtext(fit_labels(paste("adjusted for", toString(adjust)), graphics::par("pin")[1L],
                               0.75), 3L, 0.3, cex = size)
  }
  at <- seq_along(units)
  graphics::abline(h = at, col = "grey92")
  graphics::abline(v = on_axis(0), col = "grey50", lty = 2L)
  is_significant <- (tests$p.adjusted <= level) %in% TRUE
  side <- if (test %in% unsigned_tests) 0 else sign(tests$effect)
  colours <- ifelse(is_significant, side_colours()[2L - side], "grey45")
  edges <- graphics::grconvertX(0:1, "npc")
  graphics::segments(pmax(on_axis(tests$conf.low), min(edges)), at,
                     pmin(on_axis(tests$conf.high), max(edges)), col = colours,
                     lwd = 1.5 * graphics::par("lwd"))
  graphics::points(on_axis(tests$effect), at, pch = 22L, cex = 1.5 * labels$cex, col = colours,
                   bg = ifelse(is_significant, colours, "white"))
  draw_labels(labels, 2L, at)
  rates <- ifelse(is.na(tests$p.adjusted), "no test", sprintf("%.2g", tests$p.adjusted))
  draw_labels(list(text = rates, cex = labels$cex), 4L, at)
  graphics::mtext("FDR", 3L, 0.3, at = graphics::grconvertX(1.02, "npc"), adj = 0, cex = size,
                  font = 2L)
}
