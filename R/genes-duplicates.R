# Columns of a matrix that have one name.

duplicate_rules <- c("rename", "first", "highest", "mean", "sum", "error", "max")

resolve_duplicates <- function(x, rule) {
  features <- colnames(x)
  is_copy <- duplicated(features)
  if (!any(is_copy)) {
    return(x)
  }
  repeated <- unique(features[is_copy])
  finding <- paste0(count_of(length(repeated), "feature name is", "feature names are"),
                    " repeated: ", list_some(repeated), ". ")
  if (rule == "error") abort(finding, "Choose another rule in `duplicates`.")
  outcome <- c(rename = "Later copies have a suffix (.1, .2)", first = "Kept the first of each",
               highest = "Kept the copy with the highest mean", mean = "Took the mean of each",
               sum = "Took the sum of each", max = "Took the maximum of each")
  inform(finding, outcome[[rule]], "; `duplicates` sets the rule.")
  if (rule == "rename") {
    return(`colnames<-`(x, make.unique(features)))
  }
  columns <- which(features %in% repeated)
  check_memory(16 * nrow(x) * length(columns), "Merging the copies", 'Use `duplicates = "rename"`.')
  copies <- as.matrix(x[, columns, drop = FALSE])
  values <- vapply(split(seq_along(columns), factor(features[columns], repeated)), function(own) {
    merge_copies(copies[, own, drop = FALSE], rule)
  }, numeric(nrow(x)))
  kept <- features[!is_copy]
  merged <- replace_columns(x[, !is_copy, drop = FALSE], match(repeated, kept), values)
  `dimnames<-`(merged, list(rownames(x), kept))
}

merge_copies <- function(copies, rule) {
  observed <- rowSums(!is.na(copies))
  total <- replace(rowSums(copies, na.rm = TRUE), observed == 0L, NA)
  switch(rule, first = copies[, 1L], sum = total, mean = total / pmax(observed, 1L),
         max = do.call(pmax, c(unname(asplit(copies, 2L)), na.rm = TRUE)),
         highest = copies[, order(-colMeans(copies, na.rm = TRUE))[1L]])
}
