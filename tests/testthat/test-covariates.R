batch <- factor(rep(c("a", "b", "c"), each = 4L, length.out = 60L))
known <- data.frame(batch, age = 60 + 10 * sin(1:60), row.names = paste0("t", 1:60))
z <- model.matrix(~ batch + age, known)[, -1L]
x <- two_cause_data() + z %*% rbind(4 * cos(1:24), 3, (1:24) / 100)

# The fit's effects are tested against lm(), and all else against a fit to these.
residuals_of <- function(fit, x, z) x - z %*% t(coef(fit, 0.05, layer = "covariates"))

test_that("Gaussian effects are each feature's least squares, with weights, gaps and an offset", {
  x[c(3L, 4L, 64L, 123L, 124L)] <- NA
  weights <- rep(c(0, 1, 2, 1, 3), 12L)
  offset <- cos(1:60)
  expected <- t(apply(x - offset, 2L, function(v) coef(lm(v ~ ., known, weights = weights))))
  for (data in list(x, as_dgc(x))) {
    fit <- small_fit(data, covariates = known, weights = weights, offset = offset, lambda = 0.1)
    expect_equal(coef(fit, layer = "covariates"), expected[, -1L])
  }
})

test_that("with Gaussian features the model is that of the residuals, in every method", {
  x[c(3L, 64L, 700L)] <- NA
  for (data in list(x, as_dgc(x))) {
    fit <- small_fit(data, covariates = known, relax = TRUE)
    left <- residuals_of(fit, x, z)
    plain <- small_fit(left, relax = TRUE)
    expect_same_model(fit, plain, 2e-3)
    expect_equal(fit[c("center", "scale", "nulldev")], plain[c("center", "scale", "nulldev")])
    expect_equal(fit$dev.ratio, plain$dev.ratio, tolerance = 1e-3)
    expect_equal(coef(fit, 0.07, exact = TRUE, x = data), coef(plain, 0.07, exact = TRUE, x = left),
                 tolerance = 2e-3)
    plain[c("models", "relaxed")] <- fit[c("models", "relaxed")]
    for (type in c("link", "loglik", "free.energy")) {
      expect_equal(expect_silent(predict(fit, data, 0.05, type, newcovariates = known[60:1, ])),
                   predict(plain, left, 0.05, type))
    }
    shifts <- z %*% t(coef(fit, 0.05, layer = "covariates"))
    expect_equal(predict(fit, data, 0.05, "reconstruction", newcovariates = known),
                 predict(plain, left, 0.05, "reconstruction") + shifts)
    expect_equal(assess.rbmnet(fit, data, newcovariates = known), assess.rbmnet(plain, left))
    expect_equal(simulate(fit, 60, 1, 0.05, newcovariates = known),
                 simulate(plain, 60, 1, 0.05) + unname(shifts))
    expect_equal(simulate(fit, 2, 1, 0.05, newcovariates = known[9L, ]),
                 simulate(plain, 2, 1, 0.05) + unname(shifts[c(9L, 9L), ]))
  }
})

test_that("every form of the same covariates gives the same fit", {
  link <- function(covariates, new = covariates, data = x) {
    predict(small_fit(data, covariates = covariates, lambda = 0.05), data, newcovariates = new)
  }
  expected <- link(known)
  expect_equal(link(z), expected, tolerance = 1e-4)
  expect_equal(without_advice(link(model.matrix(~ batch + known$age))), expected, tolerance = 1e-4)
  expect_equal(link(unname(z)), expected, tolerance = 1e-4)
  expect_equal(link(rbind(other = list("a", 1), known[60:1, ]), cbind(known, more = NA)), expected)
  expect_equal(link(transform(known, batch = ordered(batch, c("c", "b", "a", "unused")))), expected,
               tolerance = 1e-4)
  expect_message(redundant <- link(cbind(known, one = "same", twice = 2 * known$age)),
                 "no effect of their own: one, twice")
  expect_equal(redundant, expected, tolerance = 1e-4)
  expect_equal(link(as.character(batch), known["batch"]), link(known["batch"], batch))
  expect_equal(without_advice(link(rep("a", 60L), "a")), link(NULL))
  skip_if_not_installed("SummarizedExperiment")
  container <- SummarizedExperiment::SummarizedExperiment(t(x), colData = known)
  expect_equal(link(~ batch + age, NULL, container), expected)
  expect_refusal(rbmnet(container, covariates = ~ sex), "\\(batch, age\\), unlike sex")
  curved <- small_fit(container, covariates = ~ batch * poly(age, 2), lambda = 0.05)
  expect_equal(predict(curved, x[1:2, ], newcovariates = known), predict(curved, container)[1:2, ])
  expect_identical(environment(curved$covariates$coding$terms), globalenv())
})

test_that("a formula finds the sample table of every container", {
  skip_if_not_installed("edgeR")
  skip_if_not_installed("MultiAssayExperiment")
  counts <- t(round(2^two_cause_data()))
  dge <- edgeR::DGEList(counts, samples = known)
  containers <- list(
    dge, limma::voom(dge), list(first = x, second = dge),
    Biobase::ExpressionSet(counts, Biobase::AnnotatedDataFrame(known)),
    MultiAssayExperiment::MultiAssayExperiment(list(rna = counts), known[60:1, ])
  )
  for (container in containers) {
    input <- without_advice(as_input(container, covariates = ~ batch + age))
    expect_equal(input$design[, -1L], z[input$samples, ], ignore_attr = TRUE)
  }
  expect_refusal(without_advice(rbmnet(dge, covariates = ~ batch + offset(age))), "as `offset`")
})

test_that("covariates that cannot be used are refused, with the cause", {
  expect_refusal(rbmnet(x, covariates = replace(batch, 2L, NA)), "is not for t2")
  expect_refusal(rbmnet(x, covariates = replace(known$age, 3L, Inf)), "is not for t3")
  expect_refusal(rbmnet(x, covariates = known[-5L, ]), "by name, and lacks t5")
  expect_refusal(rbmnet(x, covariates = batch[-1L]), "60 samples, not 59")
  expect_refusal(rbmnet(x, covariates = rownames(x)), "`covariate` has 60 levels")
  expect_refusal(without_advice(rbmnet(x, covariates = diag(60L)[, 1:58])),
                 "58 free parameters for 60 samples")
  expect_refusal(rbmnet(x, covariates = data.frame(day = Sys.Date() + 1:60)), "unlike day")
  expect_refusal(rbmnet(x, covariates = list(batch)), "must be a vector")
  expect_refusal(rbmnet(x, covariates = ~ batch), "`x` has none")
  expect_refusal(rbmnet(x, covariates = age ~ batch), "one-sided")
  fit <- small_fit(x, covariates = known, lambda = 0.1)
  expect_refusal(predict(fit, x), "needs `newcovariates`: each sample's batch, age")
  expect_refusal(simulate(fit), "needs `newcovariates`")
  expect_refusal(predict(fit, x, newcovariates = known["age"]), "lacks batch")
  expect_refusal(predict(fit, x, newcovariates = data.frame(batch = "d", age = 1)), "unlike d\\.")
  expect_refusal(predict(fit, x, newcovariates = data.frame(batch = "a", age = "x")), "unlike age")
  plain <- small_fit(x, lambda = 0.1)
  expect_refusal(predict(plain, x, newcovariates = known), "has none")
  expect_refusal(coef(plain, layer = "covariates"), "has none")
})

test_that("each fold estimates the effects without the samples that it scores", {
  foldid <- rep(1:2, 30L)
  cv <- withr::with_seed(1L, cv.rbmnet(x, covariates = known, nhidden = 2, lambda = c(50, 0.05),
                                       foldid = foldid, keep = TRUE))
  held <- foldid == 1L
  null <- lm(x[!held, ] ~ batch + age, known[!held, ])
  density <- dnorm(t(x[held, ] - predict(null, known[held, ])), 0,
                   sqrt(colMeans(residuals(null)^2)), log = TRUE)
  expect_equal(cv$fit.preval[held, 1L], -colSums(density))
  expect_lt(cv$cvm[2L], cv$cvm[1L] - 1)
})

test_that("folds spread each level, and one that a fold has alone counts as the average", {
  folds <- withr::with_seed(1L, draw_folds(5L, as_input(x, covariates = known)))
  expect_true(all(table(folds, batch) == 4L))
  said <- capture_warnings(cv <- cv.rbmnet(x, covariates = batch, nhidden = 2, lambda = 0.05,
                                           foldid = ifelse(batch == "a", 3L, 1:2)))
  expect_match(said, "one fold alone.*: a \\(", all = FALSE)
  expect_true(is.finite(cv$cvm))
  effects <- covariate_effects(subset_input(as_input(x, covariates = batch), batch != "a"), 1L)
  expect_equal(effects[, 2L], -effects[, 3L])
})

test_that("stability and networks see the residuals", {
  fit <- small_fit(x, covariates = known)
  stable <- withr::with_seed(1L, stability.rbmnet(fit, x, 0.05, nsubsamples = 3))
  expect_gt(min(stable$units$reproducibility), 0.7)
  y <- 1:60 %% 3L == 0L
  net <- withr::with_seed(1L, dbnet(x, y, layers = c(3, 2), covariates = known))
  left <- x - z %*% t(coef(net$pretrained[[1L]], layer = "covariates"))
  expect_equal(predict(net, x, layer = 1, newcovariates = known),
               as.matrix(cbind(1, left) %*% coef(net)))
  expect_gt(mean(predict(net, x, type = "class", newcovariates = known) == y), 0.95)
})

test_that("rescaling allows for the new cohort's covariates", {
  fit <- small_fit(x, covariates = batch, lambda = 0.05)
  rows <- batch == "b"
  found <- without_advice(predict(fit, 2 * x[rows, ] + 7, rescale = TRUE, newcovariates = "b"))
  expected <- predict(fit, x[rows, ], newcovariates = "b")
  expect_identical(found > 0, expected > 0)
})

test_that("data that are mostly zero give the fit of their dense residuals", {
  x <- pmax(two_cause_data() + z[, 1L] - 7.2, 0)
  x <- x[, colMeans(x == 0) < 0.77]
  x[c(2L, 3L, 130L)] <- NA
  expect_gt(mean(x == 0, na.rm = TRUE), 0.6)
  fit <- tight_fit(as_dgc(x), covariates = known, lambda = 0.05)
  left <- residuals_of(fit, x, z)
  expect_same_model(fit, tight_fit(left, lambda = 0.05), 1e-4)
  expect_equal(predict(fit, as_dgc(x), newcovariates = known)[-(2:10), ],
               as.matrix(cbind(1, left) %*% coef(fit))[-(2:10), ])
})

test_that("a feature that the covariates determine is constant, and a tied one keeps its floor", {
  x <- cbind(x, own = known$age, rare = 0.01 * (1:60 == 7L))
  visible <- coef(small_fit(x, covariates = known, lambda = 0.1), layer = "visible")
  expect_identical(visible$sd[25L], 0)
  expect_equal(visible$sd[26L], median(visible$scale[-25L]) / 4)
})

test_that("a short signature is refitted to the same residuals", {
  fit <- small_fit(x, covariates = known)
  short <- shorten(fit, x, 4, 0.05)
  expect_equal(coef(short, layer = "covariates"), coef(fit, 0.05, layer = "covariates"))
  links <- lapply(list(fit, short), predict, x, 0.05, newcovariates = known)
  expect_equal(short$fidelity, diag(cor(links[[1L]], links[[2L]])))
  expect_gt(min(short$fidelity), 0.9)
})

test_that("effects are least squares under scattered gaps, and shrink where few values are left", {
  withr::local_seed(3L)
  holed <- replace(x, runif(length(x)) < rep(seq(0, 0.5, length.out = 24L), each = 60L), NA)
  effects_of <- function(x, ...) {
    input <- as_input(x, covariates = known, ...)
    covariate_effects(input, 1L)[, -1L]
  }
  expected <- t(apply(holed, 2L, function(v) coef(lm(v ~ ., known))[-1L]))
  expect_equal(effects_of(holed), expected, ignore_attr = TRUE)
  # Ages 60.0, 60.2 and 60.4 would give a slope of 5 a year.
  known$age[1:3] <- 60 + c(0, 0.2, 0.4)
  holed[, 1L] <- c(-1, 0.3, 1, rep(NA, 57L))
  holed[, 2L] <- c(7, rep(NA, 59L))
  holed[, 3L] <- ifelse(batch == "c", NA, 4 * (batch == "b"))
  found <- effects_of(holed)
  expect_lt(max(abs(z %*% found[1L, ] - mean(z %*% found[1L, ]))), 0.1)
  expect_identical(unname(found[2L, ]), c(0, 0, 0))
  expect_equal(unname(found[3L, ]), c(4, 2, 0), tolerance = 0.05)
  expect_equal(effects_of(holed, weights = rep(1:2, 30L)),
               local({
                 rows <- rep(1:60, rep(1:2, 30L))
                 input <- as_input(holed[rows, ], covariates = `rownames<-`(known[rows, ], NULL))
                 covariate_effects(input, 1L)[, -1L]
               }))
})

test_that("batches coded as numbers, and a level of one sample, are named", {
  expect_message(as_input(x, covariates = data.frame(lot = rep(c(3, 7, 9), 20L))), "slope.*`lot`")
  expect_message(as_input(x, covariates = rep(1:20, 3L)), "factor")
  expect_silent(as_input(x, covariates = data.frame(age = rep(41:70, 2L), male = rep(0:1, 30L))))
  expect_advice(as_input(x, covariates = replace(as.character(batch), 3L, "rerun")),
                "rerun of `covariate` \\(t3\\)")
  expect_advice(as_input(x, covariates = cbind(late = 1:60 == 5L) + 0), "1 of `late` \\(t5\\)")
})

test_that("a design that cannot be held is refused before it is made", {
  withr::local_options(rbmnet.memory = 2e6)
  tall <- matrix(sin(1:5000), 2500L)
  expect_refusal(rbmnet(tall, nhidden = 1, covariates = gl(300L, 1L, 2500L)),
                 "301 columns for 2,500 samples.*memory")
})

test_that("weights too small to be counts are relative", {
  weights <- rep(c(0, 1, 2), 20L)
  expect_equal(as_input(x, weights = proportions(weights))$weights, weights / 1.5)
  expect_identical(as_input(x, weights = weights / 4)$weights, weights / 4)
  calls <- two_cause_calls()
  expect_same_model(small_fit(calls, weights = rep(1 / 60, 60L)), small_fit(calls))
})

test_that("a large block, whose trend the core takes out, scores as its residuals do", {
  x[c(3L, 700L)] <- NA
  fit <- small_fit(x, covariates = known)
  input <- training_input(fit, x)
  loglik <- function(input) {
    core_loglik(fit$models, as_core_data(input), fit$settings$cardinality, "exact", c(1, 2), 1L,
                invisible)$loglik
  }
  expect_equal(loglik(input), loglik(without_trends(input)))
})

test_that("ages that stayed text are numbers, and plates given as text are levels", {
  table <- data.frame(age = c(">89", 31:89), plate = as.character(rep(101:112, 5L)))
  expect_message(fit <- small_fit(x, covariates = table), "`age`.*as numbers")
  expect_identical(colnames(coef(fit, 0.1, layer = "covariates"))[1:2], c("age", "plate102"))
  expect_equal(predict(fit, x[2:3, ], newcovariates = `rownames<-`(table[2:3, ], NULL), s = 0.1),
               predict(fit, x, newcovariates = table, s = 0.1)[2:3, ])
})
