read <- function(column) clinical_column(column, "`y`")
read_all <- function(...) suppressMessages(clinical_table(list(...), "y"))

test_that("each column is a number, a date, a group, survival or untestable", {
  columns <- list(1:3, as.difftime(1:3, units = "days"), as.Date("2020-01-01") + 1:3,
                  as.POSIXlt("2020-01-01", tz = "UTC") + 1:3, c(TRUE, FALSE, NA), letters[1:3],
                  ordered(3:1), list(1, 2, 3), diag(3), 1i * 1:3)
  expect_identical(vapply(columns, function(column) clinical_kind(read(column)), ""),
                   rep(c("number", "date", "group", "untestable"), c(2L, 2L, 3L, 3L)))
  expect_identical(read(ordered(c("b", "a", "unknown"), c("z", "b", "unknown", "a"))),
                   ordered(c("b", "a", NA), c("b", "a")))
})

test_that("codes for a missing value are no group, and answers are", {
  codes <- c("not reported", "Not Reported", "NOT_REPORTED", "[Not Available]", "'--", "Unknown",
             "not allowed to collect", "N/A", " ", "", "-", NA)
  for (as_given in c(identity, factor)) {
    expect_identical(read(as_given(c("no", "yes", codes))), factor(c("no", "yes", codes[NA])))
  }
  expect_identical(levels(read(c("N0", "N1", "NX"))), c("N0", "N1"))
  expect_identical(levels(read(c("Stage I", "Stage X"))), "Stage I")
  for (answers in list(c("+", "-"), c("CA", "TX"), c("None", "Other"), c("AA", "Aa", "aa"))) {
    expect_identical(levels(read(answers)), answers)
  }
  expect_identical(read(c("Male", "male ", "FEMALE", "female")),
                   factor(rep(c("Male", "FEMALE"), each = 2L)))
})

test_that("numbers that stayed text are numbers, and codes stay groups", {
  ages <- 40:69
  for (oldest in c(">89", "> 89", ">=90", "90+", "90 or older", "\u226590")) {
    expect_identical(read(c(oldest, "unknown", ages)), c(90, NA, ages))
  }
  expect_identical(read(factor(c(">89", ages))), c(90, ages))
  expect_identical(read(paste(ages, "years")), as.double(ages))
  expect_equal(read(c("<0,5", paste0(ages, ",5"))), c(0.4, ages + 0.5))
  expect_match(attr(read(c("adult", ages)), "why"), "adult")
  for (thousand in c("1.120", "1,120")) expect_match(attr(read(c(thousand, ages)), "why"), thousand)
  for (codes in list(factor(ages), as.character(1:30), sprintf("%02d", 2:30), c("<50", ">=50"))) {
    expect_identical(nlevels(read(codes)), length(codes))
  }
  expect_message(clinical_table(list(age = c(">89", ages)), "y"), "`age` as numbers")
})

test_that("covariates that are numbers as text are numbers, also in one later sample", {
  table <- data.frame(age = c(">89", 41:51), site = c("a", "unknown"), plate = factor(101:112))
  expect_message(found <- with_text_numbers(table, "covariates"), "`age`.*factor")
  expect_identical(found, replace(table, "age", list(c(90, 41:51))))
  is_number <- vapply(found, is.numeric, NA)
  expect_identical(with_text_numbers(table[1L, ], "newcovariates", is_number), found[1L, ])
})

test_that("dates as text are dates where only one reading fits", {
  withr::local_locale(c(LC_TIME = "C"))
  days <- as.Date("2009-01-01") + 37 * 0:39
  for (format in c("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y",
                   "%b %d %Y", "%B %d, %Y", "%Y-%m-%dT10:30:00")) {
    expect_identical(read(c(format(days, format), "--")), c(days, NA))
  }
  births <- as.Date("1940-01-20") + 400 * 0:39
  for (unclear in list(paste0(1:12, "/", 12:1, "/2010"), format(births, "%m/%d/%y"),
                       c(format(days), "spring"))) {
    expect_match(attr(read(unclear), "why"), "as.Date")
  }
  expect_identical(nlevels(read(format(days[c(1:3, 1:3)]))), 3L)
})

skip_if_not_installed("survival")
time <- c(5, 8, 2, 9, 4, 7, 3, 6)
died <- rep(0:1, 4L)
outcome <- survival::Surv(time, died)

test_that("a status is read by its meaning, and strata are kept", {
  for (words in list(c("Alive", "Dead"), c("LIVING", "DECEASED"), c("0:A", "1:B"), 0:1)) {
    expect_equal(read(survival::Surv(time, factor(words[died + 1L]))), outcome)
  }
  expect_equal(read(cbind(status = died, time)), outcome)
  expect_refusal(read(survival::Surv(time, factor(c("a", "b")[died + 1L]))), "factor.*logical")
  expect_refusal(read(survival::Surv(time, time + 1, died)), "right-censored")
  expect_refusal(read(survival::Surv(time - 3, died)), "at least 0")
  expect_refusal(read(cbind(time, status = died + 2)), "1 for an event")
  stratified <- read(structure(outcome, strata = c(NA, rep(1:2, c(3L, 4L)))))
  expect_identical(which(is.na(stratified)), 1L)
  expect_identical(attr(stratified, "strata")[c(8L, 2L)], factor(2:1))
})

test_that("survival in which only the dead have times is refused", {
  for (none in c(NA, 0)) {
    expect_refusal(read(survival::Surv(ifelse(died == 1, time, none), died)), "last follow-up")
  }
  expect_refusal(read_all(vital_status = c("Alive", "Dead")[died + 1L],
                          days_to_death = ifelse(died == 1, time, NA)), "days_to_death.*follow-up")
  expect_identical(sum(is.na(read(survival::Surv(replace(time, 1L, NA), died)))), 1L)
})

test_that("a time and its status are one outcome, as each source names them", {
  status <- function(...) c(...)[died + 1L]
  to_death <- ifelse(died == 1, time, NA)
  to_contact <- ifelse(died == 1, 1, time)
  tables <- list(
    OS = list(OS_STATUS = status("0:LIVING", "1:DECEASED"), OS_MONTHS = time),
    DFS = list(DFS_MONTHS = paste(time), DFS_STATUS = status("DiseaseFree", "Recurred/Progressed")),
    PFS = list(`Progress Free Survival (Months)` = time,
               `Progression Free Status` = status("0:CENSORED", "1:PROGRESSION")),
    PFI = list(PFI = died, PFI.time = time),
    RFS = list(X_RFS = time, X_RFS_IND = died),
    survival = list(`_EVENT` = died, `_TIME_TO_EVENT` = time),
    survival = list(time = time, status = died + 1),
    OS = list(survival_time = time, vital_status = factor(status("alive", "dead"))),
    OS = list(demographic.vital_status = status("Alive", "Dead"),
              demographic.days_to_death = to_death, diagnoses.days_to_last_follow_up = to_contact),
    OS = list(vital_status = status("Alive", "Dead"), death_days_to = to_death,
              last_contact_days_to = to_contact),
    OS = list(vital_status = rep("Dead", 8L), OS = died, OS.time = time, days_to_death = to_death)
  )
  for (k in seq_along(tables)) {
    expect_equal(do.call(read_all, c(tables[[k]], list(age = time))),
                 setNames(list(time, outcome), c("age", names(tables)[k])))
  }
  expect_message(clinical_table(tables[[1L]], "y"), "`OS` from `OS_MONTHS`, `OS_STATUS`")
  expect_named(read_all(time = time, status = died, os = outcome), "os")
  expect_named(do.call(read_all, c(tables[[6L]], tables[[1L]], tables[[4L]])), c("OS", "PFI"))
  expect_identical(which(is.na(read_all(OS = died, OS.time = time - 2.5)$OS)), 3L)
})

test_that("other times and statuses stay apart", {
  for (table in list(list(smoking_status = died, smoking_years = time),
                     list(time = time, status = c("treated", "control")[died + 1L]),
                     list(time = time, censored = died), list(years = time, status = died),
                     list(DSS = 1:8 %% 3, DSS.time = time), list(OS_MONTHS = time, DFS = died),
                     list(year_of_death = 2000 + time, vital_status = died))) {
    expect_named(do.call(read_all, table), names(table))
  }
})

test_that("read_clinical() keeps codes apart that are one number, and takes an encoding", {
  path <- withr::local_tempfile(lines = c("patient_id,block,dose", "a,1.120,2", "b,1.12,2.0"))
  expect_message(table <- read_clinical(path), "block stays text.*1.120, 1.12")
  expect_identical(as.list(table[-1L]), list(block = c("1.120", "1.12"), dose = c(2, 2)))
  writeLines(c("X;code;days", "0;a;1.120", "1;b;980"), path)
  expect_message(expect_message(table <- read_clinical(path), "column, code"), "thousands")
  expect_identical(table["a", "days"], "1.120")
  writeBin(iconv("patient_id,site\na,\u80ba\n", "UTF-8", "GBK", toRaw = TRUE)[[1L]], path)
  expect_identical(read_clinical(path, encoding = "GBK")$site, "\u80ba")
})
