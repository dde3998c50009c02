skip_if_not_installed("survival")

# Each column of `scores` is one draw of a unit's score.
tests_of <- function(scores, values, design = matrix(0, NROW(values), 0L)) {
  scores <- cbind(scores)
  colnames(scores) <- seq_len(ncol(scores))
  test <- test_name(values, ncol(design) > 0L)
  expecting_advice(run_tests(scores, values, list(design = design), test, "y"), "may be infinite")
}

with_events <- function(n, events) {
  survival::Surv(rexp(n), sample(rep(1:0, c(events, n - events))))
}

# A valid test exceeds this number of findings once in 10,000 times.
expect_valid <- function(p, level) {
  expect_lte(sum(p <= level), qbinom(1 - 1e-4, length(p), level))
}

test_that("p-values are uniform under the null, also beside a strong confounder", {
  withr::local_seed(1L)
  n <- 120L
  for (strength in 0:1) {
    z <- rnorm(n)
    design <- cbind(z, rep(0:1, n / 2))[, seq_len(2L * strength), drop = FALSE]
    liability <- 2 * strength * z + rnorm(n)
    for (values in list(liability, factor(liability > 0), cut(rank(liability), 4L),
                        survival::Surv(rexp(n, exp(strength * z)), rbinom(n, 1L, 0.7)))) {
      p <- tests_of(matrix(rnorm(n * 200L), n) + 2 * strength * z, values, design)$p.value
      expect_gt(suppressWarnings(ks.test(p, "punif"))$p.value, 1e-3)
    }
  }
})

test_that("few samples, few events, rare groups, ties and heavy tails give no false findings", {
  withr::local_seed(1L)
  for (n in c(7L, 60L)) {
    scores <- cbind(matrix(rlnorm(n * 100L, 0, 1.5), n),
                    replicate(100L, sample(rep(0:1, c(n - 3L, 3L)))))
    variables <- list(rlnorm(n, 0, 1.5), factor(seq_len(n) <= 2L),
                      factor(pmin(seq_len(n) %/% 2L, 2L)), with_events(n, 3L))
    for (terms in 0:1) {
      p <- lapply(variables, function(values) {
        tests_of(scores, values, matrix(rnorm(n * terms), n))$p.value
      })
      for (own in p) expect_valid(own, 0.05)
      expect_valid(unlist(p), 0.01)
      expect_valid(unlist(p), 0.001)
    }
  }
})

test_that("a score and a variable that both vary mainly in one batch are no finding", {
  withr::local_seed(1L)
  n <- 200L
  batch <- gl(5L, n / 5L)
  spread <- ifelse(batch == "1", 5, 1)
  scores <- matrix(rnorm(n * 150L), n) * spread
  for (values in list(rnorm(n) * spread, factor(batch == "1" & runif(n) < 0.5),
                      factor(ifelse(batch == "1", sample(3L, n, TRUE), 1L)))) {
    expect_gt(mean(vapply(1:50, function(k) anova(lm(scores[, k] ~ batch + values))[2L, 5L], 1) <
                     0.05), 0.15)
    expect_valid(tests_of(scores, values, term_columns(batch))$p.value, 0.05)
  }
})

test_that("small samples get the exact test, and no p-value is 0", {
  withr::local_seed(1L)
  expect_equal(tests_of(1:4, 1:4)$p.value, 2 / 24)
  score <- rnorm(14L)
  other <- rnorm(8L)
  expect_equal(tests_of(score[1:8], other)$p.value,
               cor.test(score[1:8], other, method = "spearman")$p.value)
  groups <- factor(1:14 > 5L)
  expect_equal(tests_of(score, groups)$p.value, wilcox.test(score ~ groups)$p.value)
  # Two of four carriers in a group of five, among 200: the normal approximation gives 1e-9.
  carriers <- as.double(1:200 %in% c(1:2, 199:200))
  exact <- phyper(1L, 5L, 195L, 4L, lower.tail = FALSE)
  expect_equal(log(tests_of(carriers, factor(1:200 <= 5L))$p.value), log(exact), tolerance = 0.1)
  for (n in c(12L, 40L, 2000L)) {
    for (design in list(matrix(0, n, 0L), cbind(rnorm(n)))) {
      p <- tests_of(seq_len(n), as.double(seq_len(n)), design)$p.value
      expect_true(p > 0 && p <= 1e-4)
    }
  }
})

test_that("a strong finding in a rare group is not held back by the number of permutations", {
  carriers <- as.double(1:170 %in% 3:16)
  p <- tests_of(carriers, factor(1:170 <= 14L))$p.value
  expect_gt(p, phyper(11L, 14L, 156L, 14L, lower.tail = FALSE))
  expect_lt(p, 1e-8)
})

test_that("permutations use none of the user's random numbers, nor the order of the samples", {
  withr::local_seed(1L)
  score <- rnorm(20L)
  values <- score + rnorm(20L, sd = 2)
  before <- .Random.seed
  expected <- tests_of(score, values)
  expect_identical(.Random.seed, before)
  withr::local_seed(2L, .rng_kind = "L'Ecuyer-CMRG")
  expect_equal(tests_of(rev(score), rev(values)), expected)
  expect_identical(RNGkind()[1L], "L'Ecuyer-CMRG")
})

test_that("the intervals of rank effects and of shares cover the truth", {
  withr::local_seed(1L)
  n <- 90L
  noise <- function() matrix(rnorm(n * 300L), n)
  expect_covers <- function(found, truth) {
    expect_valid(ifelse(found$conf.low <= truth & truth <= found$conf.high, 1, 0), 0.05)
    expect_true(all(found$conf.low <= found$effect & found$effect <= found$conf.high))
    expect_lt(mean(found$conf.high - found$conf.low), 6 * sd(found$effect))
  }
  normal <- qnorm(ppoints(n))
  expect_covers(tests_of(noise() + normal, normal), 6 / pi * asin(sqrt(0.5) / 2))
  expect_covers(tests_of(noise() + (1:n > 30L), factor(1:n > 30L)), 2 * pnorm(sqrt(0.5)) - 1)
  groups <- gl(3L, n / 3L)
  expect_covers(tests_of(noise() + as.integer(groups), groups, cbind(rnorm(n))), 0.4)
})
