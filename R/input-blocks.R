# Joining the blocks of the user's data by sample, and arguments given by block.

is_multi_block <- function(x) {
  is_plain_list <- is.list(x) && !is.data.frame(x) && !is.matrix(x) && !is_container(x)
  is_plain_list || methods::is(x, "MultiAssayExperiment")
}

block_title <- function(argument, block, is_multi) {
  if (is_multi) paste0("Block `", block, "` of `", argument, "`") else paste0("`", argument, "`")
}

has_distinct_names <- function(x) {
  !is.null(names(x)) && !anyNA(names(x)) && all(nzchar(names(x))) && !anyDuplicated(names(x))
}

name_by_primary <- function(blocks, x) {
  map <- MultiAssayExperiment::sampleMap(x)
  Map(function(block, name) {
    own <- map$assay == name
    primary <- map$primary[own][match(rownames(block), map$colname[own])]
    # Normal tissue keeps its own name, or it would pass for its patient's tumour.
    is_apart <- is_normal_tissue(rownames(block)) & !is_normal_tissue(primary)
    primary[is_apart] <- barcode_prefix(rownames(block)[is_apart], 15L)
    if (anyDuplicated(primary)) {
      abort("Each patient may have one sample in an experiment, but `", name, "` has several for ",
            list_some(unique(primary[duplicated(primary)])),
            ". Keep one of each, or use MultiAssayExperiment::mergeReplicates().")
    }
    rownames(block) <- primary
    block
  }, blocks, names(blocks))
}

# A list with an entry for each block: the value itself, or its own entry if the value is a list.
by_block <- function(value, name, blocks) {
  if (!is.list(value) || is.data.frame(value)) {
    return(stats::setNames(rep(list(value), length(blocks)), blocks))
  }
  if (length(value) > 0L && !(has_distinct_names(value) && all(names(value) %in% blocks))) {
    given <- if (is.null(names(value))) "none" else list_some(names(value))
    abort("A list in `", name, "` must be named by block (", list_some(blocks),
          "), each once, but its names are: ", given, ".")
  }
  stats::setNames(lapply(blocks, function(block) value[[block]]), blocks)
}

# As by_block(), for an argument of one value a block, which a vector can also give.
one_by_block <- function(value, name, blocks) {
  if (is.atomic(value) && (length(value) > 1L || !is.null(names(value)))) {
    if (is.null(names(value)) && length(value) != length(blocks)) {
      abort("`", name, "` must have one value, or one for each block (", list_some(blocks),
            "), not ", length(value), ".")
    }
    value <- stats::setNames(as.list(value), if (is.null(names(value))) blocks else names(value))
  }
  by_block(value, name, blocks)
}

# Sets of sample names, made comparable. TCGA barcodes that differ between the sets are cut to the
# sample, or to the patient if some go no further; the attribute "level" then says which. Normal
# tissue always keeps its sample type, since what is named by a patient is the tumour's.
sample_keys <- function(sets) {
  ids <- unlist(sets, use.names = FALSE)
  is_covered <- function(set) all(sets[[1L]] %in% set)
  if (all(vapply(sets, is_covered, NA)) && all(lengths(sets) == length(sets[[1L]]))) {
    return(sets)
  }
  if (!all(is_tcga_barcode(ids))) {
    return(sets)
  }
  level <- if (all(is_sample_barcode(ids))) "sample" else "patient"
  keys <- lapply(sets, function(set) {
    substr(tcga_barcode(set), 1L, ifelse(level == "sample" | is_normal_tissue(set), 15L, 12L))
  })
  structure(keys, level = level)
}

# The blocks on common rows, in order of first appearance; a sample that lacks a block has NA there.
# `x` is what the user gave. Where `is.joined`, the samples have no one order that the user could
# have had in mind, so values must be named.
join_blocks <- function(blocks, argument, x = NULL) {
  sets <- lapply(blocks, rownames)
  counts <- vapply(blocks, nrow, 1L)
  if (length(unique(sets)) == 1L && length(unique(counts)) == 1L) {
    is_reordered <- methods::is(x, "MultiAssayExperiment") &&
      !identical(sets[[1L]], rownames(MultiAssayExperiment::colData(x)))
    return(list(blocks = blocks, samples = sets[[1L]], is.joined = is_reordered,
                is.container = is_container(x),
                present = matrix(TRUE, counts[[1L]], length(blocks))))
  }
  if (any(lengths(sets) == 0L)) {
    abort("The blocks of `", argument, "` are joined by row name, and there are none in ",
          list_some(paste0("`", names(blocks), "` (", counts, " rows)")[lengths(sets) == 0L]),
          ". Name the samples of every block, or give all blocks the same rows and no names.")
  }
  keys <- sample_keys(sets)
  check_join_keys(keys, argument)
  samples <- unique(unlist(keys, use.names = FALSE))
  rows <- lapply(keys, function(key) match(samples, key))
  present <- !is.na(do.call(cbind, rows))
  report_join(present, attr(keys, "level"))
  blocks <- Map(function(x, index) `rownames<-`(take_rows(x, index), samples), blocks, rows)
  list(blocks = blocks, samples = samples, is.joined = TRUE, present = present)
}

check_join_keys <- function(keys, argument) {
  for (block in names(keys)) {
    key <- keys[[block]]
    title <- block_title(argument, block, TRUE)
    if (anyDuplicated(key) || anyNA(key)) {
      abort(title, " must have one row for each ", c(attr(keys, "level"), "sample name")[1L],
            " to be joined, but repeats ", list_some(unique(key[duplicated(key) | is.na(key)])),
            ". Choose among the rows first, as match_samples() does.")
    }
    others <- unlist(keys[names(keys) != block], use.names = FALSE)
    if (!any(key %in% others)) {
      abort(title, " shares no sample with the other blocks: its rows are ", list_some(key, 2L),
            ", theirs ", list_some(others, 2L), ". Put samples in rows, and name them alike.")
    }
  }
}

report_join <- function(present, level) {
  lacking <- colSums(!present)
  if (is.null(level) && all(lacking == 0L)) {
    return(invisible())
  }
  gaps <- paste0(lacking, " without `", colnames(present), "`")[lacking > 0L]
  inform("Joined the blocks by ", if (is.null(level)) "row name" else paste("TCGA", level), ": ",
         count_of(nrow(present), "sample"), ", none dropped",
         if (length(gaps) > 0L) paste0("; ", toString(gaps), " (treated as missing)"), ".")
}
