maf_lines <- c(
  "#version gdc-1.0.0", "Hugo_Symbol|Center|Variant_Classification|Tumor_Sample_Barcode|Note",
  "TP53|BI|Missense_Mutation|T2|", "TP53|BI|Nonsense_Mutation|T2|3\" off",
  "EGFR|BI|Splice_Site|T1|", "MYC|BI|5'UTR|T1|", "KRAS|BI|Silent|T3|#1"
)

test_that("a MAF file gives a sparse 0/1 matrix with a row for every tumour", {
  path <- local_text(maf_lines)
  x <- expect_silent(read_mutations(path))
  expect_s4_class(x, "dgCMatrix")
  expect_identical(as.matrix(x), cbind(EGFR = c(T2 = 0, T1 = 1, T3 = 0), TP53 = c(1, 0, 0)))
  expect_identical(read_mutations(local_bytes(compress_bytes(file_bytes(path)), "a.maf.gz")), x)
  expect_identical(colnames(read_mutations(path, NULL)), c("EGFR", "KRAS", "MYC", "TP53"))
  expect_identical(read_mutations(path, "silent")[, "KRAS"], c(T2 = 0, T1 = 0, T3 = 1))
  expect_error(read_mutations(path, "Missense"), "not Missense", class = "rbmnet_error")
  expect_error(read_mutations(path, 1), "`classes`", class = "rbmnet_error")
  expect_warning(none <- read_mutations(path, "IGR"), "No variant", class = "rbmnet_warning")
  expect_identical(dim(none), c(3L, 0L))
})

test_that("MAF files are pooled, whatever their columns' order", {
  root <- withr::local_tempdir()
  write_text(maf_lines, file.path(root, "a", "a.maf"))
  write_text(c("sample|effect|gene", "T4|In_Frame_Del|TP53"), file.path(root, "b", "b.maf"))
  write_text(maf_lines[1:2], file.path(root, "c", "c.maf"))
  expect_message(x <- read_mutations(root), "No variants.*c.maf")
  expect_identical(x[, "TP53"], c(T2 = 1, T1 = 0, T3 = 0, T4 = 1))
})

test_that("variants that cannot be counted are reported", {
  read <- function(line) read_text_with(read_mutations, c(maf_lines, line))
  expect_message(read("Unknown|BI|Splice_Site|T1|"), "1 variant without")
  expect_message(read("MYC|BI|Fusion|T1|"), "unfamiliar classes \"Fusion\"")
  expect_unreadable(append(maf_lines, "TP53|BI", 3L), "line 4 has 2", read = read_mutations)
  expect_unreadable(maf_lines[1:2], "no variants", read = read_mutations)
})

clinical_lines <- c("PATIENT_ID|AGE|SITE|STATUS", "TCGA-AA-0001|61.5|01|1:DECEASED",
                    "TCGA-AA-0002|[Not Available]|12| ")
clinical_frame <- data.frame(PATIENT_ID = c("TCGA-AA-0001", "TCGA-AA-0002"), AGE = c(61.5, NA),
                             SITE = c("01", "12"), STATUS = c("1:DECEASED", NA),
                             row.names = c("TCGA-AA-0001", "TCGA-AA-0002"))

test_that("each portal's clinical layout gives the same data frame", {
  layouts <- list(
    cbioportal = c("#Patient|Age|Site|Status", "#STRING|NUMBER|STRING|STRING", clinical_lines),
    biotab = append(clinical_lines, c("bcr|age|tss|vital", "CDE_ID:1|CDE_ID:2|CDE_ID:|CDE_ID:"), 1),
    firehose = c("PATIENT_ID|TCGA-AA-0001|TCGA-AA-0002", "AGE|61.5|NA", "SITE|01|12",
                 "STATUS|1:DECEASED|NA"),
    european = chartr("|.", ";,", clinical_lines)
  )
  for (lines in layouts) {
    expect_identical(expect_silent(read_text_with(read_clinical, lines)), clinical_frame)
  }
  path <- withr::local_tempfile()
  utils::write.csv(clinical_frame, path, row.names = c("1", "2"))
  expect_identical(read_clinical(path), clinical_frame)
  utils::write.table(clinical_frame[-1L], path)
  expect_identical(read_clinical(path)[-1L], clinical_frame[-1L])
})

test_that("clinical rows are named by sample before patient, and by barcode before anything", {
  lines <- c("case_id|PATIENT_ID|SAMPLE_ID", "9f1|TCGA-AA-0001|TCGA-AA-0001-01",
             "9f1|TCGA-AA-0001|TCGA-AA-0001-11")
  expect_identical(rownames(read_text_with(read_clinical, lines)),
                   c("TCGA-AA-0001-01", "TCGA-AA-0001-11"))
  expect_message(x <- read_text_with(read_clinical, lines, id = "patient_id"),
                 "first row.*TCGA-AA-0001.*differed in SAMPLE_ID")
  expect_identical(x$SAMPLE_ID, "TCGA-AA-0001-01")
  expect_message(read_text_with(read_clinical, c("age|sex", "50|male")), "first column, age")
  expect_unreadable(lines, "`id` must name", id = "donor", read = read_clinical)
  expect_unreadable(clinical_lines[-1L], "line 1 holds a patient", read = read_clinical)
})

test_that("clinical text is kept as written", {
  lines <- c("patient,age,therapy", 'a,50,"said ""no"", twice"', "b,>89,None", "c,40,Unknown")
  broken <- c(lines[1L], 'z,1,"one,', 'two"', "", lines[4L])
  expect_identical(read_text_with(read_clinical, broken)$therapy, c("one,\ntwo", "Unknown"))
  expect_message(x <- read_text_with(read_clinical, lines), "age stays text.*>89")
  expect_identical(x$age, c("50", ">89", "40"))
  expect_identical(x$therapy, c('said "no", twice', "None", "Unknown"))
})

test_that("a patient's rows give the primary diagnosis and the latest follow-up", {
  lines <- c(paste0("cases.submitter_id|diagnoses.diagnosis_is_primary_disease|diagnoses.site|",
                    "follow_ups.days_to_follow_up|follow_ups.response"),
             "P1|false|skin|900|relapse", "P2|'--|lung|'--|'--", "P1|true|liver|100|free",
             "P1|true|liver|20|free")
  expect_message(x <- read_text_with(read_clinical, lines), "primary diagnosis and the latest")
  expect_identical(unname(as.list(x[3:5])), list(c("liver", "lung"), c(900, NA), c("relapse", NA)))
  lines <- c("bcr_patient_barcode|vital_status|last_contact_days_to|death_days_to|tumor_status",
             "P1|Alive|200|NA|free", "P1|Dead|NA|910|with", "P2|Alive|1000|NA|with",
             "P2|Alive|90|NA|free")
  for (rows in list(2:5, c(3L, 2L, 5L, 4L))) {
    x <- suppressMessages(read_text_with(read_clinical, lines[c(1L, rows)]))
    expect_identical(unname(as.list(x[-1L])),
                     list(c("Dead", "Alive"), c(NA, 1000), c(910, NA), c("with", "with")))
  }
})

test_that("every GEO characteristic has a column", {
  x <- read_text_with(read_clinical, c(
    "!Sample_geo_accession|GSM1|GSM2", "!Sample_characteristics_ch1|tissue: pool|tissue: pool",
    "!Sample_characteristics_ch2|tissue: tumour|tissue: normal",
    "!Sample_characteristics_ch2|drug: a|drug: b", "!Sample_characteristics_ch2|drug: c|",
    "ID_REF|GSM1|GSM2"
  ))
  expect_identical(as.list(x[-1L]), list(drug = c("a", "b"), drug.1 = c("c", NA),
                                         tissue = c("pool", "pool"),
                                         tissue_ch2 = c("tumour", "normal")))
})

test_that("declared text stays text where a number would change it", {
  x <- read_text_with(read_clinical, c("#STRING|STRING|STRING|NUMBER", "PATIENT_ID|SITE|GRADE|SIZE",
                                       "P1|50.10|2|1.50", "P2|50.1|3|2"))
  expect_identical(as.list(x[-1L]), list(SITE = c("50.10", "50.1"), GRADE = c(2, 3),
                                         SIZE = c(1.5, 2)))
})

test_that("a table of samples has a row a sample, though it names patients by barcode", {
  rows_of <- function(name, ids) {
    lines <- c(paste0("bcr_patient_barcode|", name), paste0("TCGA-AA-0001|", ids))
    rownames(suppressMessages(read_text_with(read_clinical, lines)))
  }
  barcodes <- c("TCGA-AA-0001-01A", "TCGA-AA-0001-11A")
  expect_identical(rows_of("vial", barcodes), barcodes)
  expect_identical(rows_of("SAMPLE_ID", c("T", "N")), c("T", "N"))
  expect_identical(rows_of("bcr_followup_barcode", paste0("TCGA-AA-0001-F", 1:2)), "TCGA-AA-0001")
})
