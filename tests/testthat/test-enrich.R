x <- two_cause_data(p = 60L)
x[, 2:3] <- -x[, 2:3]
fit <- small_fit(x, lambda = 0.12)
sets <- list(first = paste0("g", 1:6), second = c(paste0("g", c(7:12, 7L, 40L)), "absent"),
             noise = paste0("g", 20:35))

with_feature_names <- function(names) {
  small_fit(`colnames<-`(x, names), lambda = 0.12)
}

test_that("each direction is Fisher's test, with the fit's features as the universe", {
  found <- enrich(fit, sets)
  expect_identical(names(found)[1:7],
                   c("unit", "set", "direction", "size", "overlap", "p.value", "p.adjusted"))
  weights <- last_weights(fit)
  expect_identical(nrow(found), 3L * sum(colSums(weights > 0) > 0, colSums(weights < 0) > 0))
  for (row in split(found, seq_len(nrow(found)))) {
    in_unit <- sign(weights[, row$unit]) == c(up = 1, down = -1)[[row$direction]]
    in_set <- colnames(x) %in% sets[[row$set]]
    expect_equal(row$p.value, fisher.test(in_unit, in_set, alternative = "greater")$p.value)
    expect_identical(c(row$size, row$overlap), c(sum(in_set), sum(in_set & in_unit)))
    expect_equal(row$expected, sum(in_set) * mean(in_unit))
    expect_setequal(strsplit(row$features, ", ")[[1L]], colnames(x)[in_set & in_unit])
  }
  expect_identical(found$p.adjusted, p.adjust(found$p.value, "BH"))
  expect_false(is.unsorted(found$p.value))
  expect_identical(found$set[1L], "second")
  expect_lte(max(enrich(fit, sets, n = 2)$overlap), 2L)
  expect_setequal(enrich(fit, sets, min.size = 7, max.size = 10)$set, "second")
  expect_refusal(enrich(fit, sets, min.size = 50), "Widen")
})

test_that("p-values of random sets are uniform, as far as counts can be", {
  withr::local_seed(1L)
  random <- setNames(replicate(2000L, sample(colnames(x), 20L), simplify = FALSE), 1:2000)
  found <- enrich(small_fit(x, lambda = 0.01), random)
  found <- found[found$unit == "H1" & found$direction == "up", ]
  for (level in unique(found$p.value)) expect_lt(abs(mean(found$p.value <= level) - level), 0.035)
})

test_that("a universe is one block, without the features that could have no weight", {
  x[, 20L] <- 1
  found <- enrich(small_fit(x, lambda = 0.12, exclude = 21:22, penalty.factor = c(g23 = Inf)), sets)
  expect_identical(unique(found$size[found$set == "noise"]), 12L)
  top <- names(sort(-apply(x[, -1L], 2L, sd)))[1:30]
  found <- enrich(small_fit(x, lambda = 0.12, exclude = 1L, ntop = 30), sets)
  expect_identical(unique(found$size[found$set == "noise"]), sum(sets$noise %in% top))
  calls <- `colnames<-`(two_cause_calls(), paste0("g", 1:24))
  found <- enrich(small_fit(list(rna = x, mut = calls), lambda = 0.05), sets)
  noise <- unique(found[found$set == "noise", c("block", "size")])
  expect_mapequal(setNames(noise$size, noise$block), c(rna = 15L, mut = 5L))
})

test_that("identifiers of another kind are matched with a message, or refused with examples", {
  expected <- enrich(fit, sets)$p.value
  piped <- with_feature_names(sprintf("g%d|%d", 1:60, 1:60 * 100000L))
  expect_message(found <- enrich(piped, sets), "by their symbol")
  expect_identical(found$p.value, expected)
  numbers <- lapply(sets, function(set) match(set, colnames(x)) * 1e5)
  expect_message(found <- enrich(piped, numbers), "number after")
  expect_identical(found$p.value, expected)
  expect_message(found <- enrich(fit, lapply(sets, toupper)), "letter case")
  expect_identical(found$p.value, expected)
  ensembl <- with_feature_names(sprintf("ENSG%011d.5", 1:60))
  expect_message(enrich(ensembl, list(a = sprintf("ENSG%011d", 1:6))), "version")
  expect_refusal(enrich(ensembl, sets), "named like ENSG00000000001.5, .* like g1, g2")
  expect_message(enrich(fit, c(sets, other = "TP53", empty = list(NULL))), "2 of 5 sets")
})

test_that("a GMT file, however it was saved, gives what its list gives", {
  lines <- paste(names(sets), "about", vapply(sets, paste, "", collapse = "\t"), sep = "\t")
  file <- withr::local_tempfile(fileext = ".gmt.gz")
  write_lines <- function(lines, open = base::file) {
    writeLines(lines, withr::local_connection(open(file, "wb")), useBytes = TRUE)
    file
  }
  expected <- enrich(fit, sets)
  expect_identical(enrich(fit, write_lines(lines, gzfile)), expected)
  untidy <- c("\ufeffMy sets\t\t\t", "", paste0('"', gsub("\t", '"\t"', lines), '"\t\t\r'))
  expect_identical(enrich(fit, write_lines(untidy)), expected)
  expect_refusal(enrich(fit, write_lines(gsub("\t", ",", lines))), "separated by tabs")
  expect_refusal(enrich(fit, sets[c(1L, 1L)]), "repeats 'first'")
  own <- enrich(fit, write_gmt(fit, withr::local_tempfile()))
  suffix <- c(up = "_UP", down = "_DN")[own$direction[1L]]
  expect_identical(own$set[1L], paste0(own$unit[1L], suffix))
  expect_refusal(enrich(fit, "absent.gmt"), "no file")
  expect_refusal(enrich(without_advice(small_fit(x, lambda = 1e6)), sets), "every weight is zero")
})

test_that("the universe is exact after an `exclude` function, and `ntop` beside covariates", {
  noise_size <- function(object) unique(enrich(object, sets["noise"], s = 0.12)$size)
  expect_identical(noise_size(small_fit(x, lambda = 0.12, exclude = function(x) 20:24)), 11L)
  batch <- rep(0:1, each = 30L)
  x[, 20:26] <- x[, 20:26] + 6 * batch
  top <- names(sort(-apply(x[, -20L], 2L, sd)))[1:18]
  options <- list(x, lambda = 0.12, covariates = batch, ntop = 18, exclude = function(x) "g20")
  expect_identical(noise_size(do.call(small_fit, options)), sum(sets$noise %in% top))
  withr::local_seed(1L)
  cv <- without_advice(do.call(cv.rbmnet, c(options, nhidden = 2, nfolds = 2)))
  expect_identical(noise_size(cv), sum(sets$noise %in% top))
})

test_that("a table of pairs or a 0/1 matrix, either way round, gives what its list gives", {
  expected <- enrich(fit, sets)
  pairs <- data.frame(term = rep(names(sets), lengths(sets)), member = unlist(sets))
  marks <- sapply(sets, function(set) setNames(colnames(x) %in% set, colnames(x)))
  forms <- list(pairs, pairs[2:1], as.matrix(pairs), utils::stack(sets), marks, t(marks) + 0,
                as.data.frame(marks), Matrix::Matrix(marks + 0, sparse = TRUE))
  for (form in forms) {
    found <- enrich(fit, form)
    expect_equal(found[order(found$unit, found$set, found$direction), ],
                 expected[order(expected$unit, expected$set, expected$direction), ],
                 ignore_attr = TRUE)
  }
  expect_refusal(enrich(fit, cbind(pairs, source = "x")), "two columns")
  expect_refusal(enrich(fit, marks - 0.5), "only 0 and 1")
  targets <- data.frame(factor = c("g1", "g2"), target = c("g3", "g4"))
  expect_refusal(enrich(fit, targets), "ambiguous")
  expect_setequal(enrich(fit, setNames(targets, c("factor", "gene")))$set, c("g1", "g2"))
})

test_that("sets whose features could have no weight are not blamed on their identifiers", {
  top <- small_fit(x, lambda = 0.12, ntop = 12)
  expect_refusal(enrich(top, sets["noise"]), "outside `ntop`")
  expect_message(enrich(top, sets), "1 of 3 sets because their features could have no weight")
})

test_that("p-values of random sets are uniform after shorten() and with `ntop`", {
  withr::local_seed(1L)
  wide <- two_cause_data(p = 200L)
  random <- setNames(replicate(2000L, sample(colnames(wide), 60L), simplify = FALSE), 1:2000)
  top <- small_fit(wide, lambda = 0.05, ntop = 80)
  fits <- without_advice(list(top, shorten(top, wide, size = 5),
                              shorten(small_fit(wide, lambda = 0.05), wide, size = 5)))
  for (one in fits) {
    found <- enrich(one, random)
    found <- found[found$unit == found$unit[1L] & found$direction == found$direction[1L], ]
    # A count's p-value is uniform once it is spread over the step below it.
    total <- if (is.null(one$settings$ntop)) 200L else 80L
    drawn <- round(found$expected / found$size * total)
    step <- dhyper(found$overlap, found$size, total - found$size, drawn)
    expect_gt(ks.test(found$p.value - runif(nrow(found)) * step, "punif")$p.value, 0.001)
  }
})
