# The sections of the report, as lines of Markdown. `findings` are from short_findings() and
# with_tests(), and `figure` from figure_writer(). All of the user's text goes through md_text().

# Gene sets and associations are findings at this false discovery rate.
report_level <- 0.05

report_text <- function(findings, figure) {
  count <- length(findings$units)
  units <- with_bar(interactive() && count > 10L, total = count, function(show) {
    lapply(findings$units, function(unit) {
      on.exit(show())
      # The plots would repeat what the tests have said of the samples.
      suppressMessages(unit_section(unit, findings, figure), classes = "rbmnet_message")
    })
  })
  c(introduction(findings), data_section(findings), overview_section(findings, figure),
    validation_section(findings), findings_section(findings, figure), unlist(units),
    methods_section(findings), versions_section(findings))
}

md_heading <- function(text, id) {
  md_paragraph("## ", text, " {#", id, "}")
}

unit_links <- function(findings, units = findings$units) {
  sprintf("[%s](#unit-%d)", md_text(findings$overview$unit[units]), units)
}

introduction <- function(findings) {
  places <- c(`Data and settings` = "data", Units = "units",
              `Validation` = if (!is.null(findings$validation)) "validation",
              `Gene sets and clinical variables` = if (has_tests(findings)) "findings",
              Methods = "methods", Versions = "versions")
  c(md_paragraph("A model found ", count_of(length(findings$units), "signature"), " in ",
                 count_of(findings$full$fit$nobs, "sample"), ". Each is a *unit*: a list of ",
                 "features, such as genes, that rise and fall together. A sample's *score* is ",
                 "high when the unit's [+]{.up} features are up and its [&minus;]{.down} features ",
                 "are down. An *FDR* is a false discovery rate."),
    md_box("contents", c(sprintf("[%s](#%s)", names(places), places), "")))
}

has_tests <- function(findings) {
  !is.null(findings$sets) || !is.null(findings$tests)
}

data_section <- function(findings) {
  fit <- findings$full$fit
  is_linear <- is_linear_unit(fit$models[[1L]])
  kinds <- c(binary = sum(!is_linear), linear = sum(is_linear))
  cardinality <- fit$settings$cardinality
  settings <- c(
    `Samples in the fit` = format(fit$nobs, big.mark = ","),
    `Samples in the tests and figures` = if (!findings$is.training) {
      paste(format(length(findings$input$rows), big.mark = ","), "of another data set")
    },
    Features = paste(block_descriptions(fit), collapse = "; "),
    `Features allowed a weight` = if (length(fit$training$excluded) > 0L) {
      format(nrow(fit$features) - length(fit$training$excluded), big.mark = ",")
    },
    Covariates = md_list(md_text(names(fit$covariates$coding$variables))),
    Units = md_list(paste(kinds, names(kinds))[kinds > 0L]),
    `Binary units on at once` = if (diff(cardinality) < kinds[["binary"]]) {
      paste(unique(cardinality), collapse = " to ")
    },
    `Target share of samples on` = fit$settings[["sparsity"]],
    Penalty = penalty_description(findings),
    Solver = paste0(solver_name(fit), if (!has_converged(findings)) ", **not converged**"),
    `Tests adjusted for` = md_list(md_text(attr(findings$tests, "adjust")))
  )
  c(md_heading("Data and settings", "data"),
    md_box("settings", md_table(list(Setting = names(settings), Value = settings), 1:2)))
}

overview_section <- function(findings, figure) {
  units <- findings$units
  overview <- findings$overview
  heading <- md_heading("Units", "units")
  if (length(units) == 0L) {
    return(c(heading, md_paragraph("No unit has a feature that passes, so there is no signature.")))
  }
  genes <- findings$genes[findings$genes$rank <= 3L, ]
  leading <- tapply(signed_features(genes), factor(genes$unit, overview$unit[units]), toString)
  lost <- overview$unit[-units]
  c(heading,
    md_paragraph("Together the units of the ", if (is.null(findings$fdr)) "short" else "full",
                 " model explain ", md_percent(findings$explained$dev.ratio, 1L), " of the ",
                 "deviance, which measures how far the samples of the fit are from having ",
                 "independent features. A *switch* divides the samples in two, and a *gradient* ",
                 "does not."),
    md_table(list(Unit = unit_links(findings), Type = overview$type[units],
                  Shape = md_text(overview$shape[units]), Features = overview$nfeatures[units],
                  Explains = md_percent(overview$share[units], 1L),
                  `Strongest features` = leading,
                  `Strongest association` = best_findings(findings$tests, "variable", findings),
                  `Best gene set` = best_findings(findings$sets, "set", findings)),
             c(1:3, 6:8)),
    if (length(lost) > 0L) md_paragraph("Without a signature: ", md_list(md_text(lost)), "."),
    figure(plot(findings$explained), "The share of the deviance that each unit explains.", 7,
           1.9 + 0.18 * sum(findings$explained$units$nfeatures > 0L)))
}

signed_features <- function(genes) {
  is_up <- genes$weight > 0
  sprintf("[%s%s]{.%s}", ifelse(is_up, "+", "&minus;"), md_text(genes$feature),
          ifelse(is_up, "up", "down"))
}

is_finding <- function(table) {
  (table$p.adjusted <= report_level) %in% TRUE
}

# For each unit, the `column` of its first finding in a table of tests.
best_findings <- function(table, column, findings) {
  if (!is.null(table)) {
    table <- table[is_finding(table), ]
    md_text(table[[column]][match(findings$overview$unit[findings$units], table$unit)])
  }
}

validation_section <- function(findings) {
  if (is.null(findings$validation)) {
    return(NULL)
  }
  found <- findings$validation[findings$units, ]
  c(md_heading("Validation", "validation"),
    md_paragraph("*Coverage* is the share of a unit's weight that this data set measures. ",
                 "*Coherence* is the mean correlation among those features, signed by their ",
                 "weights, and is tested against random features. It is evidence only if these ",
                 "samples had no part in the fit."),
    md_table(list(Unit = unit_links(findings),
                  Measured = paste(found$nmeasured, "of", found$nfeatures),
                  Coverage = md_percent(found$coverage), Coherence = md_number(found$coherence),
                  p = md_p_value(found$p.value), FDR = md_p_value(found$p.adjusted))))
}

findings_section <- function(findings, figure) {
  if (!has_tests(findings)) {
    return(NULL)
  }
  count <- length(findings$units)
  grid <- function(table, column, caption) {
    if (!all(is.na(table$p.value))) {
      rows <- min(length(unique(table[[column]])), max(25L, count))
      figure(plot(table, level = report_level), caption, min(5.5 + 0.25 * count, 10),
             2 + 0.22 * max(rows, 8L))
    }
  }
  tests <- findings$tests
  outcomes <- unique(tests$variable[tests$test == "cox" & !is.na(tests$p.value)])
  forests <- lapply(outcomes, function(outcome) {
    figure(plot(tests[tests$variable == outcome, ], type = "forest", level = report_level),
           paste0("Hazard ratios for ", md_text(outcome), ", with 95% intervals."), 4.8,
           1.7 + 0.2 * count)
  })
  c(md_heading("Gene sets and clinical variables", "findings"),
    md_paragraph("Filled symbols have an FDR of at most ", report_level, "."),
    md_box("figures", c(grid(findings$sets, "set", "Gene sets among the features of each unit."),
                        grid(tests, "variable", "Clinical variables against each unit's score."),
                        unlist(forests))))
}

unit_section <- function(unit, findings, figure) {
  own <- findings$overview[unit, ]
  of_unit <- function(table) if (!is.null(table)) table[table$unit == own$unit, ]
  tests <- of_unit(findings$tests)
  c(md_paragraph("## ", md_text(own$unit), " {#unit-", unit, " .unit}"),
    unit_description(own, findings$short$fit$fidelity[[unit]]),
    md_box("figures", unit_figures(unit, tests, findings, figure)),
    md_paragraph("### Features {#features-", unit, "}"),
    feature_tables(of_unit(findings$genes), own$nfeatures, findings),
    if (!is.null(findings$sets)) {
      c(md_paragraph("### Gene sets {#sets-", unit, "}"), set_table(of_unit(findings$sets)))
    },
    if (!is.null(tests)) {
      c(md_paragraph("### Associations {#tests-", unit, "}"), association_table(tests))
    },
    md_box("back", md_paragraph("[All units](#units)")))
}

unit_description <- function(own, fidelity) {
  separation <- paste(md_number(own$separation, "%.1f"), "sds apart")
  shape <- if (own$coverage == 0) {
    "This data set measures none of its features."
  } else if (is.na(own$shape)) {
    "It has no score that varies in these samples."
  } else if (own$shape == "switch") {
    paste0("It is a **switch**: its score has two modes, ", separation, ".")
  } else {
    paste0("It is a **gradient**, whose two ends are not subtypes: ",
           if (own$separation > switch_separation) {
             "too few samples stand apart to make a second mode."
           } else {
             paste0("its score has no two clear modes (the best are ", separation, ").")
           })
  }
  md_paragraph("A ", own$type, " unit of ", count_of(own$nfeatures, "feature"), ", which explains ",
               md_percent(own$share, 1L), " of the deviance. ", shape,
               if (own$coverage > 0 && own$coverage < 0.995) {
                 paste0(" This data set measures **", md_percent(own$coverage), "** of its ",
                        "weight, and the model infers the rest.")
               },
               if (!is.na(fidelity)) {
                 paste0(" In the samples of the fit, this short score follows that of the full ",
                        "unit with a correlation of ", md_number(fidelity), ".")
               })
}

unit_figures <- function(unit, tests, findings, figure) {
  if (is.na(findings$overview$shape[unit])) {
    return(NULL)
  }
  short <- findings$short
  cohort <- findings$cohort
  # The cohort's columns are in the order of the samples already.
  input <- replace(if (is.null(cohort)) findings$input else cohort$input, "is.joined", FALSE)
  is_survival <- tests$test == "cox" & !is.na(tests$p.value)
  bars <- utils::head(tests$variable[is_finding(tests) & !is_survival], 1L)
  annotation <- if (length(bars) > 0L) list2DF(cohort$variables[bars])
  measured <- measured_part(short, input)
  shown <- min(sum(measured$models[[1L]]$weights[, unit] != 0), 20L)
  outcome <- tests$variable[is_survival][1L]
  c(figure(plot_signatures(measured, input, unit, shown, annotation, FALSE, FALSE, list()),
           "The strongest measured features, with a column for each sample.", 9.5,
           2 + 0.13 * max(shown, 8L)),
    figure(draw_scores(findings$scores[, unit]), "The scores of the samples.", 4.2, 3.9),
    if (any(is_survival)) {
      values <- cohort$variables[[outcome]]
      rows <- seq_len(nrow(values))
      values <- take_entries(values, replace(rows, !rows %in% tested_rows(cohort, values), NA))
      figure(plot_survival(short, input, values, unit, NULL, list(main = panel_title(outcome))),
             paste0("Kaplan-Meier curves with 95% bands",
                    if (length(c(cohort$adjusters, cohort$strata)) > 0L) {
                      ", not adjusted for the other clinical variables"
                    }, "."), 5.2, 3.9)
    })
}

# The model without the features that the input lacks, which would be blank rows of a heat map.
measured_part <- function(chosen, input) {
  chosen$models[[1L]]$weights <- chosen$models[[1L]]$weights * measured_features(input)
  chosen$fit$tests <- NULL
  chosen
}

draw_scores <- function(scores) {
  graphics::par(mar = c(4, 4, 1.5, 0.5))
  graphics::hist(scores, 25L, main = NULL, xlab = "Score", ylab = "Samples", col = safe_colours(1L),
                 border = "white", mgp = c(2.3, 0.7, 0))
}

# Three tables side by side, which read downwards from the strongest.
feature_tables <- function(genes, total, findings) {
  features <- findings$short$fit$features$label
  is_absent <- !measured_features(findings$input)[match(genes$feature, features)]
  names <- paste0(signed_features(genes), ifelse(is_absent, "&nbsp;&dagger;", ""))
  parts <- split(seq_along(names), ceiling(seq_along(names) / max(ceiling(nrow(genes) / 3), 5L)))
  c(md_box("features", unlist(lapply(parts, function(rows) {
    md_table(list(Feature = names[rows], Weight = md_number(genes$std.weight[rows]),
                  FDR = unless_null(genes$p.adjusted[rows], md_p_value)))
  }), use.names = FALSE)),
  md_box("note", md_paragraph(
    "Weights are for one sd of the feature.",
    if (any(is_absent)) " &dagger; Not measured in this data set.",
    if (total > nrow(genes)) paste0(" These are the strongest ", nrow(genes), " of ", total, ".")
  )))
}

# The most gene sets or associations listed for one unit.
most_listed <- 10L

set_table <- function(sets) {
  sets <- sets[is_finding(sets), ]
  if (nrow(sets) == 0L) {
    return(md_paragraph("None has an FDR of at most ", report_level, "."))
  }
  shown <- utils::head(sets, most_listed)
  c(md_table(list(Set = md_text(shown$set), Direction = shown$direction,
                  Overlap = paste(shown$overlap, "of", shown$size),
                  Expected = md_number(shown$expected, "%.2g"), FDR = md_p_value(shown$p.adjusted),
                  Features = md_text(shown$features)), c(1:2, 6L)),
    unlisted_note(nrow(sets), sum(is_finding(sets))))
}

association_table <- function(tests) {
  tests <- tests[!is.na(tests$p.value), ]
  if (nrow(tests) == 0L) {
    return(md_paragraph("No test was possible."))
  }
  shown <- utils::head(tests, most_listed)
  is_cox <- shown$test == "cox"
  value <- function(effect) md_number(ifelse(is_cox, exp(effect), effect))
  measure <- ifelse(shown$test == "lm" & !is.na(shown$highest), "Difference in sds",
                    effect_titles[shown$test])
  interval <- ifelse(is.finite(shown$conf.low), paste(value(shown$conf.low), "to",
                                                      value(shown$conf.high)), "unbounded")
  rates <- md_p_value(shown$p.adjusted)
  c(md_table(list(Variable = md_text(shown$variable), Measure = md_text(measure),
                  `Highest in` = if (!all(is.na(shown$highest))) md_text(shown$highest),
                  Effect = ifelse(is.finite(shown$conf.low), value(shown$effect), ""),
                  `95% interval` = interval, Samples = shown$n, p = md_p_value(shown$p.value),
                  FDR = ifelse(is_finding(shown), paste0("**", rates, "**"), rates)), 1:3),
    unlisted_note(nrow(tests), sum(is_finding(tests))))
}

unlisted_note <- function(total, significant) {
  if (total > most_listed) {
    md_box("note", md_paragraph("These are the first ", most_listed, " of ", total, ", of which ",
                                significant, " have an FDR of at most ", report_level, "."))
  }
}
