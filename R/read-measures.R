# Tables with several columns for each sample: which is the measurement, and whose it is.

# What a file may hold for each sample, in order of preference: normalised values first. A column
# with one of these names shows that the file is of one sample.
measure_names <- c(
  "tpmunstranded", "normalizedcount", "scaledestimate", "tpm", "readspermillionmirnamapped", "rpkm",
  "fpkm", "betavalue", "copynumber", "proteinexpression", "unstranded", "expectedcount", "rawcount",
  "rawcounts", "readcount", "estcounts", "numreads"
)

# The next in preference. These are everyday words, and could name a feature too.
value_names <- c("avgbeta", "beta", "avgsignal", "signal", "value", "expression", "cpm", "count",
                 "counts", "intensity")

# A methylation array's two channels. Neither is the measurement.
channel_names <- c(outer(c("methylated", "unmethylated"), c("", "signal", "intensity"), paste0),
                   "meth", "unmeth", "signala", "signalb", "signalred", "signalgrn")

# Statistics of a measurement, which are never a sample.
statistic_names <- c(
  outer(c("", "detection", "det", "adj"), c("pval", "pvalue"), paste0), "detection", "detectionp",
  "detectionscore", "detectioncall", "abscall", "padj", "qval", "qvalue", "fdr", "logfc", "log2fc",
  "log2foldchange", "foldchange", "lfcse", "stdev", "stderr", "beadstdev", "beadstderr", "nbeads",
  outer(c("avgnbeads", "beadstderr"), c("", "a", "b"), paste0), "narrays", "arraystdev",
  "minsignal", "maxsignal", "crossmapped"
)

# Statistics that could be part of a sample's name: P1_SD may have stable disease.
average_names <- c("mean", "average", "median")
spread_names <- c("sd", "se", "sem", "call", "flag")

known_measures <- c(measure_names, value_names, channel_names, statistic_names, average_names,
                    spread_names)

# The `samples` and `measures` of the columns, where their names give both, as in S1.AVG_Beta and
# read_count_S1, or where a statistic such as "Detection Pval" follows its sample. Otherwise NULL.
split_measures <- function(header) {
  ends <- unique(c(utils::head(header, 60L), utils::tail(header, 60L)))
  if (all(is.na(name_parts(ends)$measure)) && !any(is_bare_statistic(header))) {
    return(NULL)
  }
  parts <- name_parts(header)
  is_bare <- is_bare_statistic(header)
  is_named <- !is.na(parts$measure) & !is_bare & !is_annotation_name(header)
  key <- ifelse(is_named, name_key(parts$measure), "")
  stem <- ifelse(is_named, parts$sample, header)
  # A name is split only if some sample has that measure beside another, as ctrl_mean is beside
  # ctrl_1 and ctrl_2.
  is_shared <- stem %in% stem[duplicated(stem) & !duplicated(paste(stem, key))] |
    (key %in% c(average_names, spread_names) & stem %in% sub("[-_. ]*[0-9]+$", "", stem[!is_named]))
  is_split <- is_named & key %in% c(statistic_names, key[is_named & is_shared])
  if (!any(is_split | is_bare)) {
    return(NULL)
  }
  samples <- ifelse(is_split, stem, header)
  # Where the samples' values have a measure's name, a column without one is no sample.
  is_other <- any(is_split & key %in% c(measure_names, value_names, channel_names)) & !is_shared
  measures <- ifelse(is_split, parts$measure, ifelse(is_other, header, "value"))
  list(samples = samples[cummax(replace(seq_along(header), is_bare & seq_along(header) > 1L, 0L))],
       measures = replace(measures, is_bare, without_repeat_suffix(header[is_bare])))
}

# The sample and the measure in each name, in either order. NA where it has no measure. A measure
# has up to five words, and the longest that is known counts.
name_parts <- function(names) {
  parts <- list(measure = rep(NA, length(names)), sample = rep(NA, length(names)))
  gap <- "[-_. :(]+"
  words <- sprintf("([[:alnum:]]+(?:%s[[:alnum:]]+){%d})", gap, 4:0)
  patterns <- c(rbind(paste0("^(.+?)", gap, words, "[)]?$"), paste0("^", words, gap, "(.+)$")))
  open <- grep(gap, names, perl = TRUE)
  for (i in seq_along(patterns)) {
    at <- open[grepl(patterns[i], names[open], perl = TRUE)]
    groups <- if (i %% 2L == 1L) c("\\2", "\\1") else c("\\1", "\\2")
    measure <- sub(patterns[i], groups[1L], names[at], perl = TRUE)
    is_known <- name_key(measure) %in% known_measures
    parts$measure[at[is_known]] <- measure[is_known]
    parts$sample[at[is_known]] <- sub(patterns[i], groups[2L], names[at[is_known]], perl = TRUE)
    open <- setdiff(open, at[is_known])
  }
  parts
}

# R, readr and pandas number a repeated name: Detection.1, Detection...5.
without_repeat_suffix <- function(names) {
  sub("[.]+[0-9]+$", "", names, perl = TRUE)
}

# One p-value for the whole row is annotation, and is not among these.
is_bare_statistic <- function(header) {
  keys <- name_key(without_repeat_suffix(header))
  is_listed <- keys %in% c(statistic_names, spread_names)
  if (!any(is_listed)) {
    return(is_listed)
  }
  is_alternating <- is_repeated(keys) & !keys %in% keys[keys == c(keys[-1L], "")]
  is_listed & (is_alternating | (keys %in% statistic_names & !is_annotation_name(header)))
}

has_named_measures <- function(head) {
  !any(head$keys %in% measure_names) && !has_one_value(head) &&
    !is.null(split_measures(head$rows[[1L]]))
}

read_named_measures <- function(head, request) {
  # With samples in rows, radius_mean and radius_se are two features.
  if (likely_side(head, request) == "rows") {
    return(read_wide(head, request, samples = "rows"))
  }
  names <- split_measures(header_cells(head))
  read_wide(head, request, names$samples, measures = names$measures)
}

# For layouts that have their samples in columns, unless the caller or the names say otherwise.
likely_side <- function(head, request) {
  if (request$samples != "auto") {
    return(request$samples)
  }
  first <- vapply(head$rows[-1L], `[`, "", 1L)
  if (evidence_for_rows(first, head$rows[[1L]][-1L], head$keys[1L]) > 0) "rows" else "columns"
}

has_one_sample <- function(head, value) {
  (any(head$keys %in% c(measure_names, name_key(value))) || has_one_value(head)) &&
    !any(is_tcga_barcode(c(head$rows[[1L]], unlist(head$rows[-1L][1L])[1L])))
}

# Is there one column named VALUE, count or the like, and nothing else that could be a sample?
has_one_value <- function(head) {
  is_value <- head$keys %in% value_names
  is_other <- head$keys %in% c(statistic_names, spread_names, channel_names)
  sum(is_value) == 1L && length(head$rows) > 1L &&
    all((is_value | is_other | is_annotation_name(head$keys))[-1L]) &&
    likely_side(head, list(samples = "auto")) == "columns"
}

read_one_sample <- function(head, request) {
  refuse_isoforms(head, request)
  header <- header_cells(head)
  stems <- name_key(sub("[._]+([0-9]+|[xy])$", "", header))
  copies <- header[stems %in% measure_names & duplicated(stems) & !duplicated(header)]
  if (length(copies) > 0L && is.null(request$value)) {
    abort("it merges samples without naming them: ", list_some(copies), ". Give the files apart.")
  }
  read_wide(head, request, header, measures = header, samples = "one")
}

refuse_isoforms <- function(head, request) {
  if ("isoformcoords" %in% head$keys && is.null(request$id) && request$duplicates == "rename") {
    abort("it lists several isoforms of each miRNA. Add them up with `duplicates = \"sum\"`, or ",
          "keep them apart with `id = \"isoform_coords\"`.")
  }
}

is_measure_of_text <- function(measures, cells) {
  words <- colMeans(matrix(is_word(cells), ncol = length(measures)))
  stats::ave(words, measures) > 0.5 |
    (is_annotation_name(measures) & !name_key(measures) %in% c("", known_measures))
}

# The columns of the measure wanted; all of `candidates` where there is only one measure.
choose_measure <- function(measures, candidates, value) {
  offered <- unique(measures[candidates])
  if (is.null(value) && length(offered) <= 1L) {
    return(candidates)
  }
  if (is.null(value)) value <- usual_measure(offered)
  chosen <- candidates[name_key(measures[candidates]) == name_key(value)]
  if (length(chosen) == 0L) {
    abort("it has no values named \"", value, "\". ",
          if (length(offered) == 0L) "It has one kind only: leave `value` out." else
            paste0("Set `value` to one of: ", list_some(offered, 10L), "."))
  }
  chosen
}

usual_measure <- function(offered) {
  keys <- name_key(offered)
  is_aside <- keys %in% c(channel_names, statistic_names, spread_names)
  # Beside the two channels, "Intensity" is their sum, and an unknown name is annotation.
  if (any(keys %in% channel_names)) {
    is_aside <- !keys %in% setdiff(c(measure_names, value_names), "intensity")
  }
  if (all(is_aside)) {
    abort("it has only signals or statistics, such as detection p-values, for each sample. Set ",
          "`value` to one of: ", list_some(offered, 10L), ". A methylation beta is M / (M + U + ",
          "100), from the methylated and the unmethylated signal.")
  }
  value <- offered[order(is_aside, match(keys, c(measure_names, value_names, average_names)))[1L]]
  inform("Read the values of \"", value, "\". Set `value` for another: ",
         list_some(setdiff(offered, value), 8L), ".")
  value
}
