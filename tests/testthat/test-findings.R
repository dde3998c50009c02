x <- two_cause_data()
fit <- small_fit(x)
cv <- withr::with_seed(1L, cv.rbmnet(x, nhidden = 1:2, lambda = c(0.1, 0.05, 0.02), nfolds = 3L))

test_that("a unit's name reaches every table and file, and picks the unit", {
  named <- fit
  unitnames(named) <- c(H2 = "basal")
  expect_identical(unitnames(named), c("H1", "basal"))
  file <- withr::local_tempfile()
  report <- summary(named)
  names <- list(
    colnames(coef(named, 0.05)), colnames(predict(named, x, 0.05)), signatures(named, 0.05)$unit,
    tidy(named)$unit, report$units$unit, rownames(report$share), match_units(named, fit)$unit,
    match_units(fit, named)$match, enrich(named, list(a = "g1"), 0.05)$unit,
    associate(named, x, x[, 1L], 0.05)$unit, read.csv(write_signatures(named, file, 0.05))$unit,
    sub("_.*", "", readLines(write_gmt(named, file, 0.05))),
    sub(".", "", tail(names(augment(named, x, 0.05)), 2L)),
    colnames(attr(simulate(named, s = 0.05, hidden = c(basal = 1)), "hidden")),
    stability.rbmnet(named, x, 0.05, 1)$units$unit
  )
  for (found in names) expect_setequal(found, c("H1", "basal"))
  expect_refusal(simulate(named, s = 0.05, hidden = c(H2 = 1)), "from H1, basal")
  unitnames(named) <- NULL
  expect_identical(named, fit)
  for (value in list("a", c("a", "a"), c("a", NA), c("a", ""), 1:2, c(H3 = "a"), c(H1 = "H2"))) {
    expect_refusal(unitnames(named) <- value, "name")
  }
})

test_that("each setting of a cross-validation, and a network's first layer, has its own names", {
  unitnames(cv) <- c("a", "b")
  expect_identical(colnames(coef(cv, nhidden = 1)), "H1")
  unitnames(cv, nhidden = 1) <- "only"
  expect_identical(colnames(predict(cv, x, nhidden = 1)), "only")
  expect_identical(colnames(predict(cv, x)), c("a", "b"))
  net <- without_advice(withr::with_seed(1L, dbnet(x, layers = c(2, 1))))
  unitnames(net)[1L] <- "a"
  expect_identical(rownames(coef(net, 2)), c("(Intercept)", "a", "H2"))
  expect_identical(rownames(coef(net$pretrained[[2L]])), c("(Intercept)", "a", "H2"))
})

test_that("units are paired by the correlation of their weights on the common features", {
  other <- two_cause_data(seed = 5L)[, 22:1]
  other[, paste0("g", 1:6)] <- -other[, paste0("g", 1:6)]
  second <- without_advice(small_fit(cbind(other, new = x[, 24L]), nhidden = 3L, lambda = 0.05))
  expect_message(pairs <- match_units(fit, second), "22 features")
  standardised <- function(fit, x) {
    (last_weights(fit) * apply(x, 2L, sd))[paste0("g", 1:22), ]
  }
  expected <- suppressWarnings(cor(standardised(fit, x), standardised(second, cbind(other, 1))))
  expect_identical(pairs$match, colnames(expected)[apply(abs(expected), 1L, which.max)])
  expect_equal(pairs$correlation, expected[cbind(pairs$unit, pairs$match)])
  expect_setequal(round(pairs$correlation), c(-1, 1))
  back <- suppressMessages(match_units(second, fit))
  expect_identical(back$match[match(pairs$match, back$unit)], pairs$unit)
  expect_identical(sum(is.na(back$match) & is.na(back$correlation)), 1L)
  itself <- match_units(cv, cv$rbmnet.fit, list("lambda.min", cv$lambda.min))
  expect_equal(itself$correlation, c(1, 1))
  both <- small_fit(list(mut = two_cause_calls(), rna = x))
  expect_gt(min(abs(match_units(both, fit)$correlation)), 0.9)
  expect_true(all(is.na(match_units(fit, without_advice(small_fit(x, lambda = 1e6)))$match)))
  expect_refusal(match_units(fit, small_fit(two_cause_calls())), "like g1.*like m1")
  expect_refusal(match_units(fit, x), "`b`")
})

test_that("the shares add up to dev.ratio, and follow what each unit explains", {
  parts <- list(rna = x, mut = two_cause_calls())
  both <- small_fit(parts, relax = TRUE)
  for (s in both$lambda) {
    report <- summary(both, s, gamma = 1)
    expect_equal(sum(report$units$share), both$dev.ratio[both$lambda == s])
    expect_equal(unname(colSums(report$share)), report$blocks$dev.ratio)
    expect_equal(sum(summary(both, s)$units$share), tidy(both, s)$dev.ratio[1L])
  }
  expect_output(print(report), "shared among")
  x[, 1:6] <- x[, 1:6] + 3 * (1:60 %% 3L == 0L)
  uneven <- small_fit(x[, -(10:12)], lambda = 0.01)
  alone <- apply(predict(uneven, x, type = "response"), 2L, function(h) {
    mean(cor(x[, -(10:12)], h)^2)
  })
  expect_equal(summary(uneven)$units$share, unname(alone), tolerance = 0.05)
})

test_that("copies are listed", {
  with_correlations <- function(values) {
    for (k in 1:3) fit$models[[k]]$correlation <- matrix(c(1, values[k], values[k], 1), 2L)
    fit
  }
  copied <- with_correlations(c(0.5, 0.96, -0.99))
  expect_identical(summary(copied)$copies,
                   data.frame(unit = "H2", copy.of = "H1", correlation = -0.99))
  expect_output(print(summary(copied)), "copies")
  expect_identical(nrow(summary(copied, 0.1)$copies), 0L)
  expect_identical(nrow(summary(with_correlations(c(0.99, NA, 0.94)))$copies), 0L)
  old <- readRDS(test_path("fixtures", "format-1.rds"))
  expect_identical(nrow(summary(old$fit)$copies), 0L)
})

test_that("fitted values and residuals add up to the data, in any column order", {
  x[3L, 2L] <- NA
  expect_identical(fitted(fit, x, 0.1), predict(fit, x, 0.1, "reconstruction"))
  expect_equal(residuals(fit, x[, 24:1], 0.1), x - fitted(fit, x, 0.1))
  expect_equal(residuals(cv, x, nhidden = 1), x - fitted(cv, x, nhidden = 1))
  unused <- which(rowSums(as.matrix(coef(fit, 0.1))[-1L, ] != 0) == 0)[1L]
  expect_refusal(residuals(fit, x[, -unused], 0.1), "lacks")
  expect_true(all(is.na(without_advice(residuals(fit, x[, -unused], 0.1,
                                                 absent = "missing"))[, unused])))
  for (method in list(fitted, residuals, augment)) expect_refusal(method(cv), "no copy")
})

test_that("augment() keeps a table's other columns, and never makes sparse data dense", {
  table <- data.frame(site = "a", age = 1:60, x)
  scored <- augment(fit, table, 0.05)
  expect_named(scored, c(".rownames", names(table), ".H1", ".H2"))
  expect_identical(scored[names(table)], table)
  expect_identical(scored$.H2, unname(predict(fit, x, 0.05)[, 2L]))
  expect_identical(augment(cv, x, type = "state")$.H1, unname(predict(cv, x, type = "state")[, 1L]))
  expect_named(augment(cv, Matrix::Matrix(x, sparse = TRUE)), c(".rownames", ".H1", ".H2"))
  expect_identical(nrow(augment(cv, x[1L, ])), 1L)
})

test_that("tidy() and glance() of a cross-validation add glmnet's columns", {
  table <- tidy(cv, cv$lambda)
  expect_identical(table[1:6], tidy(cv$rbmnet.fit))
  expect_equal(as.list(table[7:11]), lapply(
    unclass(cv)[c("cvm", "cvsd", "cvlo", "cvup", "nzero")], `[`, table$step
  ))
  expect_equal(unique(tidy(cv, "lambda.min", nhidden = 1)$cvm),
               min(cv$grid$cvm[cv$grid$nhidden == 1L]))
  expect_identical(as.list(glance(cv)[4:5]), unclass(cv)[c("lambda.min", "lambda.1se")])
})

test_that("any value in any argument of these functions is taken or refused", {
  local_null_device()
  withr::local_dir(withr::local_tempdir())
  junk <- list(NULL, NA, -1, Inf, "a", character(), c(1, 2), list(1), list(x = "a"), sum,
               factor("a"), matrix(1, 2L, 2L), data.frame(x = 1), c(a = 1))
  calls <- list(
    list(enrich, object = cv, sets = list(a = "g1")), list(match_units, a = fit, b = cv),
    list(associate, object = cv, newx = x, y = x[, 1L]),
    list(residuals.rbmnet, object = cv, newx = x),
    list(augment.rbmnet, x = cv, newdata = x), list(`unitnames<-`, object = cv, value = NULL),
    list(write_signatures, object = cv, file = "weights.csv"),
    list(plot.enrich.rbmnet, x = enrich(cv, list(a = "g1")))
  )
  for (call in calls) {
    for (name in setdiff(names(formals(call[[1L]])), "...")) {
      outcomes <- lapply(junk, function(value) {
        try(unless_refused(do.call(call[[1L]], replace(call[-1L], name, list(value)))), TRUE)
      })
      expect_identical(unlist(Filter(function(one) inherits(one, "try-error"), outcomes)), NULL)
    }
  }
})

test_that("covariates reach the tests, the residuals, the maps and the CSV file", {
  local_null_device()
  known <- data.frame(batch = rep(c("a", "b"), 30L), age = x[, 24L])
  shifted <- x[, -24L] + 4 * (known$batch == "b")
  adjusted <- small_fit(shifted, lambda = 0.05, covariates = known)
  link <- predict(adjusted, shifted, newcovariates = known)
  tests <- without_advice(associate(adjusted, shifted, known, newcovariates = known))
  expect_identical(tests$p.value, rep(NA_real_, 4L))
  expect_refusal(associate(adjusted, shifted, known), "newcovariates")
  expect_identical(augment(adjusted, shifted, newcovariates = known)$.H1, unname(link[, 1L]))
  expect_lt(max(abs(colMeans(residuals(adjusted, shifted, newcovariates = known)))), 0.05)
  drawn <- plot(adjusted, type = "signatures", newx = shifted, newcovariates = known)$values
  expected <- residuals(lm(shifted ~ batch + age, known))[, colnames(drawn)]
  expect_equal(scale(drawn[rownames(x), ], scale = FALSE), expected, ignore_attr = TRUE)
  own <- subset(read.csv(write_signatures(adjusted, withr::local_tempfile())), unit == "H2")
  values <- cbind(`(Intercept)` = 1, `(Covariate) batchb` = known$batch == "b",
                  `(Covariate) age` = known$age, shifted)
  expect_equal(drop(values[, own$feature] %*% own$weight), link[, "H2"], ignore_attr = TRUE)
})

test_that("augment() takes covariates from its table, and does not count them as reads", {
  counts <- round(2^two_cause_data())
  known <- data.frame(batch = rep(c("A", "B"), 30L), days = 1000 + 50 * (1:60))
  fit <- small_fit(counts, covariates = known, transform = "logcpm", lambda = 0.05)
  link <- function(known) unname(predict(fit, counts, newcovariates = known)[, 1L])
  expect_identical(augment(fit, cbind(known, counts))$.H1, link(known))
  others <- data.frame(lapply(known, rev))
  expect_identical(augment(fit, cbind(known, counts), newcovariates = others)$.H1, link(others))
  expect_refusal(augment(fit, cbind(known[1L], counts)), "newcovariates")
})
