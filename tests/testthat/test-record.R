logs <- tcga_laml$expression[1:80, 1:100]
counts <- round(2^logs)
chosen <- function(x, ...) c(without_advice(as_input(x, ...))$layout$x$transform, "none")[1L]
drawn <- function(values) matrix(values, 80L, 100L)

test_that("counts, abundances and betas take their transforms by default", {
  withr::local_seed(1L)
  depth <- exp(runif(80L, -1, 1))
  umi <- drawn(rpois(8000L, outer(depth, rexp(100L, 2))))
  estimated <- 2^(two_cause_data(80L, 100L) / 2 + 4) * depth^2
  for (x in list(counts, umi, as_dgc(umi), drawn(rnbinom(8000L, mu = 100, size = 5)), estimated,
                 replace(counts, 1:700, NA), counts[1:4, ])) {
    expect_identical(chosen(x), "logcpm")
  }
  for (x in list(2^logs - 1, 1e6 * proportions(counts, 1L), drawn(rlnorm(8000L, 6, 0.3)))) {
    expect_identical(chosen(x), "log2")
  }
  for (x in list(drawn(rbeta(8000L, 0.5, 0.5)), round(plogis(logs - 8), 3L))) {
    expect_identical(chosen(x), "mvalue")
  }
  expect_message(as_input(counts), 'looks like counts.*"logcpm".*"none"', class = "rbmnet_message")
})

test_that("all else is left alone, in silence", {
  withr::local_seed(1L)
  ploidy <- sample(2:4, 80L, TRUE)
  others <- list(
    logs, scale(logs), wild = replace(logs, 7L, 5000), calls = drawn(sample(-2:2, 8000L, TRUE)),
    copies = drawn(ploidy + sample(c(-1, 0, 1, 20), 8000L, TRUE, c(20, 60, 20, 0.3))),
    genotypes = drawn(rbinom(8000L, 2L, rep(runif(100L), each = 80L))),
    mutations = drawn(rpois(8000L, 0.03 * rlnorm(80L))),
    weights = drawn(round(rnorm(8000L, 80, 9))),
    units = t(t(logs) * 10^runif(100L, -2, 3)), shares = proportions(counts, 1L),
    stretched = apply(logs, 2L, function(v) (v - min(v)) / diff(range(v))),
    dosages = drawn(rbinom(8000L, 2L, 0.3) / 2), percent = drawn(100 * rbeta(8000L, 0.3, 1))
  )
  for (x in others) expect_null(expect_silent(as_input(x))$layout$x$transform)
})

test_that("logarithms of uneven depth are fitted as they are, and the message says so", {
  uneven <- round(2^two_cause_data(p = 80L) * rep(c(10, 0.5), 30L))
  expect_message(as_input(log2(uneven + 1)), "as it is.*depth.*2\\^x - 1")
})

test_that("a named transform is obeyed, unless the data cannot be what it assumes", {
  expect_identical(expect_silent(as_input(counts, transform = "none"))$blocks$x, counts)
  expect_identical(chosen(counts, transform = "log2"), "log2")
  expect_identical(chosen(2^logs / 1e5, transform = "log2"), "log2")
  expect_identical(chosen(plogis(logs - 8), family = "binomial"), "none")
  for (transform in c("log2", "logcpm")) {
    for (x in list(logs, log2(counts + 1), log1p(counts %/% 3000))) {
      expect_refusal(as_input(x, transform = transform), "logarithms already")
    }
  }
  expect_refusal(chosen(replace(counts, 3L, -1)), '-1 at.*"none"')
})

test_that("the choice is made once, for each block, and every refit shares it", {
  said <- capture_messages(cv <- cv.rbmnet(counts, nhidden = 2, lambda = 0.1, nfolds = 2))
  expect_length(grep("looks like counts", said), 1L)
  expect_s3_class(without_advice(shorten(cv, counts, 5)), "rbmnet")
  parts <- list(rna = counts, meth = plogis(logs - 8), mut = tcga_laml$mutations[1:80, ])
  layout <- without_advice(as_input(parts, transform = list(rna = "rank")))$layout
  expect_identical(layout_field(layout, "transform"), c(rna = "rank", meth = "mvalue"))
})

test_that("new data of another kind are refused, even with `rescale`", {
  of_logs <- small_fit(logs)
  for (rescale in c(FALSE, TRUE)) {
    expect_refusal(predict(of_logs, counts, rescale = rescale), "Take logarithms")
    for (transform in c("log2", "logcpm")) {
      fit <- small_fit(counts, transform = transform)
      expect_refusal(predict(fit, logs, rescale = rescale), "log it again.*transformed = TRUE")
      expect_refusal(predict(fit, counts, rescale = rescale, transformed = TRUE), "Leave out")
    }
  }
  expect_refusal(predict(of_logs, counts[1L, ]), "off by")
  expect_refusal(predict(of_logs, scale(logs)), "rescale = TRUE")
})

test_that("`transformed = TRUE` skips the transform, wherever there is `newx`", {
  fit <- small_fit(counts, transform = "logcpm", lambda = 0.1)
  logged <- log2(1e6 * proportions(counts, 1L) + 1)
  for (method in list(predict, assess.rbmnet, fitted, residuals)) {
    expect_equal(method(fit, logged, transformed = TRUE), method(fit, counts))
  }
  expect_equal(augment(fit, logged, transformed = TRUE)$.H1, augment(fit, counts)$.H1)
  array <- scale(logged)[, 1:40]
  expect_refusal(predict(fit, array, absent = "missing"), "transformed = TRUE")
  expect_equal(
    without_advice(predict(fit, array, absent = "missing", rescale = TRUE, transformed = TRUE)),
    without_advice(predict(fit, logged[, 1:40], absent = "missing", transformed = TRUE))
  )
  expect_refusal(predict(fit, logged, transformed = "yes"), "TRUE or FALSE")
})

test_that("real cohorts are told apart", {
  expected <- c(gbm_rsem = "none", brca_rnaseq_3k = "none", pancan_rnaseq_3k = "none",
                brca_cn = "none", brca_nki = "none", brca_meth27 = "mvalue")
  for (name in names(expected)) {
    expect_identical(chosen(extended_cohort(name)$x), expected[[name]], label = name)
  }
  expect_identical(chosen(2^extended_cohort("gbm_rsem")$x - 1), "log2")
})
