# Which names in two lists stand for the same gene. Each name is read in a few ways, from the most
# literal on, and two names are linked if some readings differ only in punctuation and letter case.

#' How genes are matched
#'
#' Two cohorts, or a fit and a collection of gene sets, seldom spell their genes alike. One set of
#' rules matches them for `newx` in every function, and in [enrich()], [match_units()],
#' [validate_units()] and [map_features()].
#'
#' @details A name matches the same name first. Failing that, it matches the nearest of these, and a
#'   message says which were used.
#'
#'   | Difference | Example |
#'   |---|---|
#'   | Punctuation, as `data.frame()` changes it | `HLA.A` and `HLA-A` |
#'   | Letter case | `C1ORF43` and `C1orf43` |
#'   | An Ensembl or RefSeq version | `ENSG00000141510.16` and `ENSG00000141510.18` |
#'   | The suffix of a repeated name | `CD44.1` and `CD44` |
#'   | A symbol with its number | `TP53 (7157)` and `7157`, or `TP53` |
#'   | Several genes, as on an array | `DDR1 /// MIR4640` and `DDR1` |
#'
#'   Firehose's `TP53|7157` is a symbol with its number too. A suffix such as `.1` marks a copy only
#'   if the bare name occurs as well, so `AC000061.1` never matches `AC000061.2`. If a fit has two
#'   copies of a gene and `newx` has one column for it, both read that column.
#'
#'   Nothing is guessed. It is an error if a feature that the model uses matches two columns equally
#'   well, or if two different genes match one column equally well. Drop or merge such columns.
#'
#'   Symbols are not translated to Ensembl or Entrez identifiers, nor old symbols to new ones. For
#'   that, use [map_features()].
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 2, lambda = 0.1)
#' respelt <- x[1:3, ]
#' colnames(respelt) <- tolower(make.names(colnames(x)))
#' all.equal(predict(fit, respelt), predict(fit, x[1:3, ]))
#' @name gene-matching
NULL

# The readings of a name, from the most literal on, as messages describe them.
reading_ways <- c("", "without their Ensembl version or a copy's suffix",
                  "by the number after `|` or beside the symbol", "by their symbol",
                  "by one of several genes", "by one of several genes")

# A row for each reading of each name: the name's position `at`, the `text` read, its `rank` in
# `reading_ways` and, for a symbol, the `number` that the name gives with it.
name_readings <- function(names, others) {
  genes <- genes_in_names(without_copy_suffix(names, others))
  has_number <- !is.na(genes$number)
  numbered <- genes[has_number, ]
  is_new <- genes$symbol != names[genes$at]
  data.frame(
    at = c(seq_along(names), numbered$at, genes$at[is_new]),
    text = c(names, numbered$number, genes$symbol[is_new]),
    rank = c(rep(1L, length(names)), ifelse(numbered$is.part, 5L, 3L),
             ifelse(genes$is.part, 6L, ifelse(has_number, 4L, 2L))[is_new]),
    number = c(rep(NA, length(names) + nrow(numbered)), genes$number[is_new])
  )
}

# A row for each pair of readings that agree: the positions `from` in `wanted[among]` and `to` in
# `offered`, the ranks and texts of the two readings, and `spelling`, which is 0 if the texts are
# equal, 1 if their punctuation differs and 2 if their letter case does. `reading` numbers the
# readings of `wanted`, each of which gets at most `most` links.
name_links <- function(wanted, offered, among = seq_along(wanted), most = Inf) {
  wanted <- valid_text(wanted)
  offered <- valid_text(offered)
  a <- name_readings(wanted, offered)
  a <- a[a$at %in% among, ]
  b <- name_readings(offered, wanted)
  # Readings that agree are known by the first such reading of `wanted`.
  first <- match_spelling(c(a$text, b$text), a$text)
  own <- first[seq_len(nrow(a))]
  group <- first[nrow(a) + seq_len(nrow(b))]
  rows <- order(group, b$rank, na.last = NA)
  rows <- rows[data.table::rowid(group[rows]) <= most]
  count <- tabulate(group[rows], nrow(a))[own]
  i <- rep(seq_len(nrow(a)), count)
  j <- rows[match(own, group[rows])[i] + sequence(count) - 1L]

  # SLC35E2|9906 is not SLC35E2|728661. Had the numbers been equal, they would make a link too.
  is_conflict <- (startsWith(as.character(a$number[i]), "ENS") ==
                    startsWith(as.character(b$number[j]), "ENS")) %in% TRUE
  i <- i[!is_conflict]
  j <- j[!is_conflict]
  spelling <- as.integer(a$text[i] != b$text[j])
  unlike <- which(spelling > 0L)
  cases <- function(text) gsub("^X(?=[0-9.])|[[:punct:] ]", "", text, perl = TRUE)
  spelling[unlike] <- 1L + (cases(a$text[i[unlike]]) != cases(b$text[j[unlike]]))
  data.frame(from = a$at[i], to = b$at[j], reading = i, from.rank = a$rank[i], to.rank = b$rank[j],
             from.text = a$text[i], to.text = b$text[j], spelling = spelling)
}

# For each element: is its `value` the least in its `group`?
is_least <- function(value, group) {
  sorted <- order(value)
  value == value[sorted][match(group, group[sorted])]
}

is_repeated <- function(values) {
  values %in% values[duplicated(values)]
}

# Of each wanted name's links, those of its most literal reading that has any. "A /// B" has two
# readings of one rank, and so may be linked to A and to B.
closest_links <- function(links) {
  # A copy, or a version, is no nearer to the bare name than to another copy.
  rank <- pmax(links$to.rank, 2L * (links$from.rank == 2L))
  links <- links[is_least(3L * rank + links$spelling, links$reading), ]
  links <- links[is_least(links$from.rank, links$from), ]
  links[data.table::rowid(links$from, links$to) == 1L, ]
}

# For each of the distinct names `wanted`, its position among the distinct names `offered`, or NA.
# Copies of one gene may share a position. An ambiguous name is an error if it `is_needed`, and
# otherwise NA. `title` names the owner of `offered` in messages.
match_features <- function(wanted, offered, title, is_needed = TRUE, is_quiet = FALSE) {
  index <- match(wanted, offered)
  if (!anyNA(index)) {
    return(index)
  }
  # Two links prove a name ambiguous, and a few more serve the message.
  links <- closest_links(name_links(wanted, offered, which(is.na(index)), most = 20L))
  # A third copy of a gene is absent, not ambiguous, if the other two have taken its two columns.
  links <- links[!is_repeated(links$from) | links$from %in% links$from[!links$to %in% index], ]
  links$is.contested <- logical(nrow(links))
  is_shared <- is_repeated(links$to) | links$to %in% index
  if (any(is_shared)) {
    links <- rbind(links[!is_shared, ], settle_claims(links[is_shared, ], wanted, index))
  }
  is_used <- rep_len(is_needed, length(wanted))[links$from]
  is_ambiguous <- is_repeated(links$from) | links$is.contested
  refuse_ambiguous(links[is_ambiguous & is_used, ], wanted, offered, title)
  if (!is_quiet) report_links(links[!is_ambiguous & is_used, ], wanted, offered, title)
  replace(index, links$from[!is_ambiguous], links$to[!is_ambiguous])
}

# Where different genes claim one position, the most literal claim has it, and an exact match in
# `index` above all. If they tie, their links are marked `is.contested`.
settle_claims <- function(links, wanted, index) {
  exact <- which(index %in% links$to)
  gene <- without_copy_suffix(valid_text(wanted))[c(links$from, exact)]
  is_part <- which(links$from.rank >= 5L)
  gene[is_part] <- links$from.text[is_part]
  to <- c(links$to, index[exact])
  cost <- c(3L * (links$from.rank + links$to.rank) + links$spelling, integer(length(exact)))
  claim <- paste(to, gene)
  is_best <- is_least(cost, to)
  winners <- to[is_best][!duplicated(claim[is_best])]
  links$is.contested <- links$to %in% winners[duplicated(winners)]
  links[claim[seq_len(nrow(links))] %in% claim[is_best], ]
}

refuse_ambiguous <- function(links, wanted, offered, title) {
  if (nrow(links) == 0L) {
    return(invisible())
  }
  shown <- links[links$from %in% utils::head(unique(links$from), 3L), ]
  choices <- vapply(split(dQuote(offered[shown$to], FALSE), shown$from), list_some, "", 3L)
  abort(title, " is ambiguous for ",
        count_of(length(unique(links$from)), "feature"), ": ",
        paste(dQuote(wanted[as.integer(names(choices))], FALSE), "matches", choices,
              collapse = "; "),
        ". Each gene must have one feature of its own there. Drop, merge or rename the others.")
}

# One message, which counts the names that matched in each way and gives an example of it.
report_links <- function(links, wanted, offered, title) {
  if (nrow(links) == 0L) {
    return(invisible())
  }
  way <- reading_ways[pmax(links$from.rank, links$to.rank)]
  spelling <- c("", "ignoring punctuation", "ignoring letter case")[links$spelling + 1L]
  way <- paste0(way, ifelse(nzchar(way) & nzchar(spelling), ", ", ""), spelling)
  first <- which(!duplicated(way))
  inform(title, " has other names for some genes. Matched ",
         paste0(tabulate(match(way, way[first])), " ", way[first], " (", wanted[links$from[first]],
                " as ", offered[links$to[first]], ")", collapse = "; "), ".")
}

# How many of the names `wanted` stand for a gene among `offered`.
count_matches <- function(wanted, offered) {
  clean <- function(ids) unique(ids[!is.na(ids)])
  length(unique(name_links(clean(wanted), clean(offered), most = 1L)$from))
}

# The sparse matrix whose product with another adds up the rows of each group: 1, 2, ... or NA.
sum_by_group <- function(group) {
  kept <- which(!is.na(group))
  Matrix::sparseMatrix(group[kept], kept, x = rep(1, length(kept)),
                       dims = c(max(0L, group[kept]), length(group)))
}
