# The genes that a feature's name stands for, and the ways in which a name can be spelt.

# As match(), whatever the letter case and the punctuation, which data.frame() turns into dots. It
# also puts an X before a leading digit. A plus sign counts, or CD4+ would be CD4-.
match_spelling <- function(names, table) {
  keys <- gsub("[^[:alnum:].+[:^ascii:]]", ".", c(names, table), perl = TRUE)
  keys <- sub("^[Xx](?=[0-9.])", "", keys, perl = TRUE)
  # Changing case is the slow step, so it goes the way that changes fewer: cg00000029, but TP53.
  upper <- grep("\\p{Lu}", keys, perl = TRUE)
  lower <- grep("\\p{Ll}", keys, perl = TRUE)
  if (length(upper) < length(lower)) keys[upper] <- tolower(keys[upper]) else
    keys[lower] <- toupper(keys[lower])
  match(keys[seq_along(names)], keys[length(names) + seq_along(table)])
}

# TP53|7157, ENSG00000141510.16|TP53 and "TP53 (7157)" give TP53. ?|100130426 has only its number.
plain_symbols <- function(ids) {
  number <- "(?:\\d+|ENS[A-Z]*G\\d+(?:[.]\\d+)?)"
  ids <- sub("^(?:[?]?[|]|\\d+[|]|ENS[A-Z]*G[0-9.]+(?:[|:]|_(?!PAR_Y)))(?=.)", "", ids, perl = TRUE)
  sub(sprintf("(?<=.)(?:[|]%1$s| [(]%1$s[)])$", number), "", ids, perl = TRUE)
}

# The Entrez or Ensembl identifier that such a name has beside its symbol.
gene_numbers <- function(ids) {
  sub("^(?|.*[|(](\\d+|ENS[A-Z]*G\\d+)(?:[.]\\d+)?[)]?|(\\d+|ENS[A-Z]*G\\d+).*)$", "\\1", ids,
      perl = TRUE)
}

# Of Ensembl and RefSeq identifiers. A gene's copy on chromosome Y remains another feature.
without_version <- function(ids) {
  sub("^(ENS[A-Z]+\\d+|[NX][MRP]_\\d+)[.]\\d+(_PAR_Y)?$", "\\1\\2", ids, perl = TRUE)
}

# R and read_tcga() call a second CD44 "CD44.1". But AC000061.1 is a gene, and NKX2.1 may be NKX2-1.
# So a name is a copy only if the bare name is there too, among `names` or else among the `others`
# with which they are compared, and if the others do not have it with a dash.
without_copy_suffix <- function(names, others = character()) {
  at <- grep("^(?!ENS[A-Z]+\\d+[.]\\d+$).*[^.][.][1-9][0-9]*$", names, perl = TRUE)
  if (length(at) == 0L) {
    return(names)
  }
  bare <- sub("[.][0-9]+$", "", names[at], perl = TRUE)
  found <- matrix(match_spelling(c(names[at], bare), others), ncol = 2L)
  twin <- others[found[, 1L]]
  is_copy <- ifelse(
    is.na(twin),
    bare %in% names | (grepl("[[:alpha:]]", bare, perl = TRUE) & !is.na(found[, 2L])),
    bare %in% names & grepl("[.][0-9]+$", twin, perl = TRUE)
  )
  replace(names, at[is_copy], bare[is_copy])
}

# A row for each gene in each name, in their order: the name's position `at`, the gene's `symbol`
# (or whatever identifier it has), the `number` beside that or NA, and whether it `is.part` of an
# array's "A /// B", which data.frame() spells "A.....B".
genes_in_names <- function(names) {
  is_several <- grepl("///|[.]{5}", names, perl = TRUE)
  parts <- strsplit(names[is_several], "///|[.]{5}", perl = TRUE)
  count <- replace(rep(1L, length(names)), is_several, lengths(parts))
  at <- rep(seq_along(names), count)
  genes <- replace(names[at], is_several[at], unlist(parts))
  number <- rep(NA_character_, length(genes))

  compound <- grep("[|:_\\s]", genes, perl = TRUE)
  whole <- trimws(genes[compound])
  symbols <- plain_symbols(whole)
  number[compound[symbols != whole]] <- gene_numbers(whole[symbols != whole])
  genes <- without_version(replace(genes, compound, symbols))
  table <- data.frame(at = at, symbol = genes, number = number, is.part = is_several[at])
  is_blank <- table$is.part & genes %in% c("", "---", "NA")
  if (any(is_blank)) table[!is_blank, ] else table
}

# as.character() would write the Entrez number 100000 as 1e+05.
identifier_text <- function(ids) {
  if (is.double(ids)) replace(sprintf("%.15g", ids), is.na(ids), NA) else as.character(ids)
}

list_examples <- function(ids) {
  if (length(ids) == 0L) "nothing" else toString(utils::head(ids, 3L))
}
