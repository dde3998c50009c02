x <- two_cause_data(p = 14L)
ids <- sprintf("ENSG%011d", 1:14)
versioned <- `colnames<-`(x, paste0(ids, ".3"))
dictionary <- setNames(colnames(x), ids)

test_that("a vector, and a table either way round, rename a matrix", {
  table <- data.frame(ensembl = ids, gene = colnames(x))
  for (map in list(dictionary, table, table[2:1], as.matrix(table), factor(dictionary))) {
    expect_message(found <- map_features(versioned, map = map), "14 of 14 features")
    expect_identical(found, x)
  }
  wider <- cbind(a = "a", table)
  expect_identical(without_advice(map_features(as.data.frame(versioned), "gene", wider)), x)
  numbered <- without_advice(map_features(x, map = setNames(1:14 * 1e5, colnames(x))))
  expect_identical(colnames(numbered)[1L], "100000")
  expect_refusal(map_features(x, map = wider), "`to` must name")
  expect_refusal(map_features(t(versioned), map = dictionary), "named like t1, t2")
  expect_refusal(map_features(x, map = unname(dictionary)), "`map` must be")
  expect_refusal(map_features(unname(x), map = dictionary), "named columns")
})

test_that("what is lost, merged or has several names is reported, and keeps its kind of value", {
  map <- data.frame(from = c("a", "b", "c", "c", "d"), to = c("A", "A", "C", "D", NA))
  values <- list(mean = c(1.5, 2, 2.5, NA), sum = c(10, 20, 30, NA), max = c(1, 0, 1, 1))
  expected <- list(mean = c(2, 2), sum = c(40, 20), max = c(1, 1))
  for (rule in names(values)) {
    given <- matrix(c(values[[rule]], 0, 1, 1, 0), 2L, dimnames = list(1:2, letters[1:4]))
    said <- paste(capture_messages(found <- map_features(given, map = map)), collapse = "")
    expect_match(said, paste("1 without one were dropped: d. 1 with several: c.*Took the", rule))
    expect_identical(found, cbind(A = expected[[rule]], "C /// D" = given[, "c"]))
    sparse <- without_advice(map_features(as_dgc(given), map = map))
    expect_s4_class(sparse, "dgCMatrix")
    expect_identical(as.matrix(sparse), found)
  }
  expect_refusal(without_advice(map_features(given, map = map, duplicates = "error")), "repeated")
  sets <- list(one = c("a", "b", NA), two = c("c", "d"), none = "d")
  sets <- without_advice(map_features(sets, map = map))
  expect_identical(sets, list(one = "A", two = c("C", "D"), none = character()))
})

test_that("a fit, a cross-validation and a network score renamed data as before", {
  withr::local_seed(1L)
  objects <- without_advice(list(
    small_fit(versioned, lambda = 0.1),
    cv.rbmnet(versioned, nhidden = 1:2, lambda = c(0.2, 0.1), nfolds = 2),
    dbnet(versioned, x[, 1L] > 6.5, layers = 2)
  ))
  for (object in objects) {
    renamed <- without_advice(map_features(object, map = dictionary))
    expect_identical(predict(renamed, x), predict(object, versioned))
    expect_true(all(signatures(renamed)$feature %in% colnames(x)))
  }
  cv <- without_advice(map_features(objects[[2L]], map = dictionary))
  for (nhidden in 1:2) expect_identical(rownames(coef(cv, nhidden = nhidden))[-1L], colnames(x))

  both <- without_advice(small_fit(list(rna = versioned, mut = two_cause_calls()), lambda = 0.1))
  partial <- replace(dictionary, 2L, "g1")[-3L]
  said <- paste(capture_messages(renamed <- map_features(both, map = partial)), collapse = "")
  expect_match(said, "kept their names: ENSG00000000003.3. Left as they are: mut.*names g1")
  expect_identical(rownames(coef(renamed))[c(2:4, 16L)],
                   c("rna:g1", "rna:g1.1", "rna:ENSG00000000003.3", "mut:m1"))
  expect_identical(unname(last_weights(renamed)), unname(last_weights(both)))
})

test_that("the human annotation package knows each kind of identifier", {
  skip_on_cran()
  skip_if_not_installed("org.Hs.eg.db")
  given <- c("ENSG00000141510.16", "1956", "OLD|4609", "HLA.A", "MLL2_NOT", "WHSC1L1")
  found <- without_advice(map_features(matrix(1:6 / 2, 1L, dimnames = list("s", given))))
  expect_identical(found[1L, ], c(TP53 = 0.5, EGFR = 1, MYC = 1.5, "HLA-A" = 2, NSD3 = 3))
  expect_identical(without_advice(map_features(list(a = 7157), "ensembl")),
                   list(a = "ENSG00000141510"))
  expect_refusal(map_features(list(a = 7157), "HUGO"), "`to` must be one of")
})
