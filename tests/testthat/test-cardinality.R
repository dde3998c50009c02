# The largest error in the means, the log normaliser and the Jacobian product.
worst_chain_error <- function(a, l, least, most, states) {
  limits <- c(min = least, max = most)
  means <- cardinality_marginals(a, limits)
  products <- cardinality_jvp(a, l, limits)
  max(vapply(seq_len(nrow(a)), function(i) {
    truth <- chain_by_enumeration(a[i, ], l[i, ], least, most, states)
    max(abs(c(means[i, ] - truth$means, attr(means, "log.normalizer")[i] - truth$log.normalizer,
              products[i, ] - truth$product)))
  }, 0))
}

for (kernels in instruction_sets) {
  test_that(paste("the chain equals enumeration for every limit, on", kernels, "kernels"), {
    withr::local_options(rbmnet.kernels = kernels)
    set.seed(1)
    worst <- 0
    for (units in 1:12) {
      states <- all_binary_states(units)
      a <- matrix(rnorm(3 * units), 3) * c(1, 5, 300) + c(0, 4, -100)
      l <- matrix(rnorm(3 * units), 3)
      for (most in seq_len(units)) for (least in 0:most) {
        worst <- max(worst, worst_chain_error(a, l, least, most, states))
      }
    }
    expect_lt(worst, 1e-10)
  })
}

for (kernels in instruction_sets) {
  test_that(paste("draws have the exact frequencies, on", kernels, "kernels"), {
    withr::local_options(rbmnet.kernels = kernels)
    set.seed(2)
    a <- c(1, -0.5, 0.3, 2, -1, 0)
    for (limits in list(c(0, 2), c(1, 1), c(2, 4), c(5, 6), c(0, 6))) {
      shifted <- a + if (limits[1] == limits[2]) 1e4 else 0
      truth <- chain_by_enumeration(shifted, a, limits[1], limits[2], all_binary_states(6))
      draws <- cardinality_sample(matrix(shifted, 20000, 6, byrow = TRUE),
                                  c(min = limits[1], max = limits[2]))
      found <- match(draws %*% 2^(0:5), truth$states %*% 2^(0:5))
      expect_false(anyNA(found))
      expect_gt(chisq.test(tabulate(found, length(truth$p)), p = truth$p)$p.value, 1e-3)
    }
  })
}

for (kernels in instruction_sets) {
  test_that(paste("long chains and huge inputs stay accurate, on", kernels, "kernels"), {
    withr::local_options(rbmnet.kernels = kernels)
    set.seed(3)
    for (shape in list(c(2000, 0, 200), c(600, 300, 310), c(700, 1, 699), c(229, 0, 3))) {
      units <- shape[1]
      limits <- c(min = shape[2], max = shape[3])
      a <- rbind(0, 1e4, -1e4, rnorm(units), sort(rnorm(units, 3, 40)), runif(units, -1e4, 1e4),
                 rep(c(2, 0), c(200, units - 200)), sample(c(-1e4, 1e4), units, replace = TRUE))
      means <- cardinality_marginals(a, limits)
      expect_true(all(means >= 0 & means <= 1))
      expect_true(all(rowSums(means) > shape[2] - 1e-9 & rowSums(means) < shape[3] + 1e-9))
      expect_true(all(rowSums(cardinality_sample(a, limits)) %in% shape[2]:shape[3]))
      for (i in seq_len(nrow(a))) {
        truth <- chain_in_log_space(a[i, ], shape[2], shape[3])
        kept <- truth$log.means > -199
        expect_lt(max(0, abs(log(means[i, kept]) - truth$log.means[kept])), 1e-6)
        expect_lt(max(0, means[i, !kept]), exp(-198))
        expect_equal(attr(means, "log.normalizer")[i], truth$log.normalizer, tolerance = 1e-12)
      }
      l <- matrix(rnorm(length(a)), nrow(a))
      gap <- cardinality_jvp(a, l, limits) - cardinality_jvp(a, l, limits, "difference")
      expect_lt(max(abs(gap)), 1e-6)
    }
  })
}

test_that("draws from a long chain have the exact means", {
  set.seed(4)
  a <- rnorm(300)
  means <- drop(cardinality_marginals(a, 30))
  found <- colMeans(cardinality_sample(matrix(a, 4000, 300, byrow = TRUE), 30))
  expect_lt(max(abs(found - means) / sqrt(means * (1 - means) / 4000)), 4.5)
})

test_that("ties share the limit equally at any size", {
  for (size in c(-1e99, -1e17, 1e17, 1e99)) {
    expect_equal(c(cardinality_marginals(rep(size, 5), c(min = 2, max = 2))), rep(0.4, 5))
  }
})

test_that("a limit of every unit is the plain layer", {
  set.seed(5)
  a <- matrix(rnorm(35, sd = 4), 5)
  means <- cardinality_marginals(a, 7)
  expect_equal(c(means), plogis(c(a)), tolerance = 1e-13)
  expect_equal(attr(means, "log.normalizer"), rowSums(log1p(exp(a))), tolerance = 1e-13)
  expect_identical(cardinality_marginals(a, NULL), means)
})

test_that("a sample's answer depends on neither the threads nor the other samples", {
  set.seed(6)
  a <- matrix(rnorm(301 * 40, sd = 10), 301)
  answers <- function(threads, rows = 1:301) {
    withr::local_options(rbmnet.threads = threads)
    set.seed(7)
    list(cardinality_marginals(a[rows, ], 4)[, ], cardinality_jvp(a[rows, ], -a[rows, ], 4),
         cardinality_sample(a[rows, ], 4))
  }
  expect_identical(answers(1), answers(2))
  expect_identical(answers(1, 301:1)[1:2], lapply(answers(1)[1:2], function(m) m[301:1, ]))
})

test_that("shapes and names are kept", {
  expect_identical(dimnames(cardinality_sample(c(u = 1L, v = 2L), 1)), list(NULL, c("u", "v")))
  expect_identical(dim(cardinality_marginals(matrix(0, 0, 3), 1)), c(0L, 3L))
  expect_identical(c(cardinality_jvp(1:3, numeric(3), 1, "difference")), numeric(3))
  expect_identical(check_cardinality(c(max = 3, min = 1), 5), c(min = 1L, max = 3L))
  expect_identical(check_cardinality(c(min = 2), 5), c(min = 2L, max = 5L))
})

test_that("bad limits and inputs are clear errors", {
  refused <- function(call, text) expect_error(call, text, class = "rbmnet_error", fixed = TRUE)
  refused(cardinality_marginals(1:3, 4), "cannot exceed the 3 hidden units")
  refused(cardinality_marginals(1:3, 0), "at least 1")
  refused(cardinality_marginals(1:3, 1.5), "whole number")
  refused(cardinality_marginals(1:3, c(1, 2)), "named range")
  refused(cardinality_marginals(1:3, c(min = 3, max = 2)), "cannot exceed its `max`")
  refused(cardinality_sample(c(1, NaN, Inf), 1), "NaN at [1, 2], Inf at [1, 3]")
  refused(cardinality_sample("a", 1), "numeric matrix")
  refused(cardinality_jvp(1:3, 1:2, 1), "shape of `a`")
  refused(cardinality_jvp(1:3, 1:3, 1, "forward"), "must be one of")
})

test_that("odd shapes and values give a valid result or a classed error", {
  set.seed(8)
  values <- c(0, 1, -1, 1e-300, 745, -745, 1e15, -1e15, 9e99, -9e99)
  odd_limits <- list(NULL, NA, -1, Inf, "2", TRUE, list(1), numeric(0), c(k = 1), c(min = NA))
  for (trial in 1:300) {
    units <- sample(c(1:9, 240), 1)
    a <- matrix(sample(values, units * sample(5, 1), replace = TRUE), ncol = units)
    ends <- sort(sample(0:units, 2, replace = TRUE))
    limits <- if (trial %% 10 == 0) sample(odd_limits, 1)[[1]] else c(min = ends[1], max = ends[2])
    means <- tryCatch(cardinality_marginals(a, limits), rbmnet_error = function(e) NULL)
    if (is.null(means)) next
    ends <- check_cardinality(limits, units)
    counts <- c(rowSums(means), rowSums(cardinality_sample(a, limits)))
    expect_true(all(means >= 0, means <= 1, counts > ends[1] - 1e-9, counts < ends[2] + 1e-9,
                    is.finite(attr(means, "log.normalizer")),
                    is.finite(cardinality_jvp(a, a, limits))))
  }
})

test_that("marginals that are computed in pieces show a bar, and are the same", {
  withr::local_seed(1L)
  a <- matrix(rnorm(70L), 10L)
  expect_output(pieces <- marginals_in_pieces(a, c(min = 0L, max = 3L), 4), "100%")
  expect_equal(pieces, cardinality_marginals(a, 3L), tolerance = 1e-14)
})
