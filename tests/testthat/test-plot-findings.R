x <- two_cause_data()
calls <- two_cause_calls()
parts <- list(rna = x, mut = calls)
fit <- small_fit(parts, lambda = c(10, 0.05))
unitnames(fit) <- c("basal", strrep("a long name ", 10L))
clinical <- data.frame(site = rep(c("b", "a"), 30L), age = x[, 20L], row.names = rownames(x))

# The strings that a plot draws.
drawn_text <- function(code) {
  file <- withr::local_tempfile()
  withr::with_pdf(file, code, compress = FALSE, useKerning = FALSE)
  lines <- readLines(file, warn = FALSE)
  sub("^.*? Tm \\((.*)\\) Tj$", "\\1", lines[endsWith(lines, " Tj")], useBytes = TRUE)
}

test_that("signatures are drawn by samples, under a bar for each annotation", {
  text <- drawn_text(drawn <- plot(fit, type = "signatures", newx = parts, n = 4,
                                   annotation = clinical[60:1, ]))
  expect_true(all(c("site", "age", "basal", sub(".*:", "", signatures(fit, 0.05, 1)$feature)) %in%
                    sub("^[-+](\\S+)( [0-9]+%)?$", "\\1", text)))
  expect_setequal(drawn$features$weight, signatures(fit, 0.05, n = 4)$weight)
  symbols <- sub(".*:", "", drawn$features$feature)
  expect_equal(drawn$values, cbind(x, calls)[rownames(drawn$values), symbols], ignore_attr = TRUE)
  expect_identical(clinical[rownames(drawn$values), "site"], rep(c("a", "b"), each = 30L))
})

test_that("an oncoprint has the mutations alone, in steps", {
  text <- drawn_text(drawn <- plot(fit, type = "oncoprint", newx = parts, n = 3, units = "basal",
                                   annotation = clinical, grouped = FALSE))
  expect_identical(drawn$features$block, rep("mut", 3L))
  expect_false(is.unsorted(-drawn$values %*% c(4, 2, 1)))
  first <- sub("mut:", "", drawn$features$feature[1L])
  sign <- if (drawn$features$weight[1L] > 0) "+" else "-"
  expect_true(sprintf("%s%s %.0f%%", sign, first, 100 * mean(calls[, first])) %in% text)
  local_null_device()
  expect_refusal(plot(small_fit(x), type = "oncoprint", newx = x), "binomial")
  expect_refusal(plot(fit, type = "units", newx = parts, annotation = clinical), "one `annotation`")
})

test_that("survival curves are those of survfit(), by state or by score", {
  skip_if_not_installed("survival")
  local_null_device()
  clinical$os <- survival::Surv(replace(x[, 1L] + x[, 15L], 5L, NA), x[, 16L] > 4.5)
  expect_curves <- function(drawn, groups) {
    expected <- survival::survfit(clinical$os ~ groups)
    expect_equal(as.list(drawn[c("time", "n.risk", "survival")]),
                 unclass(expected)[c("time", "n.risk", "surv")], ignore_attr = TRUE)
    statistic <- survival::survdiff(clinical$os ~ groups)$chisq
    expect_equal(drawn$p.value[1L], pchisq(statistic, length(expected$n) - 1L, lower.tail = FALSE))
  }
  link <- predict(fit, parts, 0.05)[, "basal"]
  drawn <- plot(fit, type = "survival", newx = parts, y = clinical[60:1, ])
  expect_curves(drawn[drawn$unit == "basal", ], link > 0)
  drawn <- plot(fit, type = "survival", newx = parts, y = clinical$os, units = 1, ngroups = 3)
  expect_curves(drawn, cut(link, quantile(link[-5L], 0:3 / 3), include.lowest = TRUE))
  expect_identical(unique(drawn$group), c("low", "middle", "high"))
  off <- lapply(parts, function(part) part[link < 0, ])
  expect_true(anyNA(plot(fit, type = "survival", newx = off, y = clinical, units = 1)$p.value))
  expect_refusal(plot(fit, type = "survival", newx = parts, y = clinical$age), "Surv")
})

test_that("survival curves have survfit()'s bands and medians, and coxph()'s hazard ratio", {
  skip_if_not_installed("survival")
  y <- data.frame(OS.time = x[, 1L] + x[, 15L], OS = x[, 16L] > 4, row.names = rownames(x))
  os <- survival::Surv(y$OS.time, y$OS)
  is_on <- predict(fit, parts, 0.05)[, "basal"] > 0
  draw <- function(y) suppressMessages(plot(fit, type = "survival", newx = parts, y = y, units = 1))
  text <- drawn_text(drawn <- draw(y))
  expected <- survival::survfit(os ~ is_on)
  medians <- unname(summary(expected)$table[, "median"])
  expect_equal(c(drawn$conf.low, drawn$conf.high), c(expected$lower, expected$upper))
  expect_equal(unique(drawn$median), medians)
  expect_true(paste("on:", signif(medians[2L], 3L)) %in% text)
  expect_ratio <- function(drawn, model) {
    expect_equal(unlist(drawn[1L, c("hazard.ratio", "hr.low", "hr.high")]),
                 exp(c(coef(model), confint(model))), ignore_attr = TRUE, tolerance = 1e-6)
  }
  expect_ratio(drawn, survival::coxph(os ~ is_on))
  expect_match(text, paste("HR on vs off", signif(drawn$hazard.ratio[1L], 2L)), all = FALSE)
  local_null_device()
  strata <- survival::strata
  expect_ratio(draw(structure(os, strata = clinical$site)),
               survival::coxph(os ~ is_on + strata(clinical$site)))
  expect_refusal(draw(cbind(y, PFI = y$OS, PFI.time = y$OS.time / 2)), "one of OS, PFI")
})

test_that("the log-rank test of a tiny group is no false finding", {
  skip_if_not_installed("survival")
  # One patient of 40, who dies first: survdiff() gives 4e-10.
  found <- compare_survival(survival::Surv(1:40, rep(1, 40L)), factor(1:40 == 1L),
                            list(design = matrix(0, 40L, 0L)))
  expect_gte(found$p.value, 1 / 40)
  expect_identical(found$hazard.ratio, NA_real_)
})

test_that("a forest plot has a panel for each variable, and says what it adjusts for", {
  skip_if_not_installed("survival")
  clinical$os <- survival::Surv(x[, 1L] + x[, 15L], x[, 16L] > 4.5)
  clinical$kind <- gl(3L, 20L)
  found <- associate(fit, parts, clinical, 0.05, adjust = "age")
  text <- drawn_text(expect_identical(plot(found, type = "forest"), found))
  expect_true(all(c("basal", "os", "site", "kind", "adjusted for age") %in% text))
  expect_match(text, "^Hazard ratio", all = FALSE)
  expect_match(text, "positive.*b|negative.*a", all = FALSE)
  local_null_device()
  expect_identical(unique(plot(found, type = "forest", n = 1)$variable), found$variable[1L])
  found[1L, c("conf.low", "conf.high")] <- c(-Inf, Inf)
  found[2L, c("effect", "conf.low", "conf.high", "p.value", "p.adjusted")] <- NA
  expect_silent(plot(found[-3L, ], type = "forest", main = "Units", xlab = "Effect"))
  expect_refusal(plot(found[1:7], type = "forest"), "conf.low")
})

test_that("tests and shares are drawn with the units' names, and returned", {
  sets <- list(one = paste0("g", 1:6), two = paste0("g", 7:12), none = paste0("g", 20:24))
  found <- enrich(fit, sets, 0.05)
  expect_true(all(c("one", "two", "basal") %in% drawn_text(drawn <- plot(found, n = 2))))
  expect_setequal(drawn$set, c("one", "two"))
  expect_identical(drawn[1L, ], found[1L, ])
  found <- associate(fit, parts, clinical, 0.05)
  expect_true("site" %in% drawn_text(expect_identical(plot(found), found)))
  expect_refusal(plot(found[0L, ]), "associate")
  report <- summary(fit)
  text <- drawn_text(expect_identical(plot(report), report$share))
  expect_true(sprintf("mut: %.1f%%", 100 * report$blocks$dev.ratio[2L]) %in% text)
  for (type in c("path", "activity", "genes")) {
    expect_true("basal" %in% drawn_text(plot(fit, type = type)))
  }
})

test_that("the maps cope with a null model, one sample, gaps and many bars", {
  local_null_device()
  settings <- c("mar", "mfrow", "cex")
  before <- par(settings)
  many <- as.data.frame(x)
  many$id <- rownames(x)
  parts$rna[1:2, ] <- NA
  parts$mut[3L, ] <- NA
  for (type in c("signatures", "oncoprint", "heatmap")) {
    expect_silent(plot(fit, type = type, s = 10, newx = parts))
    expect_silent(plot(fit, type = type, newx = parts, annotation = many, ylab = "Genes"))
    expect_silent(plot(fit, type = type, newx = list(rna = x[4L, ], mut = calls[4L, ]), units = 1))
  }
  expect_identical(nrow(plot(summary(fit, 10))), 0L)
  expect_identical(par(settings), before)
})
