#' Describe a fit
#'
#' `print()` shows the path. `summary()` describes the units at one lambda.
#'
#' @inheritParams coef.rbmnet
#' @param x A fit from [rbmnet()], or its summary.
#' @param s One lambda, a number, for which the nearest on the path is taken. `NULL` is the last.
#' @param ... For a cross-validation, `alpha` and `nhidden` pick a setting. With `newx`, also the
#'   options for it in [predict.rbmnet()], such as `newcovariates` and `absent`.
#' @param newx Samples, as in [predict.rbmnet()], in which to see whether each unit is a switch or a
#'   gradient. They may be the data of the fit.
#' @param digits The whole number of significant digits.
#'
#' @details The path is printed as the numbers of non-zero weights (`Df`), of features and of units
#'   that have any, the percentage of the null deviance explained (`%Dev`, and `%Dev R` for the
#'   refit), and lambda.
#'
#'   A *dead unit* has no weights, or is binary and has the same state in all training samples. A
#'   *dead example* is a training sample whose most probable state, in the penalised fit, has no
#'   binary unit with weights on. Two units are *copies* if their links are correlated above 0.95,
#'   or below -0.95, in the training samples. A fit saved by version 0.1.0 does not know its copies.
#'
#'   A unit's *contribution* to a block is the share of a feature's variance that comes from varying
#'   the unit while the others stay at their mean, averaged over the block's features. The penalty
#'   shrinks the weights, so the contributions sum to less than `dev.ratio`. The *shares* divide
#'   each block's `dev.ratio` among the units in proportion to their contributions. Their sum is
#'   exact. The division is approximate, most of all for units that are on together in a block of
#'   mutations.
#'
#' @section Switch or gradient:
#' **A posterior near 0 or 1 is no evidence of a subtype.** A binary unit adds up hundreds of genes,
#' so it is sure of nearly every tumour even where it cuts a smooth gradient in two, as it does in
#' data without any clusters. What tells a subtype is a gap in the unit's link.
#'
#' With `newx`, two normal distributions of one variance are fitted to each link. The *separation*
#' is the distance between their means, in sds. A unit of either type is a *switch* if that is above
#' 4, each mode has at least 5 samples, and BIC prefers the two normals to one. Otherwise it is a
#' *gradient*: report its link as a score, and do not call its two sides subtypes.
#'
#' The training samples flatter a binary unit, which has fitted its genes to its own cut of them.
#' With fewer than about 100, confirm a switch in other samples. A link made of a few mutations has
#' gaps whatever they mean. [stability.rbmnet()] says how sure each tumour's state is.
#'
#' @return `print()` returns `x`, invisibly. `summary()` returns a list of class `summary.rbmnet`:
#'   \item{lambda, dev.ratio}{The lambda described, and the share of the deviance explained there.}
#'   \item{units}{A data frame of `unit`, `nfeatures`, `activity` (the mean probability of being
#'     on; `NA` for a linear unit), `dead`, `top` (the three strongest features, with `+` for
#'     those that are up when the unit is on or high, and `-` for the others), `type` (`"binary"` or
#'     `"linear"`) and `share`, which sums to `dev.ratio`. With `newx` also `separation` and `shape`
#'     (`"switch"` or `"gradient"`), which are `NA` where the link does not vary.}
#'   \item{blocks}{A data frame of `block`, `family`, `size`, `nfeatures` (those with weights) and
#'     `dev.ratio`.}
#'   \item{contribution, share}{Matrices of units by blocks. Each column of `share` sums to its
#'     block's `dev.ratio`.}
#'   \item{copies}{A data frame of `unit`, `copy.of` and `correlation`, with a row for each pair.}
#'   \item{dead.units, dead.examples}{The number of dead units, and the share of dead examples.}
#'   \item{path}{A data frame of `lambda`, `dead.units` and `dead.examples` along the whole path.}
#' @seealso [plot.summary.rbmnet()]
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, nlambda = 8)
#' print(fit)
#' summary(fit, s = fit$lambda[4])
#' summary(fit, newx = tcga_laml$expression)$units[c("unit", "top", "separation", "shape")]
#' @method summary rbmnet
#' @export
summary.rbmnet <- function(object, s = NULL, ..., gamma = NULL, newx = NULL) {
  dots <- list(...)
  is_option <- is_named_in(dots, names(newx_defaults()))
  if (is.null(newx) && any(is_option)) {
    abort("`", names(dots)[is_option][1L], "` says how to read `newx`, so give that too.")
  }
  chosen <- do.call(select_step, c(list(object, s, gamma = gamma), dots[!is_option]), quote = TRUE)
  fit <- chosen$fit
  model <- chosen$models[[1L]]
  count_dead <- function(model) sum(!is_in_use(model, fit$nobs))
  path <- data.frame(lambda = fit$lambda,
                     dead.units = vapply(path_models(fit, chosen$is.relaxed), count_dead, 1L),
                     dead.examples = fit$dead.examples)
  blocks <- data.frame(
    block = names(fit$layout), family = unname(fit$family),
    size = layout_field(fit$layout, "nfeatures"),
    nfeatures = tabulate(fit$features$block[has_weight(list(model))], length(fit$layout)),
    dev.ratio = explained_share(path_deviance(fit, chosen$is.relaxed)[, chosen$step],
                                fit$null.deviance),
    row.names = NULL
  )
  contribution <- block_contribution(fit, model)
  share <- block_shares(fit, model, contribution, blocks$dev.ratio)
  units <- unit_table(fit, model)
  units$share <- as.vector(share %*% proportions_or_zero(fit$null.deviance))
  if (!is.null(newx)) {
    input <- prepare_samples(chosen, newx, dots[is_option])
    units <- cbind(units, link_shapes(unit_scores(chosen, input, seq_len(fit$nhidden))))
  }
  structure(c(as.list(path[chosen$step, ]),
              list(units = units, blocks = blocks, contribution = contribution, path = path,
                   dev.ratio = path_dev_ratio(fit, chosen$is.relaxed)[[chosen$step]],
                   share = share, copies = copy_table(fit, model))),
            class = "summary.rbmnet")
}

# As select_models(), for the one lambda of the path that is nearest to `s`, or the last. What is
# known of the training samples is known only there. Adds `step`, its position.
select_step <- function(object, s, ..., gamma) {
  known <- c(names(formals(summary.rbmnet)), names(newx_defaults()))
  chosen <- select_path(object, s, ..., gamma = gamma, known = known)
  fit <- chosen$fit
  s <- if (is.null(chosen$s)) min(fit$lambda) else check_number(chosen$s, "s", 0)
  step <- nearest_step(fit, clamp_to_path(s, fit$lambda))
  c(select_models(fit, fit$lambda[step], gamma = gamma), step = step)
}

unit_table <- function(fit, model) {
  units <- unit_names(fit)
  is_linear <- is_linear_unit(model)
  data.frame(unit = units, nfeatures = tabulate(weight_entries(model)$unit, fit$nhidden),
             activity = replace(model$activity, is_linear, NA), dead = !is_in_use(model, fit$nobs),
             top = leading_features(signature_table(fit, model, 3L, "label"), units),
             type = ifelse(is_linear, "linear", "binary"), row.names = NULL)
}

block_contribution <- function(fit, model) {
  entries <- weight_entries(model)
  feature <- entries$feature
  activity <- model$activity[entries$unit]
  offset <- if (any(layout_field(fit$layout, "has.offset"))) mean_offset(fit)
  live <- which(is_live(model))
  means_at <- function(state) {
    hidden <- outer(rep(1, length(live)), model$activity)
    hidden[cbind(seq_along(live), live)] <- state
    means <- reconstruct_visible(fit, model, hidden, rep(offset, length(live)))
    means[cbind(match(entries$unit, live), feature)]
  }
  change <- means_at(1) - means_at(0)
  scale <- feature_scale(fit)
  variance <- ifelse(is_linear_unit(model)[entries$unit], 1, activity * (1 - activity))
  share <- ifelse(scale[feature] > 0, variance * (change / scale[feature])^2, 0)
  cells <- list(factor(entries$unit, seq_len(fit$nhidden), unit_names(fit)),
                fit$features$block[feature])
  varying <- tabulate(fit$features$block[scale > 0], length(fit$layout))
  sweep(tapply(pmin(as.double(share), 1), cells, sum, default = 0), 2L, pmax(varying, 1L), "/")
}

# Where no unit varies, those that have weights in the block share alike.
block_shares <- function(fit, model, contribution, ratio) {
  entries <- weight_entries(model)
  has_weights <- table(factor(entries$unit, seq_len(fit$nhidden)),
                       fit$features$block[entries$feature]) > 0L
  for (block in seq_along(ratio)) {
    claims <- if (any(contribution[, block] > 0)) contribution[, block] else has_weights[, block]
    contribution[, block] <- ratio[block] * proportions_or_zero(claims)
  }
  contribution
}

proportions_or_zero <- function(amounts) {
  if (sum(amounts) > 0) amounts / sum(amounts) else 0 * amounts
}

#' @rdname summary.rbmnet
#' @method print summary.rbmnet
#' @export
print.summary.rbmnet <- function(x, digits = 3, ...) {
  digits <- check_count(digits, "digits", max = 22L)
  is_linear <- x$units$type %in% "linear"
  has_binary <- sum(is_linear) < nrow(x$units)
  cat("At lambda = ", signif(x$lambda, digits), ": ", x$dead.units, " of ",
      count_of(nrow(x$units), "unit"), " dead",
      if (has_binary && !is.na(x$dead.examples)) {
        paste0("; ", round(100 * x$dead.examples, 1L), "% of samples are dead examples, with no ",
               if (any(is_linear)) "binary ", "unit on")
      }, ".\n", sep = "")
  if (all(x$units$nfeatures == 0L)) cat("This is the null model: every weight is zero.\n")
  cat("\n")
  print(x$blocks, digits = digits, row.names = FALSE)
  has_weights <- x$units$nfeatures > 0L
  if (any(has_weights)) {
    columns <- c("unit", if (any(is_linear)) "type", "nfeatures", if (has_binary) "activity",
                 "share", if (any(x$units$dead[has_weights])) "dead", "separation", "shape", "top")
    cat("\n")
    print(x$units[has_weights, intersect(columns, names(x$units))], digits = digits,
          row.names = FALSE, right = FALSE)
    print_percentages(x$contribution, has_weights,
                      "Contribution of each unit to each block (% of variance)")
    if (NCOL(x$share) > 1L) {
      print_percentages(x$share, has_weights, "Each block's dev.ratio, shared among the units (%)")
    }
  }
  if (NROW(x$copies) > 0L) {
    cat("\nUnits that are copies of each other:\n")
    print(x$copies, digits = digits, row.names = FALSE)
  }
  invisible(x)
}

print_percentages <- function(shares, units, title) {
  cat("\n", title, ":\n", sep = "")
  print(round(100 * t(shares[units, , drop = FALSE]), 2L))
}

#' @rdname summary.rbmnet
#' @method print rbmnet
#' @export
print.rbmnet <- function(x, digits = 4, ...) {
  digits <- check_count(digits, "digits", max = 22L)
  x <- check_fit(x)
  if (!is.null(x$call)) cat("Call: ", paste(deparse(x$call), collapse = "\n"), "\n\n", sep = "")
  cat(strwrap(describe_fit(x)), "", sep = "\n")
  percent <- function(share) sprintf("%.2f", round(100 * share, 2L) + 0)
  path <- data.frame(Df = x$df, Features = x$nfeatures, Units = x$nunits,
                     `%Dev` = percent(x$dev.ratio), check.names = FALSE)
  if (!is.null(x$relaxed)) path[["%Dev R"]] <- percent(path_dev_ratio(x, TRUE))
  path$Lambda <- formatC(x$lambda, digits = digits, format = "g", flag = "#")
  is_flagged <- !x$converged & is.null(x$settings$control$epochs)
  if (any(is_flagged)) path[[" "]] <- ifelse(is_flagged, "*", "")
  print(path)
  if (any(is_flagged)) cat("* The solver did not converge.\n")
  if (is_null_fit(x)) cat("This is the null model: every weight is zero at every lambda.\n")
  invisible(x)
}

describe_fit <- function(fit) {
  blocks <- mapply(function(block, name) {
    paste0(count_of(block$nfeatures, paste(block$family, "feature")),
           if (has_blocks(fit)) paste0(" (", name, ")"))
  }, fit$layout, names(fit$layout))
  limits <- fit$settings$cardinality
  allowed <- paste(unique(limits), collapse = " to ")
  target <- fit$settings[["sparsity"]]
  nlinear <- sum(is_linear_unit(fit$models[[1L]]))
  paste0(count_of(fit$nobs, "sample"), "; ", toString(blocks), "; ",
         count_of(fit$nhidden, "hidden unit"),
         if (nlinear > 0L) paste0(" (", if (nlinear == fit$nhidden) "all" else nlinear, " linear)"),
         if (diff(limits) < fit$nhidden - nlinear) paste0(", ", allowed, " on"),
         if (!is.null(target)) paste0(", target activity ", target),
         "; alpha = ", fit$alpha, "; solver \"", fit$method, "\".")
}
