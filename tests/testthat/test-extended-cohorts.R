expect_informative <- function(fit) {
  testthat::expect_true(all(fit$converged))
  testthat::expect_identical(fit$df[1L], 0L)
  testthat::expect_gt(max(fit$dev.ratio), 0.1)
  testthat::expect_gte(max(fit$nunits), 8L)
}

test_that("methylation with missing values fits with the defaults", {
  withr::local_seed(1L)
  expect_informative(rbmnet(extended_cohort("brca_meth27")$x))
})

test_that("copy number, with thousands of repeated genes, fits with the defaults", {
  withr::local_seed(1L)
  expect_informative(rbmnet(extended_cohort("brca_cn")$x))
})

test_that("three omics fit jointly with mutations, though most tumours lack them", {
  withr::local_seed(1L)
  omics <- extended_cohort("brca_multiomics")
  blocks <- lapply(split(seq_len(ncol(omics$x)), omics$block), function(j) omics$x[, j])
  # The benchmarks fit the whole path with every gene, which takes minutes.
  mutations <- extended_cohort("brca_mut")$x
  mutations <- mutations[, Matrix::colSums(mutations) >= 20L]
  blocks$mutations <- mutations
  fit <- expecting_advice(suppressMessages(rbmnet(blocks, lambda = c(1, 0.02))), "copies of each")
  expect_informative(fit)
})

test_that("with an offset, mutation units follow tumour type more and burden less", {
  cohort <- extended_cohort("pancan_mut")
  burden <- log1p(Matrix::rowSums(cohort$x))
  x <- cohort$x[, order(-Matrix::colSums(cohort$x))[1:500]]
  explained <- function(offset) {
    fit <- withr::with_seed(1L, without_advice(rbmnet(x, offset = offset, lambda = 0.002)))
    hidden <- predict(fit, x, min(fit$lambda), "response", drop.dead = TRUE)
    share <- function(y) 1 - sum(resid(lm(y ~ hidden))^2) / sum(scale(y, scale = FALSE)^2)
    c(type = share(model.matrix(~ cohort$label - 1)), burden = share(burden))
  }
  plain <- explained(FALSE)
  adjusted <- explained(NULL)
  expect_gt(adjusted[["type"]], plain[["type"]])
  expect_lt(adjusted[["burden"]], plain[["burden"]])
})

test_that("scores survive the loss of 30% of the genes and a change of platform", {
  withr::local_seed(1L)
  x <- extended_cohort("brca_rnaseq_3k")$x
  fit <- rbmnet(x)
  kept <- sample(ncol(x), 0.7 * ncol(x))
  other <- t(t(x[, kept]) * runif(length(kept), 0.5, 2) + rnorm(length(kept), 3))
  for (s in fit$lambda[c(15L, 30L)]) {
    scores <- without_advice(predict(fit, other, s, absent = "missing", rescale = TRUE,
                                     drop.dead = TRUE))
    expect_gt(min(diag(cor(scores, predict(fit, x, s, drop.dead = TRUE)))), 0.95)
  }
})

most_mutated <- function(x) {
  x[, order(-Matrix::colSums(x))[1:500]]
}

test_that("by default, glioma's mutations give its three known subtypes", {
  cohort <- extended_cohort("glioma_mut")
  x <- most_mutated(cohort$x)
  cv <- withr::with_seed(1L, without_advice(cv.rbmnet(x)))
  # Two questions define them: is IDH1 mutated, and then TP53 and ATRX, or else CIC?
  leaders <- signatures(cv, n = 3)
  genes <- split(leaders$feature, leaders$unit)
  idh <- Find(function(unit) genes[[unit]][1L] == "IDH1", names(genes))
  lineage <- Find(function(unit) {
    "CIC" %in% genes[[unit]] && any(c("TP53", "ATRX") %in% genes[[unit]][1:2])
  }, setdiff(names(genes), idh))
  states <- predict(cv, x, type = "state")
  # Each pattern of the two units is given its commonest subtype.
  counts <- table(paste(states[, idh], states[, lineage]), cohort$label)
  is_called <- col(counts) == max.col(counts, "first")
  expect_gt(min(colSums(counts * is_called) / colSums(counts)), 0.85)
})

test_that("by default, head and neck tumours give a unit led by TP53 and CDKN2A", {
  cohort <- extended_cohort("pancan_mut")
  x <- most_mutated(cohort$x[which(cohort$label == "HNSC"), ])
  leaders <- signatures(withr::with_seed(1L, without_advice(cv.rbmnet(x))), n = 3)
  is_led <- tapply(leaders$feature, leaders$unit, function(own) all(c("TP53", "CDKN2A") %in% own))
  expect_true(any(is_led, na.rm = TRUE))
})
