cohort <- function(seed) {
  x <- two_cause_data(n = 80L, p = 120L, seed = seed)
  x[, 2:3] <- -x[, 2:3]
  x
}
x <- cohort(1L)
other <- cohort(2L)
fit <- small_fit(x, lambda = 0.15)
weights <- last_weights(fit)

signed_mean <- function(values, weights) {
  signed <- cor(values, use = "pairwise.complete.obs") * tcrossprod(sign(weights))
  mean(signed[upper.tri(signed)])
}

test_that("counts, coverage and coherence are what their definitions give", {
  partial <- other[, -c(1L, 8L)]
  partial[, "g4"] <- NA
  partial[, "g9"] <- 1
  found <- validate_units(fit, partial)
  expect_named(found, c("unit", "nfeatures", "nmeasured", "coverage", "coherence", "p.value",
                        "p.adjusted"))
  is_measured <- !colnames(x) %in% c("g1", "g4", "g8")
  size <- abs(weights) * apply(x, 2L, sd)
  expect_equal(found$nfeatures, unname(colSums(size > 0)))
  expect_equal(found$nmeasured, unname(colSums(size[is_measured, ] > 0)))
  expect_equal(found$coverage, unname(colSums(size[is_measured, ]) / colSums(size)))
  for (unit in 1:2) {
    own <- weights[, unit] != 0 & is_measured & colnames(x) != "g9"
    expect_equal(found$coherence[unit], signed_mean(other[, own], weights[own, unit]))
  }
  expect_true(all(found$p.value < 0.002))
  expect_identical(found$p.adjusted, p.adjust(found$p.value, "BH"))
  expect_identical(validate_units(fit, other, n = 3)$nfeatures, c(3L, 3L))
})

test_that("the result does not depend on scale, order, storage, spelling or the random state", {
  withr::local_seed(3L, .rng_kind = "L'Ecuyer-CMRG")
  weak <- other + rnorm(length(other), sd = 6)
  state <- .Random.seed
  expected <- validate_units(fit, weak, nperm = 199)
  expect_identical(.Random.seed, state)
  expect_identical(RNGkind()[1L], "L'Ecuyer-CMRG")
  stretched <- t(t(weak) * runif(120L, 0.01, 50) + rnorm(120L, sd = 1000))
  capitals <- `colnames<-`(weak, toupper(colnames(x)))
  for (form in list(stretched, weak[80:1, 120:1], as_dgc(weak), capitals)) {
    expect_equal(suppressMessages(validate_units(fit, form, nperm = 199)), expected)
  }
  expect_equal(validate_units(fit, 2^(other + 15), nperm = 9)$coherence,
               validate_units(fit, other, nperm = 9)$coherence, tolerance = 0.05)
  raw <- validate_units(fit, 2^other, nperm = 9, transformed = TRUE)
  own <- weights[, 1L] != 0
  expect_equal(raw$coherence[1L], signed_mean(2^other[, own], weights[own, 1L]))
  rm(".Random.seed", envir = globalenv())
  validate_units(fit, other, nperm = 9)
  expect_false(exists(".Random.seed", globalenv()))
})

test_that("missing cells do not shrink the coherence", {
  withr::local_seed(1L)
  holed <- replace(other, runif(length(other)) < 0.3, NA)
  found <- validate_units(fit, holed, nperm = 99)
  own <- weights[, 1L] != 0
  expect_equal(found$coherence[1L], signed_mean(holed[, own], weights[own, 1L]), tolerance = 0.03)
  expect_equal(validate_units(fit, as_dgc(holed), nperm = 99), found)
})

test_that("p-values are uniform when the names are permuted, however the features correlate", {
  withr::local_seed(1L)
  shared <- other + outer(rnorm(80L), runif(120L, 0, 2))
  shared[runif(length(shared)) < 0.05] <- NA
  p <- replicate(150L, {
    validate_units(fit, `colnames<-`(shared, sample(colnames(x))), nperm = 39)$p.value
  })
  for (unit in 1:2) {
    expect_gt(ks.test(p[unit, ] - runif(150L) / 40, "punif")$p.value, 0.001)
  }
})

test_that("a unit that is dead or was not measured has no test", {
  own <- weights[, 1L] != 0
  found <- validate_units(fit, other[, !own], nperm = 99)
  expect_identical(unlist(found[1L, 3:7], use.names = FALSE), c(0, 0, NA, NA, NA))
  expect_identical(found$p.adjusted[2L], found$p.value[2L])
  spare <- without_advice(small_fit(x, nhidden = 4L, lambda = 0.15))
  found <- validate_units(spare, other, nperm = 9)
  expect_true(anyNA(found$coverage))
  expect_identical(is.na(found$coverage), unname(colSums(last_weights(spare) != 0) == 0))
  expect_message(validate_units(fit, other[, own], nperm = 9), "little power")
  expect_refusal(validate_units(fit, other[1:2, ]), "3 samples")
  expect_refusal(validate_units(fit), "`newx` is needed")
  expect_refusal(validate_units(fit, t(other)), "Transpose")
  expect_refusal(validate_units(fit, other, nperm = 0), "`nperm`")
})

test_that("blocks are joined by sample, and one may be lacking", {
  calls <- function(seed) (cohort(seed) > 6.5) + 0
  both <- without_advice(small_fit(list(rna = x, mut = calls(3L)), lambda = 0.1))
  own <- last_weights(both)[, 1L]
  new <- list(mut = as_dgc(calls(4L))[80:1, ], rna = other)
  found <- without_advice(validate_units(both, new, nperm = 99))
  values <- cbind(other, calls(4L))
  used <- own != 0 & apply(values, 2L, sd) > 0
  expect_equal(found$coherence[1L], signed_mean(values[, used], own[used]))
  alone <- without_advice(validate_units(both, new["rna"], nperm = 99))
  expect_identical(alone$nmeasured[1L], sum(own[1:120] != 0))
})
