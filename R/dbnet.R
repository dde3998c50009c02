#' Fit a deep belief network
#'
#' Trains a stack of restricted Boltzmann machines, each on the hidden means of the one below. With
#' `y`, it then adds an output layer and fine-tunes all the weights to predict a class, a number or
#' survival. The first layer remains a set of sparse signatures.
#'
#' @inheritParams rbmnet
#' @param y The response: a factor, a character, logical or numeric vector, a right-censored
#'   [survival::Surv()] object, or a matrix with columns `time` and `status`. A table may hold one
#'   of these, or a time and its status, beside the samples' names. It is [matched to the
#'   samples][sample-matching] and read as in [associate()]. Samples without a label (`NA`, or a
#'   code such as "not reported") still shape the layers. A patient's survival counts once, and the
#'   strata of `glmnet::stratifySurv()` each get their own baseline hazard. `NULL` gives an
#'   unsupervised embedding.
#' @param family The family of `y`, a string: `"binomial"`, `"multinomial"`, `"gaussian"` or
#'   `"cox"`. `NULL` infers it: two classes or 0 and 1, more classes, other numbers, or survival.
#' @param x.family The family of `x`, as `family` in [rbmnet()]. Higher layers take binary units
#'   as binomial, and linear ones as Gaussian.
#' @param layers A vector of whole numbers: the units in each hidden layer.
#' @param alpha,sparsity,cardinality,linear As in [rbmnet()]: one value for all layers, or a list
#'   with one for each, such as `cardinality = list(5, NULL)`.
#' @param lambda The penalty in pre-training, a number of at least 0 or a list with one for each
#'   layer. `NULL` gives a layer with `p` inputs `s / sqrt(N)`, times `sqrt(p / N)` if that is below
#'   1. Here `s` is the root mean variance of the inputs as penalised, and `N` is `sum(weights)`.
#' @param exclude Features that get no weights at either stage: their names, their positions, a
#'   logical vector, or a function of the data matrix that returns one of these.
#' @param covariates As in [rbmnet()], for the first layer. The network sees Gaussian features less
#'   the covariates' effects. For binomial features they act in pre-training only. They are not
#'   themselves predictors of `y`.
#' @param validation The labelled samples that decide when fine-tuning stops. A number below 1 is a
#'   share, drawn evenly over the labels unless they are few; 0 or `NULL` is none. Otherwise rows of
#'   `x`, by position, by name or as a logical vector. A patient's samples stay on one side.
#' @param control Settings for pre-training only, from [rbmnet.control()]. Here `method = "auto"` is
#'   contrastive divergence, unless a layer has linear units. Before fine-tuning, a `maxit` of
#'   2000, the default, is cut to the epochs that visit 150,000 samples, but not below 10, and
#'   `calibrate` is `FALSE` unless it is given.
#' @param finetune Settings for fine-tuning only, from [finetune.control()].
#'
#' @section Fine-tuning:
#' Each layer's non-linearity is its own hidden mean: the sigmoid, or [cardinality_marginals()]. A
#' linear unit has none, and its weights are divided by its precision, so its link is its mean.
#' Unlike in pre-training, it may gain weights from binomial features.
#'
#' The objective is the mean negative log-likelihood of `y`, plus an elastic net on each hidden
#' layer (with its `alpha`) and a ridge on the output. For Cox it is the partial likelihood with
#' Efron's treatment of ties. There is no sparsity term. The output and the weights that
#' pre-training found bear a tenth of the fine-tuning lambda, so a new feature needs more evidence
#' than a known one.
#'
#' Pre-trained units are often saturated, which stops gradients. So each unit's input is first
#' scaled down to an sd of at most 2, and idle units get random connections between the hidden
#' layers. The output layer is fitted on that stack. Then all layers take quasi-Newton steps, which
#' give exact zeros.
#'
#' The validation samples choose the lambda and the iteration. If no choice beats an output layer on
#' the frozen stack, that is what is returned. The validation deviance is optimistic for having made
#' these choices: judge a network on other samples. Without validation, training runs until the
#' objective falls by less than one part in a million in ten iterations, and may overfit.
#'
#' @section Few labels:
#' Labels are few if there are under 10 a class on average and under 100 in all, or under 20
#' numbers or events. They can then neither tune thousands of weights nor spare any for validation.
#' So the first layer keeps its signatures, scaled down as above, and a linear model on its values
#' predicts `y`.
#'
#' For classes this is a linear discriminant whose covariance is shrunk halfway to a sphere. It
#' labels the other samples, and is fitted again on all of them, twice over. Its probabilities are
#' only a rough guide. For numbers and survival it is a ridge regression. Any higher layers are
#' replaced by units that pass the model's scores on, so at most that many directions are kept.
#'
#' To fine-tune all the same, give rows as `validation`, or a `lambda` in [finetune.control()].
#'
#' @section Missing values:
#' Pre-training integrates them out. In the network, for both fine-tuning and prediction, a missing
#' value counts as its feature's training mean.
#'
#' @return A list of class `dbnet`, which can be saved with [saveRDS()] and shared: it holds no
#'   sample's name, label, weight, covariates or data. Use [coef()][coef.dbnet] for its weights.
#'   \item{pretrained}{For each layer, the [rbmnet()] fit from before fine-tuning.}
#'   \item{family, classes}{The family of `y`, and its classes if it has any.}
#'   \item{nobs, nlabelled, validation}{The numbers of samples and of labelled ones, and the rows
#'     that were used for validation.}
#'   \item{history}{A data frame of `lambda`, `iteration`, and the `training` and `validation`
#'     deviance. Deviance is twice the mean negative log-likelihood, or the mean squared error.}
#'   \item{deviance}{A matrix of both deviances, for the `frozen` stack and the `chosen` network,
#'     before any refit.}
#'   \item{finetune}{A list of the chosen `lambda` and `iterations`, and the flags `is.frozen`,
#'     `converged` and `refit`. With few labels, `lambda` is `NA`.}
#'   Without `y` only `pretrained` and `nobs` are present. Other components are internal.
#' @inherit cardinality_marginals references
#' @seealso [predict.dbnet()], [plot.dbnet()], [signatures()], `vignette("supervised")`
#' @examples
#' x <- tcga_laml$expression
#' risk <- tcga_laml$clinical$risk
#' set.seed(1)
#' net <- dbnet(x[1:130, ], risk[1:130], layers = c(8, 4))
#' net
#' table(predicted = predict(net, x[131:170, ], type = "class"), known = risk[131:170])
#' head(signatures(net, n = 3))
#' @export
dbnet <- function(x, y = NULL, ..., family = NULL, x.family = NULL, layers = c(32, 16), alpha = 0.9,
                  lambda = NULL, sparsity = NULL, cardinality = NULL, standardize = TRUE,
                  weights = NULL, penalty.factor = NULL, exclude = NULL, assay = NULL,
                  validation = 0.2, control = rbmnet.control(), finetune = finetune.control(),
                  trace.it = interactive(), transform = NULL, ntop = NULL, covariates = NULL,
                  linear = FALSE) {
  check_network_dots(...)
  if (missing(x)) abort("`x` is needed: the data, with samples in rows.")
  if (is.null(y)) refuse_without_response(c(family = !is.null(family),
                                            validation = !missing(validation),
                                            finetune = !missing(finetune)))
  trace.it <- check_trace(trace.it)
  finetune <- check_finetune(finetune)
  given <- settings_by_layer(layers, list(alpha = alpha, lambda = lambda, sparsity = sparsity,
                                          cardinality = cardinality, linear = linear),
                             check_control(control))
  input <- as_input(x, x.family, assay, weights, offset = FALSE, given[[1L]]$nhidden, transform,
                    covariates, ntop)
  given[[1L]] <- c(given[[1L]], list(standardize = standardize, penalty.factor = penalty.factor,
                                     exclude = exclude, ntop = ntop))
  plan <- if (!is.null(y)) {
    plan_finetuning(y, family, validation, finetune, input, as_settings(input, given[[1L]]))
  }
  if (!is.null(plan)) given <- lapply(given, limit_pretraining, length(input$rows))
  net <- pretrain_network(input, given, trace.it)
  input$effects <- net$pretrained[[1L]]$covariates$effects
  if (!is.null(plan)) net <- finetune_network(net, input, plan, trace.it)
  net$pretrained <- lapply(net$pretrained, strip_samples)
  call <- detach_call(match.call(), "dbnet", input$samples)
  net <- structure(c(net, list(nobs = length(input$rows), call = call,
                               format.version = max(known_formats))), class = "dbnet")
  warn_of_network(net)
  net
}

# Each stage has its own settings, so one that is given loose is sent to its place.
check_network_dots <- function(...) {
  stages <- list("`control = rbmnet.control()` for pre-training" = rbmnet.control,
                 "`finetune = finetune.control()` for fine-tuning" = finetune.control)
  for (name in ...names()) {
    homes <- names(Filter(function(stage) name %in% names(formals(stage)), stages))
    if (length(homes) > 0L) {
      abort("`", name, "` belongs to one stage. Give it in ", paste(homes, collapse = " or "), ".")
    }
  }
  if ("nhidden" %in% ...names()) abort("A network takes its numbers of units in `layers`.")
  check_dots_empty(..., known = names(formals(dbnet)))
}

refuse_without_response <- function(is_given) {
  if (any(is_given)) {
    abort("`", names(which(is_given))[1L], "` is for fine-tuning, which needs `y`. Give `y`, or ",
          "leave it out.", if (is_given[["family"]]) " The family of `x` goes in `x.family`.")
  }
}

# For each layer, the arguments of its machine. All are checked before any layer is trained.
settings_by_layer <- function(layers, options, control) {
  if (!is.numeric(layers) || length(layers) == 0L) {
    abort("`layers` must give the number of units in each layer, not ", describe_value(layers), ".")
  }
  options <- Map(one_by_layer, options, names(options), length(layers))
  lapply(seq_along(layers), function(depth) {
    own <- lapply(options, `[[`, depth)
    tryCatch({
      size <- check_nhidden(layers[[depth]], "layers")
      check_number(own$alpha, "alpha", 0, 1)
      unless_null(own$lambda, check_number, "lambda", 0)
      unless_null(own$sparsity, check_number, "sparsity", 0, 1, open = TRUE)
      linear <- check_linear(own$linear, size)
      check_sparsity_target(list(sparsity = own$sparsity, nhidden = size, linear = linear,
                                 cardinality = check_binary_cardinality(own, size, linear)))
      check_linear_method(linear, control)
      if (linear > 0L && depth > 1L && options$linear[[depth - 1L]] == 0) {
        abort("`linear` units need Gaussian inputs, and the layer below has only binary units.")
      }
      # Fine-tuning needs only a good start, and this is much the quickest way to one.
      if (control$method == "auto") control$method <- if (linear > 0L) "ml" else "cd"
      c(own, list(nhidden = size, control = control))
    }, rbmnet_error = function(e) abort("In layer ", depth, ": ", conditionMessage(e)))
  })
}

one_by_layer <- function(value, name, count) {
  is_range <- name == "cardinality" && !is.null(names(value))
  is_shared <- !is.list(value) && (length(value) <= 1L || is_range)
  if (!is_shared && (!is.list(value) || length(value) != count || is_range)) {
    abort("`", name, "` must be one value for all layers, or a plain list with one for each of ",
          "the ", count_of(count, "layer"), ", not ", describe_value(value), ".")
  }
  if (is.list(value)) value else rep(list(value), count)
}

# Fine-tuning gains nothing from thousands of passes over a large data set, and it sets the scale
# of each unit anew.
limit_pretraining <- function(given, nsamples) {
  usual <- formals(rbmnet.control)$maxit
  if (given$control$method != "ml" && given$control$maxit == usual) {
    given$control$maxit <- min(usual, max(10, ceiling(150000 / nsamples)))
  }
  if (is.null(given$control$calibrate)) given$control$calibrate <- FALSE
  given
}

pretrain_network <- function(input, given, trace.it) {
  net <- list(pretrained = list(), layers = list())
  for (depth in seq_along(given)) {
    if (trace.it) inform("Pre-training layer ", depth, " of ", length(given))
    if (depth > 1L) input <- hidden_input(net$pretrained[[depth - 1L]], input)
    settings <- as_settings(input, given[[depth]])
    if (is.null(settings$lambda)) settings$lambda <- layer_lambda(input, settings)
    fit <- fit_path(input, settings, trace.it)
    net$pretrained[[depth]] <- fit
    net$layers[[depth]] <- machine_layer(fit)
  }
  net
}

machine_layer <- function(fit) {
  model <- fit$models[[1L]]
  divisor <- ifelse(is_linear_unit(model), model$precision, 1)
  model$weights@x <- model$weights@x / divisor[weight_entries(model)$unit]
  list(weights = model$weights, bias = model$hidden.bias / divisor,
       cardinality = fit$settings$cardinality, linear = sum(is_linear_unit(model)))
}

# The hidden means of a machine, as the input of the next.
hidden_input <- function(fit, input) {
  input$effects <- fit$covariates$effects
  means <- forward_layers(list(machine_layer(fit)), input, fit, fit$settings$control$threads)$values
  colnames(means) <- unit_names(fit)
  family <- ifelse(is_linear_unit(fit$null), "gaussian", "binomial")
  kinds <- stats::setNames(nm = unique(family))
  blocks <- lapply(kinds, function(kind) means[, family == kind, drop = FALSE])
  as_input(only_or_all(blocks), unname(kinds), weights = input$weights, offset = FALSE,
           transform = "none")
}

# By chance alone, a feature of sd s has a covariance with a unit that varies by at most
# s / (2 sqrt(N)). The penalty is twice that, for the typical feature. With fewer features
# than samples there is less to fear from chance, and it shrinks.
layer_lambda <- function(input, settings) {
  variances <- Map(function(x, block) {
    if (block$family == "gaussian" && settings$standardize) {
      return(rep(1, ncol(x)))
    }
    weighted_moments(x, input$weights)$scale^2
  }, input$blocks, input$layout)
  variances <- unlist(variances)
  is_varied <- !is.na(variances) & variances > 1e-12
  typical <- if (any(is_varied)) mean(variances[is_varied]) else 1
  nsamples <- sum(input$weights)
  sqrt(typical / nsamples * min(1, length(variances) / nsamples))
}

warn_of_network <- function(net) {
  is_unfinished <- vapply(net$pretrained, function(fit) {
    is.null(fit$settings$control$epochs) && !fit$converged
  }, NA)
  if (has_linear_readout(net)) is_unfinished <- is_unfinished[1L]
  # Fine-tuning moves on from the machines, so then it does not matter.
  if (any(is_unfinished) && !isFALSE(net$finetune$is.frozen)) {
    warn("Pre-training did not converge within `maxit` in layer ", toString(which(is_unfinished)),
         ". Raise `maxit` in rbmnet.control(), or use a larger `lambda`.")
  }
  is_empty <- vapply(net$layers, function(layer) !any(layer$weights@x != 0), NA)
  if (any(is_empty)) {
    warn("Layer ", which(is_empty)[1L], " has no weights, so the network gives every sample the ",
         "same result. Try a smaller `lambda`; if it is already small, the data show no signal.")
  }
  if (isFALSE(net$finetune$converged)) {
    warn("Fine-tuning reached `maxit` before it converged or the validation loss stopped falling. ",
         "Raise `maxit` in finetune.control().")
  }
}

# Whether the labels were too few for fine-tuning.
has_linear_readout <- function(net) {
  anyNA(net$finetune$lambda)
}
