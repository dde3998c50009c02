skip_if_not_installed("survival")
x <- two_cause_data()
fit <- small_fit(x, lambda = 0.05)
link <- predict(fit, x)
clinical <- withr::with_seed(1L, data.frame(
  age = replace(x[, 1L] + rnorm(60L), 1:4, NA), sex = rep(c("m", "f"), 30L),
  stage = factor(1:60 %% 3L, labels = c("c", "b", "a")), grade = ordered(1:60 %% 4L),
  os = survival::Surv(replace(rexp(60L, exp(x[, 7L] / 3)), 9L, NA), rbinom(60L, 1L, 0.7)),
  row.names = rownames(x)
))

test_that("each column gets its own test, as base R and survival compute it", {
  found <- associate(fit, x, clinical)
  expect_identical(names(found)[1:7],
                   c("unit", "variable", "test", "effect", "n", "p.value", "p.adjusted"))
  expect_identical(found$p.adjusted, p.adjust(found$p.value, "BH"))
  for (unit in colnames(link)) {
    own <- found[found$unit == unit, ]
    own <- own[match(names(clinical), own$variable), ]
    score <- link[, unit]
    cox <- summary(survival::coxph(clinical$os[-9L] ~ scale(score[-9L])))
    expect_identical(own$test, c("spearman", "wilcoxon", "kruskal", "spearman", "cox"))
    expect_identical(own$n, c(56L, 60L, 60L, 60L, 59L))
    expect_equal(own$p.value, c(
      cor.test(rank(score[-(1:4)]), rank(clinical$age[-(1:4)]))$p.value,
      wilcox.test(score ~ clinical$sex, exact = FALSE)$p.value,
      kruskal.test(score ~ clinical$stage)$p.value,
      cor.test(rank(score), rank(clinical$grade))$p.value, cox$logtest[["pvalue"]]
    ))
    expect_equal(own$effect[-4L], c(
      cor(score, clinical$age, "complete.obs", "spearman"),
      mean(sign(outer(score[clinical$sex == "m"], score[clinical$sex == "f"], `-`))),
      summary(lm(rank(score) ~ clinical$stage))$r.squared, cox$coefficients[[1L]]
    ))
  }
  strongest <- found[found$variable == "stage", ][1L, ]
  expect_identical(strongest$highest,
                   names(which.max(tapply(link[, strongest$unit], clinical$stage, median))))
})

test_that("adjusted tests and their intervals are those of lm() and coxph()", {
  withr::local_seed(1L)
  x <- two_cause_data(150L)
  score <- predict(fit, x)[, "H1"]
  y <- data.frame(age = replace(score / 9 + rnorm(150L), 1:4, NA),
                  site = sample(letters[1:3], 150L, TRUE), dose = rnorm(150L),
                  sex = rep(c("m", "f"), 75L), kind = gl(3L, 50L),
                  grade = ordered(1:150 %% 4L), day = as.Date("2020-01-01") + sample(150L),
                  os = survival::Surv(round(rexp(150L), 1L), rbinom(150L, 1L, 0.7)))
  expect_message(found <- associate(fit, x, y, adjust = c("age", "site")), "4 samples.*`adjust`")
  found <- found[found$unit == "H1", ]
  found <- found[match(names(y)[-(1:2)], found$variable), ]
  expect_identical(found$test, c("lm", "lm", "anova", "lm", "lm", "cox"))
  expect_identical(found$n, rep(146L, 6L))
  y <- cbind(y, score)[-(1:4), ]
  y$score <- drop(scale(y$score))
  numbers <- function(row) unlist(found[row, c("effect", "conf.low", "conf.high", "p.value")])
  terms <- list(scale(y$dose), y$sex, NULL, scale(as.integer(y$grade)), scale(as.double(y$day)))
  for (row in c(1L, 2L, 4L, 5L)) {
    model <- lm(score ~ terms[[row]] + age + site, y)
    expect_equal(numbers(row), ignore_attr = TRUE,
                 c(coef(model)[2L], confint(model)[2L, ], coef(summary(model))[2L, 4L]))
  }
  nested <- anova(lm(score ~ age + site, y), lm(score ~ age + site + kind, y))
  expect_equal(numbers(3L)[c(1L, 4L)], c(1 - nested$RSS[2L] / nested$RSS[1L], nested[2L, 6L]),
               ignore_attr = TRUE)
  expect_cox <- function(found, null) {
    model <- survival::coxph(update(null, . ~ score + .), y)
    deviance <- 2 * (model$loglik[2L] - tail(survival::coxph(null, y)$loglik, 1L))
    expect_equal(found[found$unit == "H1", c("effect", "conf.low", "conf.high", "p.value")],
                 data.frame(coef(model)[1L], confint(model)[1L, , drop = FALSE],
                            pchisq(deviance, 1L, lower.tail = FALSE)),
                 ignore_attr = TRUE, tolerance = 1e-6)
  }
  expect_cox(found[6L, ], os ~ age + site)
  strata <- survival::strata
  x <- x[-(1:4), ]
  expect_cox(associate(fit, x, y[c("os", "age", "site")], adjust = c("age", "strata(site)")),
             os ~ age + strata(site))
  expect_cox(associate(fit, x, structure(y$os, strata = y$site)), os ~ strata(site))
})

test_that("`adjust` is checked, and a column that follows from it has no test", {
  expect_refusal(associate(fit, x, clinical, adjust = "Age"), "columns of `y` \\(age.*unlike Age")
  expect_refusal(associate(fit, x, clinical, adjust = ~age), "must name columns")
  expect_refusal(associate(fit, x, clinical, adjust = "os"), "survival outcome")
  expect_refusal(associate(fit, x, clinical["sex"], adjust = "sex"), "none to test")
  expect_refusal(associate(fit, x, clinical, adjst = "sex"), "Did you mean `adjust`")
  clinical$male <- clinical$sex == "m"
  expect_message(found <- associate(fit, x, clinical, adjust = "sex"), "No test for `male`")
  expect_identical(is.na(found$p.value), found$variable == "male")
})

test_that("tests allow for the fit's covariates", {
  batch <- factor(rep(1:4, each = 15L))
  y <- data.frame(site = batch, stage = as.integer(batch) + x[, 20L])
  for (data in list(x, two_cause_calls())) {
    adjusted <- without_advice(small_fit(data, covariates = batch, lambda = 0.02))
    found <- without_advice(associate(adjusted, data, y, newcovariates = batch))
    score <- predict(adjusted, data, newcovariates = batch)[, "H1"]
    expect_equal(found$effect[found$unit == "H1" & found$variable == "stage"],
                 coef(lm(scale(score) ~ scale(y$stage) + batch))[[2L]])
    expect_identical(is.na(found$p.value), found$variable == "site")
    expect_refusal(associate(adjusted, data, y), "newcovariates")
  }
})

test_that("a unit is tested only in the samples that measure it", {
  short <- without_advice(shorten(fit, x, size = 6))
  own <- with(signatures(short), feature[unit == "H1"])
  found <- without_advice(associate(short, x[, setdiff(colnames(x), own)], clinical,
                                    absent = "missing"))
  expect_identical(is.na(found$p.value), found$unit == "H1")
  other <- signatures(short)[signatures(short)$unit == "H2", ]
  expect_equal(found$coverage,
               (found$unit == "H2") * weighted.mean(!other$feature %in% own, abs(other$std.weight)))
  x[1:10, own] <- NA
  found <- associate(short, x, clinical["sex"])
  expect_identical(found$n[order(found$unit)], c(50L, 60L))
  same <- `rownames<-`(x[rep(11L, 60L), ], rownames(x))
  expect_true(all(is.na(without_advice(associate(short, same, clinical))$p.value)))
})

test_that("a patient counts once, and normal tissue never has its patient's outcome", {
  who <- c(1:45, 1:10, 46:50)
  rownames(x) <- sprintf("TCGA-AB-%04d-%s", who, rep(c("01", "11"), c(45L, 15L)))
  by_sample <- `rownames<-`(clinical[who, ], rownames(x))
  expected <- associate(fit, x[1:45, ], by_sample)
  expect_identical(without_advice(associate(fit, x, by_sample)), expected)
  expect_message(associate(fit, x[-(46:55), ], by_sample), "5 samples of normal tissue")
  expect_refusal(associate(fit, x[46:60, ], by_sample["os"]), "no column")
  tissue <- without_advice(associate(fit, x, rep(c("tumour", "normal"), c(45L, 15L))))
  expect_identical(tissue$n, c(50L, 50L))
  expect_equal(tissue$p.value[tissue$unit == "H1"],
               wilcox.test(link[11:45, 1L], link[46:60, 1L], exact = FALSE)$p.value)
})

test_that("rows are matched by row name, by a column of names or by patient", {
  expected <- associate(fit, x, clinical)
  expect_identical(associate(fit, x, clinical[60:1, ]), expected)
  unnamed <- `rownames<-`(cbind(clinical, sample = rownames(x))[60:1, ], NULL)
  expect_identical(associate(fit, x, unnamed), expected)
  expect_identical(associate(fit, x, `rownames<-`(clinical, NULL)), expected)
  expect_identical(associate(fit, x, unnamed[c(31:60, 1:30), ]), expected)
  expect_identical(associate(fit, x, setNames(clinical$age, rownames(x))[60:1])$p.value,
                   expected$p.value[expected$variable == "age"])
  expect_message(found <- associate(fit, x, clinical[-(1:10), ]), "10 samples")
  expect_identical(found, associate(fit, x[-(1:10), ], clinical))
  patients <- sprintf("TCGA-AB-%04d", 1:60)
  expect_refusal(associate(fit, x, `rownames<-`(clinical, patients)), "TCGA-AB-0001.*t1")
  rownames(x) <- paste0(patients, "-01A")
  unnamed$sample <- rev(patients)
  expect_identical(associate(fit, x, unnamed), expected)
  rownames(x)[2L] <- "TCGA-AB-0001-11A"
  expect_message(associate(fit, x, unnamed), "normal tissue")
  expect_refusal(associate(fit, x, 1:3), "60 samples")
})

test_that("columns that cannot be tested are named, and options reach predict()", {
  odd <- data.frame(id = paste0("p", 1:60), same = 1, none = NA, day = Sys.Date() + 1:60,
                    alive = survival::Surv(1:60, numeric(60L)), row.names = rownames(x))
  expect_message(found <- associate(fit, x, odd), "`id`.*`same`.*`none`.*`alive` \\(no events")
  expect_identical(unique(found$variable), "day")
  expect_refusal(associate(fit, x, `rownames<-`(odd, NULL)), "names none of the samples")
  expect_refusal(associate(fit, x, odd[1:3]), "no column")
  expect_refusal(associate(fit, x, survival::Surv(-1:58, rep(1, 60L))), "at least 0")
  expect_refusal(associate(fit, x, survival::Surv(1:60, 2:61, rep(1, 60L))), "right-censored")
  ranked <- survival::Surv(rank(link[, 2L]), rep(1, 60L))
  expect_advice(associate(fit, x, ranked), "did not converge for H2")
  expect_refusal(associate(fit, y = clinical), "`newx`")
  expect_refusal(associate(fit, x[, -1L], clinical), "lacks 1 feature")
  expect_message(associate(fit, x[, -1L], clinical, absent = "missing"), "1 absent feature")
  expect_refusal(associate(fit, x, clinical, absnt = "missing"), "Did you mean `absent`")
})
