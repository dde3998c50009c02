#' Plot the tests of units
#'
#' Draws gene sets, or clinical variables, by the units. A symbol grows with the evidence, and is
#' filled if the adjusted p-value is at most `level`. It points up or down with a set's direction or
#' an effect's sign; a test among several groups has no sign, and is a circle.
#'
#' A forest plot has a panel for each variable, with each unit's effect and its 95% interval. Its
#' symbols are filled by the same rule. A Cox model's effect is drawn as a hazard ratio.
#'
#' @param x A result of [enrich()] or [associate()], or some of its rows.
#' @param ... Titles, limits and sizes, as in [plot.rbmnet()].
#' @param n The most sets or variables to draw, a whole number. The units take turns to add their
#'   most significant. `NULL` is 25, or the number of units if that is more. A forest plot takes
#'   the most significant variables: 4, or as many as 12.
#' @param type The view, a string: `"grid"` or `"forest"`.
#' @param level The false discovery rate, a number between 0 and 1.
#' @return Invisibly, the rows of `x` that were drawn. Of a set's directions and blocks in one unit,
#'   that is the most significant.
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 4, lambda = 0.1)
#' found <- associate(fit, x, tcga_laml$clinical[c("subtype", "age", "sex", "blasts")])
#' plot(found)
#' plot(found, type = "forest")
#' @export
plot.associate.rbmnet <- function(x, ..., type = c("grid", "forest"), n = NULL, level = 0.05) {
  is_forest <- check_choice(type, "type", c("grid", "forest")) == "forest"
  check_test_table(x, c("variable", "test", "effect", if (is_forest) c("conf.low", "conf.high")),
                   "associate()")
  with_styles(list(...), c("type", "n", "level"), function(style) {
    if (is_forest) {
      return(plot_forest(x, n, level, style))
    }
    side <- ifelse(x$test %in% unsigned_tests, 0, sign(x$effect))
    plot_tests(x, x$variable, side, c("positive", "no sign", "negative"), n, level, style)
  })
}

unsigned_tests <- c("kruskal", "anova")

#' @rdname plot.associate.rbmnet
#' @export
plot.enrich.rbmnet <- function(x, ..., n = NULL, level = 0.05) {
  check_test_table(x, c("set", "direction"), "enrich()")
  with_styles(list(...), c("n", "level"), function(style) {
    plot_tests(x, x$set, ifelse(x$direction == "up", 1, -1), c("up", "", "down"), n, level, style)
  })
}

check_test_table <- function(table, columns, source) {
  columns <- c("unit", columns, "p.value", "p.adjusted")
  if (!all(columns %in% names(table)) || all(is.na(table$p.value))) {
    abort("`x` must have tests from ", source, ", with the columns ", toString(columns), ".")
  }
}

# For a positive effect, one without a sign, and a negative one.
side_colours <- function() {
  safe_colours(3L)[c(2L, 3L, 1L)]
}

# Beyond this, in powers of ten, a smaller p-value gets no larger symbol.
most_evidence <- 10

plot_tests <- function(table, topic, side, side_names, n, level, style) {
  level <- check_number(level, "level", 0, 1)
  units <- intersect(c(attr(table, "units"), table$unit), table$unit)
  n <- if (is.null(n)) max(25L, length(units)) else check_count(n, "n")
  unit <- match(table$unit, units)
  rows <- order(table$p.value, na.last = NA)
  rows <- rows[!duplicated(unit[rows] + length(units) * (match(topic, topic)[rows] - 1))]
  turn <- stats::ave(rows, unit[rows], FUN = seq_along)
  topics <- utils::head(unique(topic[rows[order(table$p.adjusted[rows] > level, turn)]]), n)
  rows <- rows[topic[rows] %in% topics]
  # Each under the unit that it suits best, which draws a diagonal.
  best <- rows[!duplicated(topic[rows])]
  topics <- topic[best[order(unit[best])]]
  evidence <- pmin(-log10(table$p.adjusted[rows]), most_evidence)
  draw_test_grid(list(x = unit[rows], y = match(topic[rows], topics), side = side[rows],
                      evidence = evidence, is.significant = table$p.adjusted[rows] <= level),
                 units, topics, side_names, level, style)
  table[rows, ]
}

draw_test_grid <- function(dots, units, topics, side_names, level, style) {
  figure <- graphics::par("fin")
  line <- graphics::par("csi")
  rows <- margin_labels(topics, figure[2L] - 7 * line, 0.36 * figure[1L])
  columns <- margin_labels(units, figure[1L] - (rows$lines + 7) * line, figure[2L] / 4)
  rows <- margin_labels(topics, figure[2L] - (columns$lines + 4) * line, 0.36 * figure[1L])
  old <- graphics::par(mar = c(columns$lines + 1.2, rows$lines + 1, 2.8, 6) +
                         2 * c(!is.null(style$xlab), !is.null(style$ylab), 0, 0))
  on.exit(graphics::par(old))
  open_frame(style[!names(style) %in% c("xlab", "ylab")], xlim = c(0.5, length(units) + 0.5),
             ylim = c(length(topics) + 0.5, 0.5), xaxs = "i", yaxs = "i", xlab = "", ylab = "",
             axes = FALSE)
  graphics::title(xlab = style$xlab, line = columns$lines + 1.2)
  graphics::title(ylab = style$ylab, line = rows$lines + 1.2)
  graphics::abline(v = seq_along(units), h = seq_along(topics), col = "grey92")
  draw_labels(rows, 2L, seq_along(topics))
  draw_labels(columns, 1L, seq_along(units))
  largest <- min(2.2, 1.7 * graphics::par("pin") / c(length(units), length(topics)) / line)
  size <- function(evidence) largest * (0.2 + 0.8 * sqrt(evidence / most_evidence))
  shapes <- c(24L, 21L, 25L)
  colours <- side_colours()
  kind <- 2L - dots$side
  graphics::points(dots$x, dots$y, pch = shapes[kind], cex = size(dots$evidence),
                   col = ifelse(dots$is.significant, colours[kind], "grey65"),
                   bg = ifelse(dots$is.significant, colours[kind], NA), xpd = NA)
  used <- sort(unique(kind))
  steps <- c(2, 5, most_evidence)
  margin_legend(c(side_names[used], "", "Adjusted p", paste(">", level), "0.01", "1e-5",
                  paste0("< 1e-", most_evidence)),
                pch = c(shapes[used], NA, NA, rep(21L, 4L)), y.intersp = 1.3,
                col = c(colours[used], NA, NA, "grey65", rep("grey30", 3L)),
                pt.bg = c(colours[used], NA, NA, NA, rep("grey30", 3L)),
                pt.cex = c(rep(1.2, length(used) + 2L), size(c(0.5, steps))))
}
