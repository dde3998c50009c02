# Samples in which two binary causes each shift six features; the rest is noise.
two_cause_data <- function(n = 60L, p = 24L, seed = 1L) {
  withr::local_seed(seed)
  causes <- cbind(seq_len(n) %% 3L == 0L, seq_len(n) %% 5L < 2L)
  x <- matrix(rnorm(n * p, 5), n, p, dimnames = list(paste0("t", 1:n), paste0("g", 1:p)))
  x[, 1:12] <- x[, 1:12] + 3 * causes[, rep(1:2, each = 6L)]
  x
}

two_cause_calls <- function(...) {
  calls <- (two_cause_data(..., seed = 2L) > 6.5) + 0
  colnames(calls) <- sub("g", "m", colnames(calls))
  calls
}

# A short, seeded path of two units.
small_fit <- function(x = two_cause_data(), ..., nhidden = 2L, lambda = c(0.1, 0.05, 0.02)) {
  withr::with_seed(1L, rbmnet(x, ..., nhidden = nhidden, lambda = lambda))
}

last_weights <- function(fit, ...) {
  as.matrix(coef(fit, s = min(fit$lambda), ...))[-1L, , drop = FALSE]
}

expect_same_model <- function(fit, other, tolerance = 1e-6) {
  testthat::expect_equal(unname(last_weights(fit)), unname(last_weights(other)),
                         tolerance = tolerance)
}

expect_refusal <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "rbmnet_error")
}

expect_advice <- function(code, pattern) {
  testthat::expect_warning(code, pattern, class = "rbmnet_warning")
}

# Silences the package's own warnings and messages, unless they say that a fit did not converge.
without_advice <- function(code) {
  withCallingHandlers(suppressMessages(code, classes = "rbmnet_message"),
                      rbmnet_warning = function(w) {
                        if (!grepl("converge", conditionMessage(w))) invokeRestart("muffleWarning")
                      })
}

# Silences only the advice that a small planted table is expected to draw.
expecting_advice <- function(code, pattern) {
  withCallingHandlers(code, rbmnet_warning = function(w) {
    if (grepl(pattern, conditionMessage(w))) invokeRestart("muffleWarning")
  })
}

local_null_device <- function(frame = parent.frame()) {
  withr::local_pdf(NULL, .local_envir = frame)
}

# NULL if the package refuses. Any other error, or a warning that is not the package's, fails.
unless_refused <- function(code) {
  withCallingHandlers(tryCatch(without_advice(code), rbmnet_error = function(e) NULL),
                      warning = function(w) stop(conditionMessage(w)))
}

one_of <- function(...) {
  list(...)[[sample.int(...length(), 1L)]]
}

odd_block <- function(n) {
  p <- one_of(1L, 2L, 5L, 13L)
  values <- one_of(rnorm(n * p), rbinom(n * p, 1L, 0.3), runif(n * p), 1, 0, rpois(n * p, 2),
                   1e8 + rnorm(n * p), 1e-12 * rnorm(n * p), rcauchy(n * p))
  x <- matrix(values, n, p)
  x[runif(n * p) < one_of(0, 0, 0.1, 0.7)] <- one_of(NA, NaN)
  rownames(x) <- paste0("t", seq_len(n))
  colnames(x) <- one_of(NULL, paste0("g", seq_len(p)), rep("a", p), rep_len(c("", NA, "a:b"), p))
  one_of(x, x, as.data.frame(x), Matrix::Matrix(x, sparse = TRUE))
}

odd_options <- function(n) {
  options <- list(
    family = "gaussian", alpha = one_of(0, 0.5, 1), lambda = one_of(0, 1e6, c(0.3, 0.01)),
    standardize = FALSE, weights = one_of(runif(n), rpois(n, 1)), offset = rnorm(n),
    exclude = one_of(1, function(x) ncol(x)), penalty.factor = 2, lower.limits = 0,
    upper.limits = one_of(0, 0.5), dfmax = one_of(0, 2), relax = TRUE, sparsity = one_of(0.1, 0.5),
    cardinality = one_of(1, c(min = 1, max = 1)), block.weights = 3
  )
  control <- rbmnet.control(one_of("auto", "ml", "cd", "pcd"), init = one_of("spectral", "random"),
                            maxit = 30)
  c(options[runif(length(options)) < 0.2],
    list(nhidden = one_of(1, 2, 4), nlambda = one_of(1, 2, 4), control = control))
}

expect_usable <- function(fit, x, offset) {
  s <- runif(1L, min(fit$lambda), max(fit$lambda))
  types <- c("link", "response", "state", "reconstruction", "loglik", "free.energy")
  numbers <- c(
    lapply(types, function(type) unless_refused(predict(fit, x, s, type, newoffset = offset))),
    unless_refused(list(fit$dev.ratio, as.matrix(coef(fit, s)), summary(fit)$contribution,
                        signatures(fit, s)$std.weight, tidy(fit, s)$dev.ratio,
                        assess.rbmnet(fit, x, newoffset = offset)$loglik,
                        simulate(fit, 2, s = s, newoffset = offset[1L])))
  )
  testthat::expect_length(Filter(Negate(is.null), numbers), 13L)
  testthat::expect_true(all(is.finite(unlist(numbers))))
  testthat::expect_output(unless_refused(print(summary(print(fit)))), "Lambda")
  unless_refused(plot(fit, one_of("lambda", "norm", "dev")))
  unless_refused(plot(fit, type = one_of("activity", "genes")))
  unless_refused(plot(fit, type = one_of("heatmap", "units"), newx = x, newoffset = offset))
}

# The code that gives a new process this one's instruction set.
kernels_line <- function() {
  paste0("options(rbmnet.kernels = ", deparse(getOption("rbmnet.kernels")), ")")
}
