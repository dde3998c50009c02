x <- two_cause_data()
fit <- small_fit(x, lambda = c(1, 0.1, 0.02))

test_that("a path names the features of the causes, on any axis", {
  local_null_device()
  for (xvar in c("lambda", "norm", "dev")) {
    expect_setequal(plot(fit, xvar)$feature, paste0("g", 1:12))
  }
  expect_identical(plot(fit, units = "H2", n = 3, main = "Title")$unit, rep("H2", 3L))
  expect_identical(nrow(plot(fit, label = FALSE)), 0L)
  expect_silent(plot(small_fit(x, lambda = c(0.1, 0))))
  expect_silent(plot(small_fit(x, lambda = 0.1)))
})

test_that("the other views draw what the methods report", {
  local_null_device()
  expect_equal(plot(fit, type = "genes", s = 0.1, n = 4), signatures(fit, 0.1, n = 4))
  link <- predict(fit, x, 0.02)
  expect_identical(plot(fit, type = "units", newx = x, units = 2:1), link[, 2:1])
  groups <- setNames(rep(c("b", "a", NA), 20L), rownames(x))
  drawn <- plot(fit, type = "heatmap", newx = x, annotation = rev(groups))
  expect_identical(drawn, link[rownames(drawn), ])
  expect_identical(unname(groups[rownames(drawn)]), rep(c("a", "b", NA), each = 20L))
  activity <- plot(fit, type = "activity")
  expect_equal(unname(activity$units.on), tabulate(rowSums(link > 0) + 1L, 3L))
  expect_equal(plot(fit, type = "activity", newx = x), activity, tolerance = 1e-4)
})

test_that("every view copes with a null model and any annotation, and restores the device", {
  local_null_device()
  settings <- c("mar", "mfrow", "cex", "lwd")
  before <- par(settings)
  for (s in c(1, 0.02)) {
    for (type in c("activity", "genes")) expect_silent(plot(fit, type = type, s = s, lwd = 2))
    for (annotation in list(NULL, x[, 1L], rownames(x), x[, 1L] > 6, rep("one", 60L))) {
      for (type in c("heatmap", "units")) {
        expect_silent(plot(fit, type = type, s = s, newx = x, annotation = annotation, cex = 0.9))
      }
    }
  }
  expect_identical(par(settings), before)
})

test_that("arguments that a view cannot use are refused", {
  local_null_device()
  expect_refusal(plot(fit, xvr = "dev"), "Did you mean `xvar`")
  expect_refusal(plot(fit, s = 0.1), "not s")
  expect_refusal(plot(fit, type = "heatmap"), "`newx` is needed")
  expect_refusal(plot(fit, type = "units", newx = x, units = 1), "two `units`")
  expect_refusal(plot(fit, type = "genes", units = 3), "H1 to H2")
  expect_refusal(plot(fit, type = "units", newx = x, annotation = 1:3), "60 samples")
})

test_that("annotations are read as clinical columns are", {
  groups <- function(values) check_annotation(values, training_input(fit, x))[[1L]]
  expect_identical(levels(groups(rep(c("I", "II", "[Not Available]"), 20L))),
                   c("I", "II", "(unknown)"))
  expect_identical(as.integer(groups(c(30:88, ">89"))), rep(1:4, each = 15L))
  dates <- groups(as.character(as.Date("2020-01-01") + 0:59))
  expect_identical(as.integer(dates), rep(1:4, each = 15L))
  expect_identical(levels(dates)[4L], "to 2020-02-29")
})
