test_that("units are paired at the greatest total similarity, whatever the shape", {
  withr::local_seed(1L)
  orders <- as.matrix(expand.grid(rep(list(1:5), 5L)))
  orders <- orders[apply(orders, 1L, anyDuplicated) == 0L, ]
  for (columns in rep(3:5, 10L)) {
    similarity <- matrix(round(runif(4L * columns), one_of(0L, 1L, 8L)), 4L)
    total <- function(to) {
      sum(similarity[cbind(1:4, replace(to, to > columns, NA))], na.rm = TRUE)
    }
    found <- best_pairs(similarity)
    expect_identical(length(unique(stats::na.omit(found))), min(4L, columns))
    expect_equal(total(found), max(apply(orders[, 1:4], 1L, total)))
  }
  expect_identical(best_pairs(matrix(0, 2L, 0L)), c(NA_integer_, NA_integer_))
})
