# Samples with a switch in features 1 to 6 and a gradient in 7 to 12.
x <- withr::with_seed(1L, {
  x <- matrix(rnorm(120L * 16L), 120L, dimnames = list(paste0("t", 1:120), paste0("g", 1:16)))
  x[, 1:12] <- x[, 1:12] + cbind(5 * (1:120 %% 3L == 0L), 1.5 * rnorm(120L))[, rep(1:2, each = 6L)]
  x
})
mixed <- small_fit(x, linear = 1, lambda = 0.005)
linear <- small_fit(x, linear = TRUE, lambda = 0.005)

test_that("a linear unit has no activity, is not dead, and gets its share", {
  for (fit in list(mixed, linear)) {
    report <- summary(fit)
    expect_identical(report$units$type, coef(fit, layer = "units")$type)
    expect_identical(is.na(report$units$activity), report$units$type == "linear")
    expect_false(any(report$units$dead))
    expect_equal(sum(report$units$share), fit$dev.ratio)
    alone <- colMeans(cor(x, predict(fit, x, type = "response"))^2)
    expect_equal(report$units$share, unname(alone), tolerance = 0.1)
  }
  expect_output(print(summary(mixed)), "no binary unit on")
  expect_false(grepl("dead examples|activity", capture_output(print(summary(linear)))))
  expect_output(print(mixed), "units \\(1 linear\\);")
  expect_output(print(linear), "units \\(all linear\\);")
})

test_that("plots count only binary units as on, and split a linear one at its median", {
  local_null_device()
  drawn <- plot(mixed, type = "activity", newx = x)
  expect_equal(drawn$units.on[1:3], c(`0` = 80, `1` = 40, `2` = 0))
  expect_equal(drawn, plot(mixed, type = "activity"), tolerance = 0.05)
  expect_named(plot(linear, type = "activity")$variance, c("H1", "H2"))
  expect_setequal(rownames(plot(mixed, type = "heatmap", newx = x)), rownames(x))
  skip_if_not_installed("survival")
  curves <- plot(mixed, type = "survival", newx = x, y = survival::Surv(1:120, rep(1, 120L)))
  expect_mapequal(c(table(curves$group)), c(off = 80L, on = 40L, low = 60L, high = 60L))
})

test_that("a network prints its linear units, and a name reaches the mixed layer above", {
  net <- without_advice(withr::with_seed(1L, dbnet(x, layers = c(2, 1), linear = list(1, FALSE))))
  expect_output(print(net), "1 linear")
  unitnames(net) <- c("switch", "gradient")
  expect_identical(rownames(coef(net$pretrained[[2L]]))[-1L],
                   c("binomial:switch", "gaussian:gradient"))
})

test_that("copies that a cardinality limit keeps are reported", {
  gradient <- withr::with_seed(1L, 3 * rnorm(100L) + matrix(rnorm(3000L), 100L))
  expect_identical(nrow(summary(without_advice(small_fit(gradient, nhidden = 3L)))$copies), 0L)
  fit <- small_fit(gradient, nhidden = 4L, lambda = 0.02, cardinality = 3)
  copies <- summary(fit)$copies
  expect_gt(nrow(copies), 0L)
  links <- predict(fit, gradient, drop.dead = TRUE)
  expect_equal(copies$correlation, cor(links)[cbind(copies$unit, copies$copy.of)], tolerance = 1e-4)
})

test_that("a network whose linear unit learnt from mutations can be read and named", {
  calls <- cbind(hit = 1:120 %% 2L, other = 1:120 %% 7L == 0L)
  rownames(calls) <- rownames(x)
  net <- without_advice(withr::with_seed(1L, {
    dbnet(list(rna = x, mut = calls), calls[, "hit"], layers = 2, linear = TRUE)
  }))
  unitnames(net) <- c("a", "b")
  weights <- coef(net)["mut:hit", ]
  expect_true(any(weights != 0))
  found <- signatures(net)
  found <- found[found$feature == "hit", ]
  expect_equal(setNames(found$weight, found$unit), weights[weights != 0])
  expect_s3_class(without_advice(enrich(net, list(set = "hit"))), "enrich.rbmnet")
  for (method in list(fitted, residuals, augment)) expect_refusal(method(net, x), "not a network")
})

test_that("dead linear units do not draw the advice to set `sparsity`", {
  said <- expect_message(small_fit(x, nhidden = 8L, linear = TRUE, lambda = 0.2), "No lambda uses")
  expect_false(grepl("sparsity", conditionMessage(said)))
})
