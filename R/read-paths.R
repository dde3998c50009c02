# Which files to read, and what to call the sample in each.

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

# Folders are searched, passing over the paperwork that comes with a download.
list_data_files <- function(path) {
  paperwork <- "(^|/)(logs/|(gdc_)?(manifest|readme)[^/]*$|annotations.txt$)|[.](json|parcel)$"
  unique(unlist(lapply(check_paths(path), function(entry) {
    if (!dir.exists(entry)) {
      return(entry)
    }
    found <- list.files(entry, recursive = TRUE)
    found <- sort(found[!grepl(paperwork, found, ignore.case = TRUE)], method = "radix")
    if (length(found) == 0L) abort("The folder '", entry, "' holds no data files.")
    file.path(entry, found)
  })))
}

is_sample_sheet <- function(files) {
  grepl("^gdc_sample_sheet", basename(files))
}

# Files of one kind prompt the same remarks, so each is made once.
read_each_file <- function(files, read) {
  said <- character()
  say_once <- function(condition) {
    if (conditionMessage(condition) %in% said) invokeRestart("muffleMessage")
    said <<- c(said, conditionMessage(condition))
  }
  with_bar(interactive() && length(files) > 20L, function(show) {
    lapply(seq_along(files), function(i) {
      show(i / length(files))
      withCallingHandlers(with_table(files[i], read), rbmnet_message = say_once)
    })
  })
}

# The columns of text with the given names, or an error that says which are absent.
read_named_columns <- function(head, wanted) {
  keys <- name_key(header_cells(head))
  found <- vapply(wanted, function(names) stats::na.omit(match(name_key(names), keys))[1L], 0L)
  if (anyNA(found)) {
    abort("its header, line ", names(head$rows)[1L], ", must have the columns ",
          list_some(vapply(wanted[is.na(found)], `[`, "", 1L)), ".")
  }
  report_titles(head)
  stats::setNames(read_columns(head, 1L, sort(unname(found)))[rank(found)], names(wanted))
}

# The GDC puts each file in a folder named by its File ID.
names_from_sheet <- function(files, sheet) {
  wanted <- list(folder = "File ID", file = "File Name", sample = "Sample ID")
  listed <- with_table(sheet, function(head) read_named_columns(head, wanted))
  bare <- function(names) sub("[.]gz$", "", basename(names))
  row <- match(basename(dirname(files)), listed$folder)
  row[is.na(row)] <- match(bare(files[is.na(row)]), bare(listed$file))
  samples <- listed$sample[row]
  unlisted <- is_missing_cell(samples)
  if (any(unlisted)) {
    abort("The sample sheet '", sheet, "' must list every file, but lacks ",
          list_some(basename(files[unlisted])), ". Use the sheet that came with these files.")
  }
  samples
}

names_from_files <- function(files) {
  endings <- paste0("([._](gz|bz2|xz|txt|tsv|csv|tab|out|htseq|counts?|rsem|genes|results|rna_seq|",
                    "normalized_results|augmented_star_gene_counts|ReadsPerGene|FPKM(-UQ)?))+$")
  names <- sub(endings, "", basename(files), ignore.case = TRUE)
  if (anyDuplicated(names) && !anyDuplicated(dirname(files))) names <- basename(dirname(files))
  sub("^.*?(TCGA-[A-Z0-9]{2}-[A-Z0-9]{4}(-[A-Z0-9]+)*).*$", "\\1", names, perl = TRUE)
}
