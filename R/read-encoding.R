# Text is UTF-8 inside the package. A file's encoding is the caller's to name, and is never guessed.

# Bytes taken as UTF-8. Those that are not valid become "<e9>" and the like.
as_utf8 <- function(text) {
  at <- grep("[^[:ascii:]]", text, perl = TRUE, useBytes = TRUE)
  text[at] <- iconv(text[at], "UTF-8", "UTF-8", sub = "byte")
  # iconv() lets through sequences past the end of Unicode, which R's patterns refuse.
  at <- at[!validUTF8(text[at])]
  replace(text, at, iconv(text[at], "ASCII", "UTF-8", sub = "byte"))
}

# The same for R's own strings, which know their encoding.
valid_text <- function(text) {
  as_utf8(enc2utf8(text))
}

# The same for the text of a file.
file_text <- function(text) {
  if (!all(validUTF8(text))) report_invalid_bytes()
  as_utf8(text)
}

report_invalid_bytes <- function() {
  inform("Some bytes are not valid text, and show as codes such as <e9>. Name the file's ",
         '`encoding`, such as "windows-1252", "GBK" or "Shift_JIS".')
}

check_encoding <- function(encoding) {
  if (grepl("^utf-?8(-bom)?$", check_string(encoding, "encoding"), ignore.case = TRUE)) {
    return("UTF-8")
  }
  or_else(iconv("", encoding, "UTF-8"), function(e) {
    abort("`encoding` must be one of iconvlist(), such as \"windows-1252\", not ",
          describe_value(encoding), ".")
  })
  encoding
}

# The file, or a copy of it in UTF-8.
converted_file <- function(file, encoding, scratch) {
  if (encoding == "UTF-8") {
    return(file)
  }
  # iconv() counts bytes in an integer, and a character may grow threefold.
  if (file.size(file) > 5e8) abort("past 500 MB it must be in UTF-8. Convert it first.")
  check_memory(4 * file.size(file), "Converting its `encoding`", "Save the file as UTF-8.")
  text <- iconv(list(readBin(file, "raw", file.size(file))), encoding, "UTF-8", sub = "byte",
                toRaw = TRUE)[[1L]]
  if (length(grepRaw("<[89a-f][0-9a-f]>", text)) > 0L) report_invalid_bytes()
  scratch_file(scratch, function(output) {
    writeBin(text, output)
    length(text)
  })
}
