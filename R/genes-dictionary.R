# The `map` of map_features(), as pairs of an old and a new name.

# A data frame of `from`, `to` and `is.alias`, with the pairs that could serve the names `ids`.
name_pairs <- function(map, to, ids) {
  if (is.null(map)) {
    require_package("org.Hs.eg.db", "map_features() without a `map`")
    map <- org.Hs.eg.db::org.Hs.eg.db
  }
  if (methods::is(map, "AnnotationDb")) {
    return(annotation_pairs(map, to, ids))
  }
  if (is.data.frame(map) || is.matrix(map)) {
    return(table_pairs(lapply(as.data.frame(map), identifier_text), to, ids))
  }
  if (!is.atomic(map) || is.null(names(map))) {
    abort("`map` must be an OrgDb, a vector named by the old identifiers, or a table of two ",
          "columns, not ", describe_value(map), ".")
  }
  complete_pairs(names(map), identifier_text(map))
}

complete_pairs <- function(from, to, is_alias = FALSE) {
  is_complete <- !from %in% c(NA, "") & !to %in% c(NA, "", "---")
  data.frame(from = from, to = to, is.alias = rep(is_alias, length(from)))[is_complete, ]
}

# The old names are in the column that has most of `ids`.
table_pairs <- function(columns, to, ids) {
  wanted <- which(name_key(names(columns)) == name_key(to))
  if (length(columns) < 2L || (length(columns) > 2L && length(wanted) != 1L)) {
    abort("A table in `map` must have two columns, of old and of new names. If it has more, `to` ",
          "must name one of them: ", list_some(names(columns), 10L), ".")
  }
  matches <- vapply(columns, count_matches, 1L, wanted = ids)
  if (length(columns) == 2L) wanted <- 3L - which.max(matches)
  complete_pairs(columns[-wanted][[which.max(matches[-wanted])]], columns[[wanted]])
}

# The kinds of identifier that show in their form, by AnnotationDbi's names. The rest are symbols.
identifier_kinds <- c(ENSEMBL = "^ENS[A-Z]*G\\d+$", ENSEMBLTRANS = "^ENS[A-Z]*T\\d+$",
                      ENSEMBLPROT = "^ENS[A-Z]*P\\d+$", REFSEQ = "^[NX][MRP]_\\d+$",
                      ENTREZID = "^X?\\d+$")

annotation_pairs <- function(db, to, ids) {
  offered <- AnnotationDbi::columns(db)
  if (!toupper(to) %in% offered) {
    abort("`to` must be one of the columns of `map`: ", toString(offered), ".")
  }
  to <- toupper(to)
  pairs_from <- function(kind, column = to) {
    keys <- AnnotationDbi::keys(db, kind)
    if (kind == column) {
      return(complete_pairs(keys, keys))
    }
    found <- suppressMessages(AnnotationDbi::select(db, keys, column, kind))
    complete_pairs(found[[kind]], found[[column]])
  }
  # An array's own numbers could pass for Entrez identifiers.
  if ("PROBEID" %in% offered && count_matches(ids, AnnotationDbi::keys(db, "PROBEID")) > 0L) {
    return(pairs_from("PROBEID"))
  }
  genes <- genes_in_names(without_copy_suffix(valid_text(ids)))
  texts <- ifelse(is.na(genes$number), genes$symbol, genes$number)
  is_kind <- lapply(identifier_kinds, grepl, texts, perl = TRUE)
  has_symbols <- !all(Reduce(`|`, is_kind))
  kinds <- intersect(c(names(Filter(any, is_kind)), if (has_symbols) "SYMBOL"), offered)
  pairs <- do.call(rbind, c(list(complete_pairs(character(), character())),
                            lapply(kinds, pairs_from)))
  if (!has_symbols || !all(c("ALIAS", "SYMBOL") %in% offered)) {
    return(pairs)
  }
  aliases <- pairs_from("ALIAS", "SYMBOL")
  aliases <- aliases[data.table::rowid(aliases$from, aliases$to) == 1L, ]
  aliases <- aliases[!is_repeated(toupper(aliases$from)), ]
  aliases <- merge(data.frame(alias = aliases$from, from = aliases$to), pairs, sort = FALSE)
  rbind(pairs, complete_pairs(aliases$alias, aliases$to, TRUE))
}
