#' Test the units against gene sets
#'
#' Asks of each unit and gene set whether the unit's features include more of the set than chance
#' would give. The features with positive weights (`"up"`) and those with negative weights
#' (`"down"`) are tested apart.
#'
#' @inheritParams signatures
#' @param object A fit from [rbmnet()], a cross-validation, or a network, whose first layer is used.
#' @param sets The gene sets: a named list of character vectors; the path of a file for
#'   [read_gmt()]; a table of two columns, with a set and one of its genes in each row; or a 0/1
#'   matrix of genes and sets, either way round.
#' @param n The most features of each unit to test, strongest first, a whole number. `NULL` tests
#'   all with non-zero weights.
#' @param min.size,max.size Whole numbers: only sets with that many members in the universe are
#'   tested.
#'
#' @details The test is the hypergeometric one, which is Fisher's one-sided exact test. The
#'   *universe* is the fit's own features, each gene once, without those that could have no
#'   weight because they were excluded, outside `ntop`, or Gaussian and constant. Each block of a
#'   multi-omics fit is tested apart, in its own universe.
#'
#'   Members are matched to features as [gene-matching] describes. Features that match the same
#'   members, such as `CD44` and `CD44.1`, count as one gene. If the sets have symbols and the fit
#'   has Ensembl identifiers, translate either with [map_features()].
#'
#'   The test takes features to be drawn independently, whereas co-expressed genes enter a unit
#'   together. A small p-value says that the unit is about the set, not that the unit is real: for
#'   that see [stability.rbmnet()] and [match_units()].
#'
#' @return A data frame of class `enrich.rbmnet`, with the smallest p-value first: `unit`, `set`,
#'   `direction`, `size` (the set's members in the universe), `overlap` (those of them in the unit),
#'   `p.value`, `p.adjusted` (Benjamini and Hochberg's false discovery rate, across all rows),
#'   `expected` (the overlap by chance), `block` and `features` (the overlap, strongest first). A
#'   direction in which a unit has no features has no rows.
#' @seealso [plot.enrich.rbmnet()], [associate()], [unitnames()], [write_gmt()]
#' @examples
#' x <- tcga_laml$expression
#' fit <- rbmnet(x, nhidden = 4, lambda = 0.1)
#' families <- sapply(c(homeobox = "^HOX", haemoglobin = "^HB[ABDG]"), grep, colnames(x),
#'                    value = TRUE, simplify = FALSE)
#' found <- enrich(fit, families, n = 50)
#' head(found, 3)
#' plot(found)
#' @export
enrich <- function(object, sets, s = NULL, ..., n = NULL, min.size = 1, max.size = Inf,
                   gamma = NULL, exact = FALSE, x = NULL) {
  chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x, single = "enrich()")
  min.size <- check_count(min.size, "min.size")
  if (!identical(max.size, Inf)) max.size <- check_count(max.size, "max.size", min.size)
  fit <- chosen$fit
  members <- set_members(if (!missing(sets)) sets, fit$features$name)
  live_units(chosen, "test")
  selected <- signature_table(fit, chosen$models[[1L]], n, "label")
  selected$at <- match(selected$feature, fit$features$label)
  selected$feature <- fit$features$symbol[selected$at]
  is_candidate <- could_have_weight(fit, has_weight(c(fit$models, chosen$models)))
  columns <- block_columns(fit$features)
  universes <- lapply(columns, function(own) {
    set_universe(fit$features$name[own], is_candidate[own], members)
  })
  report_unmatched_sets(universes, members, fit$features$name)
  table <- do.call(rbind, Map(function(universe, own) {
    size <- Matrix::colSums(universe$incidence)
    selected$gene <- universe$gene[match(selected$at, own)]
    test_overlaps(selected[!is.na(selected$gene), ],
                  universe$incidence[, size >= min.size & size <= max.size, drop = FALSE])
  }, universes, columns))
  if (is.null(table)) {
    abort("No set has between ", min.size, " and ", max.size, " members among the features of a ",
          "block in which a unit has weights. Widen `min.size` and `max.size`, or give other sets.")
  }
  ranked_tests(table, "enrich.rbmnet", fit)
}

could_have_weight <- function(fit, is_used) {
  settings <- fit$settings
  is_kept <- !seq_along(is_used) %in% fit$training$excluded
  is_used | (is_kept & is_scored(fit) & settings$lower.limits < settings$upper.limits)
}

# `selected` is one block's part of a table of signatures. Its `gene` is a row of `incidence`, which
# is the block's universe by the sets.
test_overlaps <- function(selected, incidence) {
  if (nrow(selected) == 0L || ncol(incidence) == 0L) {
    return(NULL)
  }
  check_memory(400 * length(unique(selected$unit)) * ncol(incidence), "This table of tests",
               "Give fewer sets.")
  selected$direction <- ifelse(selected$weight > 0, "up", "down")
  size <- diff(incidence@p)
  total <- nrow(incidence)
  lists <- split(selected, paste(match(selected$unit, selected$unit), selected$direction))
  do.call(rbind, lapply(unname(lists), function(own) {
    own <- own[!duplicated(own$gene), ]
    symbols <- own$feature
    hits <- incidence[own$gene, , drop = FALSE]
    overlap <- diff(hits@p)
    shared <- split(symbols[hits@i + 1L], rep(seq_along(overlap), overlap))
    data.frame(
      unit = own$unit[1L], set = colnames(incidence), direction = own$direction[1L], size = size,
      overlap = overlap,
      p.value = stats::phyper(overlap - 1, size, total - size, length(symbols), lower.tail = FALSE),
      p.adjusted = NA_real_, expected = size / total * length(symbols), block = own$block[1L],
      features = replace(character(length(size)), overlap > 0L,
                         vapply(shared, paste, "", collapse = ", "))
    )
  }))
}
