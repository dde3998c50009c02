# The text that a plot draws.
drawn_text <- function(code) {
  file <- withr::local_tempfile()
  withr::with_pdf(file, code, compress = FALSE, useKerning = FALSE)
  lines <- grep("\\) Tj$", readLines(file, warn = FALSE), value = TRUE, useBytes = TRUE)
  sub(".* Tm \\((.*)\\) Tj$", "\\1", lines)
}
