# What the user should know about the choice that a cross-validation made.

# A sample is far out if its gain is this many robust sds from the median.
far_out_sds <- 20
# It matters if it alone moves the mean gain by this share of the median.
decisive_share <- 0.1

warn_of_cv <- function(cv, scores, folds, input) {
  fit <- cv$rbmnet.fit
  warn_of_fit(fit)
  others <- Filter(Negate(is.null), cv$other.fits)
  others <- lapply(others, function(other) {
    list(name = paste("the fit with", setting_label(other)), converged = other$converged)
  })
  warn_of_refits(c(others, scores), fit$settings$control)
  if (any(vapply(scores, `[[`, 1L, "nbound") > 0L)) {
    inform("Some losses are upper bounds: mean field stood in for missing values.")
  }
  warn_of_monte_carlo(cv$grid)
  warn_of_annealing(unlist(lapply(scores, `[[`, "doubtful")))
  warn_of_lambda_in_use(fit, cv$lambda.1se)
  best <- setting_position(cv$grid, best_curve(cv$grid))
  warn_of_decisive_samples(cv, scores[best, ], folds, input)
  report_null_choice(cv)
}

warn_of_monte_carlo <- function(grid) {
  rows <- grid_rows(grid)
  curve <- best_curve(grid)
  steps <- tuned_steps(curve)
  best <- curve[steps[["min"]], ]
  is_near <- function(rivals, level) {
    rownames(rivals) != rownames(best) &
      abs(rivals$cvm - level) < 2 * sqrt(rivals$mc.se^2 + best$mc.se^2)
  }
  sparser <- curve[seq_len(steps[["1se"]]), ]
  rivals <- unique(rbind(rows[is_near(rows, best$cvm), ],
                         sparser[is_near(sparser, best$cvm + best$cvsd), ]))
  if (nrow(rivals) > 0L) {
    error <- signif(max(rivals$mc.se, best$mc.se), 2L)
    labels <- paste0("lambda = ", signif(rivals$lambda, 3L), " (", setting_label(rivals), ")")
    warn("The Monte Carlo error of the likelihood, up to ", error, " nats, could change the ",
         "choice. Too close to call: ", list_some(labels, 3L),
         '. Prefer the simpler model, or use `likelihood = "exact"` or another `type.measure`.')
  }
}

report_null_choice <- function(cv) {
  is_null <- cv$nzero[cv$index] == 0L
  if (is_null[1L] && !is_null_fit(cv$rbmnet.fit)) {
    is_raw <- vapply(cv$rbmnet.fit$layout, function(block) {
      block$family == "gaussian" && is.null(block$transform)
    }, NA)
    warn("Cross-validation chose the null model, in which every weight is zero: no lambda did ",
         "better on held-out samples. ",
         if (any(is_raw)) "Skewed values can hide structure; try a `transform`." else
           "Try fewer units, or more folds.")
  } else if (!is_null[1L] && is_null[2L]) {
    inform("The choice at lambda.1se, which the methods use by default, is the null model. For ",
           'the best fit, which beats it by less than a standard error, use `s = "lambda.min"`.')
  }
}

# `scores` are those of the best setting, one for each fold.
warn_of_decisive_samples <- function(cv, scores, folds, input) {
  excess <- lapply(scores, function(own) list(loss = own$loss - own$loss[, 1L]))
  losses <- sample_losses(excess, folds, input, length(cv$lambda))
  losses[input$weights == 0, ] <- NA
  typical <- apply(losses, 2L, stats::median, na.rm = TRUE)
  step <- which.min(typical)
  distance <- abs(losses[, step] - typical[step])
  rows <- which(distance > far_out_sds * stats::mad(losses[, step], na.rm = TRUE) &
                  distance * proportions(input$weights) > decisive_share * abs(typical[step]))
  if (length(rows) == 0L || typical[step] >= 0) {
    return(invisible())
  }
  others <- apply(losses, 2L, stats::weighted.mean, replace(input$weights, rows, 0), na.rm = TRUE)
  lost <- others[cv$index] - min(others)
  if (!any(lost > decisive_share * abs(min(others)))) {
    return(invisible())
  }
  rows <- rows[order(-distance[rows])]
  extremes <- lapply(utils::head(rows, 3L), extreme_features, folds, input)
  shown <- mapply(function(row, features) {
    paste0(sample_labels(input)[row], " (", format(signif(losses[row, step], 3L), big.mark = ","),
           "; most extreme in ", toString(input$features$label[features]), ")")
  }, utils::head(rows, 3L), extremes)
  warn("The choice of lambda hangs on ", count_of(length(rows), "held-out sample"),
       ". At lambda = ", signif(cv$lambda[step], 3L), " the median loss beyond the null ",
       "model's is ", signif(typical[step], 3L), ", unlike that of ", toString(shown),
       if (length(rows) > 3L) " and others", ". ", outlier_remedy(input, extremes[[1L]][1L]))
}

# The features in which a sample lies farthest from those that were fitted without it.
extreme_features <- function(row, folds, input) {
  fold <- Find(function(rows) row %in% rows, folds)
  distances <- lapply(input$blocks, function(x) {
    usual <- weighted_moments(x, replace(input$weights, fold, 0))
    ifelse(usual$scale > 0, abs(x[row, ] - usual$center) / usual$scale, NA)
  })
  utils::head(order(-unlist(distances, use.names = FALSE)), 3L)
}

outlier_remedy <- function(input, feature) {
  name <- as.character(input$features$block[feature])
  block <- input$layout[[name]]
  limits <- value_range(input$blocks[[name]])
  remedy <- if (block$family == "binomial") {
    if (!block$has.offset) 'Use `offset = "burden"`'
  } else if (is.null(block$transform) && limits[1L] >= 0 && limits[2L] <= 1) {
    'For betas use `transform = "mvalue"`'
  } else if (is.null(block$transform)) {
    'Use `transform = "rank"` ("logcpm" for counts)'
  } else if (block$transform != "rank") {
    'Use `transform = "rank"`'
  }
  paste0(remedy, if (is.null(remedy)) "Check" else ", or check", " these samples and drop them.")
}
