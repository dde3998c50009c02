# Kaplan-Meier curves by a unit's state or score.

plot_survival <- function(chosen, input, y, units, ngroups, style) {
  outcome <- survival_outcome(y, input)
  ngroups <- unless_null(ngroups, check_count, "ngroups", 2L, 5L)
  live_units(chosen, "draw")
  units <- panel_units(chosen, units)
  is_known <- !is.na(outcome)
  links <- unit_scores(chosen, input, units)[is_known, , drop = FALSE]
  states <- unit_scores(chosen, input, units, "state")[is_known, , drop = FALSE]
  is_by_state <- is.null(ngroups) & !is_linear_unit(chosen$models[[1L]])[units]
  with_panels(rev(grDevices::n2mfrow(length(units))), function() {
    do.call(rbind, lapply(seq_along(units), function(k) {
      groups <- if (is_by_state[k]) {
        factor(states[, k], 0:1, c("off", "on"))
      } else {
        score_groups(links[, k], c(ngroups, 2L)[1L])
      }
      draw_survival(outcome[is_known], groups, colnames(links)[k], style)
    }))
  })
}

survival_outcome <- function(y, input) {
  columns <- if (!is.null(y)) sample_columns(y, "y", input)
  is_survival <- vapply(columns, inherits, NA, "Surv")
  if (sum(is_survival) != 1L) {
    abort("This plot needs `y`: survival::Surv(time, event), or a data frame with one such column.")
  }
  report_rows(attr(columns, "rows"), "y", input)
  outcome <- check_right_censored(columns[[which(is_survival)]], "`y`")
  if (all(is.na(outcome))) abort("`y` has no time and status for any sample of `newx`.")
  outcome
}

# Groups of equal size, as far as ties allow.
score_groups <- function(score, count) {
  edges <- stats::quantile(score, seq_len(count - 1L) / count)
  labels <- switch(count - 1L, c("low", "high"), c("low", "middle", "high"))
  factor(findInterval(score, edges, left.open = TRUE) + 1L, seq_len(count),
         if (is.null(labels)) paste0("Q", seq_len(count)) else labels)
}

log_rank_p <- function(outcome, groups) {
  if (nlevels(groups) < 2L || !any(unclass(outcome)[, "status"] == 1)) {
    return(NA_real_)
  }
  # The statistic has no variance if, at every event, all those at risk are of one group or die.
  test <- tryCatch(survival::survdiff(outcome ~ groups), error = function(e) NULL)
  freedom <- sum(test$exp > 0) - 1L
  if (freedom < 1L) NA_real_ else stats::pchisq(test$chisq, freedom, lower.tail = FALSE)
}

draw_survival <- function(outcome, groups, unit, style) {
  # Blue is always the lowest group and red the highest, also if some are empty.
  colours <- safe_colours(5L)[c(1L, c(3L, 5L, 4L)[seq_len(nlevels(groups) - 2L)], 2L)]
  colours <- colours[table(groups) > 0L]
  groups <- droplevels(groups)
  count <- nlevels(groups)
  p_value <- log_rank_p(outcome, groups)
  time <- unclass(outcome)[, "time"]
  graphics::par(mar = c(4.4 + 0.8 * count, 4.2, 3, 1))
  open_frame(style, xlim = c(0, max(time)), ylim = 0:1, xlab = "Time", ylab = "Survival", bty = "l",
             main = panel_title(unit), mgp = c(2.1, 0.7, 0))
  curves <- lapply(seq_len(count), function(k) {
    curve <- survival::survfit(outcome[as.integer(groups) == k] ~ 1)
    graphics::lines(c(0, curve$time), c(1, curve$surv), type = "s", col = colours[k],
                    lwd = 2 * graphics::par("lwd"))
    is_censored <- curve$n.censor > 0
    graphics::points(curve$time[is_censored], curve$surv[is_censored], pch = 3L, cex = 0.6,
                     col = colours[k])
    data.frame(unit = unit, group = levels(groups)[k], time = curve$time, n.risk = curve$n.risk,
               n.event = curve$n.event, survival = curve$surv, p.value = p_value)
  })
  if (!is.na(p_value)) {
    graphics::mtext(paste("log-rank p =", signif(p_value, 2L)), 3L, 0, adj = 1,
                    cex = 0.8 * graphics::par("cex"))
  }
  draw_at_risk(split(time, groups), colours)
  do.call(rbind, curves)
}

# The table is also the legend.
draw_at_risk <- function(times, colours) {
  ticks <- graphics::axTicks(1L)
  size <- 0.75 * graphics::par("cex")
  edge <- graphics::grconvertX(graphics::grconvertX(0, "npc", "inches") -
                                 0.6 * graphics::par("csi"), "inches")
  graphics::mtext("At risk", 1L, 2.2, at = edge, adj = 1, cex = size)
  for (k in seq_along(times)) {
    line <- 2.2 + 0.8 * k
    graphics::mtext(names(times)[k], 1L, line, at = edge, adj = 1, cex = size, col = colours[k],
                    font = 2L)
    graphics::mtext(colSums(outer(times[[k]], ticks, `>=`)), 1L, line, at = ticks, cex = size,
                    col = colours[k])
  }
}
