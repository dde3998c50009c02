test_that("odd shapes and options give a valid result or a refusal", {
  local_null_device()
  completed <- 0L
  for (seed in 1:40) {
    withr::local_seed(seed)
    n <- one_of(2L, 4L, 9L, 25L, 25L)
    x <- one_of(odd_block(n), odd_block(n), list(a = odd_block(n), b = odd_block(n)))
    extras <- list(alpha = c(0, 1), nhidden = c(1, 3), foldid = sample(3L, n, TRUE), keep = TRUE,
                   type.measure = one_of("deviance", "mse"), likelihood = "ais")
    extras <- extras[runif(length(extras)) < 0.3]
    options <- c(replace(odd_options(n), names(extras), extras), nfolds = one_of(2L, 3L))
    # The options allow only 30 iterations.
    cv <- unless_refused(expecting_advice(do.call(cv.rbmnet, c(list(x), options)), "converge"))
    if (is.null(cv)) next
    expect_true(all(is.finite(c(as.matrix(cv$grid), as.matrix(coef(cv))))))
    expect_true(cv$lambda.1se >= cv$lambda.min && cv$lambda.min %in% cv$rbmnet.fit$lambda)
    expect_output(print(cv), "1se")
    expect_s3_class(unless_refused(plot(cv)), "data.frame")
    expect_s3_class(unless_refused(plot(cv, type = "surface")), "data.frame")

    count <- one_of(1L, 3L)
    stable <- unless_refused(expecting_advice(stability.rbmnet(cv, x, NULL, count), "converge"))
    if (is.null(stable)) next
    shares <- c(stable$features$frequency, stable$similarity[, stable$units$nfeatures > 0L])
    expect_true(all(shares >= 0 & shares <= 1))
    expect_true(all(stable$features$unit.frequency <= stable$features$frequency))
    expect_output(unless_refused(plot(print(stable))), "Stability")
    completed <- completed + 1L
  }
  expect_gt(completed, 15L)
})
