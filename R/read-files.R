# From files, folders, archives and workbooks to the tables in them.

check_paths <- function(path, name = "path") {
  if (!is.character(path) || length(path) == 0L || anyNA(path)) {
    abort("`", name, "` must hold the paths of files, not ", describe_value(path), ".")
  }
  absent <- path[!file.exists(path)]
  if (length(absent) > 0L) {
    abort("There is no file ", list_some(sQuote(absent, FALSE)), ". Paths start from '", getwd(),
          "'.")
  }
  as.character(path)
}

check_file <- function(path, name = "path") {
  path <- check_paths(check_string(path, name), name)
  if (dir.exists(path)) abort("`", name, "` must be a file, but '", path, "' is a folder.")
  path
}

# The data files below a folder, named by their paths within it.
files_in <- function(folder) {
  found <- list.files(folder, recursive = TRUE)
  files <- stats::setNames(paste(folder, found, sep = "/", recycle0 = TRUE), as_utf8(found))
  files <- files[order(names(files), method = "radix")]
  named <- function(...) grepl(paste0(...), names(files), ignore.case = TRUE, perl = TRUE)
  is_paperwork <- named("(^|/)(logs/|__MACOSX/|(gdc_)?(manifest|readme|licen[cs]e|~[$])[^/]*$|",
                        "(annotations.txt|thumbs.db)$)|[.](json|parcel|md5?|pdf|html|png|docx)$") |
    (named("(^|/)(meta_[^/]*$|case_lists/)") & any(named("(^|/)data_")))
  is_unfinished <- !is_paperwork & named("[.](partial|(file)?part|(cr)?download|aria2)$")
  if (any(is_unfinished)) {
    warn("Unfinished downloads were not read: ", list_some(names(files)[is_unfinished]),
         ". Download them again.")
  }
  is_data <- !is_paperwork & !is_unfinished & !is_name_list(names(files))
  is_archive <- is_data & named("[.](zip|tgz|tar([.](gz|bz2|xz))?)$")
  if (any(is_archive) && any(is_data & !is_archive & !is_sample_sheet(names(files)))) {
    inform("Passed over the archives beside the files: ", list_some(names(files)[is_archive]), ".")
    is_data <- is_data & !is_archive
  }
  files[is_data]
}

# A row for each file to read: its `path`; its `folder`, if it must be of one kind with the others
# there; and whether `member` picked it by name, and so has done its work.
list_data_files <- function(path, member) {
  files <- do.call(rbind, lapply(check_paths(path), function(entry) {
    if (!dir.exists(entry)) {
      return(data.frame(path = entry, folder = NA, is.picked = FALSE))
    }
    found <- files_in(entry)
    if (length(found) == 0L) abort("The folder '", entry, "' holds no data files.")
    if (is.null(member)) naming_file(entry, check_lone_market_file(names(found)))
    is_kept <- is_picked(names(found), member)
    has_picked <- !is.null(member) && any(is_kept & !is_sample_sheet(names(found)))
    if (has_picked) found <- found[is_kept]
    folder <- if (is.null(member) && length(found) > 1L) entry else NA
    data.frame(path = unname(found), folder = folder, is.picked = has_picked)
  }))
  files[!duplicated(files$path) & !is_name_list(files$path), ]
}

naming_file <- function(label, call, folder = NA) {
  hint <- if (!is.na(folder)) " To read only some of a folder's files, name them in `member`."
  tryCatch(call, rbmnet_error = function(e) abort("Cannot read '", label, "': ", e$message, hint))
}

# Files of one kind prompt the same remarks, so each is made once.
saying_once <- function(call) {
  said <- character()
  withCallingHandlers(call, rbmnet_message = function(condition) {
    if (conditionMessage(condition) %in% said) invokeRestart("muffleMessage")
    said <<- c(said, conditionMessage(condition))
  })
}

# `read(head)` of every table under `path`, in a list named by file and member. `read` takes the
# `formats` named. `shortcut(file, label)` is tried first on each file of text, and may give NULL.
read_tables <- function(path, member, read, encoding = "UTF-8", formats = "table",
                        shortcut = function(file, label) NULL) {
  member <- unless_null(member, check_member)
  encoding <- check_encoding(encoding)
  files <- list_data_files(path, member)
  unended <- character()
  kinds <- list()
  # A folder's tables are compared as they are read, so that none is unpacked twice.
  check_kind <- function(head, folder) {
    name <- substring(head$label, nchar(folder) + 2L)
    traits <- naming_file(head$label, table_traits(head, name))
    kinds[[folder]] <<- add_to_kinds(kinds[[folder]], traits, name)
    naming_file(folder, refuse_several_kinds(kinds[[folder]]))
  }
  read_table <- function(table, folder) {
    # The first of a folder is looked at in full, as the others are compared with it.
    quick <- if (is.na(folder) || folder %in% names(kinds)) shortcut(table$text, table$label)
    if (!is.null(quick)) {
      return(quick)
    }
    head <- c(naming_file(table$label, table_head(table$text, table$scratch), folder),
              table[c("label", "source", "origin")])
    if (!is.na(folder) && !is_sheet(head)) check_kind(head, folder)
    if (!head$is_ended) unended <<- c(unended, basename(table$label))
    if (!head$format %in% formats) naming_file(table$label, refuse_format(head$format))
    naming_file(table$label, read(head), folder)
  }
  parts <- saying_once(for_many(nrow(files), function(at) {
    folder <- files$folder[at]
    for_tables_in(files$path[at], if (!files$is.picked[at]) member, encoding, folder,
                  function(table) read_table(table, folder))
  }))
  if (length(unended) > 0L) {
    inform("The last line has no line end in ", list_some(unended), ". It was read, but if the ",
           "download was cut short there, its last value is incomplete.")
  }
  do.call(c, parts)
}

check_member <- function(member) {
  if (!is.character(member) || length(member) == 0L || anyNA(member)) {
    abort("`member` must be NULL or names, not ", describe_value(member), ".")
  }
  member
}

# `f(table)` for each table in one file, while its `text` lies unpacked in a scratch folder.
for_tables_in <- function(file, member, encoding, folder, f) {
  scratch <- tempfile("rbmnet", tempdir(check = TRUE))
  on.exit(unlink(scratch, recursive = TRUE, force = TRUE))
  source <- normalizePath(file)
  texts <- naming_file(file, open_tables(source, member, scratch, encoding), folder)
  labels <- if (is.null(names(texts))) file else paste(file, names(texts), sep = "/")
  origins <- if (is.null(names(texts))) file else attr(texts, "origins")
  stats::setNames(for_many(length(texts), function(i) {
    f(list(text = texts[[i]], scratch = scratch, label = labels[i], source = source,
           origin = origins[i]))
  }), labels)
}

for_many <- function(count, f) {
  with_bar(interactive() && count > 20L, total = count, function(show) {
    lapply(seq_len(count), function(i) {
      result <- f(i)
      show()
      result
    })
  })
}

is_sheet <- function(head) {
  is_sample_sheet(head$label) || all(c("fileid", "filename", "sampleid") %in% head$keys)
}

refuse_format <- function(format) {
  abort("it is a ", format, " file, whose values read_tcga() reads.",
        if (format == "GEO SOFT") " For the samples' descriptions, read the series matrix.")
}

# One file of text without a name, or an archive's or workbook's, named by member. Their "origins"
# are where these lay among the other members.
open_tables <- function(file, member, scratch, encoding) {
  if (file.access(file, 4L) != 0L) abort("you have no permission to read it.")
  or_else(dir.create(scratch), abort_no_room)
  limit <- size_limit(file)
  open <- function(file) {
    if (startsWith(file, sheet_folder(scratch))) {
      return(file)
    }
    for (packings in list(compressions, containers)) file <- unpack(file, packings, scratch, limit)
    if (is.null(names(file))) converted_file(file, encoding, scratch) else file
  }
  members <- open(file)
  if (is.null(names(members))) {
    if (!is.null(member)) {
      abort("it is no archive or workbook, and `member` names no file beside it. Leave ",
            "`member` out.")
    }
    return(members)
  }
  # Members are opened in their turn, once: they may be compressed, or workbooks.
  tables <- list()
  bytes <- 0
  for (i in which(is_picked(names(members), member) | endsWith(names(members), ".xlsx"))) {
    name <- names(members)[i]
    inner <- naming_file(name, open(members[[i]]))
    check_bytes(bytes <- bytes + sum(file.size(inner)), limit)
    tables[[i]] <- stats::setNames(inner, sub("/$", "", paste(name, names(inner), sep = "/")))
  }
  tables <- pick_tables(unlist(tables), member, names(members), scratch)
  structure(tables, origins = unname(members[names(tables)]))
}

# `read(file)` of the plain text in a file that is no table of rows and columns.
read_one_file <- function(path, encoding, read) {
  encoding <- check_encoding(encoding)
  scratch <- tempfile("rbmnet", tempdir(check = TRUE))
  on.exit(unlink(scratch, recursive = TRUE, force = TRUE))
  saying_once(naming_file(path, {
    file <- open_tables(path, NULL, scratch, encoding)
    if (length(file) > 1L) abort("it holds several files. Unpack it, and give one.")
    first_lines(file, 1L)
    read(file)
  }))
}

# `member` names whole parts of a path, and "*" in it stands for any text.
is_picked <- function(names, member) {
  patterns <- paste0("\\Q", gsub("*", "\\E.*\\Q", member, fixed = TRUE), "\\E", collapse = "|")
  is.null(member) | is_sample_sheet(names) |
    grepl(paste0("(^|/)(", patterns, ")(/|$)"), names, perl = TRUE)
}

pick_tables <- function(tables, member, offered, scratch) {
  tables <- tables[is_picked(as.character(names(tables)), member)]
  data <- tables[!is_sample_sheet(as.character(names(tables)))]
  if (length(data) == 0L && length(offered) > 0L && !is.null(member)) {
    abort("`member` must name what it holds: ", list_some(offered, 30L), ".")
  }
  if (length(tables) == 0L) abort("it holds no data files.")
  if (is.null(member) && length(data) > 1L) check_one_kind(data, scratch)
  tables
}
