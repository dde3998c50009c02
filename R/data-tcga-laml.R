#' Expression, mutations and survival of 170 acute myeloid leukaemias
#'
#' The patients of The Cancer Genome Atlas (TCGA) study of adult acute myeloid leukaemia who have
#' both expression and mutation data.
#'
#' @format A list of three tables with the same 170 rows, named by TCGA sample barcode.
#' * `expression`: a numeric matrix of 500 highly variable genes, as log2(x + 1). The source lists
#'   two genes twice; their copies are the last two columns, with names ending in `.1`.
#' * `mutations`: an integer matrix of the 156 genes mutated in at least two patients: 1 for
#'   mutated, otherwise 0.
#' * `clinical`: a data frame, with NA for what was not determined.
#'     * `subtype`: the genetic subtype, a factor. `PML-RARA`, `CBFB-MYH11`, `RUNX1-RUNX1T1` and
#'       `MLL` are fusions, `Complex` and `Normal` are karyotypes, and `Other` pools the study's
#'       remaining groups.
#'     * `fab`: the French-American-British class, a factor from `M0` to `M7`.
#'     * `risk`: the cytogenetic risk, a factor: `Good`, `Intermediate` or `Poor`.
#'     * `age` in years, and `sex`.
#'     * `wbc`: the white blood cell count.
#'     * `blasts`: the percentage of blasts in the bone marrow.
#'     * `time`: overall survival in months; it can be 0.
#'     * `status`: 1 for died, 0 for censored.
#' @source The data and its labels are the work of the TCGA Research Network. This selection is
#'   the `laml` data of the R package iClusterVB 0.1.4 by Abdalkarim Alnajjar and Zihang Lu, who
#'   took it from cBioPortal, with the genes chosen by Zainul Abidin and Westhead. It is used under
#'   the MIT licence: see `system.file("COPYRIGHTS", package = "rbmnet")`.
#' @references
#' The Cancer Genome Atlas Research Network (2013). Genomic and epigenomic landscapes of adult de
#' novo acute myeloid leukemia. *New England Journal of Medicine* 368, 2059-2074.
#' \doi{10.1056/NEJMoa1301689}
#'
#' Zainul Abidin, F. N. and Westhead, D. R. (2017). Flexible model-based clustering of mixed binary
#' and continuous data: application to genetic regulation and cancer. *Nucleic Acids Research* 45,
#' e53. \doi{10.1093/nar/gkw1270}
#' @examples
#' tcga_laml$expression[1:3, 1:5]
#' head(sort(colSums(tcga_laml$mutations), decreasing = TRUE))
#' with(tcga_laml$clinical, table(subtype, fab))
#' @docType data
#' @keywords datasets
#' @usage tcga_laml
#' @name tcga_laml
NULL
