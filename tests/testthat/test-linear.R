graded <- graded_data()
with_holes <- function(x) replace(x, seq(3L, length(x), 7L), NA)
linear_fit <- function(x = graded$rna, ..., nhidden = 3L, linear = 2L, lambda = 0.04) {
  small_fit(x, ..., nhidden = nhidden, linear = linear, lambda = lambda)
}

test_that("linear units have a multivariate normal density, on the path and between lambdas", {
  fit <- linear_fit(linear = TRUE, lambda = c(5, 0.2, 0.05), relax = TRUE)
  expect_identical(fit$nunits, c(0L, 3L, 3L))
  for (s in c(5, 0.2, 0.1)) expect_linear_oracle(fit, graded$rna, s)
  holed <- with_holes(graded$rna)
  holed[1L, ] <- NA
  expect_linear_oracle(fit, holed, 0.05)
  expect_identical(predict(fit, holed, 0.05, "state"), predict(fit, holed, 0.05, "response"))
  expect_null(attr(predict(fit, holed, 0.05, "loglik"), "is.bound"))
})

test_that("mixed layers agree with enumeration, with missing values and binomial blocks", {
  holed <- lapply(graded, with_holes)
  holed$rna[1:5, ] <- NA
  fit <- linear_fit(lambda = c(0.05, 0.02))
  expect_identical(coef(fit, 0.05, layer = "units")$type, c("binary", "linear", "linear"))
  expect_linear_oracle(fit, holed$rna, 0.03)
  for (x in list(graded, holed)) {
    fit <- linear_fit(x)
    expect_true(fit$converged)
    expect_identical(unname(Matrix::colSums(coef(fit)[14:17, ] != 0)), c(4L, 0L, 0L))
    expect_linear_oracle(fit, holed)
  }
  limited <- without_advice(linear_fit(graded, nhidden = 5L, cardinality = 1))
  expect_linear_oracle(limited, holed, most = 1)
})

# The likelihood, with the linear units' posterior held to mean 0 and variance 1 at its best
# multipliers. By the envelope theorem, those may stay fixed in a derivative.
held_loss <- function(model, x) {
  linear <- !is.na(model$gamma)
  count <- sum(linear)
  states <- oracle_states(sum(!linear))
  log_normalizers <- function(model, x, c, gamma) {
    apply(x, 1L, function(v) {
      lost <- is.na(v)
      g <- lost & !model$binomial
      known <- ifelse(lost, ifelse(model$binomial, 0, model$b), v)
      field <- replace(model$c, linear, c) + drop(known %*% model$w)
      gram <- crossprod(model$w[g, , drop = FALSE] * model$sd[g])
      precision <- diag(gamma, count) - gram[linear, linear]
      pull <- field[linear] + gram[linear, !linear, drop = FALSE] %*% t(states)
      logits <- model$b + model$w[, !linear, drop = FALSE] %*% t(states)
      own <- ifelse(model$binomial, model$b * v, -(v - model$b)^2 / (2 * model$sd^2))
      log_sum_exp(states %*% field[!linear] + colSums(pull * solve(precision, pull)) / 2 +
                    rowSums(states %*% gram[!linear, !linear] * states) / 2 +
                    colSums(log1p(exp(logits[lost & model$binomial, , drop = FALSE])))) -
        determinant(precision)$modulus[1L] / 2 + sum(own[!lost], log(model$sd[g]))
    })
  }
  data_side <- function(held, model) {
    gamma <- model$gamma[linear] + held[-seq_len(count)]
    mean(log_normalizers(model, x, held[seq_len(count)], gamma)) + sum(gamma) / 2
  }
  held <- stats::optim(c(model$c[linear], numeric(count)), data_side, model = model,
                       method = "L-BFGS-B", lower = rep(c(-Inf, 0), each = count),
                       control = list(factr = 10))$par
  function(model) {
    b <- model$b[model$binomial]
    log_normalizers(model, x[1L, , drop = FALSE] * NA, model$c[linear], model$gamma[linear]) -
      data_side(held, model) + sum(log1p(exp(b)) - b / 2) / nrow(x)
  }
}

test_that("a fit is stationary for the stated objective, by either solver", {
  small <- graded_data(n = 30L, p = 6L)
  cases <- list(list(small["rna"], 1e-4), list(lapply(small, with_holes), 1e-7))
  for (case in cases) {
    fit <- linear_fit(case[[1L]], alpha = 1, control = rbmnet.control(thresh = case[[2L]]))
    x <- do.call(cbind, case[[1L]])
    model <- linear_parameters(fit)
    loss <- held_loss(model, x)
    slope <- central_differences(model, "w", loss) / ifelse(model$binomial, 1, fit$scale)
    is_free <- !outer(model$binomial, !is.na(model$gamma))
    expect_identical(fit$nunits, 3L)
    expect_lt(max(abs(slope + 0.04 * sign(model$w))[model$w != 0]), 2e-3)
    expect_lt(max(abs(slope[is_free])), 0.04 + 2e-3)
    others <- lapply(c("b", "sd"), function(part) central_differences(model, part, loss))
    expect_lt(max(abs(unlist(others)), na.rm = TRUE), 2e-3)
  }
})

test_that("planted continuous modules are recovered, and keep their units along the path", {
  withr::local_seed(1L)
  support <- outer(seq_len(1000L), 1:5, function(i, j) (i - 1L) %/% 40L + 1L == j)
  causes <- matrix(stats::rnorm(150L * 5L), 150L)
  x <- tcrossprod(causes, 0.8 * support * sample(c(-1, 1), 1000L, TRUE)) + stats::rnorm(150000L)
  fit <- rbmnet(x, nhidden = 5, linear = TRUE, alpha = 1)
  expect_gte(best_support_f1(fit, support), 0.95)
  links <- predict(fit, x)[, , fit$nunits == 5L]
  expect_gt(min(apply(links, 3L, function(own) diag(stats::cor(own, links[, , 1L])))), 0.8)
  short <- shorten(fit, x, 20, min(fit$lambda))
  expect_identical(short$df, 100L)
  expect_gt(min(short$fidelity), 0.85)
})

test_that("the default path begins close to where the last unit dies, for either kind of unit", {
  for (linear in c(TRUE, FALSE)) {
    fit_at <- function(lambda) linear_fit(nhidden = 2L, linear = linear, lambda = lambda)
    top <- fit_at(NULL)$lambda[1L]
    expect_identical(fit_at(top * c(1.1, 0.85))$nunits > 0L, c(FALSE, TRUE))
  }
})

test_that("draws have the model's moments, and respect a clamp", {
  fit <- linear_fit()
  mixture <- linear_mixture(linear_parameters(fit))
  draws <- simulate(fit, 20000L, seed = 1L)
  chance <- exp(mixture$weight)
  covariance <- mixture$covariance + stats::cov.wt(t(mixture$means), chance, method = "ML")$cov
  sd <- sqrt(diag(covariance))
  expect_lt(max(abs(colMeans(draws) - mixture$means %*% chance) / sd), 0.04)
  expect_lt(max(abs(stats::cov(draws) - covariance) / outer(sd, sd)), 0.05)
  held <- attr(simulate(fit, 5L, seed = 1L, hidden = c(H1 = 1, H2 = -2.5)), "hidden")
  expect_identical(unname(held[, 1:2]), cbind(rep(1, 5L), -2.5))
  expect_refusal(simulate(fit, hidden = c(H1 = 0.5)), "0, 1 or NA")
  expect_refusal(simulate(fit, hidden = c(H2 = Inf)), "linear unit")
})

test_that("linear units work with the other options", {
  x <- graded$rna
  doubled <- linear_fit(weights = rep(2:1, c(10L, 60L)), linear = TRUE)
  expect_same_model(doubled, linear_fit(unname(x)[c(1:70, 1:10), ] |> `colnames<-`(colnames(x)),
                                        linear = TRUE), 0.02)
  expect_gte(min(last_weights(without_advice(linear_fit(-x, lower.limits = 0)))), 0)
  sparse <- without_advice(linear_fit(sparsity = 0.2))
  expect_equal(mean(predict(sparse, x, type = "response")[, 1L]), 0.2, tolerance = 0.1)
  burden <- rep(c(-0.5, 0.5), 35L)
  fit <- linear_fit(graded, offset = list(calls = burden))
  truth <- linear_infer(linear_parameters(fit), do.call(cbind, graded), offset = 0.5 * (1:16 > 12))
  expect_equal(unname(predict(fit, graded, type = "loglik", newoffset = rep(0.5, 70L))),
               drop(truth$loglik))
  expect_identical(c(fit$nunits, linear_fit(offset = burden)$nunits), c(3L, 3L))
  tight <- rbmnet.control(thresh = 1e-6)
  path <- linear_fit(lambda = c(0.1, 0.02), control = tight)
  expect_equal(as.matrix(coef(path, 0.04, exact = TRUE, x = x)),
               as.matrix(coef(linear_fit(control = tight))), tolerance = 1e-3)
  stable <- withr::with_seed(1L, stability.rbmnet(linear_fit(linear = TRUE), x, nsubsamples = 3L))
  expect_gt(min(stable$units$reproducibility), 0.7)
  cv <- small_cv(x, nhidden = 2:3, linear = TRUE)
  expect_identical(coef(cv, layer = "units")$type, rep("linear", 3L))
  expect_output(print(cv$rbmnet.fit), "all linear")
  local_null_device()
  plot(path)
  expect_length(plot(path, s = 0.1, type = "activity")$variance, 2L)
})

test_that("linear units stand beside more binary ones than a fit can enumerate", {
  wide <- list(rna = tcga_laml$expression[, 1:60], calls = tcga_laml$mutations[, 1:4])
  for (x in list(wide$rna, wide)) {
    fit <- suppressWarnings(linear_fit(x, nhidden = 18L))
    few <- suppressWarnings(linear_fit(x, nhidden = 3L))
    expect_true(all(is_live(fit$models[[1L]])[17:18]))
    expect_gt(mean(predict(fit, x, type = "loglik")), mean(predict(few, x, type = "loglik")))
  }
})

test_that("a network pre-trains linear units, and passes their means on", {
  x <- graded$rna
  net <- small_dbnet(x, layers = c(3, 2), linear = list(2, 1))
  expect_equal(predict(net, x, "hidden", 1), predict(net$pretrained[[1L]], x, type = "response"))
  expect_equal(predict(net, x, "link"), cbind(1, predict(net, x, "hidden", 1)) %*%
                 as.matrix(coef(net, 2)))
  y <- x[, 1L] - x[, 2L]
  tuned <- small_dbnet(x, y, layers = 3, linear = TRUE)
  expect_gt(stats::cor(predict(tuned, x), y), 0.95)
  expect_refusal(dbnet(x, layers = c(3, 2), linear = list(FALSE, TRUE)), "layer 2.*`linear`")
})

test_that("what linear units cannot do is an error that names the pair", {
  expect_refusal(linear_fit(graded$calls), "`linear`.*binomial")
  expect_refusal(linear_fit(control = rbmnet.control(method = "cd")), "cd.*`linear`")
  expect_refusal(linear_fit(linear = TRUE, sparsity = 0.1), "`sparsity`.*`linear`")
  expect_refusal(linear_fit(linear = TRUE, cardinality = 1), "`cardinality`.*`linear`")
  expect_refusal(linear_fit(cardinality = 2), "`cardinality`.*`linear`")
  for (linear in list(4, -1, 0.5, NA, "all", 1:2)) {
    expect_refusal(linear_fit(linear = linear), "`linear` must")
  }
  expect_advice(linear_fit(graded, linear = TRUE), "binomial features get no weights")
  fit <- linear_fit()
  for (precision in list(c(NA, 1e-3, 1e-3), c(1, NA, 1), c(NA, -1, 1), 1)) {
    fit$models[[1L]]$precision <- precision
    expect_refusal(predict(fit, graded$rna, type = "loglik"), "precision")
  }
})
