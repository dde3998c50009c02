#' Plot a cross-validation
#'
#' @param x A cross-validation from [cv.rbmnet()].
#' @param ... Titles, limits and sizes, as in [plot.rbmnet()], and the arguments of its views.
#' @param type The view, a string:
#'   * `"curve"`: one setting's loss against lambda, with bars of one standard error. The top axis
#'     counts features, and dotted lines mark `lambda.1se` and `lambda.min`. With `relax = TRUE` the
#'     penalised fits are drawn beside the refits.
#'   * `"surface"`: the loss over lambda and `alpha`, with a row for each setting.
#'   * Any view of [plot.rbmnet()], at `s = "lambda.1se"` unless `s` is given.
#' @param alpha,nhidden A number each, to pick a setting other than the best, or to limit the
#'   surface.
#' @param gamma After `relax = TRUE`, the number 0 for the refits or 1 for the penalised fits.
#' @return Invisibly, the rows of `x$grid` that were drawn, or what [plot.rbmnet()] returns.
#' @examples
#' cv <- cv.rbmnet(tcga_laml$expression[, 1:200], alpha = c(0.5, 1), nhidden = 3, nlambda = 8,
#'                 nfolds = 3)
#' plot(cv)
#' plot(cv, type = "surface")
#' plot(cv, type = "genes", alpha = 1, n = 8)
#' @export
plot.cv.rbmnet <- function(x, ..., type = "curve", alpha = NULL, nhidden = NULL, gamma = NULL) {
  # "s" and "sur" mean the surface, although other views begin so too.
  if (is.character(type) && isTRUE(type %in% c("s", "su", "sur"))) type <- "surface"
  type <- check_choice(type, "type", c("curve", "surface", names(view_arguments)))
  if (type %in% names(view_arguments)) {
    setting <- list(alpha = alpha, nhidden = nhidden, gamma = gamma)
    return(invisible(do.call(plot.rbmnet, c(list(x, ..., type = type), setting), quote = TRUE)))
  }
  with_styles(list(...), names(formals()), function(style) {
    if (type == "surface") {
      return(plot_surface(grid_rows(x$grid, alpha, nhidden, gamma), x$name, style))
    }
    curve <- best_curve(x$grid, alpha, nhidden, gamma)
    beside <- if (is.null(gamma) && curve$gamma[1L] == 0) {
      grid_rows(x$grid, curve$alpha[1L], curve$nhidden[1L], 1)
    }
    plot_curve(curve, beside, x$name, style)
  })
}

plot_curve <- function(curve, beside, name, style) {
  rows <- rbind(curve, beside)
  old <- graphics::par(mar = c(4.5, 4.5, 4.5, 1))
  on.exit(graphics::par(old))
  open_path_frame(curve$lambda, "lambda", loss_limits(curve, beside), curve$nzero,
                  utils::modifyList(list(ylab = unname(name)), style))
  tuned <- curve$lambda[tuned_steps(curve)]
  graphics::abline(v = tuned, lty = 3L)
  colours <- safe_colours(2L)[2:1]
  if (!is.null(beside)) draw_losses(beside, colours[2L], 1L)
  draw_losses(curve, colours[1L], 16L)
  setting <- setting_label(curve[1L, ])
  # A lone symbol in the legend would pass for a point of the curve.
  key <- if (is.null(beside)) {
    list(setting)
  } else {
    list(c("refit", "penalised"), title = setting, col = colours, pch = c(16L, 1L))
  }
  do.call(graphics::legend,
          c("top", key, horiz = TRUE, cex = 0.8, bg = "white", box.lty = 0L, inset = 0.01))
  rows
}

# Overfitted models can lose far more than the best one gains, which would flatten the minimum.
loss_limits <- function(curve, beside) {
  rows <- rbind(curve, beside)
  limits <- range(rows$cvm - rows$cvsd, rows$cvm + rows$cvsd)
  gain <- curve$cvm[1L] - min(rows$cvm)
  if (gain > curve$cvsd[first_least(curve$cvm)]) limits[2L] <- min(limits[2L], curve$cvm[1L] + gain)
  limits
}

draw_losses <- function(curve, colour, shape) {
  low <- curve$cvm - curve$cvsd
  high <- curve$cvm + curve$cvsd
  graphics::segments(curve$lambda, low, y1 = high, col = "grey60")
  graphics::points(rep(curve$lambda, 2L), c(low, high), pch = "-", col = "grey60")
  graphics::points(curve$lambda, curve$cvm, pch = shape, col = colour)
}

plot_surface <- function(rows, name, style) {
  curves <- split_curves(rows[order(rows$nhidden, rows$alpha), ])
  settings <- do.call(rbind, lapply(curves, utils::head, 1L))
  has_sizes <- length(unique(rows$nhidden)) > 1L
  labels <- paste0(signif(settings$alpha, 3L), if (has_sizes) paste0(" (", settings$nhidden, ")"))
  is_log <- all(rows$lambda > 0)
  edges <- lapply(curves, function(curve) tile_edges(curve$lambda, is_log))
  breaks <- loss_breaks(rows$cvm, max(settings$cvm))
  ramp <- grDevices::hcl.colors(10L, "viridis", rev = TRUE)
  key <- sprintf("%.*f", min(max(-floor(log10(breaks[2L] - breaks[1L])), 0), 12), breaks)
  margin <- margin_for(labels, 1, 2.5)
  old <- graphics::par(mar = c(4.5, margin, 3, margin_for(c(key, "lambda.min"), 0.8, 3.5)))
  on.exit(graphics::par(old))
  open_frame(style[names(style) != "ylab"], xlim = rev(range(edges)), log = if (is_log) "x" else "",
             ylim = c(0.5, length(curves) + 0.5), xlab = "Lambda", ylab = "", yaxt = "n",
             xaxs = "i", yaxs = "i", main = unname(name), font.main = 1L)
  graphics::title(ylab = c(style$ylab, if (has_sizes) "Alpha (hidden units)" else "Alpha")[1L],
                  line = margin - 1.2)
  graphics::axis(2L, seq_along(curves), labels, las = 1L, tick = FALSE, line = -0.5)
  for (at in seq_along(curves)) {
    draw_tiles(curves[[at]], edges[[at]], at, ramp[findInterval(curves[[at]]$cvm, breaks)])
  }
  margin_legend(c(paste0(rev(key), c("+", character(9L))), "lambda.min", "lambda.1se"),
                pch = c(rep(22L, 10L), 21L, 24L), pt.bg = c(rev(ramp), "black", "white"),
                pt.cex = rep(c(1.8, 1), c(10L, 2L)))
  rows
}

# Squared steps spend the colours near the minimum. Losses above `top` share the last.
loss_breaks <- function(losses, top) {
  if (top <= min(losses)) top <- max(losses)
  min(losses) + (top - min(losses)) * ((0:9) / 10)^2
}

# Halfway between the lambdas, and as far beyond the ends.
tile_edges <- function(lambda, is_log) {
  at <- if (is_log) log(lambda) else lambda
  half <- if (length(at) > 1L) diff(at) / 2 else -0.1
  edges <- c(at[1L] - half[1L], at + c(half, half[length(half)])[seq_along(at)])
  if (is_log) exp(edges) else edges
}

draw_tiles <- function(curve, edges, height, colours) {
  graphics::rect(edges[-length(edges)], height - 0.48, edges[-1L], height + 0.48, col = colours,
                 border = colours)
  graphics::points(curve$lambda[rev(tuned_steps(curve))], rep(height, 2L), pch = c(24L, 21L),
                   bg = c("white", "black"), col = c("black", "white"), cex = 1.2)
}
