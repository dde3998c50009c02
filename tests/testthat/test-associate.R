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

test_that("p-values are uniform once the samples are permuted", {
  withr::local_seed(1L)
  one <- without_advice(small_fit(x, nhidden = 1L, lambda = 0.05))
  for (column in clinical[c("age", "sex", "stage", "os")]) {
    permuted <- list2DF(setNames(replicate(200L, column[sample(60L)], simplify = FALSE), 1:200),
                        60L)
    p <- associate(one, x, permuted)$p.value
    expect_gt(suppressWarnings(ks.test(p, "punif"))$p.value, 0.01)
  }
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
  expect_advice(associate(fit, x, unnamed), "independent")
  expect_refusal(associate(fit, x, 1:3), "60 samples")
})

test_that("columns that cannot be tested are named, and options reach predict()", {
  odd <- data.frame(id = paste0("p", 1:60), same = 1, none = NA, day = Sys.Date() + 1:60,
                    alive = survival::Surv(1:60, numeric(60L)), row.names = rownames(x))
  expect_message(found <- associate(fit, x, odd), "`id`.*`same`.*`none`.*`alive` \\(no events")
  expect_identical(unique(found$variable), "day")
  expect_advice(suppressMessages(associate(fit, x, `rownames<-`(odd, NULL))), "taken in order")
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
