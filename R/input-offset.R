# The offset: a known amount that is added to a sample's visible biases.

mark_offset_blocks <- function(layout, offset) {
  Map(function(block, own) replace(block, "has.offset", list(!is.null(own))),
      layout, by_block(offset, "offset", names(layout)))
}

# A sample that has none of the offset's blocks needs no offset, and gets `usual`.
check_offset <- function(offset, name, input, usual = NULL) {
  given <- unique(Filter(Negate(is.null), by_block(offset, name, names(input$layout))))
  if (length(given) == 0L) {
    return(NULL)
  }
  if (length(given) > 1L) {
    abort("`", name, "` must be the same for all blocks that have one. Give it for one block.")
  }
  has_block <- rowSums(input$present[, layout_field(input$layout, "has.offset"), drop = FALSE]) > 0
  offset <- check_sample_numbers(given[[1L]], name, input, optional = !has_block)
  replace(offset, is.na(offset), if (is.null(usual)) mean(offset, na.rm = TRUE) else usual)
}
