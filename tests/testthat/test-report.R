skip_if_not_installed("rmarkdown")
skip_if_not_installed("survival")
skip_if_not(rmarkdown::pandoc_available("2.0") && capabilities("png"), "needs pandoc and png()")

x <- two_cause_data()
rownames(x) <- sprintf("TCGA-AB-%04d-01A", 1:60)
fit <- small_fit(x, lambda = 0.05)
short <- shorten(fit, x, size = 5)
is_raised <- 1:60 %% 3L == 0L
clinical <- data.frame(kind = ifelse(is_raised, "raised", "plain"), age = x[, 20L],
                       OS.time = x[, 21L], OS = x[, 22L] > 4.5, row.names = rownames(x))
sets <- list(first = paste0("g", 1:6), second = paste0("g", 7:12))

report <- function(object, x, ...) {
  file <- withr::local_tempfile(fileext = ".html")
  expect_identical(suppressMessages(write_report(object, x, file, ...)), file)
  paste(readLines(file, encoding = "UTF-8"), collapse = "\n")
}

# What a browser shows, with each tag as a space.
shown_text <- function(page) {
  text <- gsub("\\s+", " ", gsub("(?s)<style.*?</style>|<[^>]*>", " ", page, perl = TRUE))
  entities <- c(`&lt;` = "<", `&gt;` = ">", `&quot;` = '"', `&#39;` = "'", `&amp;` = "&")
  for (entity in names(entities)) text <- gsub(entity, entities[[entity]], text, fixed = TRUE)
  gsub("\u2212", "-", text)
}

expect_shows <- function(text, wanted) {
  expect_identical(Filter(function(one) !grepl(one, text, fixed = TRUE), wanted), character())
}

test_that("the page has the results of the functions behind it, and needs nothing else", {
  withr::local_seed(1L)
  local_null_device()
  before <- list(.Random.seed, dev.cur(), list.files(tempdir(), "^rbmnet-report"))
  page <- report(fit, x, y = clinical, sets = sets, size = 5, adjust = "age")
  expect_identical(list(.Random.seed, dev.cur(), list.files(tempdir(), "^rbmnet-report")), before)
  genes <- signatures(short)
  tests <- suppressMessages(associate(short, x, clinical, adjust = "age"))
  cox <- tests[tests$test == "cox", ]
  expect_shows(shown_text(page), c(
    sprintf("+%s %.2f %.0e", genes$feature, genes$std.weight, genes$p.adjusted),
    sprintf("%.1f%%", 100 * summary(fit)$units$share),
    sprintf("%s: its score has two modes, %.1f sds", "switch ",
            summary(short, newx = x)$units$separation),
    sprintf("%.2f %.2f to %.2f 60", exp(cox$effect), exp(cox$conf.low), exp(cox$conf.high)),
    "first up 5 of 6", "kind Difference in sds raised", "Cox models, adjusted for age",
    paste("rbmnet", packageVersion("rbmnet"))
  ))
  links <- regmatches(page, gregexpr('(src|href)="[^"]{5}', page))[[1L]]
  expect_setequal(unique(sub("#.*", "#", links)), c('src="data:', 'href="#'))
  expect_identical(sum(startsWith(links, "src")), 4L + 3L * 2L)
  expect_false(grepl("<script|<link|@import|url\\(|https?:|Validation", page))
})

test_that("names and labels stay text, in HTML, in Markdown and to knitr", {
  marker <- withr::local_tempfile()
  odd <- c("<b>bold</b> & <script>1</script>", "*a* _b_ [c](d) | e", "$x^2$ \\alpha @key {#id}",
           paste0("`r file.create('", marker, "')`"), "# 1. -- \"q\" :::: caf\u00e9", "![f](g.png)")
  colnames(x)[1:6] <- odd
  fit <- small_fit(x, lambda = 0.05)
  unitnames(fit) <- odd[1:2]
  y <- setNames(data.frame(ifelse(is_raised, odd[4L], odd[3L])), odd[6L])
  page <- report(fit, x, y = y, sets = setNames(list(odd), odd[5L]),
                 title = paste(odd, collapse = "\n"))
  expect_shows(shown_text(page), c(paste0("+", odd), paste(odd, collapse = " "),
                                   paste(odd[5L], "up"),
                                   paste(odd[6L], "Rank-biserial correlation", odd[4L])))
  expect_false(grepl("<b>|<script|<code|<em>a|href=\"d\"|class=\"(math|citation)", page))
  expect_false(file.exists(marker))
})

test_that("no patient can be named from the page or its figures", {
  barcodes <- substr(rownames(x), 1L, 12L)
  y <- data.frame(matched_to = ifelse(is_raised, barcodes[3L], barcodes[4L]),
                  donor = ifelse(is_raised, "Alpha", "Beta"), file = paste0(barcodes, ".bam"),
                  note = c("odd", "even"), row.names = rownames(x))
  y$note[which.max(predict(short, x)[, 1L])] <- "Gamma"
  weights <- setNames(rep(1, 60L), barcodes)
  fit <- do.call(rbmnet, list(x, nhidden = 2, lambda = 0.05, weights = weights))
  page <- report(fit, x, y = y, size = 5)
  expect_false(grepl("TCGA|Alpha|Beta|Gamma", shown_text(page)))
  expect_shows(shown_text(page), c("matched_to", "(group 1)"))
  # Under other identifiers every figure is the same, to the byte.
  other <- function(text) gsub("AB-", "ZZ-", text)
  y[] <- lapply(y, other)
  y$donor <- paste0(y$donor, "2")
  expect_identical(report(fit, `rownames<-`(x, other(rownames(x))),
                          y = `rownames<-`(y, other(rownames(y))), size = 5), page)
  hidden <- function(labels, samples) {
    levels(without_identifiers(gl(2L, 3L, labels = labels), "a", samples))
  }
  expect_identical(hidden(c("P07", "T2"), c("P07_a", "T2_b")), c("(group 1)", "T2"))
  expect_identical(hidden(c("2", "twin of S10"), c("2", "S10")), c("2", "(group 2)"))
})

test_that("a short fit is reported in another cohort, with what that measures", {
  lacking <- with(signatures(short), c(feature[unit == "H1"][1L], feature[unit == "H2"]))
  other <- two_cause_data(50L, seed = 3L)
  other <- other[, setdiff(colnames(other), lacking)]
  text <- shown_text(report(short, other, y = survival::Surv(1:50), absent = "missing"))
  found <- suppressMessages(validate_units(short, other))[1L, ]
  expect_shows(text, c(sprintf("H1 4 of 5 %.0f%% %.2f", 100 * found$coverage, found$coherence),
                       "H2 0 of 5 0%", "Not measured", "No test was possible", "50 of another"))
  expect_false(grepl("another", shown_text(report(short, x, size = 2))))
  expect_refusal(report(fit, two_cause_data(seed = 3L)), "data of the fit.*shorten")
  expect_refusal(report(fit, x, rescale = TRUE), "`rescale`.*shorten")
})

test_that("cross-validations, blocks, covariates and null models have a page", {
  parts <- list(rna = x[-1L, ], mut = `rownames<-`(two_cause_calls(), rownames(x)))
  batch <- data.frame(batch = rep(c("a", "b"), 30L), row.names = rownames(x))
  cv <- withr::with_seed(1L, without_advice(
    cv.rbmnet(parts, nhidden = 2, lambda = c(0.1, 0.05), nfolds = 3, covariates = batch)
  ))
  expect_shows(shown_text(without_advice(report(cv, parts, y = clinical))),
               c("chosen by cross-validation", "+rna:g1", "adjusted for batch", "features of mut"))
  expect_shows(shown_text(report(without_advice(small_fit(x, lambda = 10)), x, y = clinical)),
               "no signature")
})

test_that("a failure leaves the old file, and says what is needed", {
  file <- withr::local_tempfile(lines = "old")
  expect_refusal(write_report(fit, x, file, y = 1:3), "60 samples")
  expect_refusal(write_report(fit, x, file, adjust = "age"), "`y`")
  expect_refusal(write_report(fit, x, file, titel = "A"), "Did you mean `title`")
  expect_refusal(write_report(fit, x), "`file`")
  expect_refusal(write_report(fit, x, file.path(file, "report.html")), "folder that exists")
  withr::defer(rmarkdown::find_pandoc(cache = FALSE))
  rmarkdown::find_pandoc(cache = FALSE, dir = withr::local_tempdir())
  withr::with_envvar(c(PATH = "", RSTUDIO_PANDOC = "", HOME = tempdir()),
                     expect_refusal(write_report(fit, x, file), "needs the program pandoc"))
  expect_identical(readLines(file), "old")
})
