x <- two_cause_data()
fit <- small_fit(x)

test_that("every kind of table gives the same model", {
  expect_same_model(small_fit(as.data.frame(x)), fit)
  expect_same_model(small_fit(Matrix::Matrix(x)), fit)
  calls <- two_cause_calls()
  dense <- small_fit(calls)
  expect_identical(c(fit$family, dense$family), c("gaussian", "binomial"))
  sparse <- Matrix::Matrix(calls, sparse = TRUE)
  forms <- list(calls == 1, `storage.mode<-`(calls, "integer"), as.table(calls), sparse,
                sparse == 1, as(sparse, "nMatrix"), as(sparse, "TsparseMatrix"),
                as(sparse, "RsparseMatrix"))
  for (form in forms) expect_same_model(small_fit(form), dense, 1e-2)
  skip_if_not_installed("tibble")
  expect_same_model(small_fit(tibble::as_tibble(x)), fit)
})

test_that("sparse input stays sparse, even when it is symmetric, joined or incomplete", {
  symmetric <- Matrix::forceSymmetric(Matrix::Matrix(two_cause_calls(24L), sparse = TRUE))
  block <- as_input(symmetric)$blocks$x
  expect_s4_class(block, "dgCMatrix")
  expect_equal(as.matrix(block), as.matrix(symmetric))
  expect_s4_class(as_input(Matrix::Diagonal(5L))$blocks$x, "dgCMatrix")
  calls <- Matrix::Matrix(two_cause_calls(), sparse = TRUE)
  joined <- without_advice(as_input(list(a = x, b = calls[-1L, ])))$blocks$b
  expect_length(joined@x, sum(calls[-1L, ]) + ncol(calls))
  expect_true(all(is.na(joined[1L, ])))
})

test_that("a sparse matrix with empty rows and columns and a progress bar fits as a dense one", {
  calls <- two_cause_calls()
  calls[c(1L, 60L), ] <- 0
  calls[, c(13L, 24L)] <- 0
  expect_output(sparse <- small_fit(Matrix::Matrix(calls, sparse = TRUE), trace.it = TRUE), "100%")
  expect_silent(dense <- small_fit(calls, trace.it = 0))
  expect_same_model(sparse, dense, 1e-2)
})

test_that("a text column is named, and 20,000 numeric columns fit", {
  expect_refusal(rbmnet(data.frame(id = rownames(x), stage = factor("I"), x)), "`id`, `stage`")
  expect_refusal(rbmnet(matrix("1", 3L, 3L)), "character matrix")
  wide <- as.data.frame(two_cause_data(10L, 20000L))
  wide_fit <- without_advice(small_fit(wide, nhidden = 1L, lambda = 0.45))
  expect_identical(dim(coef(wide_fit)), c(20001L, 1L))
})

test_that("what is not a table of samples is refused", {
  expect_refusal(rbmnet(), "`x` is needed")
  expect_refusal(rbmnet(NULL), "must be a matrix")
  expect_refusal(rbmnet(1:10), "must be a matrix")
  expect_refusal(rbmnet(array(0, c(2L, 2L, 2L))), "must be a matrix")
  expect_refusal(rbmnet(x[0L, ]), "0 x 24")
  expect_refusal(rbmnet(x[1L, , drop = FALSE]), "at least 2 samples")
  expect_refusal(rbmnet(x * NA), "only missing")
})

test_that("values that a family cannot take are named", {
  calls <- two_cause_calls()
  calls["t7", "m3"] <- 8.3
  for (form in list(calls, Matrix::Matrix(calls, sparse = TRUE))) {
    expect_refusal(rbmnet(form, family = "binomial"), "8.3 at \\[t7, m3\\].*gaussian")
  }
  expect_refusal(rbmnet(cbind(x, zero = log(0))), "-Inf at \\[t1, zero\\].*55 more.*log\\(0\\)")
  expect_refusal(rbmnet(replace(unname(x), 62L, 1e200)), "at \\[2, 2\\]")
  expect_refusal(rbmnet(x, family = "poisson"), "gaussian")
  shares <- plogis(x - 6)
  expect_identical(without_advice(small_fit(shares))$family, "gaussian")
  expect_identical(small_fit(shares, family = "binomial")$family, "binomial")
})

test_that("constant and all-NA columns get no weights, and count in no score", {
  padded <- cbind(x, constant = 7, unknown = NA)
  padded_fit <- small_fit(padded)
  expect_true(all(last_weights(padded_fit)[c("constant", "unknown"), ] == 0))
  changed <- cbind(x, constant = 1000, unknown = -5)
  expect_equal(assess.rbmnet(padded_fit, changed), assess.rbmnet(padded_fit, padded))
})

test_that("repeated feature names are reported, kept apart and matched in order", {
  colnames(x)[c(1L, 7L)] <- "TP53"
  colnames(x)[24L] <- ""
  expect_advice(repeated <- small_fit(x), "repeats the feature names TP53")
  expect_identical(rownames(last_weights(repeated))[c(1L, 7L, 24L)], c("TP53", "TP53.1", "V24"))
  expect_equal(predict(repeated, x), predict(fit, two_cause_data()))
})

test_that("a transposed matrix is refused, and repeated patients get advice", {
  rownames(x) <- sprintf("TCGA-A1-%04d-01A", 1:60)
  expect_refusal(as_input(t(x)), "Transpose")
  rownames(x)[2L] <- "TCGA.A1.0001.01B"
  expect_advice(as_input(x), "1 patient: TCGA-A1-0001")
})

test_that("weights and offsets are matched by name and checked", {
  weights <- setNames(rep(1:3, 20L), rownames(x))
  expect_identical(as_input(x, weights = rev(weights))$weights, as.double(weights))
  expect_identical(as_input(x, offset = c(other = 9, rev(weights)))$offset, as.double(weights))
  expect_refusal(rbmnet(x, weights = weights[-4L]), "lacks t4")
  expect_refusal(rbmnet(x, weights = 1:3), "60 samples, not 3")
  expect_refusal(rbmnet(x, weights = -weights), "at least 0")
  expect_refusal(rbmnet(x, weights = 0 * weights), "all be zero")
  expect_refusal(rbmnet(x, offset = c(weights, t1 = 2)), "repeats t1")
  expect_refusal(rbmnet(x, offset = as.character(weights)), "numeric")
  expect_same_model(small_fit(x, weights = rep(0:1, c(10L, 50L))), small_fit(x[-(1:10), ]))
})

test_that("sizes that cannot fit are refused at once", {
  expect_refusal(rbmnet(x, nhidden = 4097), "at most 4,096")
  withr::local_options(rbmnet.memory = 8e9)
  huge <- Matrix::sparseMatrix(1L, 1L, x = 1, dims = c(10L, 2e6))
  expect_refusal(rbmnet(huge, nhidden = 4096), "GB of memory.*fewer units")
  expect_refusal(simulate(fit, 2e9, s = 0.05), "GB of memory")
})
