#' @rdname signatures
#' @export
write_gmt <- function(object, file, s = NULL, n = NULL, ..., gamma = NULL, exact = FALSE,
                      x = NULL) {
  file <- check_output_path(if (!missing(file)) file)
  if (is.data.frame(object)) {
    check_dots_empty(...)
    table <- check_signature_table(object, c(s, n, gamma, if (!isFALSE(exact)) exact, dim(x)))
    features <- data.frame(block = table$block, name = as.character(table$feature))
  } else {
    chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x,
                            single = "write_gmt()")
    table <- signature_table(chosen$fit, chosen$models[[1L]], n)
    features <- chosen$fit$features
  }
  if (nrow(table) == 0L) {
    abort("There are no gene sets to write, because every weight is zero. Use a smaller `s`.")
  }
  write_whole(gmt_lines(table, features), file)
}

check_signature_table <- function(table, options) {
  columns <- c("unit", "block", "feature", "weight")
  if (!all(columns %in% names(table)) || !is.numeric(table$weight) || anyNA(table[columns])) {
    abort("A data frame in `object` must come from signatures(), with complete columns ",
          toString(columns), ".")
  }
  if (length(options) > 0L) {
    abort("A table of signatures is written as it is. Give `s`, `n` and the rest to signatures().")
  }
  table
}

gmt_lines <- function(table, features) {
  block <- ifelse(table$block == "x", "", paste0("_", table$block))
  set <- inert_text(paste0(table$unit, block, ifelse(table$weight > 0, "_UP", "_DN")))
  sets <- unique(set[order(match(table$unit, table$unit), block, table$weight < 0)])
  genes <- genes_in_names(original_names(table, features))
  unsure <- grep("^[A-Z][A-Z0-9.]*[.][0-9]$", genes$symbol, value = TRUE)
  unsure <- unsure[!grepl("^[A-Z]{1,2}[0-9]{5,}[.]", unsure)]
  if (length(unsure) > 0L) {
    inform("Wrote ", list_some(unique(unsure)), " unchanged, though a dot may stand for a dash or ",
           "mark a copy. map_features() gives a fit the official symbols.")
  }
  members <- split(inert_text(genes$symbol), factor(set[genes$at], sets))
  paste(sets, "rbmnet", vapply(members, function(m) paste(unique(m), collapse = "\t"), ""),
        sep = "\t")
}

# The table's features as they were named before R numbered the copies and replaced the dashes. The
# other `features` of each block show whether it did.
original_names <- function(table, features) {
  written <- valid_text(as.character(table$feature))
  for (block in unique(as.character(table$block))) {
    names <- valid_text(features$name[features$block == block])
    rows <- table$block == block
    own <- without_copy_suffix(names)[match(written[rows], names)]
    # No gene's symbol has a dot before a letter.
    is_dotted <- !any(grepl("-", names, fixed = TRUE)) &
      grepl("^[A-Z]([A-Z0-9.]|orf)+$", own, perl = TRUE)
    own[is_dotted] <- gsub("(?<![.])[.](?=[A-Z])", "-", own[is_dotted], perl = TRUE)
    written[rows] <- own
  }
  written
}
