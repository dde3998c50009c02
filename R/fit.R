#' Fit an elastic-net path of restricted Boltzmann machines
#'
#' Learns hidden units, each a short signature of features, along a decreasing sequence of
#' penalties. A unit keeps its name and its meaning along the path.
#'
#' @param x The data, with samples in rows: a numeric, integer or logical matrix, a data frame, or
#'   any Matrix class (sparse stays sparse). Also a container, which has features in rows: a
#'   SummarizedExperiment, a SingleCellExperiment, an ExpressionSet, edgeR's DGEList (its counts) or
#'   limma's EList (its values, without their weights). For multi-omics, a named list of any of
#'   these, or a MultiAssayExperiment. `NA` is a missing value. A DelayedMatrix, such as an HDF5
#'   file, is read by blocks: see `vignette("large-data")`.
#' @param ... Must be empty, so that the other arguments are given by name.
#' @param family `"gaussian"` or `"binomial"`, for all blocks or for each. `NULL` picks binomial
#'   for data of only 0 and 1, and otherwise Gaussian. Binomial takes any value from 0 to 1.
#' @param nhidden The whole number of hidden units, at most 4,096.
#' @param alpha The elastic-net mixing number, as in glmnet: 1 is the lasso and 0 is weight decay.
#' @param nlambda The whole number of lambdas to find.
#' @param lambda.min.ratio The smallest lambda as a share of the largest, a number between 0 and 1.
#'   `NULL` chooses it from the data.
#' @param lambda A numeric vector of penalties, to use in place of those found from the data.
#' @param standardize `TRUE` to penalise Gaussian features as if they had unit variance. Binomial
#'   features are never rescaled. Weights are always reported on the scale of the data.
#' @param weights A numeric vector with a weight of at least 0 for each sample. A weight of 2
#'   counts the sample twice. Weights that cannot be counts, being all below 0.5 or summing to less
#'   than 2, are rescaled to mean 1. See [sample-matching] for how values find their samples.
#' @param offset What is added to every visible bias of a sample. `"burden"` is log(1 + the sample's
#'   total of calls), `FALSE` is none, and `NULL` chooses between these two: see below. Also a
#'   numeric vector with one number for each sample, matched by name if it has names.
#'   `list(mutations = )` applies it to that block alone.
#' @param penalty.factor A numeric vector that multiplies each feature's penalty: 0 for none, `Inf`
#'   to exclude. It is rescaled to sum to the number of features. A named vector may give only some
#'   features; the rest have 1.
#' @param exclude Features that get no weights: their names, their positions or a logical vector.
#'   Also a function of the data matrix (and of `weights`, if it has that argument) that returns
#'   one of these. It is run on each block, and again in each fold of a cross-validation.
#' @param lower.limits,upper.limits Numeric bounds on the weights, for all features, for each, or
#'   for some by name. They must enclose 0. `lower.limits = 0` gives additive programmes.
#' @param dfmax The most features with non-zero weights, a whole number. The path ends there.
#' @param relax `TRUE` to refit each solution on its non-zero weights without the L1 term. The
#'   methods then use the refit, unless they are given `gamma = 1`.
#' @param sparsity The share of samples in which each unit should be on, a number between 0 and 1,
#'   or `NULL` for no target.
#' @param sparsity.weight The weight of that target in the objective, a number of at least 0.
#'   `NULL` takes the number of features (of Gaussian ones, those that `ntop` keeps), times
#'   5 / `nhidden` if there are more than five units, and at least 100.
#' @param cardinality The most units that may be on in one sample, as a whole number, or a range
#'   `c(min = , max = )`. `c(min = 1, max = 1)` gives each sample one subtype. `NULL` is no limit.
#' @param assay The name or number of the assay of a SummarizedExperiment or ExpressionSet. `NULL`
#'   takes the `logcounts` of a SingleCellExperiment (its `counts` under a logarithmic `transform`),
#'   the `exprs` of an ExpressionSet, and otherwise the first. A message names the others.
#' @param block.weights Positive numbers, one for each block or named by block. A block's penalty
#'   is divided by its weight, and its features count that much more in the search for a start.
#' @param control Solver settings, from [rbmnet.control()].
#' @param trace.it `TRUE` to show a progress bar.
#' @param transform A string that names what is done to Gaussian data before all else, for all
#'   blocks or named by block: `"none"`, `"log2"`, `"logcpm"`, `"mvalue"` or `"rank"`. `NULL`
#'   chooses from the data. See below.
#' @param ntop The whole number of features that may get weights, for all blocks or named by block:
#'   of those not excluded, the ones of largest variance after the transform. They are chosen again
#'   in each fold of a cross-validation. `NULL` is all. A Gaussian block's other features cost one
#'   pass over the data, and need not be in memory.
#' @param covariates What the units should not spend themselves on, such as tumour type or batch: a
#'   vector, factor, matrix or data frame with a row for each sample, matched by name if it has
#'   names. Also a one-sided formula over the sample table of a container. See below.
#' @param linear `TRUE` to make every unit linear, an amount in place of a switch, or the whole
#'   number of the `nhidden` units that are. They come after the binary ones. See below.
#'
#' @section The model:
#' For features \eqn{v} and binary hidden units \eqn{h},
#' \deqn{p(v, h) \propto \exp\{c'h + v'Wh + \sum_i B_i(v_i)\},}{
#'       p(v, h) ~ exp(c'h + v'Wh + sum_i B_i(v_i)),}
#' with \eqn{B_i(v) = b_i v} for a binomial feature and
#' \eqn{-(v - b_i)^2 / (2 \sigma_i^2)}{-(v - b_i)^2 / (2 sd_i^2)} for a Gaussian one. The input to
#' the hidden units is \eqn{c + W'v}. `cardinality` gives probability zero to states with too few
#' or too many units on. Missing values are integrated out, never taken as zero.
#'
#' The residual sd of each Gaussian feature is learned. It is at least 0.2 of the feature's own sd
#' and, if 80% or more of the feature's values are tied, at least a quarter of the median sd in its
#' block.
#'
#' @section Linear units:
#' A linear unit takes any real value, and adds \eqn{-\gamma h^2 / 2}{-gamma h^2 / 2} to the
#' exponent. Given a sample it is normal, with mean link / \eqn{\gamma}{gamma} and variance
#' \eqn{1 / \gamma}{1 / gamma}. Its bias and its precision \eqn{\gamma}{gamma} give it mean 0 and
#' variance 1 under the model. With only linear units, the likelihood is exact for any number of
#' units and any missing values. `vignette("units")` says when to choose them.
#'
#' Linear units take weights from Gaussian features only, and need the maximum-likelihood solver.
#' `sparsity` and `cardinality` concern the binary units alone. While it fits, the solver also holds
#' a linear unit to variance 1 over the samples; `vignette("mathematics")` says why.
#'
#' @section The objective:
#' Each solution is a local minimum of
#' \deqn{-\frac{1}{N} \sum_n \log p(v_n) +
#'       \lambda \sum_{ij} f_i \{\alpha |w_{ij}| + (1 - \alpha) w_{ij}^2 / 2\} +
#'       \kappa \sum_j KL(\rho \| q_j),}{
#'       -mean(log p(v)) + lambda sum_ij f_i (alpha |w_ij| + (1 - alpha) w_ij^2 / 2) +
#'       kappa sum_j KL(rho || q_j),}
#' where \eqn{f} is `penalty.factor`, \eqn{\rho} is `sparsity`, \eqn{\kappa} is `sparsity.weight`
#' and \eqn{q_j} is the mean activity of unit \eqn{j}. Biases are not penalised. `alpha` has
#' glmnet's meaning. **Zhang's alpha runs the other way**: it is the share of the L2 term.
#'
#' Three additions keep the minimum finite:
#'
#' * Each binomial bias has a prior worth half a one and half a zero, since a gene never mutated
#'   in training may be mutated in a new tumour. \eqn{N} is therefore `sum(weights)`, which are not
#'   rescaled as they are in glmnet.
#' * A ridge of 1e-5 remains on unpenalised weights, since binary data can be separable.
#' * Constant Gaussian features get no weights and are left out of every score.
#'
#' Zero weights are a local minimum at every lambda, so the path does not start there. It starts at
#' a moderate lambda, from the rotated principal components, and walks both ways. Maximum likelihood
#' uses no random numbers: a fit is the same on every run, and for any number of threads.
#'
#' @section Many units:
#' Up to 15 live binary units, or 8,192 states under `cardinality`, the sum over the hidden states
#' is exact, though a sample with missing values can need mean field even then. Under
#' `cardinality`, Gaussian features with more than about a thousand states are fitted by mean field
#' and valued exactly, unless `thresh` is below 1e-4.
#'
#' Under maximum likelihood, of two units whose states are correlated above 0.95 the weaker is
#' retired, and its place is seeded again. So too if their links are, except in models that need
#' several units along one gradient: with `cardinality`, with more than 15 live binary units, or on
#' binary data with no offset. [summary()][summary.rbmnet] lists those.
#'
#' With more states the solver works on an approximate objective. Units join only where they lower
#' it, and a larger layer is not sure to fit better. With `method = "ml"`, no lambda has a training
#' likelihood below the null model's. A solver that gives up, cannot vouch for its result or reaches
#' `maxit` leaves `converged` false at that lambda, and warns. `vignette("mathematics")` has the
#' methods and their stopping rules.
#'
#' @section Transforms:
#' Where the data leave no doubt, `transform = NULL` takes `"logcpm"` for counts, `"log2"` for other
#' unlogged abundances and `"mvalue"` for methylation betas, and a message says so. All else is
#' fitted as it is: logarithms, z-scores, copy-number calls and genotypes, for instance. The choice
#' is made once, from all the samples. A transform that you name is obeyed, or refused if the data
#' cannot be what it assumes, as when they are logged already.
#'
#' * `"log2"` is `log2(x + 1)`, for normalised counts such as TPM.
#' * `"logcpm"` is `log2(counts per million + 1)`, for raw counts. A sample's total is over the
#'   features of the fit, or is the `lib.size` of a DGEList. Like `"log2"`, it keeps a sparse matrix
#'   sparse.
#' * `"mvalue"` is `log2(x / (1 - x))`, for betas, which are first held between 0.001 and 0.999.
#' * `"rank"` is `qnorm((r - 0.5) / n)`, for a value's rank `r` among the sample's `n` values of the
#'   fit's features. No increasing distortion changes it, so it can score another platform or a
#'   single patient.
#'
#' Where features are missing or absent, totals and ranks allow for where these stood in training.
#' A panel (under half of the features, and under 2,000) cannot be corrected so, and is refused.
#'
#' The fit remembers its assay and its transform, and applies them to all later data. Give these as
#' `x` was given, or see `transformed` in [predict.rbmnet()]. Weights, likelihoods, reconstructions
#' and simulations are on the transformed scale.
#'
#' @section Mutation burden:
#' A tumour with many mutations has more in every gene. Units would follow that, and be led by long
#' genes such as TTN. So `offset = NULL` takes `"burden"`, with a message, for a binomial block in
#' which under 15% of the cells are 1, the samples' totals have over twice the variance of chance,
#' and the rarer genes rise with the commoner ones. A small panel of drivers does not pass: its
#' total is mostly chance, and to adjust for it would make the genes look mutually exclusive.
#'
#' The total is over all the block's features, whatever `ntop` and `exclude` keep, and allows for
#' missing ones. It is worked out again for later data, which need no `newoffset`. All blocks share
#' one offset, so only one can have its burden.
#'
#' The likelihood then takes the burden as known: it scores *which* genes are mutated, given about
#' how many. As the burden comes from the same calls, this is not the probability of the sample. It
#' compares lambdas, units and the null model under one offset, but not a fit with the offset
#' against one without.
#'
#' @section Covariates:
#' Covariates become a model matrix \eqn{z}, with treatment contrasts, and have effects \eqn{B} on
#' the features of every block. These are estimated under the null model and then held fixed along
#' the path, afresh in each fold or subsample. Later data need `newcovariates`.
#'
#' For Gaussian features \eqn{B} comes from least squares, and the model is that of \eqn{v - Bz}:
#' `standardize` uses its sd, and the link is \eqn{c + W'(v - Bz)}. `ntop` and `exclude` see
#' \eqn{v} itself.
#'
#' For binomial features \eqn{Bz} adds to the biases, beside any `offset`, and the link stays
#' \eqn{c + W'v}. \eqn{B} comes from logistic regression. Each level's effect has a prior worth two
#' ones and two zeros, centred on that level's effect on all the block's features together. If any
#' block is binomial the covariates must be factors, with at most 256 combinations of levels. Each
#' has its own normalising constant, so the time of a fit grows with their number.
#'
#' A missing covariate is an error. One that follows from the others gets no effect, with a message.
#'
#' @section Multi-omics:
#' Blocks share one hidden layer, and are joined by row name. A sample that lacks a block is kept,
#' with that block missing. TCGA barcodes that differ between blocks are joined by sample, or by
#' patient if some go no further; use [match_samples()] first to choose among aliquots. `family`,
#' `assay`, `transform`, `ntop`, `offset`, `exclude`, `penalty.factor` and the limits take lists
#' named by block.
#'
#' @section Warnings and limits:
#' A fit warns if it is the null model, and a message says if most units are dead at every lambda.
#' With `sparsity` or `cardinality`, it warns if more than half of the samples turn no unit on at
#' every lambda, as [predict()][predict.rbmnet] and [cv.rbmnet()] do for the lambda in use. It also
#' warns of repeated feature names, and of several samples from one TCGA patient.
#'
#' A fit that cannot be held in memory is refused. The limit is the least that the machine, a
#' cgroup, `ulimit` or a scheduler allows, and 256 GB where none is known.
#' `options(rbmnet.memory = )` sets it, in bytes.
#'
#' @return A list of class `rbmnet`, which holds no copy of `x` and can be saved with [saveRDS()].
#'   Use [coef()][coef.rbmnet] for its parameters. These components have a value for each lambda:
#'   \item{lambda}{The penalties, decreasing.}
#'   \item{df, nfeatures, nunits}{The numbers of non-zero weights, and of features and of units
#'     that have any.}
#'   \item{dev.ratio}{The share of the null deviance that the reconstruction of `x` explains.}
#'   \item{converged, npasses}{Whether the solver converged, and its passes over the data.}
#'   `alpha`, `nhidden`, `family`, `method` (the solver used), `nulldev`, `nobs`, `call` and
#'   `format.version` describe the whole fit. Other components are internal.
#'
#' @references
#' Zhang, S. (2015). Elastic regularization in restricted Boltzmann machines: dealing with p >> N.
#' \doi{10.48550/arXiv.1510.03623}
#'
#' Swersky, K., Tarlow, D., Sutskever, I., Salakhutdinov, R., Zemel, R. and Adams, R. (2012).
#' Cardinality restricted Boltzmann machines. *Advances in Neural Information Processing Systems*.
#'
#' @seealso [predict.rbmnet()], [signatures()], [plot.rbmnet()], [summary.rbmnet()],
#'   [assess.rbmnet()], [simulate.rbmnet()]
#' @examples
#' fit <- rbmnet(tcga_laml$expression, nhidden = 4, nlambda = 10)
#' fit
#' signatures(fit, s = fit$lambda[5], n = 3)
#'
#' # Expression and mutations together, with at most two units on in each tumour
#' both <- rbmnet(tcga_laml[c("expression", "mutations")], nhidden = 4, cardinality = 2,
#'                lambda = 0.1, block.weights = c(mutations = 5))
#' summary(both)
#' @export
rbmnet <- function(x, ..., family = NULL, nhidden = 10, alpha = 0.9, nlambda = 30,
                   lambda.min.ratio = NULL, lambda = NULL, standardize = TRUE, weights = NULL,
                   offset = NULL, penalty.factor = NULL, exclude = NULL, lower.limits = -Inf,
                   upper.limits = Inf, dfmax = Inf, relax = FALSE, sparsity = NULL,
                   sparsity.weight = NULL, cardinality = NULL, assay = NULL, block.weights = NULL,
                   control = rbmnet.control(), trace.it = interactive(), transform = NULL,
                   ntop = NULL, covariates = NULL, linear = FALSE) {
  check_fit_dots(...)
  if (missing(x)) abort("`x` is needed: the data, with samples in rows.")
  trace.it <- check_trace(trace.it)
  input <- as_input(x, family, assay, weights, offset, check_nhidden(nhidden), transform,
                    covariates, ntop)
  fit <- fit_path(input, as_settings(input, mget(setting_names, environment())), trace.it)
  fit$call <- detach_call(match.call(), "rbmnet", input$samples)
  warn_of_fit(fit)
  fit
}

check_fit_dots <- function(...) {
  given <- ...names()
  if (...length() > 0L && (is.null(given) || any(given %in% c("", "y", NA)))) {
    abort("rbmnet() learns from `x` alone, and takes its other arguments by name. To predict a ",
          "response, use dbnet(x, y).")
  }
  solver <- intersect(given, names(formals(rbmnet.control)))
  if (length(solver) > 0L) {
    abort("`", solver[1L], "` is a setting of the solver. Give it as `control = rbmnet.control(",
          solver[1L], " = )`.")
  }
  check_dots_empty(..., known = names(formals(rbmnet)))
}

# glmnet's users write `trace.it = 1`.
check_trace <- function(trace.it) {
  check_flag(if (is.numeric(trace.it)) trace.it != 0 else trace.it, "trace.it")
}
