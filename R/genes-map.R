#' Translate the identifiers of genes
#'
#' Renames the features of a matrix, of gene sets or of a fit, for example from the GDC's Ensembl
#' identifiers to symbols. A fit needs no refitting. A message says what was lost and what was
#' merged.
#'
#' @param x A matrix or data frame with features in columns, or a named list of them; a named list
#'   of gene sets; or a fit from [rbmnet()], a cross-validation or a network.
#' @param to A string: the kind of identifier wanted. For an annotation package it is one of its
#'   `AnnotationDbi::columns()`, such as `"SYMBOL"`, `"ENSEMBL"` or `"ENTREZID"`. For a table it
#'   names a column, and may be left out if there are two.
#' @param map The dictionary: an annotation package's object (an `OrgDb`, or an array's `ChipDb`); a
#'   vector of new names, named by the old ones; or a table with a column of each. `NULL` is
#'   `org.Hs.eg.db`, the Bioconductor package of human genes.
#' @param ... Must be empty: the remaining argument is given by name.
#' @param duplicates A string: how to merge the columns of a matrix that get one name, as in
#'   [read_tcga()]. `NULL` takes the `"max"` of 0/1 calls, the `"sum"` of counts and otherwise the
#'   `"mean"`.
#'
#' @details The present kind of identifier is recognised, and names are looked up as [gene-matching]
#'   describes, so an Ensembl version does no harm. An annotation package also brings an old symbol
#'   up to date, if it was only ever one gene's.
#'
#'   | A feature with | In a matrix | In a set | In a fit |
#'   |---|---|---|---|
#'   | no new name | is dropped | is dropped | keeps its name |
#'   | several new names | is named `A /// B` | gives all | is named `A /// B` |
#'   | another's new name | is merged with it | is listed once | gets a suffix (`.1`) |
#'
#'   A fit keeps all its weights, so its scores stay the same for data that are renamed alike. A
#'   block in which no feature is found, such as one of methylation probes, is left as it is.
#'
#' @return `x`, with its features renamed. A data frame becomes a matrix.
#' @seealso [validate_units()] and [enrich()], which need one kind of identifier on both sides.
#' @examples
#' x <- tcga_laml$expression[1:2, c("XIST", "HOXA9", "MPO")]
#' map_features(x, map = c(XIST = "7503", HOXA9 = "3205"))
#' @examplesIf interactive() && requireNamespace("org.Hs.eg.db", quietly = TRUE)
#' map_features(x, "ENSEMBL")
#' @export
map_features <- function(x, to = "SYMBOL", map = NULL, ..., duplicates = NULL) {
  check_dots_empty(...)
  if (missing(x)) abort("`x` must be given: a matrix, a list of gene sets or a fit.")
  check_string(to, "to")
  duplicates <- unless_null(duplicates, check_choice, "duplicates", duplicate_rules)
  translate <- function(blocks, fate) translate_blocks(blocks, to, map, fate)
  kind <- mapped_kind(x)
  if (kind %in% c("fit", "sets") && !is.null(duplicates)) {
    abort("`duplicates` merges the columns of a matrix, and `x` is none. Leave it out.")
  }
  switch(kind, fit = map_fit(x, translate), sets = map_sets(x, translate),
         blocks = map_matrices(x, translate, duplicates),
         matrix = map_matrices(list(x), translate, duplicates)[[1L]])
}

mapped_kind <- function(x) {
  if (inherits(x, c("rbmnet", "cv.rbmnet", "dbnet"))) {
    return("fit")
  }
  if (!is.list(x) || is.object(x)) {
    return("matrix")
  }
  if (all(lengths(lapply(x, dim)) == 0L)) "sets" else "blocks"
}

# For each block of names, a list with each name's new names. NULL for a block in which none is
# found. `fate` says what becomes of those that have none.
translate_blocks <- function(blocks, to, map, fate) {
  ids <- unlist(blocks, use.names = FALSE)
  pairs <- name_pairs(map, to, ids)
  translated <- lapply(blocks, function(own) {
    found <- translate_names(unique(own), pairs)[match(own, unique(own))]
    if (any(lengths(found) > 0L)) found
  })
  is_found <- lengths(translated) > 0L
  if (!any(is_found)) {
    abort("`map` has none of the features of `x`. They are named like ", list_examples(ids),
          ", and its entries like ", list_examples(pairs$from), ". Give a `map` for this kind of ",
          "identifier and species, and put features in columns.")
  }
  ids <- unlist(blocks[is_found], use.names = FALSE)
  count <- unlist(lapply(translated, lengths), use.names = FALSE)
  part <- function(is_told, what) {
    if (any(is_told)) paste0(" ", sum(is_told), what, ": ", list_some(ids[is_told], 3L), ".")
  }
  inform("Found new names for ", sum(count > 0L), " of ", count_of(length(ids), "feature"), ".",
         part(count == 0L, paste(" without one", fate)), part(count > 1L, " with several"),
         if (!all(is_found)) paste0(" Left as they are: ", toString(names(blocks)[!is_found]), "."))
  translated
}

# `pairs` has the columns `from` and `to`, and `is.alias` for an old symbol.
translate_names <- function(ids, pairs) {
  look_up <- function(pairs, among) {
    keys <- unique(pairs$from)
    links <- closest_links(name_links(ids, keys, among))
    values <- split(pairs$to, factor(pairs$from, keys))[links$to]
    from <- rep(links$from, lengths(values))
    values <- as.character(unlist(values, use.names = FALSE))
    is_first <- data.table::rowid(from, values) == 1L
    unname(split(values[is_first], factor(from[is_first], seq_along(ids))))
  }
  found <- look_up(pairs[!pairs$is.alias, ], seq_along(ids))
  # Names that are of the new kind already, and then old symbols.
  targets <- unique(pairs$to)
  is_new <- lengths(found) == 0L & ids %in% targets
  found[is_new] <- ids[is_new]
  lost <- which(lengths(found) == 0L)
  if (length(lost) > 0L && any(pairs$is.alias)) {
    found[lost] <- look_up(pairs[pairs$is.alias, ], lost)[lost]
  }
  found
}

joined_names <- function(translated) {
  vapply(translated, paste, "", collapse = " /// ")
}

map_matrices <- function(parts, translate, duplicates) {
  if (any(vapply(parts, function(part) isS4(part) && !methods::is(part, "Matrix"), NA)) ||
        any(vapply(parts, function(part) is.null(colnames(part)) || is_container(part), NA))) {
    abort("`x` must be a matrix with named columns, a list of them or of gene sets, or a fit. Of ",
          "a container or of data on disk, make the fit first and give that.")
  }
  blocks <- lapply(parts, as_block, "`x`")
  translated <- translate(lapply(blocks, column_symbols), "were dropped")
  Map(function(x, found) {
    if (is.null(found)) {
      return(x)
    }
    rule <- if (is.null(duplicates)) merging_rule(x) else duplicates
    x <- x[, lengths(found) > 0L, drop = FALSE]
    colnames(x) <- joined_names(found[lengths(found) > 0L])
    resolve_duplicates(x, rule)
  }, blocks, translated)
}

# Each rule leaves the values of the kind that they were.
merging_rule <- function(x) {
  limits <- value_range(x)
  is_whole <- limits[1L] >= 0 && all_values(x, function(values) values == round(values))
  # Genotypes and copy numbers are whole too, but small.
  if (is_whole && limits[2L] <= 1) "max" else if (is_whole && limits[2L] > 10) "sum" else "mean"
}

map_sets <- function(sets, translate) {
  check_sets(sets, "x")
  sets <- lapply(sets, function(set) unique(identifier_text(set[!is.na(set)])))
  members <- unlist(sets, use.names = FALSE)
  ids <- unique(members)
  found <- translate(list(ids), "were dropped")[[1L]]
  names <- unlist(found)
  if (anyDuplicated(names)) {
    inform("Merged the members that now share a name: ",
           list_some(unique(names[duplicated(names)])), ".")
  }
  at <- split(match(members, ids), rep(factor(names(sets), names(sets)), lengths(sets)))
  lapply(at, function(own) unique(as.character(unlist(found[own]))))
}

map_fit <- function(object, translate) {
  if (inherits(object, "dbnet")) {
    object <- check_network(object)
    object$pretrained[[1L]] <- map_fit(object$pretrained[[1L]], translate)
    return(object)
  }
  object <- if (inherits(object, "cv.rbmnet")) check_cv(object) else check_fit(object)
  fit <- select_fit(object)
  features <- fit$features
  symbols <- split(features$symbol, features$block)
  renamed <- Map(function(old, found) {
    replace(old, which(lengths(found) > 0L), joined_names(found[lengths(found) > 0L]))
  }, symbols, translate(symbols, "kept their names"))
  repeated <- unlist(lapply(renamed, function(names) unique(names[duplicated(names)])))
  if (length(repeated) > 0L) {
    inform("Several features now share each of the names ", list_some(repeated), ". They keep ",
           "their weights, and are not merged: later copies have a suffix (.1, .2).")
  }
  features$symbol <- unlist(renamed, use.names = FALSE)
  features$name <- unlist(lapply(renamed, make.unique), use.names = FALSE)
  features$label <- paste0(if (has_blocks(fit)) paste0(features$block, ":"), features$name)
  rename <- function(fit) if (!is.null(fit)) `[[<-`(fit, "features", value = features)
  if (!inherits(object, "cv.rbmnet")) {
    return(rename(object))
  }
  object$rbmnet.fit <- rename(object$rbmnet.fit)
  object$other.fits <- lapply(object$other.fits, rename)
  object
}
