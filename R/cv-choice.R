# From held-out losses to curves, and from curves to a choice.

new_cv <- function(fits, scores, folds, input, measure, call, keep) {
  pooled <- lapply(seq_along(fits), function(at) pool_folds(scores[at, ], folds, input$weights))
  grid <- do.call(rbind, Map(function(fit, own) {
    data.frame(alpha = fit$alpha, nhidden = fit$nhidden,
               gamma = rep(c(1, if (!is.null(fit$relaxed)) 0), each = length(fit$lambda)),
               lambda = fit$lambda, own[-1L, ], nzero = fit$nfeatures, nunits = fit$nunits,
               row.names = NULL)
  }, fits, pooled))
  curve <- best_curve(grid)
  best <- setting_position(grid, curve)
  index <- tuned_steps(curve)
  cv <- list(
    lambda = curve$lambda, cvm = curve$cvm, cvsd = curve$cvsd, cvup = curve$cvm + curve$cvsd,
    cvlo = curve$cvm - curve$cvsd, nzero = curve$nzero,
    lambda.min = curve$lambda[index[["min"]]], lambda.1se = curve$lambda[index[["1se"]]],
    index = cbind(Lambda = index), name = loss_names[measure], rbmnet.fit = fits[[best]],
    alpha.min = curve$alpha[1L], nhidden.min = curve$nhidden[1L], grid = grid,
    cvm.null = pooled[[best]]$cvm[1L], nfolds = length(folds), call = call,
    format.version = max(known_formats),
    # The best path is not held twice, which would double it in a saved file.
    other.fits = replace(fits, best, list(NULL))
  )
  if (keep) cv$fit.preval <- sample_losses(scores[best, ], folds, input, nrow(curve))
  structure(cv, class = "cv.rbmnet")
}

# A row for each column of the folds' losses, of which the first is the null model's.
pool_folds <- function(scores, folds, weights) {
  totals <- mapply(function(own, rows) sum(weights[rows][!is.na(own$loss[, 1L])]), scores, folds)
  is_scored <- totals > 0
  if (sum(is_scored) < 2L) {
    abort("Fewer than 2 folds have an observed entry to hide, so the loss is undefined. Give ",
          'features that vary, or use `type.measure = "loglik"`.')
  }
  means <- mapply(function(own, rows) {
    apply(own$loss, 2L, stats::weighted.mean, weights[rows], na.rm = TRUE)
  }, scores[is_scored], folds[is_scored])
  share <- totals[is_scored] / sum(totals)
  average <- function(values) colSums(t(values) * share)
  excess <- sweep(means, 2L, means[1L, ])
  errors <- vapply(scores[is_scored], `[[`, means[, 1L], "se")
  data.frame(cvm = average(means),
             cvsd = sqrt(average((excess - average(excess))^2) / (length(share) - 1L)),
             mc.se = sqrt(colSums((t(errors) * share)^2)))
}

# The last `count` columns are the refits if there are any, and otherwise the path.
sample_losses <- function(scores, folds, input, count) {
  losses <- matrix(NA_real_, length(input$rows), count,
                   dimnames = list(input$samples, paste0("s", seq_len(count))))
  for (at in seq_along(folds)) {
    own <- scores[[at]]$loss
    losses[folds[[at]], ] <- own[, ncol(own) - count + seq_len(count)]
  }
  losses
}

# The rows of the grid that the arguments allow. `gamma` is NULL for the refits if there are any.
grid_rows <- function(grid, alpha = NULL, nhidden = NULL, gamma = NULL) {
  is_relaxed <- wants_relaxed(list(relaxed = if (any(grid$gamma == 0)) TRUE), gamma)
  grid[grid$gamma == !is_relaxed & is_tried(grid$alpha, alpha, "alpha") &
         is_tried(grid$nhidden, nhidden, "nhidden"), ]
}

is_tried <- function(tried, value, name) {
  if (is.null(value)) {
    return(TRUE)
  }
  distance <- abs(tried - check_number(value, name))
  if (min(distance) > 1e-6) {
    abort("`", name, "` must be a value that was cross-validated (", list_some(unique(tried), 10L),
          "), not ", value, ". For another, run cv.rbmnet() again.")
  }
  distance == min(distance)
}

# One data frame for each setting.
split_curves <- function(rows) {
  label <- paste(match(rows$alpha, rows$alpha), rows$nhidden)
  unname(split(rows, factor(label, unique(label))))
}

best_curve <- function(grid, ...) {
  curves <- split_curves(grid_rows(grid, ...))
  curves[[first_least(vapply(curves, function(curve) min(curve$cvm), 1))]]
}

setting_position <- function(grid, curve) {
  settings <- unique(grid[c("alpha", "nhidden")])
  which(settings$alpha == curve$alpha[1L] & settings$nhidden == curve$nhidden[1L])
}

# Null models at different lambdas differ by rounding, which must not choose among them.
first_least <- function(losses, margin = 0) {
  least <- min(losses)
  which(losses <= least + margin + 1e-10 * abs(least))[1L]
}

tuned_steps <- function(curve) {
  best <- first_least(curve$cvm)
  c(min = best, `1se` = first_least(curve$cvm, curve$cvsd[best]))
}
