test_that("signatures of TCGA's breast tumours hold on the NKI's arrays, and go into a report", {
  skip_if_not_installed("survival")
  skip_if_not_installed("rmarkdown")
  tcga <- extended_cohort("brca_rnaseq_3k")
  nki <- extended_cohort("brca_nki")
  known <- data.frame(er = nki$label, metastasis = survival::Surv(nki$time, nki$event),
                      nki$clinical[c("age", "grade")], row.names = rownames(nki$x))
  on_arrays <- function(method, ...) {
    suppressMessages(method(short, nki$x, ..., absent = "missing", rescale = TRUE))
  }

  fit <- rbmnet(tcga$x, lambda = 3 / nrow(tcga$x))
  short <- shorten(fit, tcga$x)
  held <- validate_units(short, nki$x)
  er <- on_arrays(associate, known["er"])
  outcome <- on_arrays(associate, known[-1L], adjust = c("age", "grade"))
  file <- on_arrays(write_report, withr::local_tempfile(fileext = ".html"), y = known,
                    adjust = c("age", "grade"))

  # A rank-biserial correlation of 0.8 is an area under the ROC curve of 0.9.
  unit <- er$unit[1L]
  expect_gt(abs(er$effect[1L]), 0.8)
  expect_lt(held$p.adjusted[held$unit == unit], 0.01)
  weights <- signatures(short)
  expect_identical(sign(weights$weight[weights$unit == unit & weights$feature == "ESR1"]),
                   sign(er$effect[1L]))
  expect_equal(outcome$coverage, held$coverage[match(outcome$unit, held$unit)])
  expect_identical(is.na(outcome$p.value), outcome$coverage == 0)
  known$score <- on_arrays(predict)[, outcome$unit[1L]]
  model <- survival::coxph(metastasis ~ scale(score) + age + grade,
                           known[!is.na(known$metastasis), ])
  expect_equal(unlist(outcome[1L, c("effect", "conf.low", "conf.high")]),
               c(coef(model)[1L], confint(model)[1L, ]), ignore_attr = TRUE, tolerance = 1e-6)
  page <- paste(readLines(file, encoding = "UTF-8"), collapse = "\n")
  for (text in c("Validation", "metastasis", "adjusted for age and grade")) expect_match(page, text)
  expect_false(grepl("NKI_", page, fixed = TRUE))
})
