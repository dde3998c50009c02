#' Test the units against clinical variables
#'
#' Tests each unit's score (its link) against each column of a table, with a test that suits the
#' column, and adjusts the p-values across all the tests.
#'
#' @inheritParams predict.rbmnet
#' @param y A data frame with a row for each sample, or one vector, factor or [survival::Surv()]
#'   object. Rows are matched to the samples by row name, or else by a column that holds the
#'   samples' names; TCGA barcodes also match by patient. Without any names they are taken in order.
#' @param s One lambda, a number. It may be left out if the path has only one, or for a
#'   cross-validation, which then uses `"lambda.1se"`.
#' @param ... The options of [predict.rbmnet()] for choosing the model and reading `newx`, such as
#'   `gamma`, `absent` and `newcovariates`.
#'
#' @details Scores are often skewed or have two modes, so the tests use ranks where they can.
#'
#'   | Column | `test` | `effect` |
#'   |---|---|---|
#'   | Number, date or ordered factor | `"spearman"` | Spearman's correlation |
#'   | Two groups | `"wilcoxon"` | Rank-biserial correlation, positive if the second is higher |
#'   | More groups | `"kruskal"` | Share of the ranks' variance that lies between groups |
#'   | `Surv` | `"cox"` | Log hazard ratio for one sd of the score |
#'
#'   Groups are the levels of a factor, or of a character or logical column. The p-values are the
#'   large-sample ones of [stats::cor.test()], [stats::wilcox.test()] and [stats::kruskal.test()],
#'   and the likelihood-ratio test of [survival::coxph()]. Give survival as one `Surv` column: a
#'   plain column of times is tested as if none were censored.
#'
#'   Each test leaves out the samples with a missing value. Units without weights are left out, and
#'   so, with a message, are columns that cannot be tested, such as identifiers. The fit never saw
#'   `y`, so its own training samples may be used. A label that was derived from the same features,
#'   as an expression subtype is, helps to name a unit but does not validate it.
#'
#' @return A data frame of class `associate.rbmnet`, with the smallest p-value first: `unit`,
#'   `variable`, `test`, `effect`, `n` (the samples tested), `p.value`, `p.adjusted` (Benjamini and
#'   Hochberg's false discovery rate) and `highest` (the group in which the score ranks highest).
#'   A score that is the same in all the samples tested has `NA`.
#' @seealso [plot.associate.rbmnet()], [enrich()], [unitnames()]
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 4, lambda = 0.1)
#' found <- associate(fit, x, tcga_laml$clinical[c("subtype", "age", "sex", "blasts")])
#' head(found)
#' plot(found)
#' @export
associate <- function(object, newx, y, s = NULL, ...) {
  samples <- select_samples(object, if (!missing(newx)) newx, s, list(...), "associate()")
  columns <- sample_columns(if (!missing(y)) y, "y", samples$input)
  report_rows(attr(columns, "rows"), "y", samples$input)
  variables <- testable_variables(columns)
  links <- unit_scores(samples$chosen, samples$input, live_units(samples$chosen, "test"))
  # Ten thousand tests take about ten seconds.
  is_long <- interactive() && length(variables) * ncol(links) > 1e4
  table <- with_task_progress(length(variables), FALSE, is_long, function(tick) {
    do.call(rbind, Map(function(values, name) {
      tick()
      test_variable(links, values, name)
    }, variables, names(variables)))
  })
  ranked_tests(table, "associate.rbmnet", samples$chosen$fit)
}

# Adjusts the p-values, and puts the smallest first. A plot takes the order of the `units` back.
ranked_tests <- function(table, class, fit) {
  table$p.adjusted <- stats::p.adjust(table$p.value, "BH")
  table <- table[order(table$p.value), ]
  rownames(table) <- NULL
  structure(table, class = c(class, "data.frame"), units = unit_names(fit))
}

# Each column as numbers, a factor or a Surv.
testable_variables <- function(columns) {
  variables <- Map(as_variable, columns, names(columns))
  reasons <- vapply(variables, why_untestable, "")
  skipped <- paste0("`", names(columns), "` (", reasons, ")")[!is.na(reasons)]
  if (length(skipped) == length(columns)) {
    abort("`y` has no column that can be tested: ", list_some(skipped), ". Give numbers, factors ",
          "or Surv columns that vary among the samples.")
  }
  if (length(skipped) > 0L) inform("Not tested: ", list_some(skipped), ".")
  variables[is.na(reasons)]
}

as_variable <- function(column, name) {
  if (inherits(column, "Surv")) {
    return(check_right_censored(column, paste0("Column `", name, "` of `y`")))
  }
  if (!mode(column) %in% c("numeric", "character", "logical") || NCOL(column) != 1L) {
    return(NULL)
  }
  is_group <- mode(column) != "numeric" || (is.factor(column) && !is.ordered(column))
  if (is_group) factor(column, exclude = c(NA, "")) else as.double(column)
}

why_untestable <- function(values) {
  known <- if (!is.null(values)) values[!is.na(values)]
  if (is.null(values)) {
    "not numbers, groups or a Surv"
  } else if (NROW(known) < 3L) {
    "fewer than 3 values"
  } else if (inherits(values, "Surv")) {
    if (any(unclass(known)[, "status"] == 1)) NA_character_ else "no events"
  } else if (length(unique(known)) == 1L) {
    "one value"
  } else if (is.factor(known) && !anyDuplicated(known)) {
    "a group for each sample"
  } else {
    NA_character_
  }
}

test_variable <- function(links, values, name) {
  is_known <- !is.na(values)
  values <- values[is_known]
  test <- if (inherits(values, "Surv")) "cox" else if (!is.factor(values)) "spearman" else
    if (nlevels(values) == 2L) "wilcoxon" else "kruskal"
  results <- lapply(seq_len(ncol(links)), function(unit) {
    score <- links[is_known, unit]
    if (all(score == score[1L])) list() else association_tests[[test]](score, values)
  })
  field <- function(name, none) vapply(results, function(one) c(one[[name]], none)[[1L]], none)
  is_settled <- field("is.settled", TRUE)
  if (!all(is_settled)) {
    warn("The Cox model of `", name, "` did not converge for ",
         list_some(colnames(links)[!is_settled]), ", so the hazard ratio may be infinite. Do not ",
         "rely on its `effect`; the outcome needs more events.")
  }
  data.frame(unit = colnames(links), variable = name, test = test,
             effect = field("effect", NA_real_), n = sum(is_known),
             p.value = field("p.value", NA_real_), p.adjusted = NA_real_,
             highest = field("highest", NA_character_))
}

highest_group <- function(score, groups) {
  names(which.max(tapply(rank(score), groups, mean)))
}

association_tests <- list(
  spearman = function(score, values) {
    test <- stats::cor.test(score, values, method = "spearman", exact = FALSE)
    list(effect = test$estimate, p.value = test$p.value)
  },
  wilcoxon = function(score, groups) {
    parts <- split(score, groups)
    test <- stats::wilcox.test(parts[[2L]], parts[[1L]], exact = FALSE)
    list(effect = 2 * test$statistic / prod(lengths(parts)) - 1, p.value = test$p.value,
         highest = highest_group(score, groups))
  },
  kruskal = function(score, groups) {
    test <- stats::kruskal.test(score, groups)
    list(effect = test$statistic / (length(score) - 1L), p.value = test$p.value,
         highest = highest_group(score, groups))
  },
  cox = function(score, outcome) {
    score <- (score - mean(score)) / stats::sd(score)
    is_settled <- TRUE
    model <- withCallingHandlers(survival::coxph(outcome ~ score), warning = function(w) {
      is_settled <<- FALSE
      invokeRestart("muffleWarning")
    })
    list(effect = model$coefficients, is.settled = is_settled,
         p.value = stats::pchisq(2 * diff(model$loglik), 1, lower.tail = FALSE))
  }
)
