# New samples, brought to the features of a fit.

# An input with the fit's layout. `needed` marks the features on which the result depends; the
# others may be absent. The input's `given` marks the features that `newx` has, and its `absent` the
# needed ones that it lacks, which are now NA.
match_newx <- function(fit, newx, needed, absent = "error", assay = NULL, argument = "newx") {
  absent <- check_choice(absent, "absent", c("error", "missing"))
  input <- join_blocks(newx_blocks(fit, newx, assay, argument), argument)
  nsamples <- nrow(input$present)
  blocks <- names(fit$layout)
  titles <- block_title(argument, blocks, has_blocks(fit))
  columns <- block_columns(fit$features)
  given <- lapply(blocks, function(block) input$blocks[[block]])
  index <- Map(match_columns, given, fit$layout, lapply(columns, function(j) fit$features$name[j]),
               titles)
  input$given <- !is.na(unlist(index, use.names = FALSE))
  input$absent <- needed & !input$given
  if (absent == "error") refuse_absent(fit, input$absent, argument)
  input$present <- input$present[, match(blocks, names(input$blocks)), drop = FALSE]
  input$present[is.na(input$present)] <- FALSE
  input$blocks <- Map(function(block, x, index, own, title) {
    if (is.null(x)) x <- as_dgc(matrix(0, nsamples, 1L))
    x <- transform_new_block(x, index, ifelse(needed[own], NA_real_, 0)[is.na(index)],
                             block$transform, training_moments(fit, own), title)
    check_block_values(x, title, block$family)
    x
  }, fit$layout, given, index, columns, titles)
  c(input, list(layout = fit$layout, features = fit$features, rows = seq_len(nsamples),
                weights = rep(1, nsamples)))
}

newx_blocks <- function(fit, newx, assay, argument) {
  if (is.null(newx)) {
    abort("`", argument, "` is needed, because a fit keeps no copy of its data.")
  }
  newx <- if (is.list(newx) && is_multi_block(newx)) lapply(newx, as_one_row) else as_one_row(newx)
  blocks <- split_blocks(newx, argument, assay, fit$training$assay)
  known <- names(fit$layout)
  if (!is_multi_block(newx) || (length(blocks) == 1L && !has_blocks(fit))) {
    return(unbind_blocks(blocks[[1L]], fit, argument))
  }
  if (!all(names(blocks) %in% known)) {
    abort("`", argument, "` must have the blocks of the fit (", list_some(known), "), unlike ",
          list_some(setdiff(names(blocks), known)), ". Rename or drop these.")
  }
  blocks
}

as_one_row <- function(x) {
  if (is.vector(x) && is.atomic(x)) matrix(x, 1L, dimnames = list(NULL, names(x))) else x
}

# The blocks in one matrix, which may be laid out as simulate() and a reconstruction give it.
unbind_blocks <- function(x, fit, argument) {
  features <- fit$features
  if (length(fit$layout) == 1L && !(has_blocks(fit) && any(colnames(x) %in% features$label))) {
    return(stats::setNames(list(x), names(fit$layout)))
  }
  is_whole <- is.null(colnames(x)) && ncol(x) == nrow(features)
  at <- if (is_whole) seq_len(ncol(x)) else match(colnames(x), features$label)
  if (all(is.na(at))) {
    abort("`", argument, "` must be a list named by block (", list_some(names(fit$layout)),
          "), or a matrix with columns named as in coef(), such as ", features$label[1L], ".")
  }
  lapply(split(seq_along(at), features$block[at], drop = TRUE), function(columns) {
    `colnames<-`(x[, columns, drop = FALSE], features$name[at[columns]])
  })
}

refuse_absent <- function(fit, is_absent, argument) {
  if (any(is_absent)) {
    abort("`", argument, "` lacks ", count_of(sum(is_absent), "feature"), " that the model uses: ",
          list_some(fit$features$label[is_absent]), ". Add them",
          if (argument == "newx") ', or treat them as unknown with `absent = "missing"`', ".")
  }
}

# Says how much of each unit's absolute standardised weight is left, in the densest of the models.
report_absent <- function(chosen, is_absent) {
  if (!any(is_absent)) {
    return(invisible())
  }
  size <- abs(chosen$models[[which.min(chosen$lambda)]]$weights) * feature_scale(chosen$fit)
  total <- Matrix::colSums(size)
  shares <- paste0(unit_names(chosen$fit), " ",
                   round(100 * Matrix::colSums(size * !is_absent) / total), "%")[total > 0]
  inform("Treating ", count_of(sum(is_absent), "absent feature"), " as missing.",
         if (length(shares) > 0L) paste0(" Share of each unit's weight that remains: ",
                                         list_some(shares, 50L), "."))
}

feature_scale <- function(fit) {
  replace(fit$scale, !is.finite(fit$scale), 0)
}

# The input with its offset. Hidden units depend on the offset only through missing cells, so
# unless it is `required` it may otherwise be left out.
with_newoffset <- function(input, fit, newoffset, required) {
  has_offset <- layout_field(fit$layout, "has.offset")
  required <- required || any(vapply(input$blocks[has_offset], anyNA, NA))
  check_newoffset_given(fit, newoffset, required && any(input$present[, has_offset]))
  if (any(has_offset)) {
    input$offset <- check_offset(newoffset, "newoffset", input, mean_offset(fit))
    if (is.null(input$offset)) input$offset <- rep(mean_offset(fit), length(input$rows))
  }
  input
}

check_newoffset_given <- function(fit, newoffset, required) {
  has_offset <- !is.null(fit$training$offset)
  if (!has_offset && length(newoffset) > 0L) {
    abort("`newoffset` is for a fit with an `offset`, and this one has none. Leave it out.")
  }
  if (has_offset && required && length(newoffset) == 0L) {
    abort("The fit has an offset, so this needs `newoffset`: one number for each sample.")
  }
}

# Everything that predict() and assess.rbmnet() do to `newx`. Scores depend on every feature.
prepare_newx <- function(chosen, newx, newoffset, absent, rescale, assay, use = "hidden",
                         newcovariates = NULL) {
  fit <- chosen$fit
  needed <- if (use == "score") is_scored(fit) else has_weight(chosen$models)
  rescale <- check_flag(rescale, "rescale")
  input <- match_newx(fit, newx, needed, absent, assay)
  report_absent(chosen, input$absent)
  input <- with_newoffset(input, fit, newoffset, required = use != "hidden")
  input <- with_newcovariates(input, fit, newcovariates, newx, required = use != "hidden")
  if (rescale) {
    return(rescale_input(input, fit, needed))
  }
  warn_of_shifts(input, fit)
  input
}
