# Kaplan-Meier curves by a unit's state or score.

plot_survival <- function(chosen, input, y, units, ngroups, style) {
  cohort <- if (!is.null(y)) clinical_cohort(chosen, input, y)
  outcome <- only_outcome(cohort)
  ngroups <- unless_null(ngroups, check_count, "ngroups", 2L, 5L)
  live_units(chosen, "draw")
  units <- panel_units(chosen, units)
  links <- measured_scores(chosen, input, units)
  states <- unit_scores(chosen, input, units, "state")
  is_by_state <- is.null(ngroups) & !is_linear_unit(chosen$models[[1L]])[units]
  rows <- lapply(seq_along(units), function(k) tested_rows(cohort, outcome, !is.na(links[, k])))
  if (any(lengths(rows) == 0L)) {
    abort("No sample with an outcome has any feature of ",
          list_some(colnames(links)[lengths(rows) == 0L]), ". Choose other `units`.")
  }
  with_panels(rev(grDevices::n2mfrow(length(units))), function() {
    do.call(rbind, lapply(seq_along(units), function(k) {
      groups <- if (is_by_state[k]) {
        factor(states[rows[[k]], k], 0:1, c("off", "on"))
      } else {
        score_groups(links[rows[[k]], k], c(ngroups, 2L)[1L])
      }
      draw_survival(take_entries(outcome, rows[[k]]), groups, cohort_terms(cohort, rows[[k]]),
                    colnames(links)[k], style)
    }))
  })
}

# An outcome that the user made comes before any that was joined from a time and a status.
only_outcome <- function(cohort) {
  outcomes <- Filter(function(values) inherits(values, "Surv"), cohort$variables)
  is_given <- vapply(cohort$columns[names(outcomes)], inherits, NA, "Surv")
  if (any(is_given)) outcomes <- outcomes[is_given]
  if (length(outcomes) != 1L) {
    abort("This plot needs `y`: survival::Surv(time, event), or a data frame with one such column ",
          "or with one time and its status",
          if (length(outcomes) > 1L) paste0(". Keep one of ", list_some(names(outcomes))), ".")
  }
  if (length(tested_rows(cohort, outcomes[[1L]])) == 0L) {
    abort("`y` has no time and status for any tumour of `newx`.")
  }
  outcomes[[1L]]
}

# Groups of equal size, as far as ties allow.
score_groups <- function(score, count) {
  edges <- stats::quantile(score, seq_len(count - 1L) / count)
  labels <- switch(count - 1L, c("low", "high"), c("low", "middle", "high"))
  factor(findInterval(score, edges, left.open = TRUE) + 1L, seq_len(count),
         if (is.null(labels)) paste0("Q", seq_len(count)) else labels)
}

# The `p.value` of a difference among the groups, and the `hazard.ratio` of the last to the first
# with its interval. The test is the log-rank test or, where there are terms to allow for, the
# likelihood-ratio test of a Cox model.
compare_survival <- function(outcome, groups, terms) {
  found <- list(p.value = NA_real_, hazard.ratio = NA_real_, hr.low = NA_real_, hr.high = NA_real_)
  if (nlevels(groups) < 2L || count_events(outcome) == 0) {
    return(found)
  }
  fit <- cox_fitter(outcome, terms)
  null <- fit()
  x <- term_columns(groups)
  adjustment <- adjustment_of(terms)
  residuals <- cbind(null$residuals)
  parts <- if (varies_beside(residuals, adjustment)) regression_parts(residuals, x, adjustment)
  if (is.null(parts)) {
    return(found)
  }
  model <- fit(x)
  deviance <- 2 * (model$loglik - null$loglik)
  statistic <- if (adjustment$rank > 1L) deviance else survival::survdiff(outcome ~ groups)$chisq
  # If hazards are equal, the smallest group has its share of the events, and decides the matter.
  is_doubtful <- has_few_events(2 * count_events(outcome) * min(table(groups)) / nrow(x), terms)
  found$p.value <- max(stats::pchisq(statistic, ncol(parts$basis), lower.tail = FALSE),
                       least_p(parts), permutation_p(parts, is_doubtful, deviance), na.rm = TRUE)
  last <- ncol(x)
  if (isTRUE(model$is.finite[last])) {
    found[-1L] <- exp(model$coefficients[last] + c(0, -1, 1) * stats::qnorm(0.975) * model$se[last])
  }
  found
}

draw_survival <- function(outcome, groups, terms, unit, style) {
  # Blue is always the lowest group and red the highest, also if some are empty.
  colours <- safe_colours(5L)[c(1L, c(3L, 5L, 4L)[seq_len(nlevels(groups) - 2L)], 2L)]
  colours <- colours[table(groups) > 0L]
  groups <- droplevels(groups)
  terms <- with_outcome_strata(terms, outcome)
  found <- compare_survival(outcome, groups, terms)
  time <- unclass(outcome)[, "time"]
  graphics::par(mar = c(4.4 + 0.8 * nlevels(groups), 4.2, 3.6, 1))
  open_frame(style[names(style) != "main"], xlim = c(0, max(time)), ylim = 0:1, xlab = "Time",
             ylab = "Survival", bty = "l", mgp = c(2.1, 0.7, 0))
  graphics::title(if (is.null(style$main)) panel_title(unit) else style$main, line = 2)
  curves <- lapply(levels(groups), function(group) survival::survfit(outcome[groups == group] ~ 1))
  medians <- vapply(curves, stats::quantile, 1, probs = 0.5, conf.int = FALSE)
  for (k in seq_along(curves)) draw_band(curves[[k]], colours[k])
  for (k in seq_along(curves)) {
    graphics::lines(curves[[k]], conf.int = FALSE, mark.time = TRUE, cex = 0.6, col = colours[k],
                    lwd = 2 * graphics::par("lwd"))
  }
  draw_medians(curves, medians, levels(groups), colours)
  draw_comparison(found, levels(groups), adjustment_of(terms)$rank > 1L)
  draw_at_risk(split(time, groups), colours)
  do.call(rbind, Map(function(curve, group, median) {
    data.frame(unit = unit, group = group, time = curve$time, n.risk = curve$n.risk,
               n.event = curve$n.event, survival = curve$surv, found[1L], conf.low = curve$lower,
               conf.high = curve$upper, median = median, found[-1L])
  }, curves, levels(groups), medians))
}

# The pointwise 95% interval, as steps. It ends where the curve reaches 0.
draw_band <- function(curve, colour) {
  is_known <- !is.na(curve$lower)
  ends <- c(curve$time[-1L], max(curve$time))
  steps <- c(rbind(curve$time, ends)[, is_known])
  edge <- function(limit) rep(limit[is_known], each = 2L)
  has_alpha <- !isFALSE(grDevices::dev.capabilities("semiTransparency")[[1L]])
  graphics::polygon(c(steps, rev(steps)), c(edge(curve$lower), rev(edge(curve$upper))), lty = 3L,
                    col = if (has_alpha) grDevices::adjustcolor(colour, 0.15),
                    border = if (has_alpha) NA else colour)
}

draw_medians <- function(curves, medians, groups, colours) {
  graphics::segments(medians, 0, y1 = 0.5, col = colours, lty = 3L)
  # Where most patients survive, the curves fill the top corner.
  stays_high <- any(vapply(curves, function(curve) min(curve$surv) > 0.6, NA))
  shown <- ifelse(is.na(medians), "not reached", vapply(medians, format, "", digits = 3L))
  graphics::legend(if (stays_high) "bottomleft" else "topright", paste0(groups, ": ", shown),
                   title = "Median", title.col = "black", text.col = colours, bty = "n", cex = 0.8)
}

draw_comparison <- function(found, groups, is_adjusted) {
  ratio <- signif(unlist(found[-1L]), 2L)
  lines <- c(
    if (!is.na(found$p.value)) {
      paste(if (is_adjusted) "adjusted Cox p =" else "log-rank p =", signif(found$p.value, 2L))
    },
    if (!is.na(ratio[1L])) {
      paste0("HR ", groups[length(groups)], " vs ", groups[1L], " ", ratio[1L], " (", ratio[2L],
             " to ", ratio[3L], ")")
    }
  )
  for (k in seq_along(lines)) {
    graphics::mtext(lines[k], 3L, 0.8 * (k - 1L), adj = 1, cex = 0.8 * graphics::par("cex"))
  }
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
