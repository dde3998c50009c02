type <- factor(rep(c("a", "b", "c"), 20L))
sex <- rep(c("f", "m"), each = 30L)
known <- data.frame(type, sex)
z <- model.matrix(~ type + sex)[, -1L]
burden <- rep(c(-0.6, 0.1, 0.2, 0.9), 15L)
calls <- caused_data("binomial", 60L)
calls[type == "b", 3L] <- 1
calls[type == "c", c(6L, 9L)] <- calls[type == "c", 1L]

shifts_of <- function(fit) z %*% t(coef(fit, min(fit$lambda), layer = "covariates"))

oracle_by_sample <- function(model, states, x, shifts) {
  # Gaussian features are modelled as residuals, and binomial ones as shifted.
  x <- x - t(t(shifts) * !model$binomial)
  rows <- lapply(seq_len(nrow(x)), function(n) {
    model$b <- model$b + shifts[n, ] * model$binomial
    oracle_infer(model, states, x[n, , drop = FALSE])
  })
  list(loglik = vapply(rows, `[[`, 1, "loglik"),
       means = do.call(rbind, lapply(rows, `[[`, "means")))
}

test_that("binomial effects are the mode under the stated prior, about the pooled effect", {
  weights <- rep(1:2, 30L)
  levels <- cbind(outer(type, levels(type), `==`), sex == "f", sex == "m")
  terms <- sweep(levels, 2L, colSums(levels * weights) / sum(weights))
  offset <- burden - weighted.mean(burden, weights)
  mode <- function(ones, trials, center) {
    loss <- function(b) {
      theta <- b[1L] + offset + terms %*% b[-1L]
      away <- b - c(0, center)
      sum(weights * (trials * log1p(exp(theta)) - ones * theta)) +
        sum(c(1, rep(4, 5L)) * (log1p(exp(away)) - away / 2))
    }
    optim(numeric(6L), loss, method = "BFGS", control = list(reltol = 1e-14))$par[-1L]
  }
  pooled <- mode(rowSums(calls), ncol(calls), numeric(5L))
  expected <- apply(calls, 2L, mode, 1, pooled)
  expected <- t(expected[c(2L, 3L, 5L), ] - expected[c(1L, 1L, 4L), ])
  for (data in list(calls, as_dgc(calls))) {
    fit <- small_fit(data, covariates = known, weights = weights, offset = burden, lambda = 0.02)
    expect_equal(coef(fit, layer = "covariates"), expected, tolerance = 1e-4, ignore_attr = TRUE)
  }
})

test_that("with many samples the effects are those of glm(), whatever is missing", {
  withr::local_seed(1L)
  group <- gl(3L, 1000L)
  offset <- rnorm(3000L)
  x <- matrix(rbinom(9000L, 1L, plogis(offset + rbind(0, c(1, -2, 0), -1)[group, ])), 3000L)
  x[group == 2L & offset > 0, 1L] <- NA
  effects <- covariate_effects(as_input(x, offset = offset, covariates = group), 1L)
  expected <- apply(x, 2L, function(v) coef(glm(v ~ group, binomial, offset = offset)))
  expect_lt(max(abs(effects[, -1L] - t(expected[-1L, ]))), 0.03)
})

test_that("each stratum has its own likelihood, and the fit is stationary", {
  parts <- list(rna = caused_data("gaussian", 60L, 3L) + 2 * (type == "a"), mut = calls)
  parts$mut[c(2L, 64L, 65L)] <- parts$rna[7L] <- NA
  x <- do.call(cbind, parts)
  states <- oracle_states(2L)
  for (offset in list(NULL, burden)) {
    given <- if (!is.null(offset)) list(mut = offset)
    fit <- tight_fit(parts, covariates = known, offset = given, alpha = 1, standardize = FALSE)
    model <- oracle_parameters(fit, 0.03)
    shifts <- shifts_of(fit) + outer(rep_len(c(offset, 0), 60L), model$binomial)
    expected <- oracle_by_sample(model, states, x, shifts)
    found <- function(type) {
      predict(fit, parts, 0.03, type, newcovariates = known, newoffset = given)
    }
    expect_equal(unname(found("loglik")), expected$loglik)
    expect_equal(unname(found("response")), expected$means)
    rebuilt <- t(model$b + model$w %*% t(expected$means) * ifelse(model$binomial, 1, model$sd^2))
    rebuilt <- rebuilt + shifts
    rebuilt[, 4:12] <- plogis(rebuilt[, 4:12])
    expect_equal(found("reconstruction"), rebuilt, ignore_attr = TRUE)

    loss <- function(model) {
      b <- (model$b + colMeans(shifts))[model$binomial]
      sum(log1p(exp(b)) - b / 2) / 60 - mean(oracle_by_sample(model, states, x, shifts)$loglik)
    }
    slope <- central_differences(model, "w", loss)
    expect_gt(sum(model$w[4:12, ] != 0), 0L)
    expect_lt(max(ifelse(model$w == 0, abs(slope) - 0.03, abs(slope + 0.03 * sign(model$w)))), 1e-3)
    expect_lt(max(abs(central_differences(model, "c", loss))), 1e-4)
  }
})

test_that("the null model, the deviance and the draws include the covariates", {
  fit <- small_fit(calls, covariates = known, lambda = c(10, 0.02))
  chances <- plogis(t(coef(fit, 10, layer = "visible")$bias + t(shifts_of(fit))))
  null <- sum(dbinom(calls, 1L, chances, log = TRUE))
  expect_equal(fit$nulldev, -2 * null)
  expect_equal(assess.rbmnet(fit, calls, 0.02, newcovariates = known)$null.loglik, null / 60)
  expect_lt(max(abs(colSums(calls - chances))), 0.5)
  drawn <- simulate(fit, 6000L, 1L, 10, newcovariates = known[rep(1:60, 100L), ])
  expect_lt(max(abs(rowsum(drawn, rep(type, 100L)) / 2000 - rowsum(chances, type) / 20)), 0.04)

  link <- as.matrix(cbind(1, calls) %*% coef(fit, 0.02))
  expect_equal(predict(fit, calls, 0.02), link)
  expect_equal(predict(fit, calls, 0.02, newcovariates = known), link)
  expect_refusal(predict(fit, calls, 0.02, "loglik"), "needs `newcovariates`")
  expect_refusal(predict(fit, replace(calls, 1L, NA), 0.02), "needs `newcovariates`")
  apart <- predict(fit, calls, 0.02, "loglik", newcovariates = known) +
    predict(fit, calls, 0.02, "free.energy", newcovariates = known)
  expect_lt(max(tapply(apart, list(type, sex), sd)), 1e-10)
})

test_that("every solver finds a cause beside a stronger covariate, in sparse data", {
  withr::local_seed(1L)
  group <- rep(c("a", "b"), 100L)
  cause <- rbinom(200L, 1L, 0.3)
  theta <- -3 + outer(group == "b", 5 * (1:40 <= 16L)) + outer(cause, 4 * (1:40 %in% 17:24))
  ones <- as_dgc(matrix(rbinom(8000L, 1L, plogis(theta)), 200L) + 0)
  for (x in list(ones, ones * runif(8000L, 2, 3))) {
    for (method in c("ml", "cd", "pcd")) {
      fit <- without_advice(small_fit(x, covariates = group, nhidden = 1L, lambda = 0.04,
                                      control = rbmnet.control(method, maxit = 300)))
      link <- predict(fit, x, newcovariates = group)
      expect_gt(abs(cor(link, cause)), 0.85)
      expect_lt(abs(cor(link, group == "b")), 0.2)
    }
  }
})

test_that("binomial covariates reach cross-validation, stability and refits", {
  cv <- without_advice(withr::with_seed(1L, {
    cv.rbmnet(calls, covariates = type, nhidden = 2, lambda = c(10, 0.02), foldid = rep(1:2, 30L),
              keep = TRUE)
  }))
  held <- rep(c(TRUE, FALSE), 30L)
  fold <- without_advice(small_fit(calls[!held, ], covariates = type[!held], lambda = 10))
  expect_equal(cv$fit.preval[held, 1L],
               -predict(fold, calls[held, ], type = "loglik", newcovariates = type[held]))
  expect_equal(abs(coef(cv, 0.03, exact = TRUE, x = calls)),
               abs(coef(small_fit(calls, covariates = type, lambda = 0.03))), tolerance = 0.05)
  expect_identical(max(diff(coef(shorten(cv, calls, 2, 0.02))[-1L, ]@p)), 2L)
  stable <- withr::with_seed(1L, stability.rbmnet(cv, calls, 0.02, nsubsamples = 3))
  expect_gt(max(stable$units$reproducibility), 0.7)
})

test_that("binomial features refuse numbers, and too many combinations of levels", {
  expect_refusal(rbmnet(calls, covariates = data.frame(age = 1:60)), "factors, unlike age")
  expect_silent(as_input(calls, covariates = z))
  many <- expand.grid(gl(20L, 1L), gl(15L, 1L))
  expect_refusal(rbmnet(unname(calls[rep(1:60, 5L), ]), covariates = many),
                 "256 combinations of levels, not 300")
})
