random_layers <- function(sizes, limits) {
  lapply(seq_along(limits), function(depth) {
    list(weights = matrix(rnorm(sizes[depth] * sizes[depth + 1L]), sizes[depth]),
         bias = rnorm(sizes[depth + 1L]), cardinality = limits[[depth]], linear = 0L)
  })
}

network_input <- function(x, weights = rep(1, nrow(x)), center = 0, scale = 1) {
  list(blocks = list(list(x = x, family = "gaussian", has.offset = FALSE)), weights = weights,
       offset = numeric(0), center = rep_len(center, ncol(x)), scale = rep_len(scale, ncol(x)))
}

random_response <- function(family, n) {
  targets <- switch(family, gaussian = cbind(rnorm(n)),
                    multinomial = diag(3)[sample(3, n, replace = TRUE), ],
                    cbind(as.double(runif(n) < 0.6)))
  list(family = family, targets = targets, times = as.double(sample(0:4, n, replace = TRUE)),
       strata = as.double(sample(2, n, replace = TRUE)))
}

# The loss of given links, through a network that is the identity.
loss_of_links <- function(links, response, weights) {
  identity <- list(list(weights = diag(ncol(links)), bias = numeric(ncol(links)),
                        cardinality = NULL))
  in_core(core_network_loss(identity, network_input(links, weights), response, TRUE, 1L))
}

test_that("gradients equal finite differences through every layer and response", {
  set.seed(1)
  stacks <- list(list(c(0L, 5L), c(0L, 4L)), list(c(0L, 2L), c(0L, 4L)),
                 list(c(0L, 5L), c(1L, 1L)), list(c(2L, 3L), c(1L, 4L)))
  x <- matrix(rnorm(14 * 3) * rbinom(14 * 3, 1, 0.7), 14)
  x[c(2, 20)] <- NA
  for (family in c("gaussian", "binomial", "multinomial", "cox")) for (limits in stacks) {
    response <- random_response(family, 14)
    layers <- random_layers(c(3, 5, 4, ncol(response$targets)), c(limits, list(NULL)))
    data <- network_input(x, runif(14, 0.5, 2), rnorm(3), runif(3, 0.5, 2))
    loss <- function(layers, exact = TRUE) {
      in_core(core_network_loss(layers, data, response, exact, 2L))
    }
    moved <- function(depth, part, at, step) {
      layers[[depth]][[part]][at] <- layers[[depth]][[part]][at] + step
      loss(layers)$value
    }
    differences <- NULL
    for (depth in 1:3) for (part in c("weights", "bias")) {
      differences <- c(differences, vapply(seq_along(layers[[depth]][[part]]), function(at) {
        (moved(depth, part, at, 1e-5) - moved(depth, part, at, -1e-5)) / 2e-5
      }, 0))
    }
    expect_lt(max(abs(unlist(loss(layers)$gradient) - differences)), 1e-8)
    expect_lt(max(abs(unlist(loss(layers, FALSE)$gradient) - differences)), 1e-8)
    data$blocks[[1]]$x <- methods::as(x, "CsparseMatrix")
    expect_lt(max(abs(unlist(loss(layers)$gradient) - differences)), 1e-8)
  }
})

test_that("the losses are R's own log-likelihoods", {
  set.seed(2)
  w <- runif(30)
  links <- matrix(rnorm(90, sd = 3), 30)
  one <- links[, 1, drop = FALSE]
  y <- random_response("gaussian", 30)
  expect_equal(loss_of_links(one, y, w)$value,
               -weighted.mean(dnorm(y$targets, one, log = TRUE), w) - log(2 * pi) / 2)
  y <- random_response("binomial", 30)
  expect_equal(loss_of_links(one, y, w)$value,
               -weighted.mean(dbinom(y$targets, 1, plogis(one), log = TRUE), w))
  y <- random_response("multinomial", 30)
  expect_equal(loss_of_links(links + 1e3, y, w)$value,
               -weighted.mean(log(rowSums(y$targets * exp(links)) / rowSums(exp(links))), w))
})

test_that("the Cox partial likelihood is the survival package's, with ties and strata", {
  skip_if_not_installed("survival")
  set.seed(3)
  for (w in list(rep(1, 40), runif(40, 0.2, 3))) {
    y <- random_response("cox", 40)
    link <- rnorm(40, sd = 2)
    strata <- survival::strata
    oracle <- survival::coxph(survival::Surv(y$times, y$targets[, 1]) ~ link + strata(y$strata),
                              weights = w, init = 1, iter.max = 0)
    expect_equal(-sum(w) * loss_of_links(cbind(link), y, w)$value, oracle$loglik[1],
                 tolerance = 1e-12)
    expect_true(all(is.finite(unlist(loss_of_links(cbind(1e4 * link), y, w)))))
  }
})
