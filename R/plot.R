#' Plot a fit
#'
#' Views of a fit, in base graphics and in colours that the colour-blind can tell apart. A feature
#' is named with its direction: `+` if it is up when its unit is on or high, and `-` if it is down.
#'
#' @inheritParams predict.rbmnet
#' @param x A fit from [rbmnet()].
#' @param xvar The horizontal axis of a path, a string: `"lambda"`, `"norm"` (the L1 norm of the
#'   standardised weights) or `"dev"` (the share of deviance explained).
#' @param label For a path, `TRUE` to name the top features.
#' @param ... The titles `main`, `sub`, `xlab` and `ylab`; the limits `xlim` and `ylim`; and `cex`,
#'   `cex.axis`, `cex.lab`, `cex.main`, `las` and `lwd`, as in [par()]. Also `newcovariates` and
#'   `transformed`, as in [predict.rbmnet()].
#' @param type The view, a string:
#'   * `"path"`: the standardised weights along the path, coloured by unit. The strongest 200 or so
#'     are drawn as lines, and a grey band covers the rest. The top axis counts features.
#'   * `"activity"`: the number of units on in each sample, and the share of samples in which each
#'     unit is on. These are of the training samples, unless `newx` is given. A linear unit shows
#'     the variance of its posterior mean, in `newx` or else under the model, where it is near 1 if
#'     the features determine the unit.
#'   * `"genes"`: the top features of one unit, or of up to 12.
#'   * `"heatmap"`: the samples of `newx` by the units. Colours show the link, scaled within each
#'     unit, so that a unit is on, or high, where it is red. Similar samples are drawn together.
#'   * `"units"`: the samples of `newx` in the space of the links of two units.
#'   * `"signatures"`: the top features of each unit by the samples of `newx`. Gaussian features are
#'     a heat map, in sds from the training mean after any transform and covariates. Binomial ones
#'     are rows of an oncoprint.
#'   * `"oncoprint"`: the same for the binomial features alone, with the share of samples altered.
#'   * `"survival"`: Kaplan-Meier curves of the samples of `newx`, for up to 12 units, with 95%
#'     bands, medians, the numbers at risk, the hazard ratio of the highest group to the lowest, and
#'     a log-rank test (a Cox model's, if the fit has covariates or `y` has strata). A patient
#'     counts once. That p-value flatters a unit that was chosen for its survival: see
#'     [associate()].
#' @param s One lambda, a number, for all views but the path. `NULL` is the last.
#' @param units The units to show, by number or name. By default `"genes"` and `"survival"` show the
#'   first four that have weights, `"units"` the first two, and the other views all.
#' @param n The whole number of features to name. By default 12 in a path; in `"genes"`, 20 for each
#'   unit, or 10 if there are more than three; and in `"signatures"` and `"oncoprint"`, as many for
#'   each unit as make 50 rows, but at most 25.
#' @param annotation What is known of each sample, such as its subtype: a factor, a character,
#'   logical or numeric vector or, for a bar for each column, a data frame. It is matched and
#'   read as `y` is in [associate()]. Numbers and dates with more than eight values are cut into
#'   quartiles. `"units"` takes one column.
#' @param grouped `TRUE` to group the samples by the first annotation, and `FALSE` to order them by
#'   the units or the mutations alone.
#' @param y For `"survival"`, a [survival::Surv()] object, or a data frame with one such column,
#'   or with one time and its status, as in [associate()].
#' @param ngroups For `"survival"`, a whole number from 2 to 5, to cut the score into that many
#'   groups of equal size. `NULL` splits a binary unit by its state, and a linear one at its median.
#'
#' @return Invisibly, what was drawn:
#'   * `"path"`, `"genes"`: a data frame of the named features and their weights. In a path these
#'     are at the last lambda that gives the feature one.
#'   * `"activity"`: a list of `units.on`, `activity` and, for linear units, `variance`.
#'   * `"heatmap"`, `"units"`: the matrix of links.
#'   * `"signatures"`, `"oncoprint"`: a list of `features`, as from [signatures()], and `values`, a
#'     matrix of the samples by those features, both in the order drawn.
#'   * `"survival"`: a data frame of `unit`, `group`, `time`, `n.risk`, `n.event`, `survival`,
#'     `conf.low` and `conf.high`; the group's `median`; and the unit's `p.value`, `hazard.ratio`,
#'     `hr.low` and `hr.high`.
#' @seealso [plot.summary.rbmnet()], [plot.associate.rbmnet()]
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
#'
#' clinical <- tcga_laml$clinical
#' plot(fit, type = "signatures", s = fit$lambda[5], newx = x,
#'      annotation = clinical[c("subtype", "sex", "age")])
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   plot(fit, type = "survival", s = fit$lambda[5], newx = x, units = 1,
#'        y = survival::Surv(clinical$time, clinical$status), xlab = "Months")
#' }
#' @export
plot.rbmnet <- function(x, xvar = c("lambda", "norm", "dev"), label = TRUE, ...,
                        type = c("path", "activity", "genes", "heatmap", "units", "signatures",
                                 "oncoprint", "survival"),
                        s = NULL, units = NULL, n = NULL, newx = NULL, annotation = NULL,
                        gamma = NULL, newoffset = NULL, absent = c("error", "missing", "zero"),
                        rescale = FALSE, assay = NULL, grouped = TRUE, y = NULL, ngroups = NULL) {
  type <- check_choice(type, "type", names(view_arguments))
  check_view_arguments(type, names(match.call()))
  dots <- list(...)
  is_style <- is_named_in(dots, c(frame_styles, par_styles))
  is_option <- is_named_in(dots, names(newx_defaults()))
  known <- c(names(formals()), names(newx_defaults()), frame_styles, par_styles)
  path <- do.call(select_path, c(list(x, s, gamma = gamma, known = known),
                                 dots[!is_style & !is_option]))
  chosen <- if (type == "path") {
    select_models(path$fit, NULL, gamma = gamma)
  } else {
    select_models(path$fit, last_unless_given(path), gamma = gamma, single = "This plot")
  }
  input <- if (!is.null(newx) || !type %in% c("path", "activity", "genes")) {
    options <- list(newoffset = newoffset, absent = absent, rescale = rescale, assay = assay)
    prepare_samples(chosen, newx, c(options, dots[is_option]))
  }
  with_styles(dots[is_style], known, function(style) {
    switch(type,
      path = plot_weight_paths(chosen, xvar, label, units, n, style),
      activity = plot_activity(chosen, input, style),
      genes = plot_top_features(chosen, units, n, style),
      heatmap = plot_heatmap(chosen, input, units, annotation, grouped, style),
      units = plot_two_units(chosen, input, units, annotation, style),
      survival = plot_survival(chosen, input, y, units, ngroups, style),
      plot_signatures(chosen, input, units, n, annotation, grouped, type == "oncoprint", style)
    )
  })
}

view_arguments <- list(
  path = c("xvar", "label", "units", "n"),
  activity = c("s", "newx"),
  genes = c("s", "units", "n"),
  heatmap = c("s", "units", "newx", "annotation", "grouped"),
  units = c("s", "units", "newx", "annotation"),
  signatures = c("s", "units", "n", "newx", "annotation", "grouped"),
  oncoprint = c("s", "units", "n", "newx", "annotation", "grouped"),
  survival = c("s", "units", "newx", "y", "ngroups")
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

# For the views that give each unit a panel.
panel_units <- function(chosen, units) {
  units <- shown_units(chosen, units, 4L)
  if (length(units) > 12L) abort("This plot takes at most 12 `units`, not ", length(units), ".")
  units
}

plot_top_features <- function(chosen, units, n, style) {
  units <- unit_names(chosen$fit)[panel_units(chosen, units)]
  if (is.null(n)) n <- if (length(units) > 3L) 10L else 20L
  top <- signature_table(chosen$fit, chosen$models[[1L]], n, "label")
  top <- top[top$unit %in% units, ]
  if (length(units) == 0L) {
    plot_null_model(style)
    return(top)
  }
  with_panels(rev(grDevices::n2mfrow(length(units))), function() {
    for (unit in units) draw_feature_bars(top[top$unit == unit, ], unit, max(top$rank, 1L), style)
  })
  top
}

draw_feature_bars <- function(top, unit, slots, style) {
  labels <- shorten_labels(signed_names(top$feature, top$weight))
  graphics::par(mar = c(3.5, margin_for(labels, 0.8, 1), 2, 1))
  open_frame(style, xlim = range(0, top$std.weight, if (nrow(top) == 0L) 1),
             ylim = c(slots + 0.5, 0.5), main = panel_title(unit), xlab = "Standardised weight",
             ylab = "", yaxt = "n", bty = "n", mgp = c(2.1, 0.7, 0))
  if (nrow(top) == 0L) {
    return(graphics::text(0.5, (slots + 1) / 2, "No weights"))
  }
  graphics::rect(0, top$rank - 0.4, top$std.weight, top$rank + 0.4, border = NA,
                 col = safe_colours(2L)[1L + (top$weight > 0)])
  graphics::axis(2L, top$rank, labels, las = 1L, tick = FALSE, line = -0.8, gap.axis = -1,
                 cex.axis = min(0.8, graphics::par("pin")[2L] / slots / graphics::par("csi") * 1.1))
}
