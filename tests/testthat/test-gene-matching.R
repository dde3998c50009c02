x <- two_cause_data(p = 30L)

named <- function(first, values = x) {
  colnames(values)[seq_along(first)] <- first
  values
}

matched <- function(wanted, offered) {
  offered[suppressMessages(match_features(wanted, offered, "`newx`"))]
}

# Each is a pair of spellings of the first six genes.
ensembl <- sprintf("ENSG%011d", 1:6)
genes <- c("HLA-A", "HLA-DRB1", "NKX2-1", "C1orf43", "MT-CO1", "CD44")
spellings <- list(
  dots = list(genes, make.names(genes)),
  case = list(genes, tolower(genes)),
  both = list(genes, toupper(make.names(genes))),
  versions = list(paste0(ensembl, ".4"), paste0(ensembl, c(".5", ".14", ""))),
  arrays = list(genes, paste0(c("", "MIR1 /// "), genes, c(" /// MIR2", ""))),
  dotted_arrays = list(genes, make.names(paste0(genes, " /// MIR", 1:6))),
  symbols = list(genes, paste0(genes, "|", 1:6)),
  dotted_symbols = list(paste0(genes, "|", 1:6), make.names(paste0(genes, "|", 1:6))),
  numbers = list(as.character(101:106), paste0(genes, "|", 101:106)),
  renamed = list(paste0(genes, "|", 1:6), paste0("NEW", 1:6, "|", 1:6)),
  digits = list(paste0(1:6, "_s_at"), make.names(paste0(1:6, "_s_at"))),
  copies = list(genes, paste0(genes, ".1"))
)

test_that("every function finds a gene under each spelling, in either direction", {
  plain <- small_fit(x, lambda = 0.1)
  scores <- predict(plain, x)
  tests <- enrich(plain, list(own = colnames(x)[1:6]))$p.value
  for (pair in spellings) {
    fits <- lapply(pair, function(names) small_fit(named(names), lambda = 0.1))
    for (side in 1:2) {
      other <- pair[[3L - side]]
      expect_message(found <- predict(fits[[side]], named(other)[, 30:1]), "other names")
      expect_equal(found, scores)
      expect_message(found <- enrich(fits[[side]], list(own = other)), "other names")
      expect_identical(found$p.value, tests)
      expect_message(found <- match_units(fits[[side]], fits[[3L - side]]), "other names")
      expect_equal(found$correlation, c(1, 1))
    }
  }
})

test_that("names that only look alike stay apart", {
  apart <- list(c("AC000061.1", "AC000061.2"), c("NKX2.1", "NKX2.2"), c("NKX2-1", "NKX2"),
                c("CD4+", "CD4-"), c("TGF\u03b1", "TGF\u03b2"), c("101.1", "101"),
                c("SLC35E2|9906", "SLC35E2|728661"), c("?|1", "?|2"), c("A /// ---", "B /// ---"),
                c("ENSG01.4", "ENSG01.4_PAR_Y"), c("MIR1-11", "MIR11-1"))
  for (pair in apart) {
    expect_identical(c(matched(pair[1L], pair[2L]), matched(pair[2L], pair[1L])),
                     rep(NA_character_, 2L))
  }
  expect_identical(matched(c("Abc", "ABC"), "ABC"), c(NA, "ABC"))
  expect_identical(matched(c("CD44", "CD44.1"), "CD44.1"), c(NA, "CD44.1"))
  expect_identical(matched(c("Y", "Y.1", "Y.2"), c("Y", "Y.1")), c("Y", "Y.1", NA))
  expect_identical(matched(c("MIR1", "MIR1.1"), c("MIR1-1", "MIR1")), c("MIR1", "MIR1-1"))
  expect_identical(matched("HLA-A", c("hla-a", "HLA-A /// X", "HLA.A")), "HLA.A")
  expect_identical(matched(c("caf\xe9", "b"), c("B", "CAF\xe9"))[2L], "B")
})

test_that("copies of a gene share its one column, and count once in a test", {
  expect_identical(matched(c("CD44", "CD44.1", "CD44 /// MIR1"), "CD44"), rep("CD44", 3L))
  twice <- cbind(x[, 25:30], x)
  colnames(twice) <- make.unique(c(paste0("g", 1:6), colnames(x)))
  fit <- small_fit(twice, lambda = 0.1)
  found <- without_advice(enrich(fit, list(own = paste0("g", 1:6))))[1L, ]
  expect_identical(c(found$size, found$overlap), c(6L, 6L))
  once <- small_fit(x, lambda = 0.1)
  expect_equal(found$p.value, enrich(once, list(own = paste0("g", 1:6)))$p.value[1L])
  expect_gt(min(without_advice(match_units(fit, once))$correlation), 0.99)
})

test_that("ambiguity is an error, unless the model does not use the feature", {
  cases <- list(list("abc", c("Abc", "ABC")), list("ENSG01.4", c("ENSG01.5", "ENSG01.6")),
                list(c("ENSG01.5", "ENSG01.6"), "ENSG01.4"), list("A /// B", c("A", "b")),
                list("A", c("A /// B", "A /// C")), list(c("A", "B"), "A /// B"),
                list(c("HLA-A", "HLA_A"), "HLA.A"), list("S", c("S|1", "S|2")))
  for (case in cases) {
    expect_refusal(match_features(case[[1L]], case[[2L]], "`newx`"), "`newx` is ambiguous")
    expect_true(all(is.na(match_features(case[[1L]], case[[2L]], "`newx`", is_needed = FALSE))))
  }
  fit <- small_fit(named(c("Abc", "ABC")), lambda = 0.1)
  expect_refusal(predict(fit, cbind(named(c("Abc", "ABC")), ABC = 1)), "repeats the features ABC")
  expect_refusal(enrich(fit, list(own = "abc")), '"abc" matches "Abc", "ABC"')
  expect_identical(enrich(fit, list(own = "ABC"))$size[1L], 1L)
  expect_refusal(match_units(fit, small_fit(named("abc"), lambda = 0.1)), "ambiguous")
})

test_that("a GMT file has the genes, and not R's or an array's names for them", {
  members <- function(first) {
    file <- write_gmt(small_fit(named(first), lambda = 0.1), withr::local_tempfile())
    grep("^g[0-9]+$", unlist(read_gmt(file), use.names = FALSE), value = TRUE, invert = TRUE)
  }
  expect_setequal(members(c("HLA.A", "CD44", "CD44.1", "A.....B", "ENSG01.4", "AC000061.1")),
                  c("HLA-A", "CD44", "A", "B", "ENSG01", "AC000061.1"))
  expect_setequal(members(c("HLA-B", "CD4.T", "A /// B", "RP11-34P13.7")),
                  c("HLA-B", "CD4.T", "A", "B", "RP11-34P13.7"))
  expect_message(members("NKX2.1"), "NKX2.1 unchanged")
})
