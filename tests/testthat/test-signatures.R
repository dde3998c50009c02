x <- two_cause_data()
x[, 2L] <- -100 * x[, 2L]
fit <- small_fit(x)

read_sets <- function(file) {
  fields <- strsplit(readLines(file, encoding = "UTF-8"), "\t", fixed = TRUE)
  setNames(lapply(fields, `[`, -(1:2)), vapply(fields, `[`, "", 1L))
}

test_that("signatures list the non-zero weights by standardised size", {
  table <- signatures(fit, 0.02)
  expect_named(table, c("unit", "block", "feature", "weight", "std.weight", "rank"))
  expect_identical(nrow(table), fit$df[3L])
  expect_identical(table$weight, last_weights(fit)[cbind(table$feature, table$unit)])
  expect_equal(table$std.weight,
               table$weight * unname(apply(x, 2L, sd)[table$feature]) * sqrt(59 / 60))
  expect_equal(table$rank, ave(-abs(table$std.weight), table$unit, FUN = rank))
  expect_equal(signatures(fit, 0.02, n = 3), table[table$rank <= 3L, ], ignore_attr = "row.names")
  expect_identical(nrow(signatures(without_advice(small_fit(x, lambda = 1e6)))), 0L)
  expect_refusal(signatures(fit), "one value of `s`")
  expect_refusal(signatures(fit, 0.02, n = 0), "`n`")
})

test_that("gene sets are split by unit, block and sign, with bare symbols", {
  file <- withr::local_tempfile()
  both <- small_fit(list(rna = x, mut = two_cause_calls()))
  expect_identical(write_gmt(both, file, s = 0.05), file)
  table <- signatures(both, 0.05)
  expected <- split(table$feature,
                    paste(table$unit, table$block, ifelse(table$weight > 0, "UP", "DN"), sep = "_"))
  expect_mapequal(read_sets(file), expected)
  write_gmt(signatures(fit, 0.05, n = 1), file)
  expect_match(names(read_sets(file)), "^H[12]_(UP|DN)$")
  expect_refusal(write_gmt(table, file, n = 2), "as it is")
  expect_refusal(write_gmt(table[-1L], file), "signatures\\(\\)")
})

test_that("no name can break a GMT file or run as a formula", {
  file <- withr::local_tempfile()
  colnames(x)[1:4] <- c("a\tb", "c\r\nd", "=SUM(1)", "TGF\u03b2")
  expect_advice(write_gmt(small_fit(x), file, s = 0.05), "were changed")
  sets <- read_sets(file)
  expect_match(names(sets), "^H[12]_(UP|DN)$")
  expect_true(all(c("a_b", "c__d", "'=SUM(1)", "TGF\u03b2") %in% unlist(sets)))
})

test_that("a failed export leaves the old file, and nothing else", {
  folder <- withr::local_tempdir()
  file <- file.path(folder, "sets.gmt")
  writeLines("old", file)
  expect_refusal(write_gmt(without_advice(small_fit(x, lambda = 1e6)), file), "no gene sets")
  expect_refusal(write_gmt(fit, file.path(folder, "absent", "sets.gmt"), 0.05), "folder")
  expect_refusal(write_gmt(fit, file.path(folder, strrep("a", 300L)), 0.05), "Could not write")
  expect_refusal(write_gmt(fit, s = 0.05), "`file`")
  expect_identical(readLines(file), "old")
  expect_identical(list.files(folder, all.files = TRUE, no.. = TRUE), "sets.gmt")
})

test_that("tidy() and glance() have broom's columns", {
  table <- tidy(fit)
  expect_named(table, c("term", "unit", "step", "estimate", "lambda", "dev.ratio"))
  last <- table[table$step == 3L, ]
  expect_identical(last$estimate, as.matrix(coef(fit, 0.02))[cbind(last$term, last$unit)])
  expect_identical(nrow(last), fit$df[3L] + 2L)
  expect_equal(unique(table$dev.ratio), fit$dev.ratio)
  expect_identical(tidy(fit, 0.07, return_zeros = TRUE)$estimate, as.vector(coef(fit, 0.07)))
  expect_equal(glance(fit), data.frame(nulldev = 60 * 24, npasses = sum(fit$npasses), nobs = 60L))
  expect_refusal(glance(fit, s = 1), "Unknown argument")
})

test_that("summary() counts dead units and examples, and shares out the variance", {
  spare <- without_advice(small_fit(x, nhidden = 4L, lambda = c(10, 0.12)))
  report <- summary(spare)
  is_live <- colSums(last_weights(spare) != 0) > 0
  expect_identical(report$units$dead, unname(!is_live))
  expect_identical(report$path$dead.units, c(4L, sum(!is_live)))
  states <- predict(spare, x, 0.12, "state", drop.dead = TRUE)
  expect_equal(report$dead.examples, mean(rowSums(states) == 0))
  expect_output(print(report), "2 of 4 units dead")
  expect_identical(summary(fit, s = 0.06)$lambda, 0.05)

  # With little shrinkage and independent causes, the units' shares add up to what is explained.
  both <- summary(small_fit(list(rna = x, mut = two_cause_calls()), lambda = 1e-3))
  expect_equal(sum(both$contribution[, "rna"]), both$blocks$dev.ratio[1L], tolerance = 0.05)
  expect_gt(min(both$contribution[, "mut"]), 0.1)
})

test_that("a GMT file has the symbols of features such as TP53|7157", {
  file <- withr::local_tempfile()
  colnames(x)[1:3] <- c("TP53|7157", "?|100130426", "a|b")
  piped <- small_fit(x)
  expected <- c("TP53", "100130426", "a|b")
  expect_true(all(expected %in% unlist(read_sets(write_gmt(piped, file, 0.05)))))
  expect_true(all(expected %in% unlist(read_sets(write_gmt(signatures(piped, 0.05), file)))))
})

test_that("the link can be computed from the CSV file alone", {
  parts <- list(rna = x, mut = two_cause_calls())
  both <- without_advice(small_fit(parts, nhidden = 4L, lambda = 0.15))
  table <- read.csv(write_signatures(both, withr::local_tempfile()))
  expect_named(table, c("unit", "feature", "weight"))
  values <- cbind(1, x, parts$mut)
  colnames(values) <- c("(Intercept)", paste0("rna:", colnames(x)), paste0("mut:m", 1:24))
  link <- sapply(split(table, table$unit), function(own) {
    values[, own$feature, drop = FALSE] %*% own$weight
  })
  expect_equal(link, predict(both, parts), ignore_attr = TRUE, tolerance = 1e-10)
})

test_that("names stay text in the CSV file, and a failure leaves the old one", {
  file <- withr::local_tempfile()
  colnames(x)[1:5] <- c("=SUM(A1)", "-1A", " @a", "b,\"c\"", "d\ne")
  odd <- small_fit(x)
  unitnames(odd) <- c("+one", "TGF\u03b2")
  warnings <- capture_warnings(write_signatures(odd, file, 0.05))
  expect_match(warnings, "were changed")
  table <- read.csv(file, encoding = "UTF-8")
  expect_identical(unique(table$unit), c("'+one", "TGF\u03b2"))
  expect_true(all(c("'=SUM(A1)", "'-1A", "' @a", "b,\"c\"", "d_e") %in% table$feature))
  expect_refusal(write_signatures(without_advice(small_fit(x, lambda = 1e6)), file), "zero")
  expect_refusal(write_signatures(fit, file), "one value of `s`")
  expect_identical(read.csv(file, encoding = "UTF-8"), table)
})

test_that("the CSV file's weights are for transformed values, as a message says", {
  counts <- 2^two_cause_data()
  logged <- small_fit(counts, lambda = 0.05, transform = "log2")
  expect_message(file <- write_signatures(logged, withr::local_tempfile()), "log2")
  own <- subset(read.csv(file), unit == "H1")
  expect_equal(drop(cbind(1, log2(counts + 1)[, own$feature[-1L]]) %*% own$weight),
               predict(logged, counts)[, "H1"])
  expect_equal(fitted(logged, counts) + residuals(logged, counts), log2(counts + 1))
})
