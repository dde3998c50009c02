test_that("a fit that was altered, cut or stripped is a classed error in every method", {
  withr::local_seed(1L)
  x <- caused_data("gaussian")
  whole <- rbmnet(x, nhidden = 3L, lambda = c(0.1, 0.05))
  changes <- expression(
    fit$models[[1L]]$weights@i[1L] <- 100000000L, fit$models[[1L]]$weights@p[4L] <- 100000000L,
    fit$models[[2L]]$weights@x[1L] <- NA, fit$models[[1L]]$weights <- matrix(0, ncol(x), 3L),
    fit$models[[1L]]$sd[1L] <- -1, fit$models[[1L]]$sd[1L] <- NA,
    fit$models[[1L]]$hidden.bias <- 0, fit$models[[1L]]$activity <- NULL,
    fit$null$visible.bias[2L] <- Inf, fit$models[[2L]] <- NULL, fit$nhidden <- 9L,
    fit$settings$cardinality[] <- c(5L, 2L), fit$layout$x$nfeatures <- 1e6,
    fit$layout$x$family <- "poisson", fit$features <- fit$features[-1L, ],
    fit$lambda <- rev(fit$lambda), fit$scale <- NULL, fit$training <- NULL, fit$deviance <- NULL
  )
  methods <- expression(predict(fit, x), coef(fit), assess.rbmnet(fit, x), print(fit),
                        simulate(fit, 2L, s = 0.1), summary(fit), signatures(fit, s = 0.1))
  for (change in changes) {
    fit <- whole
    eval(change)
    for (method in methods) expect_error(eval(method), class = "rbmnet_error")
  }
})

test_that("so is an altered cross-validation or network", {
  withr::local_seed(2L)
  x <- caused_data("gaussian")
  cv <- without_advice(cv.rbmnet(x, nhidden = 2L, nlambda = 4L, nfolds = 2L))
  expect_error(predict(replace(cv, "grid", list(NULL)), x), "grid", class = "rbmnet_error")
  whole <- without_advice(dbnet(x, x[, 1L], layers = c(3L, 2L)))
  changes <- expression(net$layers[[2L]] <- NULL, net$layers[[2L]]$bias <- 1,
                        net$layers[[1L]]$weights@i[1L] <- 100000000L,
                        net$layers[[1L]]$cardinality <- c(0L, 9L))
  for (change in changes) {
    net <- whole
    eval(change)
    expect_error(predict(net, x), class = "rbmnet_error")
  }
})

test_that("the paper's step does not diverge under a ridge alone", {
  withr::local_seed(3L)
  control <- rbmnet.control("cd", l1 = "subgradient")
  fit <- without_advice(rbmnet(caused_data("gaussian"), nhidden = 2L, alpha = 0,
                               lambda = c(1000, 10, 0.1), control = control))
  expect_lt(max(abs(coef(fit, s = 1000)[-1L, ])), 0.01)
  expect_gt(min(fit$dev.ratio), -0.01)
  expect_gt(fit$dev.ratio[3L], 0.1)
})

test_that("dbnet() cuts the default maxit, and no other", {
  withr::local_seed(4L)
  x <- caused_data("gaussian")[rep(1:10, 30L), ]
  maxit_of <- function(control) {
    net <- without_advice(dbnet(x, x[, 1L], layers = 2L, control = control,
                                finetune = finetune.control(maxit = 0L)))
    net$pretrained[[1L]]$settings$control$maxit
  }
  expect_equal(maxit_of(rbmnet.control(threads = 1L)), 500)
  expect_equal(maxit_of(rbmnet.control(maxit = 1500)), 1500)
  expect_equal(maxit_of(list(maxit = 1500)), 1500)
})

test_that("so is a fit whose covariates, transform or record of its data were altered", {
  x <- 2^two_cause_data()
  known <- data.frame(batch = rep(c("A", "B", "C"), each = 20L), age = sin(1:60))
  whole <- small_fit(x, covariates = known, transform = "log2", ntop = 20, lambda = 0.05)
  changes <- expression(
    fit$covariates <- NULL, fit$covariates$effects <- NULL, fit$covariates$effects[1L] <- Inf,
    fit$covariates$effects <- fit$covariates$effects[-1L, ],
    fit$covariates$effects <- fit$covariates$effects[, -1L], fit$covariates$coding <- NULL,
    fit$covariates$coding$terms <- "batch", fit$covariates$coding$variables <- c(batch = FALSE),
    fit$covariates$coding$levels <- list(), fit$covariates$coding$is.formula <- NULL,
    fit$covariates$coding$basis <- diag(2), fit$covariates$coding$mean <- NULL,
    fit$training$design <- fit$training$design[-1L, ], fit$training$design[2L] <- NA,
    fit$training$digest <- NULL, fit$training$digest[2L] <- NA, fit$training$weights <- 1:2,
    fit$training$excluded <- 25L, fit$layout$x$transform <- "sqrt", fit$settings$ntop[] <- NA,
    fit$settings$lower.limits <- NULL, fit$unit.names <- c("a", "a"), fit$unit.names <- 1:2,
    fit$fidelity <- 1, fit$kept <- 2:1, fit$tests <- list(statistic = 1)
  )
  methods <- expression(predict(fit, x, newcovariates = known), coef(fit, layer = "covariates"),
                        simulate(fit, 2L, newcovariates = known[1L, ]), shorten(fit, x, 3),
                        enrich(fit, list(a = "g1")))
  for (change in changes) {
    fit <- whole
    eval(change)
    for (method in methods) expect_refusal(eval(method), "altered or damaged")
  }
  fit <- whole
  fit$covariates$coding$levels$batch <- c("C", "B", "A")
  expect_refusal(predict(fit, x, newcovariates = known), "altered or damaged")
})
