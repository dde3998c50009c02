quiet_short <- function(...) suppressMessages(shorten(...), classes = "rbmnet_message")

test_that("a short fit is the optimum in each unit's scale, the biases and the variances", {
  for (family in c("gaussian", "binomial")) {
    x <- caused_data(family, n = 80L, p = 12L)
    fit <- tight_fit(x, lambda = 0.01)
    short <- shorten(fit, x, size = c(3, 4), fdr = 1)
    full <- as.matrix(coef(fit)[-1L, ])
    kept <- apply(-abs(full) * apply(x, 2L, stats::sd), 2L, rank) <= rep(3:4, each = 12L)
    expect_identical(sign(as.matrix(coef(short)[-1L, ])), sign(full) * kept)
    expect_equal(short$fidelity, diag(stats::cor(predict(fit, x), predict(short, x))))
    expect_gt(min(short$fidelity), 0.9)

    model <- c(oracle_parameters(short, 0.01), list(log.scale = c(0, 0)))
    spread <- if (family == "gaussian") sqrt(colMeans(scale(x, scale = FALSE)^2)) else 1
    loss <- function(model) {
      model$w <- sweep(model$w, 2L, exp(model$log.scale), "*")
      oracle_loss(model, oracle_states(2L), x) +
        0.01 * (1 - fit$alpha) * sum((model$w * spread)^2) / 2
    }
    slopes <- lapply(c("log.scale", "c", "b", "sd"), central_differences, model = model, loss)
    expect_lt(max(abs(unlist(slopes)), na.rm = TRUE), 1e-4)
  }
})

test_that("the kept weights follow the full link, by a ridge towards their old values", {
  x <- two_cause_data()
  fit <- small_fit(x, lambda = 0.02, linear = 1)
  short <- shorten(fit, x, size = 4)
  for (unit in 1:2) {
    kept <- which(last_weights(short)[, unit] != 0)
    z <- scale(x[, kept])
    old <- last_weights(fit)[kept, unit] * attr(z, "scaled:scale")
    target <- scale(predict(fit, x)[, unit]) * stats::sd(z %*% old)
    expected <- solve(stats::cov(z) + diag(0.3, 4L), stats::cov(z, target) + 0.3 * old)
    found <- last_weights(short)[kept, unit] * attr(z, "scaled:scale")
    expect_equal(proportions(found), proportions(expected[, 1L]), tolerance = 1e-4)
  }
})

test_that("the statistics are those of lm() and glm(), over one factor for each unit", {
  for (family in c("gaussian", "binomial")) {
    x <- caused_data(family, n = 150L, p = 18L)
    fit <- small_fit(x, lambda = 0.004)
    weights <- last_weights(fit)
    table <- signatures(shorten(fit, x, Inf, fdr = 1))
    usual <- if (family == "gaussian") colMeans(x) else (colSums(x) + 0.5) / 151
    expected <- mapply(function(feature, unit) {
      own_term <- outer(x[, feature] - usual[feature], weights[feature, ])
      means <- stats::plogis(predict(fit, x) - own_term)
      if (family == "gaussian") {
        return(coef(summary(stats::lm(x[, feature] ~ means)))[paste0("means", unit), "t value"])
      }
      units <- colnames(weights)[weights[feature, ] != 0]
      regress <- function(own) {
        stats::glm.fit(cbind(1, means[, own, drop = FALSE]), x[, feature], family = binomial())
      }
      sign(regress(units)$coefficients[[unit]]) *
        sqrt(regress(setdiff(units, unit))$deviance - regress(units)$deviance)
    }, table$feature, table$unit, USE.NAMES = FALSE)
    for (rows in split(seq_along(expected), table$unit)) {
      inflation <- sum(expected[rows]^2) / sum(expected[rows] * table$statistic[rows])
      expect_true(inflation > 1 && inflation < 1.3)
      expect_equal(table$statistic[rows] * inflation, expected[rows], tolerance = 1e-3)
      p <- 2 * stats::pt(-abs(table$statistic[rows]), if (family == "gaussian") 147 else Inf)
      second <- sort(stats::p.adjust(p, "BY", 18L))[2L]
      expect_equal(log(table$p.adjusted[rows]),
                   log(pmax(second, pmin(1, 2 * stats::p.adjust(p, "BH", 18L)))))
    }
  }
})

test_that("planted features pass, and the others do not", {
  for (family in c("gaussian", "binomial")) {
    planted <- planted_support_data(family, 1L, p = 400L, modules = 3L, size = 25L)
    fit <- small_fit(planted$x, nhidden = 3L, lambda = 0.015)
    expect_gt(fit$df, 5 * sum(planted$support))
    found <- last_weights(shorten(fit, planted$x, Inf)) != 0
    hits <- sum(apply(crossprod(found, planted$support), 1L, max))
    expect_gt(hits / sum(found), 0.95)
    expect_gt(hits / sum(planted$support), 0.95)
  }
})

test_that("p-values of null features are uniform, also beside holes, weights and covariates", {
  withr::local_seed(1L)
  n <- 120L
  batch <- rep(c("a", "b", "c"), 40L)
  cause <- rnorm(n) + (batch == "a")
  x <- matrix(rnorm(n * 700L), n) + outer(cause, rep(1:0, c(100L, 600L)))
  batched <- x + outer(batch == "a", rnorm(700L, 0, 2))
  holed <- replace(x, runif(length(x)) < 0.15, NA)
  offset <- cause + rnorm(n)
  calls <- matrix(rbinom(n * 700L, 1L, stats::plogis(
    offset - 1 + outer(2.5 * (cause > 0.5), rep(1:0, c(100L, 600L)))
  )), n)
  cases <- list(list(x, linear = TRUE), list(x), list(holed, linear = TRUE),
                list(batched, linear = TRUE, covariates = batch), list(calls, offset = offset))
  for (case in cases) {
    fit <- do.call(small_fit, c(case, nhidden = 1L, lambda = 0.002))
    table <- signatures(shorten(fit, case[[1L]], Inf, fdr = 1))
    null <- table$statistic[as.integer(sub("V", "", table$feature)) > 100L]
    expect_gt(length(null), 540L)
    expect_lt(abs(sum(abs(null) > 1.96) / 600 - 0.045), 0.025)
  }
})

test_that("units fitted to pure noise keep next to nothing", {
  withr::local_seed(1L)
  lives <- replicate(4L, {
    x <- matrix(rnorm(80L * 400L), 80L)
    vapply(c(FALSE, TRUE), function(linear) {
      fit <- small_fit(x, nhidden = 4L, lambda = 0.03, linear = linear)
      c(fit$nunits, without_advice(shorten(fit, x))$nunits)
    }, integer(2L))
  })
  expect_gt(sum(lives[1L, , ]), 24L)
  expect_lte(sum(lives[2L, , ]), sum(lives[1L, , ]) / 10)
})

test_that("a unit in which nothing passes is dead, and is named", {
  x <- two_cause_data(p = 200L)
  fit <- small_fit(x, nhidden = 3L, lambda = 0.04, linear = TRUE)
  expect_message(short <- shorten(fit, x), "No feature of H3 passes", class = "rbmnet_message")
  expect_identical(is.na(short$fidelity), c(H1 = FALSE, H2 = FALSE, H3 = TRUE))
  expect_setequal(signatures(short)$feature, paste0("g", 1:12))
  none <- quiet_short(fit, x, fdr = 1e-300)
  expect_identical(none$df, 0L)
  expect_named(signatures(none), names(signatures(short)))
  expect_equal(assess.rbmnet(none, x)$loglik, assess.rbmnet(none, x)$null.loglik)
})

test_that("a weight counts a sample that many times, and storage and threads change nothing", {
  x <- two_cause_calls()
  counts <- rep(0:2, 20L)
  repeated <- unname(x[rep(1:60, counts), ])
  short_of <- function(x, ..., threads = 1L) {
    control <- rbmnet.control(thresh = 1e-7, threads = threads)
    fit <- small_fit(x, lambda = 0.03, ..., control = control)
    signatures(shorten(fit, x, 4, fdr = 0.5))[c("weight", "statistic", "p.adjusted")]
  }
  weighted <- short_of(x, weights = counts)
  expect_equal(weighted, short_of(repeated), tolerance = 1e-3)
  expect_equal(weighted, short_of(as_dgc(x), weights = counts), tolerance = 1e-3)
  expect_identical(weighted, short_of(x, weights = counts, threads = 2L))
})

test_that("shorten() keeps names, transforms and covariates, and takes any fit", {
  x <- two_cause_data()
  batch <- rep(c("a", "b"), 30L)
  fit <- small_fit(2^(x - min(x)), transform = "log2", covariates = batch)
  unitnames(fit) <- c("first", "second")
  short <- shorten(fit, 2^(x - min(x)), size = c(second = 2, first = 5), s = 0.03)
  expect_identical(lengths(predict(short, type = "nonzero")), c(first = 5L, second = 2L))
  expect_identical(short$lambda, 0.03)
  expect_equal(coef(short, layer = "covariates"), coef(fit, s = 0.05, layer = "covariates"))
  expect_named(short$fidelity, c("first", "second"))

  holed <- replace(x, seq(1L, length(x), 17L), NA)
  blocks <- list(expression = replace(x, row(x) > 50L, NA), calls = two_cause_calls())
  cases <- list(list(x, relax = TRUE), list(x, cardinality = 1), list(x, sparsity = 0.4),
                list(x, control = rbmnet.control(method = "cd")), list(x, linear = 1),
                list(x, lower.limits = 0, upper.limits = 0.8), list(x, offset = sin(1:60) / 3),
                list(holed), list(holed, linear = TRUE), list(blocks, linear = 1))
  for (case in cases) {
    short <- shorten(do.call(small_fit, c(case, lambda = 0.05)), case[[1L]], 5)
    expect_identical(short$df, 10L)
    expect_gt(min(short$fidelity), 0.85)
    scores <- assess.rbmnet(short, case[[1L]], newoffset = case$offset)
    expect_gt(scores$loglik, scores$null.loglik + 1)
    expect_lte(max(last_weights(short)), c(case$upper.limits, Inf)[1L] + 1e-12)
  }
  expect_identical(shorten(small_cv(x), x, 6)$df, 12L)
})

test_that("an oncoprint of a short fit has its mutations' own tests", {
  blocks <- list(expression = two_cause_data(), calls = two_cause_calls())
  short <- shorten(small_fit(blocks, lambda = 0.05), blocks, Inf)
  local_null_device()
  table <- signatures(short)
  expect_setequal(plot(short, type = "oncoprint", newx = blocks)$features$statistic,
                  table$statistic[table$block == "calls"])
})

test_that("units whose states sum to one are still tested", {
  withr::local_seed(1L)
  x <- matrix(rnorm(90L * 40L), 90L) + 3 * outer(1:90 %% 3L, rep(c(0:2, 9L), each = 10L), "==")
  fit <- small_fit(x, nhidden = 3L, lambda = 0.05, cardinality = c(min = 1, max = 1))
  expect_setequal(signatures(shorten(fit, x))$feature, paste0("V", 1:30))
})

test_that("correlated units that are too many to enumerate keep their meaning, on every run", {
  withr::local_seed(1L)
  n <- 150L
  shared <- matrix(rnorm(n * 4L), n) %*% matrix(rnorm(4L * 24L), 4L)
  states <- (shared + rnorm(length(shared)) > 0) + 0
  x <- 2 * states[, rep(1:24, each = 40L)] + rnorm(n * 24L * 40L)
  fit <- rbmnet(x, nhidden = 24L, alpha = 1, lambda = 0.04)
  seed <- .Random.seed
  short <- shorten(fit, x, size = 8L)
  expect_identical(.Random.seed, seed)
  expect_identical(withr::with_seed(2L, shorten(fit, x, size = 8L))$models, short$models)
  expect_true(short$converged)
  expect_identical(short$df, 24L * 8L)
  expect_gt(min(short$fidelity), 0.9)

  # A mixture for each cause, taken as independent, is one model with signatures of that length.
  kept <- x[, rep(0:23 * 40L, each = 8L) + 1:8]
  planted <- sum(vapply(1:24, function(cause) {
    own <- kept[, (cause - 1L) * 8L + 1:8]
    density <- function(centre) exp(rowSums(stats::dnorm(own, centre, log = TRUE)))
    mean(log((density(0) + density(2)) / 2))
  }, 1))
  independent <- -sum(log(2 * pi * exp(1) * colMeans(scale(kept, scale = FALSE)^2))) / 2
  scores <- assess.rbmnet(short, x)
  expect_gt(scores$loglik - scores$null.loglik, planted - independent)
})

test_that("a short fit holds nothing of single samples", {
  x <- two_cause_data(n = 61L)
  fit <- small_fit(x, lambda = 0.05, weights = 1 + 1:61 / 61, offset = sin(1:61) / 3,
                   covariates = cos(1:61))
  rows <- function(part) if (is.list(part)) unlist(lapply(part, rows)) else NROW(part)
  expect_true(61L %in% rows(unclass(fit)))
  expect_false(61L %in% rows(unclass(shorten(fit, x, 5))))
})

test_that("shorten() refuses what it cannot do", {
  x <- two_cause_data()
  fit <- small_fit(x, lambda = c(5, 0.05))
  expect_refusal(shorten(fit, x), "one value of `s`")
  expect_refusal(shorten(fit, s = 0.05), "training data")
  expect_refusal(shorten(fit, x + 1, s = 0.05), "data of the fit")
  expect_refusal(shorten(fit, x, s = 5), "no unit to shorten")
  for (size in list(0, 2.5, NA_real_, 1:3, "5", c(H1 = 2), c(H1 = 2, H3 = 2))) {
    expect_refusal(shorten(fit, x, size, 0.05), "`size`")
  }
  for (fdr in list(0, -1, 5, NA_real_, c(0.05, 0.1), "0.05")) {
    expect_refusal(shorten(fit, x, s = 0.05, fdr = fdr), "`fdr`")
  }
  short <- shorten(fit, x, 5, 0.05)
  expect_refusal(coef(short, s = 0.1, exact = TRUE, x = x), "shorten")
  expect_refusal(stability.rbmnet(short, x), "shorten")
  expect_refusal(shorten(short, x, 3), "full fit")
})

test_that("a unit that has lost its meaning is named", {
  expect_advice(warn_of_fidelity(c(H1 = 0.9, H2 = 0.31, H3 = NA)), "is 0.31 for H2\\.")
})

test_that("odd data and options give a model no less likely than the null, or a refusal", {
  withr::local_seed(1L)
  shortened <- 0L
  for (trial in 1:60) {
    n <- one_of(4L, 12L, 60L)
    x <- one_of(odd_block(n), list(odd = odd_block(n), rna = two_cause_data(n)),
                list(odd = odd_block(n), calls = two_cause_calls(n)))
    options <- c(odd_options(n), linear = one_of(0, 0, 1))
    options$control <- rbmnet.control(init = options$control$init)
    fit <- unless_refused(do.call(rbmnet, c(list(x), options)))
    short <- if (!is.null(fit)) {
      unless_refused(shorten(fit, x, one_of(1, 3, Inf), min(fit$lambda), fdr = one_of(0.05, 1)))
    }
    if (is.null(short)) next
    shortened <- shortened + (short$df > 0L)
    table <- signatures(short)
    expect_true(all(is.finite(c(table$weight, table$statistic, table$p.adjusted))))
    scores <- without_advice(assess.rbmnet(short, x, weights = options$weights,
                                           newoffset = options$offset))
    expect_gte(scores$loglik, scores$null.loglik - 1e-6)
  }
  expect_gt(shortened, 10L)
})
