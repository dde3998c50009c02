# Writing a file of text, whole or not at all.

# Names that can neither break a line of a file nor run in a spreadsheet.
inert_text <- function(text) {
  text <- valid_text(text)
  safe <- sub("^( *[-=+@\"])", "'\\1", gsub("[[:cntrl:]\u0085\u2028\u2029]", "_", text))
  if (any(safe != text)) {
    warn("Names in the file cannot hold tabs or line ends, or begin as a formula does. These ",
         "were changed: ", list_some(encodeString(unique(text[safe != text]), quote = '"')), ".")
  }
  safe
}

check_output_path <- function(file) {
  check_string(file, "file")
  if (dir.exists(file) || !dir.exists(dirname(file))) {
    abort("`file` must name a file in a folder that exists, unlike ", file, ".")
  }
  if (file.exists(file) && file.access(file, 2L) != 0L) {
    abort("`file` must be writable, but ", file, " is read-only. Give another.")
  }
  file
}

# A new file takes the place of the old one only once it is whole, so a failure leaves what was
# there. A symbolic link stays, and the file that it points to is replaced.
write_whole <- function(lines, file) {
  bytes <- charToRaw(paste0(enc2utf8(lines), "\n", collapse = ""))
  # Pipes and devices have size 0. Like an empty file, or a link to none, they have nothing to lose.
  is_hollow <- if (file.exists(file)) file.size(file) == 0 else !Sys.readlink(file) %in% c("", NA)
  or_else(
    if (is_hollow) fill_file(bytes, file) else replace_file(bytes, file),
    function(failure) {
      if (is_hollow && isTRUE(file.size(file) > 0)) file.create(file, showWarnings = FALSE)
      abort("Could not write ", file, ": ", conditionMessage(failure),
            ". Check the permissions and the free space.")
    }
  )
  invisible(file)
}

fill_file <- function(bytes, file) {
  output <- file(file, "wb", raw = TRUE)
  on.exit(close(output))
  writeBin(bytes, output)
}

replace_file <- function(bytes, file) {
  target <- normalizePath(file, mustWork = FALSE)
  is_there <- file.exists(target)
  draft <- tempfile(".rbmnet-", dirname(target))
  on.exit(unlink(draft))
  file.create(draft)
  # Before the text goes in, so that a private file's is never open to others.
  if (is_there) Sys.chmod(draft, file.mode(target), use_umask = FALSE)
  fill_file(bytes, draft)
  # Under another owner or group the same permissions would admit other people. The draft has then
  # shown that there is room, and the old file is written over.
  owners <- function(path) c(file.info(path)$uid, file.info(path)$gid)
  if (is_there && !identical(owners(draft), owners(target))) {
    unlink(draft)
    return(fill_file(bytes, target))
  }
  file.rename(draft, target)
}
