# Gene sets: from a list or a GMT file to the features that they hold.

# A data frame of `set` (a factor) and `member`.
set_members <- function(sets) {
  if (is.character(sets) && length(sets) == 1L) sets <- read_gmt(sets)
  check_sets(sets)
  # as.character() would write the Entrez number 100000 as 1e+05.
  as_text <- function(set) if (is.numeric(set)) sprintf("%.15g", set) else as.character(set)
  data.frame(set = rep(factor(names(sets), names(sets)), lengths(sets)),
             member = unlist(lapply(sets, as_text), use.names = FALSE))
}

check_sets <- function(sets) {
  if (!is.list(sets) || is.data.frame(sets) || length(sets) == 0L) {
    abort("`sets` must be a named list of gene sets or the path of a GMT file, not ",
          describe_value(sets), ". From a table, make the list with split(genes, set).")
  }
  if (!has_distinct_names(sets)) {
    repeated <- unique(names(sets)[duplicated(names(sets))])
    abort("`sets` must give each set a name of its own",
          if (length(repeated) > 0L) paste0(", but repeats ", list_some(sQuote(repeated, FALSE))),
          ".")
  }
  is_valid <- lengths(sets) == 0L | vapply(sets, mode, "") %in% c("character", "numeric")
  if (!all(is_valid)) {
    abort("Each of `sets` must be a vector of identifiers, unlike ",
          list_some(names(sets)[!is_valid]), ".")
  }
}

# A line is a set's name, its description and its members. Spreadsheets add quotes and empty cells.
read_gmt <- function(path) {
  check_file(path, "sets")
  scratch <- tempfile("rbmnet")
  on.exit(unlink(scratch))
  lines <- naming_file(path, content_lines(plain_text_file(path, scratch)))
  lines <- lines[!is_comment_line(lines)]
  cells <- strsplit(gsub('"', "", lines, fixed = TRUE), "\t", fixed = TRUE)
  cells <- cells[lengths(cells) > 2L]
  if (length(cells) == 0L) {
    abort("Cannot read '", path, "' as a GMT file: no line has a name, a description and genes, ",
          "separated by tabs. Save it with tabs, or give `sets` as a list.")
  }
  members <- lapply(cells, function(line) trimws(line[-(1:2)]))
  members <- lapply(members, function(set) set[nzchar(set)])
  stats::setNames(members, trimws(vapply(cells, `[`, "", 1L)))[lengths(members) > 0L]
}

# The ways to read a feature's name, from the most literal, named by how a message describes them.
identifier_forms <- list(
  "as they are" = identity,
  "by their symbol" = function(ids) plain_symbols(ids),
  "by the number after `|`" = function(ids) sub("^[^|]+[|]([0-9]+)$", "\\1", ids),
  "without their Ensembl version" = function(ids) sub("^(ENS[A-Z]+[0-9]+)[.][0-9]+$", "\\1", ids)
)

# For each universe, a sparse matrix of its features by the sets, with 1 for a member.
match_sets <- function(members, universes) {
  ids <- unique(members$member[!is.na(members$member)])
  id <- match(members$member, ids, nomatch = 0L)
  by_set <- Matrix::sparseMatrix(id[id > 0L], as.integer(members$set)[id > 0L], x = 1,
                                 dims = c(length(ids), nlevels(members$set)))
  incidences <- lapply(universes, function(features) {
    incidence <- as_dgc(sign(match_identifiers(features, ids) %*% by_set))
    `dimnames<-`(incidence, list(features, levels(members$set)))
  })
  is_found <- Reduce(`|`, lapply(incidences, function(incidence) diff(incidence@p) > 0L))
  examples <- paste0("The features are named like ", list_examples(unlist(universes)),
                     ", and the sets' members like ", list_examples(ids), ".")
  if (!any(is_found)) {
    abort("No member of `sets` matches a feature of the fit. ", examples,
          " Use the same kind of identifier in both.")
  }
  if (!all(is_found)) {
    inform("Left out ", sum(!is_found), " of ", count_of(length(is_found), "set"), " because no ",
           "member matches a feature: ", list_some(levels(members$set)[!is_found], 3L), ".",
           if (mean(is_found) < 0.5) paste0(" ", examples))
  }
  incidences
}

list_examples <- function(ids) {
  if (length(ids) == 0L) "nothing" else toString(utils::head(ids, 3L))
}

# A sparse matrix of features by identifiers, from the reading that matches the most features.
match_identifiers <- function(features, ids) {
  features <- as_utf8(features)
  ids <- as_utf8(ids)
  readings <- expand.grid(form = names(identifier_forms), is.folded = c(FALSE, TRUE),
                          stringsAsFactors = FALSE)
  keys <- Map(function(form, is_folded) {
    fold <- if (is_folded) toupper else identity
    list(features = fold(identifier_forms[[form]](features)), ids = fold(ids))
  }, readings$form, readings$is.folded)
  best <- which.max(vapply(keys, function(key) sum(key$features %in% key$ids), 1L))
  if (best > 1L) {
    inform("Matched the features to `sets` ", readings$form[best],
           if (readings$is.folded[best]) ", ignoring letter case", ".")
  }
  all_keys <- unique(unlist(keys[[best]], use.names = FALSE))
  by_key <- lapply(keys[[best]], function(key) {
    Matrix::sparseMatrix(seq_along(key), match(key, all_keys), x = 1,
                         dims = c(length(key), length(all_keys)))
  })
  Matrix::tcrossprod(by_key$features, by_key$ids)
}
