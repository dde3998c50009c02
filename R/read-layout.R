# What the rows and columns of a file of measurements are. Names are compared by name_key().

feature_id_names <- c(
  "hugosymbol", "genesymbol", "symbol", "genename", "gene", "genes", "geneid", "entrezgeneid",
  "entrezid", "entrez", "locusid", "ensemblid", "ensemblgeneid", "ensembl", "idref", "probe",
  "probeid", "probeset", "probesetid", "compositeelementref", "hybridizationref", "mirnaid",
  "entitystableid", "transcriptid", "targetid", "feature", "featureid"
)

sample_id_names <- c(
  "sampleid", "bcrsamplebarcode", "samplebarcode", "tumorsamplebarcode", "samplename", "sample",
  "geoaccession", "patientid", "bcrpatientbarcode", "patientbcrpatientbarcode", "casesubmitterid",
  "casessubmitterid", "submitterid", "patient", "barcode", "caseid"
)

annotation_names <- c(
  feature_id_names, sample_id_names, "id", "name", "description", "cytoband", "genetype", "chr",
  "chrom", "chromosome", "start", "end", "strand", "position", "genomiccoordinate", "length",
  "genelength", "effectivelength", "gweight"
)

# What a file may hold for each sample, in order of preference: normalised values first.
measure_names <- c(
  "tpmunstranded", "normalizedcount", "scaledestimate", "tpm", "readspermillionmirnamapped", "rpkm",
  "fpkm", "betavalue", "copynumber", "proteinexpression", "unstranded", "expectedcount", "rawcount",
  "rawcounts", "readcount"
)

# The header, the number of rows that it takes, and the measure that each column holds (NULL where
# there is one column a sample). `one_sample` says that the file does not name its sample.
find_layout <- function(head, value) {
  if (lacks_header(head)) {
    return(headless_layout(head))
  }
  header <- header_cells(head)
  keys <- name_key(header)
  refuse_mutations(header)
  second <- if (length(head$rows) > 1L) head$rows[[2L]]
  if (length(second) == head$width && is_second_header(second, keys)) {
    if (keys[1L] != "hybridizationref") {
      inform("Took line ", names(head$rows)[2L], ", which has no numbers, as part of the header.")
    }
    return(list(header = header, nheader = 2L, measures = second, one_sample = FALSE))
  }
  one_sample <- any(keys %in% c(measure_names, name_key(value))) &&
    !any(is_tcga_barcode(c(header, second[1L])))
  list(header = header, nheader = 1L, measures = if (one_sample) header, one_sample = one_sample)
}

refuse_mutations <- function(header) {
  if ("variantclassification" %in% name_key(header)) {
    abort("it lists mutations. Use read_mutations().")
  }
}

# Names can be whole numbers, but then the corner is empty or says what the rows are.
lacks_header <- function(head) {
  first <- head$rows[[1L]]
  cells <- first[-1L]
  if (length(first) != head$width || name_key(first[1L]) %in% c("", annotation_names)) {
    return(FALSE)
  }
  !any(is_word(utils::head(cells, 100L))) && !any(grepl("^[0-9]+[-_/]", cells))
}

headless_layout <- function(head) {
  layout <- list(header = c("gene_id", "value"), nheader = 0L, one_sample = TRUE)
  commented <- split_cells(sub("^# *", "", c(rev(head$above), "")[1L]), head$sep)
  if (head$width == 4L && head$rows[[1L]][1L] == "N_unmapped") {
    layout$header <- layout$measures <- c("gene_id", "unstranded", "stranded_first",
                                          "stranded_second")
  } else if (length(commented) == head$width && all(nzchar(commented))) {
    layout[c("header", "one_sample")] <- list(commented, FALSE)
  } else if (head$width > 2L) {
    abort("line ", names(head$rows)[1L], " holds numbers where a header should name the columns.")
  }
  layout
}

is_second_header <- function(cells, keys) {
  cells <- utils::head(cells[-1L][nzchar(cells[-1L])], 100L)
  is_enough <- length(cells) >= if (keys[1L] == "hybridizationref") 1L else 2L
  is_enough && all(is_word(cells))
}

# GCT declares its size: rows, samples and, from version 1.3, annotation columns and rows.
gct_sizes <- function(head) {
  if (!grepl("^\"?#1[.][23]\\b", c(head$above, "")[1L])) {
    return(NULL)
  }
  line <- content_lines(head$file, 2L)[2L]
  sizes <- parse_numbers(strsplit(line, "[\\s,;\"]+", perl = TRUE)[[1L]])
  sizes <- sizes[!is.na(sizes)]
  if (!length(sizes) %in% c(2L, 4L) || !all(in_range(sizes, 0, 1e9, FALSE))) {
    abort("line ", names(line), " of a GCT file must give its numbers of rows and columns.")
  }
  stats::setNames(c(sizes, 1, 0)[1:4],
                  c("rows", "samples", "annotation_columns", "annotation_rows"))
}

gct_head <- function(head, sizes) {
  head <- table_head(head$file, at_least = sizes[["annotation_rows"]] + 6L)
  if (all(startsWith(head$above, "#"))) head$rows <- head$rows[-1L]
  if (length(head$rows) == 0L) abort("it ends before its header.")
  head$above <- character()
  head$width <- usual_width(lengths(head$rows))
  head
}

# Annotation rows can hold numbers, so the declared count stands if the last such row is padded as
# one, or holds text. Otherwise they end at the last row that is.
gct_layout <- function(head, sizes) {
  leading <- seq_len(min(sizes[["annotation_columns"]] + 1, head$width))
  declared <- utils::head(head$rows[-1L], sizes[["annotation_rows"]])
  is_annotation <- vapply(declared, function(cells) {
    padding <- cells[leading[-1L]]
    all(is_missing_cell(padding) | padding == "-666") || any(is_word(cells[-leading]))
  }, NA)
  list(header = header_cells(head), nheader = 1L + max(0L, which(is_annotation)),
       one_sample = FALSE, annotation = leading)
}

check_gct_sizes <- function(sizes, layout, nrows, nsamples) {
  found <- c(nrows, nsamples, layout$nheader - 1L)
  declared <- sizes[c("rows", "samples", "annotation_rows")]
  wrong <- found != declared
  if (any(wrong)) {
    warn("The GCT header declares ",
         paste(declared[wrong], chartr("_", " ", names(declared)[wrong]), "but the file has",
               found[wrong], collapse = ", and "), ". All that it has was read.")
  }
}

# The columns that describe rows rather than measure them, judged by name and by the first lines.
find_annotation <- function(layout, cells) {
  header <- layout$header
  is_barcode <- is_tcga_barcode(header)
  is_declared <- seq_along(header) %in% layout$annotation
  is_known <- is_declared | name_key(header) %in% annotation_names
  words <- colSums(matrix(is_word(cells), nrow(cells)))
  is_text <- words > 0L
  is_text[is_text] <- vapply(which(is_text), function(j) {
    2L * words[j] > sum(!is_missing_number(cells[, j]))
  }, NA)
  is_annotation <- (is_known | is_text) & !is_barcode
  # A few columns ahead of nothing but barcodes are no samples.
  ahead <- cumsum(is_barcode) == 0L
  if (all(is_barcode | ahead | !nzchar(header)) && sum(ahead) < min(sum(is_barcode), 10L)) {
    is_annotation[ahead] <- TRUE
  }
  is_annotation[1L] <- is_annotation[1L] || is_first_column_ids(header, cells, is_annotation)
  is_expected <- is_declared | name_key(header) %in% c(feature_id_names, "", "cytoband")
  list(columns = which(is_annotation), unexpected = which(is_annotation & !is_expected))
}

is_first_column_ids <- function(header, cells, is_annotation) {
  is_whole <- all(grepl("^[0-9]*$", cells[, 1L])) && !anyDuplicated(cells[, 1L])
  is_blank <- !any(nzchar(cells[, 1L]))
  !nzchar(header[1L]) || (!is_tcga_barcode(header[1L]) && !is_blank && is_whole)
}

# The columns of the measure wanted; all of `candidates` where there is only one measure.
choose_measure <- function(measures, candidates, value) {
  offered <- unique(measures[candidates])
  if (is.null(value) && length(offered) <= 1L) {
    return(candidates)
  }
  if (is.null(value)) {
    value <- offered[which.min(match(name_key(offered), measure_names, length(measure_names) + 1L))]
    inform("Read the values of \"", value, "\". Set `value` for another: ",
           list_some(setdiff(offered, value), 8L), ".")
  }
  chosen <- candidates[name_key(measures[candidates]) == name_key(value)]
  if (length(chosen) == 0L) {
    abort("it has no values named \"", value, "\". ",
          if (length(offered) == 0L) "It has one kind only: leave `value` out." else
            paste0("Set `value` to one of: ", list_some(offered, 10L), "."))
  }
  chosen
}

# Positive for names of samples, negative for names of features.
sample_likeness <- function(ids) {
  ids <- evenly_spaced(ids, 500L)
  share <- function(pattern) mean(grepl(pattern, ids, ignore.case = TRUE, perl = TRUE))
  samples <- "^((TCGA|TARGET|GTEX)[-._]|(GSM|[SED]RR|s|p|sample|patient|case|tumou?r)[-._ ]?\\d+$)"
  features <- paste0("^(ENS[A-Z]*[GT]\\d|cg\\d{8}|hsa[-.]|MIMAT\\d|ILMN_|(g|gene|feature|probe)",
                     "[-._ ]?\\d+$)|_at$|[|]\\d+$")
  genes <- "^(TP53|EGFR|MYC|KRAS|PTEN|ESR1|ACTB|GAPDH|A1BG|A2M|(ZNF|SLC|KRT|COL|HOX[A-D])\\d.*)$"
  2 * (share(samples) > 0.5) - 2 * (share(features) > 0.5) - (share(genes) > 0)
}

# Xena calls the corner of a genes-in-rows file "sample", so that name tells nothing.
has_samples_in_rows <- function(row_ids, column_ids, corner) {
  evidence <- sample_likeness(row_ids) - sample_likeness(column_ids)
  if (evidence == 0) {
    evidence <- corner %in% setdiff(sample_id_names, "sample") - corner %in% feature_id_names
  }
  if (evidence != 0) {
    return(evidence > 0)
  }
  in_rows <- length(row_ids) < length(column_ids)
  sides <- if (in_rows) c("rows", "columns") else c("columns", "rows")
  inform("The names do not show which side holds the samples. Took the ", sides[1L], " (",
         list_some(if (in_rows) row_ids else column_ids, 3L), "); if that is wrong, set ",
         "`samples = \"", sides[2L], "\"`.")
  in_rows
}
