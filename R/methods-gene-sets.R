# Gene sets: from the forms in which users have them to the features that they hold.

# A list of the distinct members `ids`, and `by.set`, a sparse matrix of these by the sets. The
# fit's `features` show which side of a table holds the genes.
set_members <- function(sets, features) {
  if (is.character(sets) && length(sets) == 1L) sets <- read_gmt(check_file(sets, "sets"))
  if (length(dim(sets)) == 2L) sets <- sets_from_table(sets, features)
  check_sets(sets)
  members <- unlist(lapply(sets, identifier_text), use.names = FALSE)
  is_known <- !is.na(members)
  ids <- unique(members[is_known])
  list(ids = ids, by.set = Matrix::sparseMatrix(
    match(members[is_known], ids), rep(seq_along(sets), lengths(sets))[is_known],
    x = rep(1, sum(is_known)), dims = c(length(ids), length(sets)),
    dimnames = list(NULL, names(sets))
  ))
}

check_sets <- function(sets, name = "sets") {
  if (!is.list(sets) || length(sets) == 0L) {
    abort("`", name, "` must be a named list of gene sets, a table of them or the path of a GMT ",
          "file, not ", describe_value(sets), ".")
  }
  if (!has_distinct_names(sets)) {
    repeated <- unique(names(sets)[duplicated(names(sets))])
    abort("`", name, "` must give each set a name of its own",
          if (length(repeated) > 0L) paste0(", but repeats ", list_some(sQuote(repeated, FALSE))),
          ".")
  }
  is_valid <- lengths(sets) == 0L | vapply(sets, mode, "") %in% c("character", "numeric")
  if (!all(is_valid)) {
    abort("Each of `", name, "` must be a vector of identifiers, unlike ",
          list_some(names(sets)[!is_valid]), ".")
  }
}

# A named list, from pairs of a set and a gene, or from a matrix that marks the members with 1.
sets_from_table <- function(table, features) {
  pairs <- if (is_membership_matrix(table)) marked_pairs(table) else listed_pairs(table)
  matches <- vapply(pairs, count_matches, 1L, features)
  # Sets can be named after genes, as a transcription factor's targets are.
  is_titled <- name_key(names(pairs)) %in% feature_id_names
  if (!any(is_titled) && matches[1L] == matches[2L] && matches[1L] > 0L) {
    abort("Both sides of `sets` name features of the fit, so it is ambiguous which holds the ",
          "members. Make a list with split(genes, set).")
  }
  side <- order(!(is_titled & matches > 0L), -matches, -(1:2))[1L]
  set <- pairs[[3L - side]]
  split(pairs[[side]], factor(set, unique(set[!is.na(set) & nzchar(set)])))
}

is_membership_matrix <- function(table) {
  is_numbers <- function(values) is.numeric(values) || is.logical(values)
  if (is.data.frame(table)) all(vapply(table, is_numbers, NA)) else !is.character(table)
}

marked_pairs <- function(table) {
  marks <- as_block(table, "`sets`")
  if (is.null(rownames(marks)) || is.null(colnames(marks)) || anyNA(marks) ||
        !all_values(marks, function(values) values == 0 | values == 1)) {
    abort("A matrix in `sets` must hold only 0 and 1, and have genes and sets as the names of its ",
          "rows and columns. Give the up and down parts of a signed set as two sets.")
  }
  at <- Matrix::which(marks != 0, arr.ind = TRUE)
  list(rows = rownames(marks)[at[, 1L]], columns = colnames(marks)[at[, 2L]])
}

listed_pairs <- function(table) {
  if (ncol(table) != 2L) {
    abort("A table in `sets` must have two columns, a set and a gene, not ", ncol(table), ": ",
          list_some(colnames(table)), ". Pick those two.")
  }
  lapply(as.data.frame(table), identifier_text)
}

# One block's universe. `gene` numbers the features that are candidates, with one number for those
# that are one gene, and `incidence` is a sparse matrix of these genes by the sets, with 1 for a
# member. `has.feature` says for each set whether any feature is a member, candidate or not.
set_universe <- function(names, is_candidate, members) {
  links <- member_links(members$ids, names)
  by_feature <- Matrix::sparseMatrix(links$to, links$from, x = rep(1, nrow(links)),
                                     dims = c(length(names), length(members$ids))) %*%
    members$by.set
  # A feature is known by the members that it matches or, if none, by its own name.
  key <- without_copy_suffix(valid_text(names))
  matched <- split(links$from, links$to)
  key[as.integer(names(matched))] <- paste("members", vapply(matched, toString, ""))
  gene <- replace(match(key, unique(key[is_candidate])), !is_candidate, NA)
  list(gene = gene, incidence = as_dgc(sign(sum_by_group(gene) %*% by_feature)),
       has.feature = Matrix::colSums(by_feature) > 0)
}

# A member stands for every feature of its gene, under the spelling that is nearest to its own.
member_links <- function(ids, names) {
  links <- name_links(ids, names)
  links <- links[is_least(links$spelling, links$reading), ]
  spellings <- links[data.table::rowid(links$reading, links$to.text) == 1L, ]
  refuse_ambiguous(spellings[is_repeated(spellings$reading), ], ids, names, "The fit")
  links <- links[order(links$from, links$from.rank + links$to.rank), ]
  links <- links[data.table::rowid(links$from, links$to) == 1L, ]
  is_literal <- links$from.rank + links$to.rank + links$spelling == 2L
  report_links(links[!links$to %in% links$to[is_literal] & !duplicated(links$to), ], ids, names,
               "The fit")
  links
}

report_unmatched_sets <- function(universes, members, features) {
  in_any <- function(test) Reduce(`|`, lapply(universes, test))
  has_feature <- in_any(function(universe) universe$has.feature)
  is_tested <- in_any(function(universe) diff(universe$incidence@p) > 0L)
  examples <- paste0("The features are named like ", list_examples(features),
                     ", and the sets' members like ", list_examples(members$ids), ".")
  if (!any(has_feature)) {
    abort("No member of `sets` matches a feature of the fit. ", examples,
          " Use the same kind of identifier in both, as map_features() gives it.")
  }
  barred <- "could have no weight, being outside `ntop`, excluded or constant"
  if (!any(is_tested)) {
    abort("The members of `sets` are features that ", barred, ". So there is nothing to test: ",
          "give other sets, or fit with more features.")
  }
  report <- function(is_left, why, ...) {
    if (any(is_left)) {
      inform("Left out ", sum(is_left), " of ", count_of(length(is_left), "set"), " because ", why,
             ": ", list_some(colnames(members$by.set)[is_left], 3L), ".", ...)
    }
  }
  report(!has_feature, "no member matches a feature",
         if (mean(has_feature) < 0.5) paste0(" ", examples))
  report(has_feature & !is_tested, paste("their features", barred))
}
