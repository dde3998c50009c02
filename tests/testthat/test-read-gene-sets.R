sets <- list(ALPHA = c("TP53", "C1orf43", "HLA-A"), beta = c("MYC", "EGFR"),
             GAMMA = c("KRAS", "TP53", "NRAS"))

gmt <- function(description, members = sets) {
  paste0(names(sets), description, "|", vapply(members, paste, "", collapse = "|"))
}

expect_sets <- function(lines, message = NA, name = "sets.gmt") {
  expect_message(found <- read_gmt(local_text(lines, name)), message)
  expect_identical(found, sets)
}

test_that("a description is never a member, and a member is never a description", {
  descriptions <- list("|", "|na", "|NA", "|rbmnet", "|KEGG", "|https://example.org/a",
                       "|DNA REPAIR", paste0("|GO:000", 1:3), paste0("|hsa0411", 1:3),
                       paste0("|", names(sets)))
  for (description in descriptions) expect_sets(gmt(description))
  expect_sets(gmt(""), "no descriptions")
  expect_sets(gmt(c("", "", "|na")), "no descriptions")
  expect_message(found <- read_gmt(local_text(c("a|7157|1956", "b|4609|672"))), "no descriptions")
  expect_identical(found, list(a = c("7157", "1956"), b = c("4609", "672")))
  coded <- paste0("S", 1:20, "|WP", 1:20, "|TP53|G", 1:20)
  expect_identical(unname(lengths(expect_silent(read_gmt(local_text(coded))))), rep(2L, 20L))
})

test_that("weights, repeated names, quotes and spaces lose no member", {
  expect_sets(gmt("|", lapply(sets, paste0, ",1.0")))
  expect_sets(gmt("|", lapply(sets, paste0, ",-2e-3")), "negative weights")
  expect_sets(c(gmt("|na", lapply(sets, `[`, 1L)), gmt("|na", lapply(sets, `[`, -1L))), "Merged")
  expect_sets(gmt(c('|"one\ntwo"', "|na", '|"a|""b""\n\nc"')))
  expect_sets(gmt(c('|the 5" end', "|na", "|na")))
  expect_sets(c("# comment", "My sets", paste0(gsub("|", " | ", gmt("|na"), fixed = TRUE), "||")))
  expect_unreadable("|na|TP53", "no name", read = read_gmt)
  expect_unreadable(character(), "no line has", read = read_gmt)
})

test_that("GMX is known by its name, its descriptions or its gaps", {
  cells <- sapply(sets, `[`, 1:3)
  rows <- apply(replace(cells, is.na(cells), ""), 1L, paste, collapse = "|")
  header <- paste(names(sets), collapse = "|")
  for (name in c("sets.gmx", "sets.GMX", "sets.txt")) {
    expect_sets(c(header, "na|na|na", rows), name = name)
  }
  expect_sets(c(header, "one|two|three", rows), name = "sets.gmx")
  expect_sets(c(header, "||", rows), "no descriptions", name = "sets.gmx")
  expect_sets(c(header, rows), "no descriptions", name = "sets.gmx")
  expect_sets(c(header, "na|na|na", rows[1:2], "HLA-A||NRAS"), name = "sets.txt")
})
