# From a file as it was delivered to files of plain text, in a scratch folder and within limits.

# The Pan-Cancer Atlas's methylation matrix is some tens of GB.
max_table_bytes <- 100e9
# Tables of measurements shrink less than tenfold. Those of zeros shrink far more, but are small.
max_expansion <- 100
unquestioned_bytes <- 1e9
# All of TCGA has some 11,000 tumours, and a download a few members for each.
max_members <- 100000L

size_limit <- function(file) {
  chosen <- getOption("rbmnet.max.bytes")
  if (!is.null(chosen)) {
    return(check_number(chosen, "options(rbmnet.max.bytes)", min = 0))
  }
  min(max_table_bytes, max(unquestioned_bytes, max_expansion * file.size(file)))
}

check_bytes <- function(bytes, limit) {
  if (bytes > limit) {
    abort("it holds more than ", count_of(limit, "byte"), " once unpacked. If that is as it ",
          "should be, raise options(rbmnet.max.bytes = <bytes>).")
  }
}

check_members <- function(count) {
  if (count > max_members) {
    abort("it has more than ", count_of(max_members, "member"), ". Unpack those that you need.")
  }
}

abort_damaged <- function(...) {
  abort("it is damaged or cut short. Download it again.")
}

abort_no_room <- function(...) {
  abort("there is no room to unpack it in ", tempdir(), ". Free some, or set TMPDIR to a larger ",
        "disk before R starts.")
}

# Libraries report one fault now as an error and now as a warning.
or_else <- function(call, fail) {
  result <- tryCatch(call, error = identity, warning = identity)
  if (inherits(result, c("error", "warning"))) fail(result) else result
}

# A new file, filled by `write(connection)`, which gives the number of bytes that it should have.
scratch_file <- function(scratch, write) {
  file <- tempfile(tmpdir = scratch)
  output <- or_else(file(file, "wb"), abort_no_room)
  size <- tryCatch(suppressWarnings(write(output)), finally = suppressWarnings(close(output)))
  if (file.size(file) != size) abort_no_room()
  file
}

scratch_lines <- function(scratch, lines) {
  scratch_file(scratch, function(output) {
    or_else(writeLines(lines, output, useBytes = TRUE), abort_no_room)
    sum(nchar(lines, "bytes") + 1)
  })
}

last_bytes <- function(file, n) {
  input <- file(file, "rb", raw = TRUE)
  on.exit(close(input))
  seek(input, max(file.size(file) - n, 0))
  readBin(input, "raw", n)
}

# R's connections stop in silence where a stream is cut. So they are given a copy that goes on with
# a stream of ours, which they reach only if the file's own is whole.
decompress <- function(file, scratch, limit) {
  probe <- file(file)
  format <- summary(probe)$class
  close(probe)
  copy <- tempfile(tmpdir = scratch)
  on.exit(unlink(copy))
  or_else(file.copy(file, copy, copy.mode = FALSE), abort_no_room)
  if (!isTRUE(file.size(copy) == file.size(file))) abort_no_room()
  closing <- charToRaw("the end of the stream")
  output <- match.fun(format)(copy, "ab")
  writeBin(closing, output)
  or_else(close(output), abort_no_room)

  input <- gzfile(copy, "rb")
  on.exit(close(input), add = TRUE, after = FALSE)
  next_chunk <- function() or_else(readBin(input, "raw", 2^20), abort_damaged)
  scratch_file(scratch, function(output) {
    size <- 0
    held <- next_chunk()
    while (length(chunk <- next_chunk()) == 2^20) {
      check_bytes(size <- size + length(held), limit)
      or_else(writeBin(held, output), abort_no_room)
      held <- chunk
    }
    held <- c(held, chunk)
    is_closed <- identical(utils::tail(held, length(closing)), closing)
    # Zeros that pad a file to a block's size end the reading too.
    is_padded <- all(last_bytes(file, 4L) == 0L) && any(utils::tail(held, 1L) == c(0L, 10L))
    if (!is_closed && !is_padded) abort_damaged()
    if (is_closed) length(held) <- length(held) - length(closing)
    writeBin(held, output)
    size + length(held)
  })
}

# R's own untar() follows links and ".." out of its folder; the system's tar does not.
unpack_tar <- function(file, scratch, limit) {
  if (!nzchar(Sys.which("tar"))) abort("it needs the program tar. Unpack it, and give the folder.")
  tar <- function(...) {
    said <- suppressWarnings(system2("tar", c(..., "-f", "-"), TRUE, TRUE, stdin = file))
    if (!is.null(attr(said, "status"))) {
      abort("it is damaged, names files outside its folder, or has no room in ", tempdir(), ": ",
            list_some(utils::head(grep("^tar", as_utf8(said), value = TRUE), 1L)), ".")
    }
    said[!grepl("^tar", said, useBytes = TRUE)]
  }
  # An archive closes with empty blocks, which tar does not insist on.
  if (any(last_bytes(file, 1024L) != 0L)) abort_damaged()
  listing <- tar("-tv")
  check_members(length(listing))
  if (!all(grepl("^[-dh]", listing, useBytes = TRUE))) abort_unsafe()
  dir.create(folder <- tempfile(tmpdir = scratch))
  tar("-x", "-C", shQuote(folder))
  files_in(folder)
}

abort_unsafe <- function() {
  abort("it holds links, or names files outside its own folder. Pack the tables themselves.")
}

# A workbook is a zip file too. Unpacking it tests its size and its checksums.
unpack_zip <- function(file, scratch, limit) {
  listing <- or_else(zip::zip_list(file), abort_damaged)
  check_members(nrow(listing))
  check_bytes(sum(as.double(listing$uncompressed_size)), limit)
  leaves <- grepl("^[/\\\\]|^.:|(^|[/\\\\])[.][.]([/\\\\]|$)", listing$filename, useBytes = TRUE)
  if (any(leaves) || "symlink" %in% listing$type) abort_unsafe()
  folder <- tempfile(tmpdir = scratch)
  or_else(zip::unzip(file, exdir = folder), function(e) {
    abort("it is damaged, locked by a password, or has no room to unpack in ", tempdir(), ".")
  })
  unpacked <- list.files(folder, all.files = TRUE, full.names = TRUE, recursive = TRUE)
  if (sum(file.size(unpacked)) < sum(as.double(listing$uncompressed_size))) abort_no_room()
  if ("xl/workbook.xml" %in% listing$filename) unpack_workbook(file, scratch) else files_in(folder)
}

# The text of sheets is UTF-8 whatever the `encoding`, so it is kept apart.
sheet_folder <- function(scratch) {
  file.path(scratch, "sheets")
}

# Each sheet as a file of text. A sheet of one column holds notes, unless all do.
unpack_workbook <- function(file, scratch) {
  # readxl takes the format from a file's name.
  or_else(file.copy(file, workbook <- tempfile(tmpdir = scratch, fileext = ".xlsx")), abort_no_room)
  sheets <- lapply(stats::setNames(nm = or_else(readxl::excel_sheets(workbook), abort_damaged)),
                   read_sheet, workbook)
  is_table <- lengths(sheets) >= min(2L, max(lengths(sheets)))
  notes <- names(sheets)[!is_table & lengths(sheets) > 0L]
  if (length(notes) > 0L) inform("Passed over the sheets without a table: ", list_some(notes), ".")
  dir.create(sheet_folder(scratch), showWarnings = FALSE)
  vapply(sheets[is_table], function(columns) {
    scratch_lines(sheet_folder(scratch), do.call(paste, c(unname(columns), sep = "\t")))
  }, "")
}

read_sheet <- function(sheet, workbook) {
  cells <- tryCatch(suppressWarnings(
    readxl::read_xlsx(workbook, sheet, col_names = FALSE, col_types = "list", progress = FALSE,
                      .name_repair = "minimal")
  ), error = abort_damaged)
  lapply(cells, function(column) {
    column <- rapply(column, format, "POSIXct", how = "replace")
    is_number <- vapply(column, is.double, NA)
    column[is_number] <- number_text(unlist(column[is_number]))
    text <- vapply(column, as.character, "")
    is_awkward <- grepl("[\t\r\n\"]", text)
    text[is_awkward] <- paste0('"', gsub('"', '""', text[is_awkward], fixed = TRUE), '"')
    replace(text, is.na(text), "")
  })
}

# Each kind of packing is known by its first bytes, written in hexadecimal. A compression gives
# one file; a container gives files named by member.
compressions <- list("^1f8b|^425a683|^fd377a58" = decompress)
containers <- list("^504b0[35]0[46]" = unpack_zip, "^(..){257}7573746172(00|2020)" = unpack_tar)

unpack <- function(file, packings, scratch, limit) {
  check_bytes(file.size(file), limit)
  start <- paste(readBin(file, "raw", 264L), collapse = "")
  found <- Find(function(magic) grepl(magic, start, perl = TRUE), names(packings))
  if (is.null(found)) file else packings[[found]](file, scratch, limit)
}
