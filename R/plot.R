#' Plot a fit
#'
#' Five views of a fit, in base graphics and in colours that the colour-blind can tell apart.
#'
#' @inheritParams predict.rbmnet
#' @param x A fit from [rbmnet()].
#' @param xvar The horizontal axis of a path, a string: `"lambda"`, `"norm"` (the L1 norm of the
#'   standardised weights) or `"dev"` (the share of deviance explained).
#' @param label For a path, `TRUE` to name the top features.
#' @param ... The titles `main`, `sub`, `xlab` and `ylab`; the limits `xlim` and `ylim`; and `cex`,
#'   `cex.axis`, `cex.lab`, `cex.main`, `las` and `lwd`, as in [par()].
#' @param type The view, a string:
#'   * `"path"`: the standardised weights along the path, coloured by unit. The strongest 200 or so
#'     are drawn as lines, and a grey band covers the rest. The top axis counts features.
#'   * `"activity"`: the number of units on in each sample, and the share of samples in which each
#'     unit is on. These are of the training samples, unless `newx` is given.
#'   * `"genes"`: the top features of one unit, or of up to 12.
#'   * `"heatmap"`: the samples of `newx` by the units. Colours show the link, scaled within each
#'     unit, so that a unit is on where it is red. Similar samples are drawn together.
#'   * `"units"`: the samples of `newx` in the space of the links of two units.
#' @param s One lambda, a number, for all views but the path. `NULL` is the last.
#' @param units The units to show, by number or name. By default a path or a heat map shows all that
#'   have weights, `"genes"` the first four and `"units"` the first two.
#' @param n The whole number of features to name. By default 12 in a path and, in `"genes"`, 20 for
#'   each unit, or 10 if there are more than three.
#' @param annotation For `"heatmap"` and `"units"`, a factor or a character, logical or numeric
#'   vector with a value for each sample, such as its subtype. If named, it is matched by name.
#'   Numbers with more than eight values are cut into quartiles.
#'
#' @return Invisibly, what was drawn: a data frame of the named features for `"path"` and `"genes"`,
#'   a list of `units.on` and `activity` for `"activity"`, and the matrix of links for the others.
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 4, nlambda = 10)
#' plot(fit)
#' plot(fit, type = "genes", s = fit$lambda[5], units = 1)
#' plot(fit, type = "activity", s = fit$lambda[5])
#'
#' npm1 <- ifelse(tcga_laml$mutations[, "NPM1"] == 1, "NPM1 mutated", "wild type")
#' plot(fit, type = "heatmap", s = fit$lambda[5], newx = x, annotation = npm1)
#' plot(fit, type = "units", s = fit$lambda[5], newx = x, annotation = npm1)
#' @export
plot.rbmnet <- function(x, xvar = c("lambda", "norm", "dev"), label = TRUE, ...,
                        type = c("path", "activity", "genes", "heatmap", "units"), s = NULL,
                        units = NULL, n = NULL, newx = NULL, annotation = NULL, gamma = NULL,
                        newoffset = NULL, absent = c("error", "missing"), rescale = FALSE,
                        assay = NULL) {
  type <- check_choice(type, "type", names(view_arguments))
  check_view_arguments(type, names(match.call()))
  dots <- list(...)
  is_style <- is_named_in(dots, c(frame_styles, par_styles))
  known <- c(names(formals()), frame_styles, par_styles)
  chosen <- do.call(select_path, c(list(x, s, gamma = gamma, known = known), dots[!is_style]))
  if (type == "path") {
    chosen <- select_models(chosen$fit, NULL, gamma = gamma)
  } else {
    last <- min(chosen$fit$lambda)
    chosen <- select_models(chosen$fit, c(chosen$s, last[is.null(chosen$s)]), gamma = gamma,
                            single = "This plot")
  }
  input <- if (!is.null(newx) || type %in% c("heatmap", "units")) {
    prepare_newx(chosen, newx, newoffset, absent, rescale, assay)
  }
  with_styles(dots[is_style], known, function(style) {
    switch(type,
      path = plot_weight_paths(chosen, xvar, label, units, n, style),
      activity = plot_activity(chosen, input, style),
      genes = plot_top_features(chosen, units, n, style),
      heatmap = plot_heatmap(chosen, input, units, annotation, style),
      units = plot_two_units(chosen, input, units, annotation, style)
    )
  })
}

view_arguments <- list(
  path = c("xvar", "label", "units", "n"),
  activity = c("s", "newx"),
  genes = c("s", "units", "n"),
  heatmap = c("s", "units", "newx", "annotation"),
  units = c("s", "units", "newx", "annotation")
)

check_view_arguments <- function(type, given) {
  unused <- setdiff(intersect(given, unlist(view_arguments)), view_arguments[[type]])
  if (length(unused) > 0L) {
    abort('A plot of `type = "', type, '"` takes ', toString(view_arguments[[type]]), ", not ",
          toString(unused), ". Leave that out, or choose another `type`.")
  }
}

# The units asked for, or else the first `most` that have weights.
shown_units <- function(chosen, units, most = Inf) {
  if (is.null(units)) {
    return(utils::head(unname(reported_units(chosen, TRUE)), most))
  }
  check_units(units, "units", chosen$fit)
}

plot_top_features <- function(chosen, units, n, style) {
  units <- unit_names(chosen$fit)[shown_units(chosen, units, 4L)]
  if (length(units) > 12L) abort("This plot takes at most 12 `units`, not ", length(units), ".")
  if (is.null(n)) n <- if (length(units) > 3L) 10L else 20L
  top <- signature_table(chosen$fit, chosen$models[[1L]], n, "label")
  top <- top[top$unit %in% units, ]
  if (length(units) == 0L) {
    plot_null_model(style)
    return(top)
  }
  old <- graphics::par(c(if (length(units) > 1L) "mfrow", "cex", "mar"))
  on.exit(graphics::par(old))
  if (length(units) > 1L) graphics::par(mfrow = rev(grDevices::n2mfrow(length(units))))
  for (unit in units) draw_feature_bars(top[top$unit == unit, ], unit, max(top$rank, 1L), style)
  top
}

draw_feature_bars <- function(top, unit, slots, style) {
  labels <- shorten_labels(top$feature)
  graphics::par(mar = c(3.5, margin_for(labels, 0.8, 1), 2, 1))
  open_frame(style, xlim = range(0, top$std.weight, if (nrow(top) == 0L) 1), main = unit,
             ylim = c(slots + 0.5, 0.5), xlab = "Standardised weight", ylab = "", yaxt = "n",
             bty = "n", mgp = c(2.1, 0.7, 0))
  if (nrow(top) == 0L) {
    return(graphics::text(0.5, (slots + 1) / 2, "No weights"))
  }
  graphics::rect(0, top$rank - 0.4, top$std.weight, top$rank + 0.4, border = NA,
                 col = safe_colours(2L)[1L + (top$weight > 0)])
  graphics::axis(2L, top$rank, labels, las = 1L, tick = FALSE, line = -0.8, gap.axis = -1,
                 cex.axis = min(0.8, graphics::par("pin")[2L] / slots / graphics::par("csi") * 1.1))
}
