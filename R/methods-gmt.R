#' @rdname signatures
#' @export
write_gmt <- function(object, file, s = NULL, n = NULL, ..., gamma = NULL, exact = FALSE,
                      x = NULL) {
  file <- check_output_path(if (!missing(file)) file)
  if (is.data.frame(object)) {
    check_dots_empty(...)
    table <- check_signature_table(object, c(s, n, gamma, if (!isFALSE(exact)) exact, dim(x)))
  } else {
    chosen <- select_models(object, s, ..., gamma = gamma, exact = exact, x = x,
                            single = "write_gmt()")
    table <- signature_table(chosen$fit, chosen$models[[1L]], n, "symbol")
  }
  if (nrow(table) == 0L) {
    abort("There are no gene sets to write, because every weight is zero. Use a smaller `s`.")
  }
  write_whole(gmt_lines(table), file)
  invisible(file)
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

gmt_lines <- function(table) {
  block <- ifelse(table$block == "x", "", paste0("_", table$block))
  set <- inert_text(paste0(table$unit, block, ifelse(table$weight > 0, "_UP", "_DN")))
  sets <- unique(set[order(match(table$unit, table$unit), block, table$weight < 0)])
  symbols <- plain_symbols(as_utf8(as.character(table$feature)))
  members <- split(inert_text(symbols), factor(set, sets))
  paste(sets, "rbmnet", vapply(members, function(m) paste(unique(m), collapse = "\t"), ""),
        sep = "\t")
}
