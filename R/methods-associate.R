#' Test the units against clinical variables
#'
#' Tests each unit's score (its link) against each column of a table, with a test that suits the
#' column, and adjusts the p-values across all the tests.
#'
#' @inheritParams predict.rbmnet
#' @param y A data frame with a row for each sample, or one vector, factor or [survival::Surv()]
#'   object. Its rows are matched to the samples as [sample-matching] describes.
#' @param s One lambda, a number. It may be left out if the path has only one, or for a
#'   cross-validation, which then uses `"lambda.1se"`.
#' @param ... The options of [predict.rbmnet()] for choosing the model and reading `newx`, such as
#'   `gamma`, `absent` and `newcovariates`.
#' @param adjust A character vector of columns of `y`, such as `c("age", "stage")`. Every other
#'   column is then tested beside these. In a Cox model, `"strata(stage)"` gives each stage a
#'   baseline hazard of its own, as the strata of `glmnet::stratifySurv()` do.
#'
#' @section Columns:
#' A column is read as a number, a date, groups or survival. One that is none of these, such as an
#' identifier, is left out with a message.
#'
#' * Groups are the levels of a factor, or of a character or logical column. Spaces around them, and
#'   the letter case of text, do not count. An ordered factor is tested for a trend.
#' * Codes such as `not reported`, `unknown`, `[Not Available]` and the stage `NX` are missing.
#' * Text with more than 8 distinct values (a factor with more than 24) is read as numbers or dates
#'   if it can be. The age `>89` is 90. A factor of plain numbers stays groups.
#' * A time beside its status is one survival outcome, if they are named as by cBioPortal
#'   (`OS_MONTHS`, `OS_STATUS`), Xena and the TCGA-CDR (`PFI.time`, `PFI`) or the GDC
#'   (`vital_status`, `days_to_death`, `days_to_last_follow_up`), or are `time` and `status`. A
#'   negative time there is missing. Give any other as a `Surv` column, since a plain column of
#'   times is tested as if none were censored. It is an error if only the dead have times.
#'
#' @section Tests:
#' Scores are often skewed or have two modes, so the tests use ranks where there is nothing to
#' adjust for. With `adjust`, or after a fit with `covariates`, they are linear and Cox models that
#' hold both of these as further terms.
#'
#' | Column | `test` | `effect` |
#' |---|---|---|
#' | Number, date or ordered factor | `"spearman"` | Spearman's correlation |
#' | The same, adjusted | `"lm"` | Slope, in sds of the score for one sd of the column |
#' | Two groups | `"wilcoxon"` | Rank-biserial correlation, positive if the second is higher |
#' | The same, adjusted | `"lm"` | The second's mean less the first's, in sds of the score |
#' | More groups | `"kruskal"` | Share of the ranks' variance that lies between groups |
#' | The same, adjusted | `"anova"` | That share of the variance left after adjusting |
#' | Survival | `"cox"` | Log hazard ratio for one sd of the score |
#'
#' The p-values are the large-sample ones of [stats::cor.test()], [stats::wilcox.test()],
#' [stats::kruskal.test()] and [stats::lm()], and the likelihood-ratio test of [survival::coxph()].
#' Those can be far too small if there are fewer than about 30 samples or events, or if a rare group
#' meets a tied or heavy-tailed score. There a permutation test takes over from a rank test, and a
#' model reports the larger of the two p-values. The permutations are the same in every run, and use
#' none of your random numbers. A linear model's standard error is also raised where the score and
#' the column clearly vary most in the same samples, such as those of one tumour type.
#'
#' The 95% intervals are always large-sample ones: the models' own, Bonett and Wright's for
#' Spearman's correlation, Newcombe's for two groups, and from the noncentral F for a share. Where
#' an interval and its p-value disagree, trust the p-value.
#'
#' @section Samples:
#' Each test leaves out the samples with a missing value, and those in which none of the unit's
#' features was measured. A patient counts once. Normal tissue is left out beside tumours, unless
#' the column itself tells the two apart, and never takes its patient's survival.
#'
#' With `absent = "missing"`, the model infers a unit's other features from all that were measured,
#' also those of other units. A finding at a low `coverage` may therefore be another unit's.
#'
#' The fit never saw `y`, so its own training samples may be used. A label that was derived from the
#' same features, as an expression subtype is, helps to name a unit but does not validate it.
#'
#' @return A data frame of class `associate.rbmnet`, with the smallest p-value first: `unit`,
#'   `variable`, `test`, `effect`, `n` (the samples tested), `p.value`, `p.adjusted` (Benjamini and
#'   Hochberg's false discovery rate), `highest` (the group in which the score is highest),
#'   `conf.low` and `conf.high` (the interval of `effect`) and `coverage` (the share of the unit's
#'   absolute standardised weights that `newx` measures). Units without weights are left out. A test
#'   is `NA` if the score is constant, or if the column follows from what is adjusted for.
#' @seealso [plot.associate.rbmnet()], [enrich()], [unitnames()], [write_report()]
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 4, lambda = 0.1)
#' found <- associate(fit, x, tcga_laml$clinical[c("subtype", "age", "sex", "blasts")])
#' head(found)
#' plot(found)
#'
#' # Does a unit say more about survival than age and cytogenetic risk do?
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   known <- tcga_laml$clinical[c("time", "status", "age", "risk")]
#'   plot(associate(fit, x, known, adjust = c("age", "risk")), type = "forest")
#' }
#' @export
associate <- function(object, newx, y, s = NULL, ..., adjust = NULL) {
  samples <- select_samples(object, if (!missing(newx)) newx, s, list(...), "associate()",
                            known = "adjust")
  test_cohort(samples$chosen,
              clinical_cohort(samples$chosen, samples$input, if (!missing(y)) y, adjust))
}

test_cohort <- function(chosen, cohort) {
  variables <- testable_variables(cohort)
  units <- live_units(chosen, "test")
  scores <- measured_scores(chosen, cohort$input, units)
  # A thousand tests take a few seconds.
  is_long <- interactive() && length(variables) * ncol(scores) > 1e3
  table <- with_bar(is_long, total = length(variables), function(show) {
    do.call(rbind, lapply(names(variables), function(name) {
      on.exit(show())
      test_variable(scores, variables[[name]], name, cohort)
    }))
  })
  coverage <- unit_coverage(chosen$fit, chosen$models[[1L]], measured_features(cohort$input))
  table$coverage <- coverage[units][match(table$unit, colnames(scores))]
  report_blank_tests(table)
  structure(ranked_tests(table, "associate.rbmnet", chosen$fit), adjust = cohort$adjusted.for)
}

# Adjusts the p-values, and puts the smallest first. A plot takes the order of the `units` back.
ranked_tests <- function(table, class, fit) {
  table$p.adjusted <- stats::p.adjust(table$p.value, "BH")
  table <- table[order(table$p.value), ]
  rownames(table) <- NULL
  structure(table, class = c(class, "data.frame"), units = unit_names(fit))
}

testable_variables <- function(cohort) {
  reasons <- vapply(cohort$variables, function(values) {
    c(attr(values, "why"), why_untestable(take_entries(values, tested_rows(cohort, values))))[1L]
  }, "")
  skipped <- paste0("`", names(reasons), "` (", reasons, ")")[!is.na(reasons)]
  if (length(skipped) == length(reasons)) {
    abort("`y` has no column that can be tested: ", list_some(skipped), ". Give numbers, factors ",
          "or Surv columns that vary among the samples.")
  }
  if (length(skipped) > 0L) inform("Not tested: ", list_some(skipped), ".")
  cohort$variables[is.na(reasons)]
}

# NA if these values, none of them missing, can be tested.
why_untestable <- function(values) {
  if (NROW(values) < 3L) {
    "fewer than 3 values"
  } else if (inherits(values, "Surv")) {
    if (count_events(values) > 0) NA_character_ else "no events"
  } else if (length(unique(values)) == 1L) {
    "one value"
  } else if (is_plain_text(values) && length(unique(values)) > max(length(values) / 2, 2L)) {
    "nearly a group for each sample"
  } else {
    NA_character_
  }
}

# A row for each unit. Units that were measured in the same samples are tested together.
test_variable <- function(scores, values, name, cohort) {
  is_adjusted <- length(cohort$adjusted.for) > 0L
  table <- data.frame(unit = colnames(scores), variable = name,
                      test = test_name(take_entries(values, tested_rows(cohort, values)),
                                       is_adjusted),
                      effect = NA_real_, n = 0L, p.value = NA_real_, p.adjusted = NA_real_,
                      highest = NA_character_, conf.low = NA_real_, conf.high = NA_real_)
  gaps <- apply(is.na(scores), 2L, function(is_gap) paste(which(is_gap), collapse = " "))
  for (units in split(seq_along(gaps), gaps)) {
    rows <- tested_rows(cohort, values, !is.na(scores[, units[1L]]))
    table$n[units] <- length(rows)
    known <- take_entries(values, rows)
    if (!is.na(why_untestable(known))) next
    found <- run_tests(scores[rows, units, drop = FALSE], known, cohort_terms(cohort, rows),
                       test_name(known, is_adjusted), name)
    if (!is.null(found)) table[match(found$unit, table$unit), names(found)] <- found
  }
  table
}

report_blank_tests <- function(table) {
  is_blank <- is.na(table$p.value)
  always_blank <- function(key) setdiff(key[is_blank], key[!is_blank])
  unmeasured <- unique(table$unit[table$coverage == 0])
  if (length(unmeasured) > 0L) {
    inform("No test for ", list_some(unmeasured), ": `newx` has none of the features.")
  }
  variables <- always_blank(table$variable)
  if (length(variables) > 0L && length(unmeasured) < length(unique(table$unit))) {
    inform("No test for ", list_some(paste0("`", variables, "`")), ": beside `adjust` and the ",
           "fit's covariates, if any, nothing is left to vary in the column or the scores.")
  }
}
