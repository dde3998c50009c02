# Every message states the rule, then the offenders, then the remedy.

abort <- function(...) {
  stop(errorCondition(paste0(...), class = "rbmnet_error"))
}

warn <- function(...) {
  warning(warningCondition(paste0(...), class = "rbmnet_warning"))
}

inform <- function(...) {
  condition <- simpleMessage(paste0(..., "\n"))
  class(condition) <- c("rbmnet_message", class(condition))
  message(condition)
}

# "a, b, c and 7 more"
list_some <- function(items, most = 5L) {
  shown <- paste(utils::head(items, most), collapse = ", ")
  if (length(items) > most) paste(shown, "and", length(items) - most, "more") else shown
}

# "1 unit", "3,000 units"
count_of <- function(n, noun, plural = paste0(noun, "s")) {
  paste(format(n, big.mark = ",", scientific = FALSE, trim = TRUE), if (n == 1) noun else plural)
}

require_package <- function(package, purpose) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort(purpose, " needs the package ", package, ". Install it and try again.")
  }
}
