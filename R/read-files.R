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
  is_data <- !is_paperwork & !is_unfinished
  is_archive <- is_data & named("[.](zip|tgz|tar([.](gz|bz2|xz))?)$")
  if (any(is_archive) && any(is_data & !is_archive & !is_sample_sheet(names(files)))) {
    inform("Passed over the archives beside the files: ", list_some(names(files)[is_archive]), ".")
    is_data <- is_data & !is_archive
  }
  files[is_data]
}

list_data_files <- function(path) {
  unique(unlist(lapply(check_paths(path), function(entry) {
    found <- if (dir.exists(entry)) files_in(entry) else entry
    if (length(found) == 0L) abort("The folder '", entry, "' holds no data files.")
    found
  })))
}

naming_file <- function(label, call) {
  tryCatch(call, rbmnet_error = function(e) abort("Cannot read '", label, "': ", e$message))
}

# Files of one kind prompt the same remarks, so each is made once.
saying_once <- function(call) {
  said <- character()
  withCallingHandlers(call, rbmnet_message = function(condition) {
    if (conditionMessage(condition) %in% said) invokeRestart("muffleMessage")
    said <<- c(said, conditionMessage(condition))
  })
}

# `read(head)` of every table under `path`, in a list named by file and member.
read_tables <- function(path, member, read, encoding = "UTF-8") {
  if (!is.null(member) && (!is.character(member) || length(member) == 0L || anyNA(member))) {
    abort("`member` must be NULL or names, not ", describe_value(member), ".")
  }
  encoding <- check_encoding(encoding)
  unended <- character()
  read_file <- function(file) {
    scratch <- tempfile("rbmnet", tempdir(check = TRUE))
    on.exit(unlink(scratch, recursive = TRUE, force = TRUE))
    tables <- naming_file(file, open_tables(normalizePath(file), member, scratch, encoding))
    labels <- if (is.null(names(tables))) file else paste(file, names(tables), sep = "/")
    stats::setNames(lapply_with_bar(seq_along(tables), function(i) {
      naming_file(labels[i], {
        head <- c(table_head(tables[[i]], scratch), label = labels[i],
                  source = normalizePath(file))
        if (!head$is_ended) unended <<- c(unended, basename(labels[i]))
        read(head)
      })
    }), labels)
  }
  parts <- saying_once(lapply_with_bar(list_data_files(path), read_file))
  if (length(unended) > 0L) {
    inform("The last line has no line end in ", list_some(unended), ". It was read, but if the ",
           "download was cut short there, its last value is incomplete.")
  }
  do.call(c, parts)
}

# One file of text without a name, or an archive's or workbook's, named by member.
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
    if (!is.null(member)) abort("it is no archive or workbook. Leave `member` out.")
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
  pick_tables(unlist(tables), member, names(members), scratch)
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
  if (is.null(member) && length(data) > 1L) {
    kinds <- table_kinds(data, scratch)
    examples <- names(data)[!duplicated(kinds)]
    more <- table(factor(kinds, unique(kinds))) - 1L
    if (length(examples) > 1L) {
      abort("it holds several kinds of table: ",
            list_some(paste0(examples, ifelse(more > 0L, paste(" and", more, "like it"), "")), 30L),
            ". Pick with `member`, as in `member = \"", basename(examples[1L]), "\"`; ",
            "\"*\" stands for any text.")
    }
  }
  tables
}

# Tables are of one kind if they can be stacked: mutations, or the same features of other samples.
table_kinds <- function(files, scratch) {
  traits <- Map(function(file, name) {
    layout <- tryCatch(find_layout(head <- table_head(file, scratch))$name,
                       rbmnet_error = function(e) name)
    if (layout %in% c("mutations", name)) {
      return(list(kind = layout))
    }
    header <- head$rows[[1L]]
    if (layout %in% c("one sample", "no header", "STAR")) {
      return(list(kind = paste(layout, head$width, file_ending(name))))
    }
    list(kind = paste(layout, toString(sapply(utils::head(head$rows, 3L), `[`, 1L))),
         samples = if (layout == "wide") unique(header[!is_annotation_name(header)]) else name)
  }, files, names(files))
  kinds <- vapply(traits, `[[`, "", "kind")
  samples <- lapply(traits, `[[`, "samples")
  owner <- rep(seq_along(files), lengths(samples))
  overlapping <- owner[duplicated(unlist(samples))]
  replace(kinds, overlapping, names(files)[overlapping])
}
