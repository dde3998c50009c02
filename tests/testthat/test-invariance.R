link_of <- function(fit, x) unname(predict(fit, x, s = 0.03))

for (family in c("gaussian", "binomial")) {
  x <- caused_data(family, p = 9L)

  test_that(paste("integer weights equal repeated rows:", family), {
    times <- rep_len(c(1L, 3L, 2L), nrow(x))
    repeated <- unname(x[rep(seq_len(nrow(x)), times), ])
    expect_equal(link_of(tight_fit(unname(x), weights = times), unname(x)),
                 link_of(tight_fit(repeated), unname(x)), tolerance = 1e-4)
  })

  test_that(paste("storage and column order do not matter:", family), {
    expected <- link_of(tight_fit(x), x)
    sparse <- Matrix::Matrix(x, sparse = TRUE)
    expect_equal(link_of(tight_fit(sparse), x), expected, tolerance = 1e-4)
    expect_equal(link_of(tight_fit(x[, 9:1]), x), expected, tolerance = 1e-4)
  })

  test_that(paste("duplicated features get equal weights:", family), {
    for (alpha in c(1, 0.5)) {
      w <- oracle_parameters(tight_fit(cbind(x, copy = x[, 1L]), alpha = alpha), 0.03)$w
      expect_gt(max(abs(w[1L, ])), 0.1)
      expect_equal(w[10L, ], w[1L, ], tolerance = 1e-4)
    }
  })

  test_that(paste("one and two threads agree bit for bit:", family), {
    wide <- planted_support_data(family, 1L, n = 60L, p = 600L, modules = 2L)$x
    wide[seq(1L, length(wide), by = 997L)] <- NA
    for (nhidden in c(3L, 18L)) {
      fits <- lapply(1:2, function(threads) {
        control <- rbmnet.control("ml", maxit = 15L, threads = threads)
        expecting_advice(rbmnet(wide, nhidden = nhidden, lambda = 0.025, control = control),
                         "converge")
      })
      expect_gt(fits[[1L]]$nunits, nhidden - 3L)
      expect_identical(fits[[1L]]$models, fits[[2L]]$models)
    }
  })

  test_that(paste("a whole path, and where dfmax ends it, ignore the threads:", family), {
    wide <- planted_support_data(family, 1L, n = 60L, p = 600L, modules = 2L)$x
    path <- function(threads, dfmax) {
      control <- rbmnet.control(threads = threads)
      without_advice(rbmnet(wide, nhidden = 3L, nlambda = 8L, dfmax = dfmax, control = control))
    }
    whole <- path(1L, Inf)
    for (kept in c(2L, 6L, 8L)) {
      dfmax <- whole$nfeatures[kept]
      fits <- lapply(c(1L, 2L, 5L), path, dfmax)
      expect_identical(fits[[1L]]$lambda, whole$lambda[cumsum(whole$nfeatures > dfmax) == 0L])
      expect_identical(fits[[2L]]$models, fits[[1L]]$models)
      expect_identical(fits[[3L]]$models, fits[[1L]]$models)
    }
  })

  test_that(paste("the path finds planted modules, and its units keep their meaning:", family), {
    planted <- planted_support_data(family, 1L, n = 150L, p = 500L, modules = 3L, size = 40L)
    fit <- rbmnet(planted$x, nhidden = 3L, nlambda = 15L)
    expect_gt(best_support_f1(fit, planted$support), 0.95)
    expect_true(all(fit$converged))
    expect_identical(fit$df[1L], 0L)
    links <- predict(fit, planted$x)[, , fit$nunits == 3L]
    expect_gt(min(diag(cor(links[, , 1L], links[, , dim(links)[3L]]))), 0.9)
    expect_lt(max(colMeans(links[, , 3L] > 0)), 0.5)
  })

  test_that(paste("a fit ignores R's seed, and the order of rows and columns:", family), {
    wide <- planted_support_data(family, 2L, n = 80L, p = 200L, modules = 3L, size = 20L)$x
    colnames(wide) <- paste0("g", 1:200)
    weights_of <- function(x) last_weights(rbmnet(x, nhidden = 5L, lambda = 0.03))[colnames(wide), ]
    withr::local_seed(1L)
    seed <- .Random.seed
    expected <- weights_of(wide)
    expect_identical(.Random.seed, seed)
    expect_true(all(colSums(expected != 0) > 0))
    expect_identical(withr::with_seed(2L, weights_of(wide)), expected)
    shuffled <- weights_of(wide[sample(80L), sample(200L)])
    expect_equal(shuffled[, 1:3], expected[, 1:3], tolerance = 0.02)
    # The other two units fit noise. They start alike, but rounding can put a sample on the other
    # side of one, which is a neighbouring optimum. Another start would give unrelated units.
    expect_gt(min(diag(cor(wide %*% shuffled, wide %*% expected))), 0.8)
  })
}

test_that("a random start and contrastive divergence follow R's seed", {
  x <- caused_data("gaussian")
  for (control in list(list(init = "random"), list(method = "cd", epochs = 5L))) {
    fits <- lapply(c(1L, 1L, 2L), function(seed) {
      withr::with_seed(seed, rbmnet(x, nhidden = 2L, lambda = 0.03, control = control))$models
    })
    expect_identical(fits[[2L]], fits[[1L]])
    expect_false(identical(fits[[3L]], fits[[1L]]))
  }
})

test_that("the gap between near-duplicates shrinks as the L2 term grows", {
  x <- caused_data("binomial", n = 100L, p = 12L)
  x <- cbind(x, near = replace(x[, 1L], 1:8, 1 - x[1:8, 1L]))
  gaps <- vapply(c(0.001, 0.01, 0.04), function(l2) {
    lambda <- 0.005 + l2
    w <- oracle_parameters(tight_fit(x, lambda = lambda, alpha = 0.005 / lambda), lambda)$w
    expect_gt(max(abs(w[1L, ])), 0.5)
    sum(abs(w[1L, ] - w[13L, ]))
  }, 0)
  expect_true(all(diff(gaps) < 0))
})

test_that("a Gaussian feature's units change no hidden prediction", {
  x <- caused_data("gaussian", p = 9L)
  converted <- sweep(x, 2L, 10^(-4:4), "*") + rep(c(-3, 0, 100), each = 3L * nrow(x))
  expect_equal(link_of(tight_fit(converted), converted), link_of(tight_fit(x), x), tolerance = 1e-4)
})

test_that("a threaded fit finishes inside mclapply()", {
  skip_on_os("windows")
  x <- caused_data("gaussian", p = 600L)
  expected <- tight_fit(x, lambda = 0.1)$models
  forked <- parallel::mclapply(1:2, function(job) tight_fit(x, lambda = 0.1)$models, mc.cores = 2L)
  expect_identical(forked, list(expected, expected))
})
