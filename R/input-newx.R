# New samples, brought to the features of a fit.

# An input with the fit's layout. `needed` marks the features on which the result depends; the
# others may be absent. The input's `given` marks the features that `newx` has, and its `absent` the
# needed ones that it lacks, which are now NA.
match_newx <- function(fit, newx, needed, absent = "error", assay = NULL, argument = "newx",
                       transformed = FALSE) {
  absent <- check_choice(absent, "absent", c("error", "missing", "zero"))
  layout <- fit$layout
  if (check_flag(transformed, "transformed")) layout <- lapply(layout, without_transform)
  sources <- newx_blocks(fit, newx, assay, argument, layout)
  blocks <- stats::setNames(nm = names(layout))
  titles <- stats::setNames(block_title(argument, blocks, has_blocks(fit)), blocks)
  columns <- block_columns(fit$features)
  index <- lapply(blocks, function(block) {
    match_columns(sources[[block]]$x, layout[[block]], fit$features$name[columns[[block]]],
                  titles[[block]], needed[columns[[block]]])
  })
  is_call <- feature_field(layout, "family") == "binomial" & fit$features$block %in% names(sources)
  given <- !is.na(unlist(index, use.names = FALSE)) | (absent == "zero" & is_call)
  lacking <- needed & !given
  if (absent == "error") refuse_absent(fit, lacking, argument, any(lacking & is_call))
  ready <- Map(function(source, block) {
    found <- which(!is.na(index[[block]]))
    source$x <- take_columns(source$x, index[[block]][found])
    own <- columns[[block]]
    new_block(source, found, needed[own][found], fit$layout[[block]], fit$center[own][found],
              transformed, titles[[block]])
  }, sources, names(sources))
  input <- join_blocks(lapply(ready, `[[`, "x"), argument, newx)
  nsamples <- nrow(input$present)
  input$present <- input$present[, match(blocks, names(input$blocks)), drop = FALSE]
  input$present[is.na(input$present)] <- FALSE
  input$blocks <- Map(function(block, own) {
    x <- input$blocks[[block]]
    if (is.null(x)) x <- as_dgc(matrix(0, nsamples, 1L))
    index <- match(seq_along(own), ready[[block]]$features)
    take_columns(x, index, ifelse(lacking[own], NA_real_, 0)[is.na(index)])
  }, blocks, columns)
  unread <- unlist(Map(function(own, block) own[block$unread], columns[names(ready)], ready))
  c(input, list(given = replace(given, unread, FALSE), absent = lacking, layout = fit$layout,
                features = fit$features, rows = seq_len(nsamples), weights = rep(1, nsamples)))
}

# Values that are transformed already are not in the assay that the fit's raw values came from.
without_transform <- function(record) {
  if (!is.null(record$transform)) record[c("transform", "assay")] <- NULL
  record
}

# One block's values, checked against its record and transformed: list(x, features, unread).
# `source$x` has just the block's `features` that were found, whose training means are `center`. On
# disk, those that are not `needed` stay `unread`, unless a total or a rank must count them.
new_block <- function(source, features, needed, record, center, transformed, title) {
  x <- source$x
  is_read <- needed | !is_lazy(x) | !is.null(record[["burden"]])
  if (record$family == "binomial") {
    x <- in_memory(take_columns(x, which(is_read)), title, sparse = TRUE)
    check_block_values(x, title, record$family)
  } else {
    transform <- if (!transformed) record$transform
    if (any(is_read)) {
      check_new_kind(pilot_of(x, which(is_read)), record, center[is_read], transformed, title)
    }
    x <- checked_values(x, transform, title, is_new = TRUE)
    if (!is.null(transform)) x <- transform_new(x, features, record, source$library, title)
    x <- take_columns(x, which(is_read))
  }
  list(x = x, features = features[is_read], unread = features[!is_read])
}

# For work that takes any scale: a block's values in memory, and logged if they are not yet.
logged_block <- function(source, title) {
  x <- in_memory(source$x, title)
  limits <- value_range(x)
  check_block_values(x, title, "gaussian", limits)
  kind <- if (limits[1L] < 0) "other" else kind_of_source(source, pilot_of(x), limits)
  # The total of a panel is no measure of depth.
  if (kind == "counts" && is_panel(ncol(x), Inf)) kind <- "abundances"
  record <- list(transform = check_transform(default_transforms[[kind]]))
  fit_transform(x, record, source$library, title)$x
}

# As read_blocks(), named by the fit's blocks.
newx_blocks <- function(fit, newx, assay, argument, layout) {
  if (is.null(newx)) {
    abort("`", argument, "` is needed, because a fit keeps no copy of its data.")
  }
  newx <- if (is.list(newx) && is_multi_block(newx)) lapply(newx, as_one_row) else as_one_row(newx)
  parts <- block_parts(newx, argument)
  if (!is_multi_block(newx) || (length(parts) == 1L && !has_blocks(fit))) {
    record <- if (length(layout) == 1L) layout else list(NULL)
    return(unbind_blocks(read_blocks(parts, newx, argument, assay, record)[[1L]], fit, argument))
  }
  if (!all(names(parts) %in% names(layout))) {
    abort("`", argument, "` must have the blocks of the fit (", list_some(names(layout)),
          "), unlike ", list_some(setdiff(names(parts), names(layout))), ". Rename or drop these.")
  }
  read_blocks(parts, newx, argument, assay, layout[names(parts)])
}

as_one_row <- function(x) {
  if (is.vector(x) && is.atomic(x)) matrix(x, 1L, dimnames = list(NULL, names(x))) else x
}

# The blocks in one matrix, which may be laid out as simulate() and a reconstruction give it.
unbind_blocks <- function(source, fit, argument) {
  x <- source$x
  features <- fit$features
  if (length(fit$layout) == 1L && !(has_blocks(fit) && any(colnames(x) %in% features$label))) {
    return(stats::setNames(list(source), names(fit$layout)))
  }
  is_whole <- is.null(colnames(x)) && ncol(x) == nrow(features)
  at <- if (is_whole) seq_len(ncol(x)) else match(colnames(x), features$label)
  if (all(is.na(at))) {
    abort("`", argument, "` must be a list named by block (", list_some(names(fit$layout)),
          "), or a matrix with columns named as in coef(), such as ", features$label[1L], ".")
  }
  lapply(split(seq_along(at), features$block[at], drop = TRUE), function(columns) {
    list(x = `colnames<-`(take_columns(x, columns), features$name[at[columns]]))
  })
}

refuse_absent <- function(fit, is_absent, argument, has_calls) {
  if (any(is_absent)) {
    abort("`", argument, "` lacks ", count_of(sum(is_absent), "feature"), " that the model uses: ",
          list_some(fit$features$label[is_absent]), ". Add them",
          if (argument == "newx") ', or treat them as unknown with `absent = "missing"`', ".",
          if (argument == "newx" && has_calls) {
            ' If they were sequenced and not mutated, as in a MAF, give `absent = "zero"`.'
          })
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

# Everything that predict() and assess.rbmnet() do to `newx`. Scores depend on every feature.
prepare_newx <- function(chosen, newx, newoffset, absent, rescale, assay, use = "hidden",
                         newcovariates = NULL, transformed = FALSE) {
  fit <- chosen$fit
  needed <- if (use == "score") is_scored(fit) else has_weight(chosen$models)
  rescale <- check_flag(rescale, "rescale")
  input <- match_newx(fit, newx, needed, absent, assay, transformed = transformed)
  report_absent(chosen, input$absent)
  input <- with_newoffset(input, fit, newoffset, required = use != "hidden")
  input <- with_newcovariates(input, fit, newcovariates, newx, required = use != "hidden")
  if (rescale) {
    return(rescale_input(input, fit, needed))
  }
  check_scales(input, fit, transformed)
  input
}
