# What all plots share: graphical arguments, colours, frames and legends.

frame_styles <- c("main", "sub", "xlab", "ylab", "xlim", "ylim")
par_styles <- c("cex", "cex.axis", "cex.lab", "cex.main", "las", "lwd")

# Checks the graphical arguments in `dots`, and gives `draw(style)` under them, invisibly.
with_styles <- function(dots, known, draw) {
  styles <- c(frame_styles, par_styles)
  others <- dots[!is_named_in(dots, styles)]
  do.call(check_dots_empty, c(others, list(known = c(known, styles))), quote = TRUE)
  if (any(names(dots) %in% par_styles)) {
    old <- graphics::par(dots[names(dots) %in% par_styles])
    on.exit(graphics::par(old))
  }
  invisible(draw(dots[names(dots) %in% frame_styles]))
}

# Okabe and Ito's colours, with the faintest last.
safe_colours <- function(count) {
  rep_len(unname(grDevices::palette.colors(8L, "Okabe-Ito"))[c(6L, 7L, 4L, 8L, 2L, 3L, 1L, 5L)],
          count)
}

# A new line type each time that the colours repeat.
safe_dashes <- function(count) {
  (seq_len(count) - 1L) %/% 8L %% 6L + 1L
}

# Empty axes, on which the user's titles and limits replace those in `...`.
open_frame <- function(style, ...) {
  do.call(graphics::plot.default, c(list(NA, type = "n"), utils::modifyList(list(...), style)),
          quote = TRUE)
}

plot_null_model <- function(style, text = NULL) {
  open_frame(style, xlim = 0:1, ylim = 0:1, xlab = "", ylab = "", axes = FALSE, frame.plot = TRUE)
  graphics::text(0.5, 0.5, c(text, "The null model: every weight is zero")[1L])
  NULL
}

shorten_labels <- function(labels, most = 24L) {
  labels <- encodeString(labels)
  ifelse(nchar(labels) > most, paste0(substr(labels, 1L, most - 2L), ".."), labels)
}

# The lines of margin that text needs, up to a share of the figure's width.
margin_for <- function(labels, cex, extra) {
  inches <- min(max(graphics::strwidth(labels, "inches", cex), 0), graphics::par("fin")[1L] / 3)
  inches / graphics::par("csi") + extra
}

margin_legend <- function(labels, ...) {
  size <- min(0.8, graphics::par("pin")[2L] / graphics::par("csi") / (length(labels) + 1))
  graphics::legend(graphics::grconvertX(1.01, "npc"), graphics::grconvertY(1, "npc"), labels, ...,
                   bty = "n", xpd = NA, cex = size)
}

# Labels no wider than `inches`. The middle goes, since long names often share their start.
fit_labels <- function(labels, inches, cex) {
  labels <- encodeString(as.character(labels))
  vapply(labels, USE.NAMES = FALSE, FUN.VALUE = "", function(label) {
    size <- nchar(label)
    kept <- seq(min(size, 200L), 1L)
    cuts <- c(label, paste0(substring(label, 1L, ceiling(kept * 0.6)), "..",
                            substring(label, size - floor(kept * 0.4) + 1L)))
    cuts[c(which(graphics::strwidth(cuts, "inches", cex) <= inches), length(cuts))[1L]]
  })
}

# list(text, cex, lines) for labels that stand side by side across `along` inches, and reach at most
# `most` inches into a margin, of which they take `lines`.
margin_labels <- function(labels, along, most, slots = length(labels)) {
  line <- graphics::par("csi")
  cex <- max(min(0.8, 1.15 * along / max(slots, 1L) / line), 0.35)
  text <- fit_labels(labels, most, cex)
  list(text = text, cex = cex, lines = max(graphics::strwidth(text, "inches", cex), 0) / line)
}

draw_labels <- function(labels, side, at, line = 0.3, ...) {
  graphics::mtext(labels$text, side, line, at = at, las = 2L, adj = if (side > 2L) 0 else 1,
                  padj = 0.5, cex = labels$cex * graphics::par("cex"), ...)
}

# The names of units under a panel: level if they fit, and otherwise upright.
unit_axis <- function(names) {
  figure <- graphics::par("fin")
  along <- figure[1L] - 5 * graphics::par("csi")
  labels <- margin_labels(names, along, figure[2L] / 4)
  if (length(names) * (labels$lines + 0.3) * graphics::par("csi") > along) {
    return(labels)
  }
  replace(labels, c("lines", "is.level"), list(1, TRUE))
}

# A frame with a place for each unit along the bottom.
open_unit_frame <- function(names, style, ...) {
  labels <- unit_axis(names)
  at <- seq_along(names)
  graphics::par(mar = c(max(labels$lines + 2.5, 4.5), 4.2, 3, 0.8))
  open_frame(style[names(style) != "xlab"], xlim = range(at) + c(-0.5, 0.5), xaxt = "n", bty = "n",
             xlab = "", ...)
  graphics::title(xlab = c(style$xlab, "Unit")[1L], line = max(labels$lines + 1, 3))
  if (is.null(labels$is.level)) {
    draw_labels(labels, 1L, at)
  } else {
    graphics::mtext(labels$text, 1L, 0.3, at = at, cex = labels$cex * graphics::par("cex"))
  }
}

# Gives `draw()` on a grid of panels, or in the user's present panel if one will do.
with_panels <- function(shape, draw) {
  old <- graphics::par(c(if (prod(shape) > 1L) "mfrow", "cex", "mar"))
  on.exit(graphics::par(old))
  if (prod(shape) > 1L) graphics::par(mfrow = shape)
  draw()
}

# Panels stand side by side, unless the units' names need the whole width.
panel_shape <- function(npanels, nunits) {
  if (nunits > 20L) c(npanels, 1L) else c(1L, npanels)
}

# A panel's title, cut to the panel's width.
panel_title <- function(text) {
  fit_labels(text, 0.55 * graphics::par("fin")[1L], graphics::par("cex.main"))
}
