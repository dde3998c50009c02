x <- two_cause_data()
fit <- small_fit(x, lambda = 0.05)

test_that("a file that is written over keeps its permissions", {
  skip_on_os("windows")
  for (old in list("old", character())) {
    for (mode in c("600", "664")) {
      Sys.chmod(file <- local_text(old), mode, use_umask = FALSE)
      expect_identical(format(file.mode(write_signatures(fit, file))), mode)
      expect_identical(readLines(file, 1L), "unit,feature,weight")
    }
  }
  Sys.chmod(file <- local_text("old"), "400")
  skip_if(file.access(file, 2L) == 0L, "This user may write to any file.")
  expect_refusal(write_gmt(fit, file), "read-only")
  expect_identical(readLines(file), "old")
})

test_that("a symbolic link stays, whether or not its file exists yet", {
  skip_on_os("windows")
  withr::local_dir(withr::local_tempdir())
  writeLines("old", "there")
  for (target in c("there", "not-yet")) {
    file.symlink(target, link <- paste0(target, ".gmt"))
    write_gmt(fit, link)
    expect_identical(Sys.readlink(link), target)
    expect_match(readLines(target), "^H[12]_")
  }
  expect_length(list.files(all.files = TRUE, no.. = TRUE), 4L)
})

test_that("a pipe is written to, and stays a pipe", {
  skip_on_os("windows")
  path <- withr::local_tempfile()
  reader <- withr::local_connection(fifo(path, "w+"))
  write_gmt(fit, path, n = 3)
  expect_identical(readLines(reader), readLines(write_gmt(fit, withr::local_tempfile(), n = 3)))
  expect_identical(system2("test", c("-p", shQuote(path))), 0L)
})

test_that("the link can be computed from raw values and the formulas in the file", {
  parts <- list(counts = round(2^x), betas = plogis(x - 6), plain = x)
  both <- without_advice(small_fit(parts, lambda = 0.05, transform = c("log2", "mvalue", "none")))
  expect_message(file <- write_signatures(both, withr::local_tempfile()), "column `transform`")
  own <- subset(read.csv(file), unit == "H1")
  expect_setequal(sub(":.*", "", own$transform), c("none", "log2", "mvalue"))
  formulas <- sub("^none$", "x", gsub("^\\w+: |, with.*", "", own$transform))
  raw <- cbind(1, do.call(cbind, parts))
  colnames(raw) <- rownames(coef(both))
  values <- mapply(function(formula, feature) eval(str2lang(formula), list(x = raw[, feature])),
                   formulas, own$feature)
  expect_equal(drop(values %*% own$weight), predict(both, parts)[, "H1"])
})
