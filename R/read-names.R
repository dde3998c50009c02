# What the names of rows and columns tell. They are compared by name_key().

# "Gene Symbol", "gene.symbol" and "GENE_SYMBOL" are one.
name_key <- function(names) {
  tolower(gsub("[^A-Za-z0-9]", "", names, perl = TRUE))
}

# A pattern, for any letter case, that finds such names within longer text.
name_pattern <- function(names) {
  spaced <- vapply(strsplit(name_key(names), ""), paste, "", collapse = "[-_. \\[\\]*]*")
  paste0("(?i:", paste(spaced, collapse = "|"), ")")
}

symbol_names <- c("hugosymbol", "genesymbol", "symbol", "genename", "hgncsymbol",
                  "externalgenename")

gene_number_names <- c("geneid", "entrezgeneid", "entrezid", "entrez", "locusid", "ensemblid",
                       "ensemblgeneid", "ensembl")

feature_id_names <- c(
  symbol_names, gene_number_names, "gene", "genes", "idref", "probe", "probeid", "probeset",
  "probesetid", "compositeelementref", "hybridizationref", "mirnaid", "entitystableid",
  "transcriptid", "targetid", "feature", "featureid"
)

sample_id_names <- c(
  "sampleid", "bcrsamplebarcode", "samplebarcode", "tumorsamplebarcode", "samplename", "sample",
  "geoaccession", "patientid", "bcrpatientbarcode", "patientbcrpatientbarcode", "casesubmitterid",
  "casessubmitterid", "submitterid", "patient", "barcode", "caseid"
)

id_names <- c(feature_id_names, sample_id_names, "id", "name")

annotation_names <- c(
  id_names, "description", "cytoband", "genetype", "chr", "chrom", "chromosome", "start", "end",
  "strand", "position", "genomiccoordinate", "length", "genelength", "effectivelength", "gweight"
)

# Numbers that describe a feature: its place, size and composition, and statistics over samples.
# They are sought only beside samples, since GC is a gene too.
feature_trait_pattern <- paste0(
  "^(gene|transcript|tx|cds|exon(ic|s)?|chrom(osome)?|chr|seq|probe|feature|genomic|eff(ective)?|",
  "union|merged|total|mean|median|percent(age)?|pct|perc|n|num|hg19|hg38)*",
  "(start|end|stop|pos(ition)?|loc(ation)?|coord(inate)?s?|tss|len(gth)?|width|size|gc|exons|",
  "exoncount|strand|mapinfo|seqnames?|chr(om(osome)?)?(name)?)",
  "(pos(ition)?|site|bp|kb|content|percent(age)?|pct|frac(tion)?|ratio|hg19|hg38)*$|",
  "^(entrez|hgnc|ncbi|tax|omim)(gene)?(id)?$|",
  "^(basemean|log2?(fc|foldchange)|lfcse|logcpm|aveexpr|(adj)?[pq]val(ue)?|padj|fdr|",
  "stat|foldchange|median|sd|st(d)?dev|variance)$"
)

is_annotation_name <- function(names, are_samples = TRUE) {
  keys <- name_key(names)
  keys %in% c("", annotation_names) |
    (are_samples & grepl(feature_trait_pattern, keys, perl = TRUE))
}

# Counting tools' tallies of reads, and spreadsheets' totals.
is_summary_name <- function(ids) {
  grepl(paste0("^(__|(N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|",
               "too_low_aQual|not_aligned|alignment_not_unique|(grand )?totals?|sum|mean|average)",
               ":?$)"), ids, ignore.case = TRUE, perl = TRUE)
}

# write.csv() and pandas put row numbers in a first column without a name.
is_row_numbers <- function(name, cells) {
  !nzchar(name) && all(grepl("^[0-9]*$", cells))
}

# What readers call that column, when the table is saved once more.
is_saved_index <- function(names) {
  grepl("^(Unnamed\\W+0([.]\\d+)*|level_0|index|[.]{3}1|X([.]\\d+)?|V1)$", names, perl = TRUE)
}

match_id_column <- function(id, header) {
  column <- match(name_key(id), name_key(header))
  if (is.na(column)) abort("`id` must name one of its columns: ", list_some(header), ".")
  column
}

# The place of each of the `wanted` columns that is there, by the first of its names that is.
find_named_columns <- function(header, wanted, optional, line) {
  keys <- name_key(header)
  found <- vapply(wanted, function(names) stats::na.omit(match(name_key(names), keys))[1L], 0L)
  absent <- is.na(found) & !names(wanted) %in% optional
  if (any(absent)) {
    abort("its header, line ", line, ", must have the columns ",
          list_some(vapply(wanted[absent], `[`, "", 1L)), ".")
  }
  sort(found)
}

# Positive for names of samples, negative for names of features.
sample_likeness <- function(ids) {
  if (length(ids) == 0L) {
    return(0)
  }
  ids <- evenly_spaced(ids, 500L)
  share <- function(pattern) mean(grepl(pattern, ids, ignore.case = TRUE, perl = TRUE))
  samples <- "^((TCGA|TARGET|GTEX)[-._]|(GSM|[SED]RR|s|p|sample|patient|case|tumou?r)[-._ ]?\\d+$)"
  features <- paste0("^(ENS[A-Z]*[GT]\\d|cg\\d{8}|hsa[-.]|MIMAT\\d|ILMN_|(g|gene|feature|probe)",
                     "[-._ ]?\\d+$)|_at$|[|]\\d+$")
  genes <- "^(TP53|EGFR|MYC|KRAS|PTEN|ESR1|ACTB|GAPDH|A1BG|A2M|(ZNF|SLC|KRT|COL|HOX[A-D])\\d.*)$"
  2 * (share(samples) > 0.5) - 2 * (share(features) > 0.5) - (share(genes) > 0)
}

# Positive if the names put the samples in rows, negative if in columns. Xena calls the corner of a
# genes-in-rows file "sample", so that name tells nothing.
evidence_for_rows <- function(row_ids, column_ids, corner) {
  evidence <- sample_likeness(row_ids) - sample_likeness(column_ids)
  if (evidence != 0) evidence else
    (corner %in% setdiff(sample_id_names, "sample")) - (corner %in% feature_id_names)
}
