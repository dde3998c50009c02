#' Print a deep network, or plot its learning curves
#'
#' `print()` lists the layers and compares fine-tuning with the frozen stack. `plot()` draws the
#' training and validation deviance at each iteration of fine-tuning. The validation curves of the
#' other lambdas that were tried are grey.
#'
#' @param x A network from [dbnet()].
#' @param digits The whole number of significant digits to show.
#' @param ... For `plot()`, titles, limits and sizes, as in [plot.rbmnet()]. `print()` ignores them.
#' @return Invisibly, `x` from `print()` and `x$history` from `plot()`.
#' @examples
#' set.seed(1)
#' net <- dbnet(tcga_laml$expression[, 1:100], tcga_laml$mutations[, "NPM1"], layers = 6)
#' net
#' plot(net)
#' @method print dbnet
#' @export
print.dbnet <- function(x, digits = 3, ...) {
  x <- check_network(x)
  digits <- check_count(digits, "digits", max = 22L)
  cat("Deep belief network on ", count_of(x$nobs, "sample"), " and ",
      count_of(nrow(first_machine(x)$features), "feature"), "\n\n", sep = "")
  print(layer_table(x), digits = digits, row.names = FALSE)
  lines <- if (is.null(x$family)) "No response: the layers are an unsupervised embedding." else
    describe_finetuning(x, digits)
  cat("", strwrap(lines, exdent = 2L), sep = "\n")
  invisible(x)
}

layer_table <- function(net) {
  rows <- Map(function(fit, layer, depth) {
    weights <- layer$weights != 0
    data.frame(Layer = depth, Kind = layer_kind(fit), Units = fit$nhidden,
               Live = sum(Matrix::colSums(weights) > 0), Inputs = sum(Matrix::rowSums(weights) > 0),
               Df = sum(weights), Alpha = fit$alpha, Lambda = fit$lambda)
  }, net$pretrained, net$layers[seq_along(net$pretrained)], seq_along(net$pretrained))
  do.call(rbind, rows)
}

layer_kind <- function(fit) {
  settings <- fit$settings
  limits <- settings$cardinality
  nlinear <- sum(is_linear_unit(fit$models[[1L]]))
  is_limited <- limits[["min"]] > 0L || limits[["max"]] < fit$nhidden - nlinear
  kinds <- c(if (nlinear > 0L) paste(c(nlinear[nlinear < fit$nhidden], "linear"), collapse = " "),
             if (is_limited) paste(paste(unique(limits), collapse = "-"), "on"),
             if (!is.null(settings[["sparsity"]])) paste("sparsity", signif(settings$sparsity, 3L)))
  if (is.null(kinds)) "elastic" else toString(kinds)
}

describe_finetuning <- function(net, digits) {
  tuning <- net$finetune
  held <- length(net$validation)
  deviance <- signif(net$deviance[, if (held > 0L) "validation" else "training"], digits)
  c(paste0("Response: ", net$family,
           if (!is.null(net$classes)) paste0(" (", list_some(net$classes), ")"), "; ",
           count_of(net$nlabelled, "labelled sample"), ", ", held, " of them for validation."),
    describe_training(net, digits),
    paste0(if (held > 0L) "Validation" else "Training", " deviance: ", deviance[["chosen"]],
           if (!tuning$is.frozen) paste(", against", deviance[["frozen"]], "with frozen layers"),
           "."))
}

describe_training <- function(net, digits) {
  if (has_linear_readout(net)) {
    return("With so few labels, a linear model of the first layer stands in for fine-tuning.")
  }
  tuning <- net$finetune
  paste0(if (tuning$is.frozen) "Only the output layer was fitted" else
           paste("Fine-tuned for", count_of(tuning$iterations, "iteration")),
         " at lambda = ", signif(tuning$lambda, digits),
         if (tuning$refit) ", then again on all labelled samples", ".")
}

#' @rdname print.dbnet
#' @export
plot.dbnet <- function(x, ...) {
  x <- check_network(x)
  if (NROW(x$history) == 0L) {
    abort("The network was not fine-tuned, so it has no learning curves. To see its first layer, ",
          'use plot(x$pretrained[[1]], type = "genes").')
  }
  with_styles(list(...), character(), function(style) plot_learning_curves(x, style))
}

plot_learning_curves <- function(x, style) {
  history <- x$history
  validates <- length(x$validation) > 0L
  best <- history[if (validates) which.min(history$validation) else nrow(history), ]
  own <- history[history$lambda == best$lambda, ]
  frozen <- x$deviance["frozen", if (validates) "validation" else "training"]
  limits <- range(own$training, own$validation, frozen, na.rm = TRUE)
  open_frame(style, xlim = range(history$iteration), ylim = limits + c(0, 0.3 * diff(limits)),
             xlab = "Iteration", ylab = "Deviance", las = 1L)
  key <- data.frame(
    label = c("Training", "Validation", "Other lambdas", "Frozen layers"),
    col = c(safe_colours(2L), "grey70", "black"), lty = c(1L, 1L, 1L, 2L), lwd = c(2, 2, 1, 1)
  )
  for (run in split(history, history$lambda)) {
    graphics::lines(run$iteration, run$validation, col = key$col[3L])
  }
  graphics::abline(h = frozen, lty = 2L)
  graphics::matlines(own$iteration, own[c("training", "validation")], col = key$col, lty = 1L,
                     lwd = 2)
  graphics::points(best$iteration, best$validation, pch = 19L, col = key$col[2L])
  key <- key[c(TRUE, validates, nrow(own) < nrow(history), TRUE), ]
  graphics::legend("topright", key$label, col = key$col, lty = key$lty, lwd = key$lwd, ncol = 2L,
                   bg = "white", cex = 0.85)
  history
}
