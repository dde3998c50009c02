x <- two_cause_data()
counts <- round(2^x * rep(c(1, 1.5), 30L))
betas <- plogis(x - 6)
scores_of <- function(x) t(apply(x, 1L, function(v) qnorm((rank(v) - 0.5) / length(v))))

test_that("a transform gives the fit and the predictions of the data transformed by hand", {
  by_hand <- list(log2 = function(x) log2(x + 1),
                  logcpm = function(x) log2(1e6 * x / rowSums(x) + 1),
                  mvalue = function(x) log2(x / (1 - x)), rank = scores_of)
  for (name in names(by_hand)) {
    raw <- if (name == "mvalue") betas else counts
    fit <- expect_silent(small_fit(raw[1:50, ], transform = name))
    plain <- small_fit(by_hand[[name]](raw[1:50, ]))
    expect_same_model(fit, plain, 1e-4)
    for (type in c("link", "loglik", "reconstruction")) {
      expect_equal(predict(fit, raw[51:60, 24:1], 0.05, type),
                   predict(plain, by_hand[[name]](raw[51:60, ]), 0.05, type), tolerance = 1e-4)
    }
    expect_equal(predict(fit, raw[55L, ], 0.05)[1L, ], predict(fit, raw, 0.05)[55L, ])
    expect_equal(coef(fit, 0.07, exact = TRUE, x = raw[1:50, ]),
                 coef(plain, 0.07, exact = TRUE, x = by_hand[[name]](raw[1:50, ])),
                 tolerance = 1e-3)
  }
})

test_that("transforms keep zeros sparse, missing values missing and extreme betas finite", {
  counts[counts < 30] <- 0
  counts[2L, 3L] <- counts[4L, ] <- NA
  for (name in c("log2", "logcpm", "rank")) {
    dense <- as_input(counts, transform = name)$blocks$x
    sparse <- as_input(as_dgc(counts), transform = name)$blocks$x
    expect_identical(is.na(dense), is.na(counts))
    expect_equal(as.matrix(sparse), dense)
    expect_identical(is_sparse(sparse), name != "rank")
  }
  expect_equal(as_input(cbind(c(0, 0.5, 1)), transform = "mvalue")$blocks$x[, 1L],
               c(-1, 0, 1) * log2(999))
})

test_that("values outside a transform's domain are named, in training and later", {
  fit <- small_fit(counts, transform = "logcpm")
  negative <- replace(counts, 62L, -1)
  expect_refusal(rbmnet(negative, transform = "log2"), "at least 0.*-1 at \\[t2, g2\\]")
  expect_refusal(predict(fit, negative), "logcpm.*-1 at \\[t2, g2\\]")
  expect_refusal(rbmnet(replace(betas, 3L, 1.2), transform = "mvalue"), "1.2 at \\[t3, g1\\]")
  expect_refusal(rbmnet(replace(counts, 1L, Inf), transform = "rank"), "finite")
  expect_refusal(predict(fit, counts * (1:60 != 7L)), "only zeros in t7")
  expect_refusal(rbmnet(counts, transform = "vst"), "must be one of")
  expect_refusal(rbmnet(betas, family = "binomial", transform = "mvalue"), "`transform`.*`family`")
})

test_that("counts per million are over the fit's features, whatever else is given", {
  fit <- small_fit(counts, transform = "logcpm")
  expect_identical(predict(fit, cbind(counts, extra = 1e4)), predict(fit, counts))
  table <- data.frame(reads = rowSums(counts), counts)
  expect_equal(augment(fit, table, 0.05)$.H1, unname(predict(fit, counts, 0.05)[, 1L]))
})

test_that("missing and absent genes do not inflate the other counts per million", {
  withr::local_seed(1L)
  deep <- matrix(rpois(6000L, outer(runif(60L, 1, 4), exp(rnorm(100L, 7)))), 60L,
                 dimnames = list(NULL, paste0("g", 1:100)))
  whole <- log2(1e6 * deep / rowSums(deep) + 1)
  holed <- deep
  holed[1:30, 61:100] <- holed[31:40, 1:20] <- NA
  found <- as_input(holed, transform = "logcpm")$blocks$x
  expect_lt(max(abs(found - whole), na.rm = TRUE), 0.02)
  fit <- without_advice(small_fit(holed, transform = "logcpm"))
  read <- function(newx) match_newx(fit, newx, logical(100L))$blocks$x
  expect_equal(read(holed), found)
  expect_lt(max(abs(read(deep[, 1:60]) - whole)[, 1:60]), 0.02)
  expect_equal(read(deep[, 1:60])[1:30, 1:60], found[1:30, 1:60])
  expect_refusal(read(deep[, 1:20]), "panel.*20 features.*lib.size.*transformed = TRUE")
  expect_refusal(read(replace(deep, col(deep) > 20L, NA)), "panel")
})

test_that("each block has its own transform and `ntop`", {
  parts <- list(rna = counts, meth = betas, mut = two_cause_calls())
  fit <- small_fit(parts, transform = list(rna = "log2", meth = "mvalue"), ntop = c(meth = 3))
  plain <- list(rna = log2(counts + 1), meth = qlogis(betas) / log(2), mut = parts$mut)
  low <- order(-apply(plain$meth, 2L, var))[-(1:3)]
  expect_equal(predict(fit, parts), predict(small_fit(plain, exclude = list(meth = low)), plain),
               tolerance = 1e-4)
  expect_identical(dim(without_advice(predict(fit, parts[-1L], 0.05, absent = "missing"))),
                   c(60L, 2L))
  expect_refusal(rbmnet(parts, transform = "log2"), "`mut` of `x` is binomial")
})

test_that("ranks score another platform as the original, whichever third of the genes it lacks", {
  wide <- two_cause_data(80L, 600L)
  wide[, 13:120] <- wide[, 13:120] + (wide[, rep(1:12, 9L)] - 6) / 2
  wide <- wide + rep(2 * qnorm(ppoints(600L))[order(sin(1:600))], each = 80L)
  fit <- small_fit(wide, transform = "rank", lambda = 0.1)
  link <- predict(fit, wide)
  expect_equal(predict(fit, cbind(other = 3, exp(wide * (1:80) / 40))), link)
  # The oracle knows the ranks among all genes, and loses only the absent genes' own evidence.
  oracle <- small_fit(scores_of(wide), lambda = 0.1)
  for (kept in list(which(1:600 %% 3L > 0L), order(-colMeans(wide))[1:400])) {
    found <- without_advice(predict(fit, sqrt(wide[, kept] + 10), absent = "missing"))
    best <- without_advice(predict(oracle, scores_of(wide)[, kept], absent = "missing"))
    expect_lt(max(sqrt(colMeans((found - best)^2)) / apply(link, 2L, sd)), 0.1)
  }
})

test_that("`ntop` keeps the features of largest weighted variance, chosen again in each fold", {
  x[1:20, 24L] <- 30 * x[1:20, 24L]
  low <- function(x) order(-apply(x, 2L, var))[-(1:8)]
  expect_same_model(small_fit(x, ntop = 8), small_fit(x, exclude = low))
  expect_same_model(small_fit(as_dgc(x), ntop = 8, weights = rep(0:1, c(20L, 40L))),
                    small_fit(x[-(1:20), ], exclude = low), 1e-3)
  ridge <- small_fit(x, ntop = 8, exclude = 1:3, alpha = 0, nhidden = 1L)
  expect_identical(ridge$nfeatures, rep(8L, 3L))
  expect_same_model(small_fit(x, ntop = 500), small_fit(x))
  tuned <- function(...) {
    withr::local_seed(1L)
    without_advice(cv.rbmnet(x, nhidden = 2, lambda = 0.02, foldid = rep(1:3, each = 20L), ...))$cvm
  }
  expect_equal(tuned(ntop = 8), tuned(exclude = low))
  expect_gt(abs(tuned(ntop = 8) - tuned(exclude = low(x))), 0.01)
  expect_refusal(rbmnet(x, ntop = 0), "`ntop` must be one whole number")
})

test_that("a network takes a transform and `ntop`", {
  y <- 1:60 %% 3L == 0L
  net <- withr::with_seed(1L, dbnet(counts, y, layers = 2, transform = "log2", ntop = 10))
  weights <- coef(net)
  expect_lte(sum(Matrix::rowSums(weights[-1L, ] != 0) > 0), 10L)
  expect_equal(predict(net, counts, layer = 1), as.matrix(cbind(1, log2(counts + 1)) %*% weights))
})

test_that("missing genes lower no other rank, in training or later", {
  wide <- two_cause_data(80L, 200L) + rep(c(qnorm(ppoints(170L)), rep(-5, 30L)), each = 80L)
  holed <- wide
  holed[1:40, 171:200] <- NA
  error <- as_input(holed, transform = "rank")$blocks$x - scores_of(wide)
  expect_lt(abs(mean(error[1:40, 1:170])), 0.02)
  fit <- small_fit(wide, transform = "rank", lambda = 0.1)
  expect_equal(predict(fit, holed[1:40, ]),
               without_advice(predict(fit, wide[1:40, 1:170], absent = "missing")))
  expect_refusal(predict(fit, wide[, 1:20], absent = "missing"), "among all 200 features")
})
