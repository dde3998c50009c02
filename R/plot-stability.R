#' Show the stability of a fit
#'
#' `print()` lists the units with their most often selected features, and says for each binary
#' unit how many samples have a sure state. `plot()` draws two panels:
#' each unit's similarity to its match in every subsample, and the selection frequencies of its
#' features, from the highest down.
#'
#' @param x A result of [stability.rbmnet()].
#' @param ... For `plot()`, titles, limits and sizes, as in [plot.rbmnet()].
#' @param units The units to draw, by number or name. By default all that have weights.
#' @param digits The whole number of significant digits.
#' @return `x`, invisibly.
#' @examples
#' x <- tcga_laml$expression[, 1:200]
#' stable <- stability.rbmnet(rbmnet(x, nhidden = 4, lambda = 0.1), x, nsubsamples = 10)
#' plot(stable)
#' @export
plot.stability.rbmnet <- function(x, ..., units = NULL) {
  x <- check_stability(x)
  shown <- which(!is.na(x$units$reproducibility))
  if (!is.null(units)) shown <- match_unit_names(units, "units", x$units$unit)
  with_styles(list(...), "units", function(style) {
    if (length(shown) == 0L) {
      return(plot_null_model(style))
    }
    with_panels(panel_shape(2L, length(shown)), function() {
      draw_similarities(x$similarity[, shown, drop = FALSE], style)
      draw_frequencies(x$frequency[, shown, drop = FALSE], style)
    })
  })
  invisible(x)
}

draw_similarities <- function(similarity, style) {
  at <- seq_len(ncol(similarity))
  open_unit_frame(colnames(similarity), style, ylim = 0:1, ylab = "Similarity to its match",
                  main = "Units")
  spread <- seq(-0.25, 0.25, length.out = nrow(similarity))
  graphics::points(col(similarity) + spread, similarity, pch = 16L, cex = 0.7,
                   col = paste0(safe_colours(length(at)), "99")[col(similarity)])
  graphics::segments(at - 0.4, colMeans(similarity), at + 0.4, lwd = 2)
}

draw_frequencies <- function(frequency, style) {
  at <- seq_len(ncol(frequency))
  ranked <- lapply(at, function(unit) {
    values <- frequency[, unit]
    c(sort(values[values > 0], decreasing = TRUE), 0)
  })
  open_frame(style, xlim = c(1, max(lengths(ranked), 10)), ylim = 0:1, log = "x", bty = "n",
             xlab = "Rank in the unit", ylab = "Share of subsamples", main = "Features")
  graphics::abline(h = stable_frequency, lty = 3L)
  colours <- safe_colours(length(at))
  dashes <- safe_dashes(length(at))
  Map(graphics::lines, ranked, type = "s", col = colours, lty = dashes)
  if (length(at) <= 16L) {
    ncol <- ceiling(length(at) / 8)
    names <- fit_labels(colnames(frequency), graphics::par("pin")[1L] / (ncol + 1), 0.75)
    graphics::legend("bottomleft", names, col = colours, lty = dashes, lwd = 2, bty = "n",
                     cex = 0.75, seg.len = 1.5, ncol = ncol)
  }
}

#' @rdname plot.stability.rbmnet
#' @method print stability.rbmnet
#' @export
print.stability.rbmnet <- function(x, digits = 3, ...) {
  digits <- check_count(digits, "digits", max = 22L)
  x <- check_stability(x)
  cat("Stability at lambda = ", signif(x$lambda, digits), ", over ",
      count_of(nrow(x$similarity), "subsample"), " of ", signif(100 * x$fraction, digits),
      "% of the samples.\n\n", sep = "")
  live <- which(!is.na(x$units$reproducibility))
  if (length(live) == 0L) {
    cat("This is the null model: every weight is zero.\n")
    return(invisible(x))
  }
  units <- x$units[live, ]
  has_states <- any(units$unit %in% colnames(x$samples))
  if (has_states) {
    sure <- colMeans(x$samples >= stable_frequency, na.rm = TRUE)
    units <- data.frame(units[names(units) != "top"], sure = unname(sure[units$unit]), units["top"])
  }
  print(units, digits = digits, row.names = FALSE, right = FALSE)
  cat("\nnstable counts the unit's features that at least ", 100 * stable_frequency,
      "% of subsamples select.\n", sep = "")
  if (has_states) {
    cat("sure is the share of samples that keep their state in at least ", 100 * stable_frequency,
        "% of the refits without them.\n", sep = "")
  }
  invisible(x)
}
