#' Solver settings
#'
#' Chooses and tunes the solver of [rbmnet()]. The defaults need no tuning.
#'
#' @param method The solver, a string. `"ml"` follows the gradient of the likelihood, computed in
#'   the hidden space. `"cd"` is Zhang's elastic contrastive divergence (eCD), and `"pcd"` its
#'   persistent form. `"auto"` takes `"ml"`. The fit records the choice.
#' @param cd.steps The whole number of Gibbs steps in each update of `"cd"` and `"pcd"`.
#' @param l1 How `"cd"` and `"pcd"` apply the L1 term, a string. `"proximal"` is a soft threshold.
#'   `"subgradient"` is the step in Zhang's paper; it gives no exact zeros, so it borrows the
#'   lambdas of the proximal path and cannot be used with `dfmax`.
#' @param epochs `NULL` to run to convergence, or the whole number of passes over the data to make
#'   at each lambda. For `"ml"` it only replaces `maxit`, and a fit that it cuts short warns.
#' @param batch.size,learning.rate,momentum For `"cd"` and `"pcd"`: the whole number of samples in
#'   a mini-batch, the step size (a positive number) and the momentum (a number from 0 to below 1).
#'   `NULL` chooses them from the data.
#' @param thresh The convergence threshold, a positive number.
#'   `vignette("mathematics")` has the stopping rules.
#' @param maxit The most iterations (for `"cd"` and `"pcd"`, epochs) at each lambda, a whole number.
#' @param init The start, a string. `"spectral"` takes the varimax rotation of the principal
#'   components, and uses no random numbers. `"random"` starts each unit from a random projection of
#'   the data or, with `l1 = "subgradient"`, from normal weights of sd 0.01. It follows
#'   [set.seed()], as `"cd"` and `"pcd"` do.
#' @param threads The whole number of threads in each R process. It does not change the result.
#' @param ... Must be empty.
#' @param calibrate For `"cd"` and `"pcd"`: `TRUE` to end each lambda by fitting each unit's scale,
#'   the biases and the variances by maximum likelihood. `NULL` does so unless `epochs`,
#'   `learning.rate` or `l1 = "subgradient"` is given.
#'
#' @section Contrastive divergence:
#' `"cd"` and `"pcd"` deal the samples at random into equal mini-batches of at most `batch.size` (by
#' default one batch for up to 256 samples, and otherwise 128), and visit each once an epoch. The
#' default `momentum` is 0.5.
#'
#' The proximal step centres both layers and divides by each parameter's curvature, so
#' `learning.rate` is a share of a Newton step. Its default is `1 - momentum`, halved for `"pcd"`
#' and reduced for small or unevenly weighted batches. A zero weight's gradient is averaged over
#' many batches before it meets the threshold, so sampling noise seldom frees it.
#'
#' `method = "cd", l1 = "subgradient", init = "random"` is the algorithm of Zhang's paper. Each
#' parameter moves by `learning.rate` times its gradient, summed with momentum, and the default rate
#' falls as the model grows. Where the ridge is so stiff that a step would carry a weight past zero,
#' that feature's rate is cut. A given rate that makes the fit diverge is an error; a default rate
#' that does so is cut, and the fit is tried again.
#'
#' After convergence, the learning rate falls to zero over more epochs, which count towards `maxit`.
#' With `epochs`, nothing is tested and `converged` is true. A default learning rate then falls to
#' zero over the second half, and a given one stays as it is.
#'
#' With thousands of features the chain barely leaves its start, so neither form sees the model's
#' own distribution, and the likelihood can fall below the null model's. `calibrate` mends that. It
#' keeps each unit's features and their proportions, and drops a unit that does not pay. It can take
#' longer than the epochs do. Still expect a lower held-out likelihood than from `"ml"`.
#'
#' @return A list of the settings, of class `rbmnet.control`.
#' @examples
#' x <- tcga_laml$expression[, 1:100]
#' rbmnet(x, nhidden = 3, lambda = 0.1, control = rbmnet.control(method = "cd", epochs = 50))
#' @export
rbmnet.control <- function(method = c("auto", "ml", "cd", "pcd"), cd.steps = 1,
                           l1 = c("proximal", "subgradient"), epochs = NULL, batch.size = NULL,
                           learning.rate = NULL, momentum = NULL, thresh = 1e-3, maxit = 2000,
                           init = c("spectral", "random"),
                           threads = getOption("rbmnet.threads", 2), ..., calibrate = NULL) {
  check_dots_empty(...)
  control <- list(
    method = check_choice(method, "method", c("auto", "ml", "cd", "pcd")),
    cd.steps = check_count(cd.steps, "cd.steps"),
    l1 = check_choice(l1, "l1", c("proximal", "subgradient")),
    epochs = unless_null(epochs, check_count, "epochs"),
    batch.size = unless_null(batch.size, check_count, "batch.size"),
    learning.rate = unless_null(learning.rate, check_number, "learning.rate", 0, open = TRUE),
    momentum = unless_null(momentum, check_number, "momentum", 0, 1),
    thresh = check_number(thresh, "thresh", 0, open = TRUE),
    maxit = check_count(maxit, "maxit"),
    init = check_choice(init, "init", c("spectral", "random")),
    threads = check_count(threads, "threads", max = 1024L),
    calibrate = unless_null(calibrate, check_flag, "calibrate")
  )
  if (identical(control$momentum, 1)) abort("`momentum` must be below 1, or steps never decay.")
  if (control$l1 == "subgradient" && !control$method %in% c("cd", "pcd")) {
    abort('`l1 = "subgradient"` is a step of contrastive divergence. Add `method = "cd"`.')
  }
  structure(control, class = "rbmnet.control")
}

# Also takes a plain list of settings, and checks an edited one again.
check_control <- function(control) {
  if (!is.list(control) || (length(control) > 0L && !has_distinct_names(control))) {
    abort("`control` must come from rbmnet.control(), not be ", describe_value(control), ".")
  }
  do.call(rbmnet.control, unclass(control), quote = TRUE)
}
