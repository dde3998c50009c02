# The effects of variants, in other tools' words, as the classes of the MAF specification.

# Terms of the Sequence Ontology (VEP, SnpEff), ANNOVAR and COSMIC, from the most severe down.
# "Frame_Shift" and "In_Frame" stand for terms that leave open whether bases were added or lost.
effect_terms <- list(
  Splice_Site = c("splice_acceptor_variant", "splice_donor_variant", "transcript_ablation",
                  "exon_loss_variant", "splicing", "splice", "splice_site_variant"),
  Nonsense_Mutation = c("stop_gained", "stopgain", "stopgain SNV", "nonsense",
                        "Substitution - Nonsense"),
  Frame_Shift_Del = c("frameshift deletion", "frameshift_truncation", "Deletion - Frameshift"),
  Frame_Shift_Ins = c("frameshift insertion", "frameshift_elongation", "Insertion - Frameshift"),
  Frame_Shift = c("frameshift_variant", "frameshift substitution", "frameshift block substitution"),
  Nonstop_Mutation = c("stop_lost", "stoploss", "stoploss SNV", "nonstop", "Nonstop extension"),
  Translation_Start_Site = c("start_lost", "initiator_codon_variant", "startloss"),
  In_Frame_Ins = c("inframe_insertion", "disruptive_inframe_insertion", "nonframeshift insertion",
                   "conservative_inframe_insertion", "Insertion - In frame"),
  In_Frame_Del = c("inframe_deletion", "disruptive_inframe_deletion", "nonframeshift deletion",
                   "conservative_inframe_deletion", "Deletion - In frame"),
  Missense_Mutation = c("missense_variant", "missense", "nonsynonymous SNV",
                        "non_synonymous_coding", "conservative_missense_variant",
                        "rare_amino_acid_variant", "nonframeshift substitution",
                        "Substitution - Missense"),
  In_Frame = c("protein_altering_variant", "inframe_variant", "inframe_indel"),
  Splice_Region = c("splice_region_variant", "splice_donor_5th_base_variant",
                    "splice_donor_region_variant", "splice_polypyrimidine_tract_variant"),
  Silent = c("synonymous_variant", "synonymous", "synonymous SNV", "stop_retained_variant",
             "start_retained_variant", "incomplete_terminal_codon_variant",
             "Substitution - coding silent"),
  "5'UTR" = c("5_prime_UTR_variant", "5_prime_UTR_premature_start_codon_gain_variant", "UTR5"),
  "3'UTR" = c("3_prime_UTR_variant", "UTR3"),
  RNA = c("mature_miRNA_variant", "non_coding_transcript_exon_variant", "non_coding_exon_variant",
          "exon_variant", "ncRNA_exonic", "ncRNA_splicing", "ncRNA_intronic"),
  Intron = c("intron_variant", "intragenic_variant", "intronic", "transcript_amplification"),
  "5'Flank" = c("upstream_gene_variant", "upstream"),
  "3'Flank" = c("downstream_gene_variant", "downstream"),
  IGR = c("intergenic_variant", "intergenic_region", "intergenic", "regulatory_region_variant",
          "TF_binding_site_variant"),
  Targeted_Region = c("coding_sequence_variant", "NMD_transcript_variant",
                      "non_coding_transcript_variant")
)

open_classes <- c("Frame_Shift", "In_Frame")
maf_classes <- setdiff(names(effect_terms), open_classes)

# The class of each effect, or of the most severe of its terms. NA if none is known.
effect_class <- function(effects) {
  classes <- c(names(effect_terms), rep(names(effect_terms), lengths(effect_terms)))
  keys <- name_key(c(names(effect_terms), unlist(effect_terms)))
  terms <- strsplit(as.character(effects), "[,;&|+/]")
  rank <- match(classes[match(name_key(unlist(terms)), keys)], names(effect_terms))
  by_severity <- order(rank)
  owner <- rep(seq_along(terms), lengths(terms))
  names(effect_terms)[rank[by_severity][match(seq_along(terms), owner[by_severity])]]
}

is_known_effect <- function(effects) {
  !is.na(effect_class(effects))
}

is_in_classes <- function(found, classes) {
  present <- unique(found)
  misspelt <- classes[!tolower(classes) %in% tolower(c(maf_classes, present))]
  if (length(misspelt) > 0L) {
    abort("`classes` must name variant classes, not ", list_some(misspelt), ". The files have ",
          list_some(present, 20L), ".")
  }
  is_wanted <- function(names) tolower(names) %in% tolower(classes)
  class <- effect_class(present)
  sides <- is_wanted(paste0(class, "_Del")) + is_wanted(paste0(class, "_Ins"))
  is_counted <- is_wanted(present) | is_wanted(class) | sides == 2L
  unusual <- present[!is_counted & (is.na(class) | sides == 1L)]
  if (!any(is_counted)) {
    warn("No variant is in `classes`, so the matrix has no genes. The files have ",
         if (length(present) > 0L) list_some(present, 20L) else "none", ".")
  } else if (length(unusual) > 0L) {
    inform("Variants of the unfamiliar classes ", list_some(dQuote(unusual, FALSE)),
           " were not counted. Add them to `classes` to count them.")
  }
  found %in% present[is_counted]
}
