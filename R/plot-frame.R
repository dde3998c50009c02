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

plot_null_model <- function(style) {
  open_frame(style, xlim = 0:1, ylim = 0:1, xlab = "", ylab = "", axes = FALSE, frame.plot = TRUE)
  graphics::text(0.5, 0.5, "The null model: every weight is zero")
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
