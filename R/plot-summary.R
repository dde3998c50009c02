#' Plot how much each unit explains
#'
#' Draws the shares of [summary.rbmnet()], with a panel for each block. A panel's bars add up to the
#' percentage of its block's deviance that the fit explains.
#'
#' @param x The summary of a fit or of a cross-validation.
#' @param ... Titles, limits and sizes, as in [plot.rbmnet()].
#' @return Invisibly, the rows of `x$share` for the units that have weights.
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, lambda = 0.1)
#' plot(summary(fit))
#' @method plot summary.rbmnet
#' @export
plot.summary.rbmnet <- function(x, ...) {
  if (is.null(x$share)) {
    abort("This summary was made by an earlier version, and has no shares. Call summary() again.")
  }
  share <- x$share[x$units$nfeatures > 0L, , drop = FALSE]
  with_styles(list(...), character(), function(style) {
    if (nrow(share) == 0L) plot_null_model(style) else draw_shares(100 * share, style)
    share
  })
}

# The panels stand in one frame, a tenth of their width apart, so that they share the units' names.
draw_shares <- function(percent, style) {
  figure <- graphics::par("fin")
  units <- margin_labels(rownames(percent), figure[2L] - 8.5 * graphics::par("csi"), figure[1L] / 3)
  old <- graphics::par(mar = c(4.5, units$lines + 1 + 2 * !is.null(style$ylab), 4, 1))
  on.exit(graphics::par(old))
  ticks <- pretty(if (is.null(style$xlim)) c(0, percent, 0.1) else style$xlim,
                  if (ncol(percent) > 2L) 2L else 4L)
  width <- diff(range(ticks))
  starts <- (seq_len(ncol(percent)) - 1L) * 1.1 * width
  at <- seq_len(nrow(percent))
  open_frame(style[!names(style) %in% c("xlim", "ylab")], xlim = range(ticks) + range(starts),
             ylim = c(nrow(percent) + 0.5, 0.5), xlab = "Deviance explained (%)", ylab = "",
             axes = FALSE, xaxs = "i", yaxs = "i")
  graphics::title(ylab = style$ylab, line = units$lines + 1.2)
  draw_labels(units, 2L, at)
  names <- fit_labels(colnames(percent), 0.55 * graphics::par("pin")[1L] / ncol(percent), 0.9)
  titles <- sprintf("%s: %.1f%%", replace(names, names == "x", "All units"), colSums(percent))
  for (block in seq_along(starts)) {
    graphics::abline(v = starts[block] + ticks, col = "grey92")
    graphics::rect(starts[block], at - 0.4, starts[block] + pmin(percent[, block], max(ticks)),
                   at + 0.4, col = safe_colours(block)[block], border = NA)
    graphics::axis(1L, starts[block] + ticks, ticks, cex.axis = 0.8 * graphics::par("cex.axis"))
  }
  graphics::mtext(titles, 3L, 0.2, at = starts + mean(range(ticks)),
                  cex = 0.9 * graphics::par("cex"))
}
