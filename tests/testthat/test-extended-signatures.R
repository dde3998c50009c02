test_that("in breast tumours units keep their meaning, decoys fail, and basal is a switch", {
  cohort <- extended_cohort("brca_rnaseq_3k")
  withr::local_seed(1L)
  x <- unname(cbind(cohort$x, apply(cohort$x[, sample(ncol(cohort$x), 500L)], 2L, sample)))
  held <- seq(4L, nrow(x), by = 4L)
  for (linear in c(0L, 10L)) {
    fit <- rbmnet(x[-held, ], lambda = 0.02, linear = linear)
    passed <- last_weights(shorten(fit, x[-held, ], Inf)) != 0
    expect_gt(mean(utils::tail(last_weights(fit), 500L) != 0), 0.5)
    expect_lte(max(colMeans(utils::tail(passed, 500L))), 0.02)
    short <- shorten(fit, x[-held, ])
    fidelity <- diag(stats::cor(predict(fit, x[held, ]), predict(short, x[held, ])))
    expect_gt(min(fidelity), 0.85)
    expect_gt(stats::median(fidelity), 0.96)
  }
  fit <- rbmnet(cohort$x, lambda = 0.015)
  basal <- which.max(abs(stats::cor(predict(fit, cohort$x), grepl("asal", cohort$label))))
  expect_identical(summary(fit, newx = cohort$x)$units$shape[basal], "switch")
})

test_that("the drivers of glioma pass, and its long genes do not", {
  x <- extended_cohort("glioma_mut")$x
  x <- x[, order(-Matrix::colSums(x))[1:500]]
  kept <- without_advice(signatures(shorten(rbmnet(x, nhidden = 5L, lambda = 0.002), x)))$feature
  expect_true(all(c("IDH1", "TP53", "ATRX", "CIC", "FUBP1", "PTEN", "EGFR") %in% kept))
  expect_false(any(c("TTN", "MUC16") %in% kept))
})
