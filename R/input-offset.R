# The offset: a known amount that is added to a sample's visible biases.
#
# The burden is the offset log(1 + the sample's own total of calls in one block). That block's
# record has the features' `shares` of a total, and in `burden` the offset's mean and sd. An input
# whose offset was worked out so has `is.burden`.

# Mutations are called in a few samples in a hundred; values split at a threshold, in far more.
most_rare_rate <- 0.15
# Below this multiple of their chance variance, totals are mostly chance, as on a small panel of
# drivers. To adjust for them would only make the genes look mutually exclusive.
least_overdispersion <- 2

# The input with the user's `offset`, or the default, and with its layout marked.
with_offset <- function(input, offset) {
  if (is.null(offset)) offset <- default_offset(input)
  if (is.character(offset)) offset <- burden_for_binomial(offset, input$layout)
  given <- by_block(offset, "offset", names(input$layout))
  given <- Filter(function(own) !is.null(own) && !isFALSE(own), given)
  for (block in names(given)) input$layout[[block]]$has.offset <- TRUE
  if (!any(vapply(given, is_offset_word, NA))) {
    input$offset <- check_offset(given, "offset", input)
    return(input)
  }
  block <- check_burden_block(given, input)
  input$layout[[block]]$shares <- usual_shares(margins_of(counted_rows(input, block)))
  burden <- own_burden(input, block)
  usual <- weighted_moments(cbind(burden), input$weights)
  input$layout[[block]]$burden <- c(mean = usual$center[[1L]], sd = usual$scale[[1L]])
  with_burden(input, burden = burden)
}

is_offset_word <- function(offset) {
  is.character(offset) || isTRUE(offset)
}

counted_rows <- function(input, block) {
  is_present <- input$present[, match(block, names(input$layout))]
  take_rows(input$blocks[[block]], which(is_present & input$weights > 0))
}

# All blocks share one offset, so of several that call for it, the most overdispersed has it.
default_offset <- function(input) {
  blocks <- names(which(layout_field(input$layout, "family") == "binomial"))
  excess <- vapply(blocks, function(block) burden_excess(counted_rows(input, block)), 1)
  if (!any(excess > least_overdispersion)) {
    return(FALSE)
  }
  block <- names(which.max(excess))
  inform(block_title("x", block, has_blocks(input)), " has rare calls whose totals have ",
         signif(max(excess), 2L), " times the variance of chance, so it takes ",
         '`offset = "burden"`. For no offset, give `offset = FALSE`.')
  stats::setNames(list("burden"), block)
}

# The variance of the samples' totals, over what it would be with independent features. It is 1
# unless the calls are rare and the excess is a burden's: that raises every gene, the rarest too,
# where a subtype raises only its own.
burden_excess <- function(x) {
  if (nrow(x) < 10L) {
    return(1)
  }
  margins <- margins_of(x)
  rates <- margins$columns / pmax(nrow(x) - Matrix::colSums(margins$missing), 1)
  if (mean(rates) > most_rare_rate) {
    return(1)
  }
  over_measured <- function(values) sum(values) - as.vector(margins$missing %*% values)
  variance <- over_measured(rates * (1 - rates))
  excess <- mean(((margins$rows - over_measured(rates))^2 / variance)[variance > 1e-9])
  if (!isTRUE(excess > least_overdispersion)) {
    return(1)
  }
  rare <- margins_of(take_columns(x, which(rates <= stats::median(rates[rates > 0]))))$rows
  agreement <- suppressWarnings(stats::cor(rare, margins$rows - rare, method = "spearman"))
  # By chance alone, a rank correlation has a variance of 1 / (n - 1).
  if (isTRUE(agreement * sqrt(nrow(x) - 1) > stats::qnorm(0.99))) excess else 1
}

burden_for_binomial <- function(offset, layout) {
  is_binomial <- layout_field(layout, "family") == "binomial"
  lapply(layout[is_binomial | !any(is_binomial)], function(record) offset)
}

check_burden_block <- function(given, input) {
  for (own in Filter(is_offset_word, given)) {
    if (!identical(unname(own), "burden")) {
      abort('`offset` must be numeric, "burden" or FALSE, not ', describe_value(own), ".")
    }
  }
  block <- names(given)
  is_gaussian <- layout_field(input$layout[block], "family") != "binomial"
  if (all(is_gaussian)) {
    abort('`offset = "burden"` is for the binomial `family`, and ',
          block_title("x", block[1L], has_blocks(input)), " is Gaussian. For the depth of counts, ",
          'use `transform = "logcpm"`.')
  }
  if (length(block) > 1L) {
    abort('All blocks share one `offset`, so "burden" is for one alone, not for ', list_some(block),
          ". Choose it, as in `offset = list(", block[!is_gaussian][1L], ' = "burden")`.')
  }
  block
}

# The name of the block whose burden is the offset, or NULL.
burden_block <- function(layout) {
  Find(function(block) !is.null(layout[[block]][["burden"]]), names(layout))
}

# From the features that are `measured`, a flag for each of all blocks. NA for a sample with none.
own_burden <- function(input, block, measured = TRUE) {
  own <- which(rep_len(measured, nrow(input$features))[input$features$block == block])
  if (length(own) == 0L) {
    return(rep(NA_real_, length(input$rows)))
  }
  margins <- margins_of(take_columns(input$blocks[[block]], own))
  log1p(estimated_totals(margins, input$layout[[block]]$shares[own]))
}

# The input with each sample's burden as its offset, or the usual one where nothing is measured.
with_burden <- function(input, measured = if (is.null(input$given)) TRUE else input$given,
                        burden = own_burden(input, burden_block(input$layout), measured)) {
  usual <- input$layout[[burden_block(input$layout)]]$burden
  input$offset <- replace(burden, is.na(burden), usual[["mean"]])
  input$is.burden <- TRUE
  input
}

# Burdens are positive and skewed, so they are drawn from the gamma distribution with their moments.
draw_burdens <- function(usual, count) {
  if (usual[["sd"]] == 0) {
    return(rep(usual[["mean"]], count))
  }
  scale <- usual[["sd"]]^2 / usual[["mean"]]
  stats::rgamma(count, shape = usual[["mean"]] / scale, scale = scale)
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

# New samples with their offset. Hidden units depend on it only through missing cells, so unless it
# is `required` it may otherwise be left out.
with_newoffset <- function(input, fit, newoffset, required) {
  has_offset <- layout_field(fit$layout, "has.offset")
  required <- required || any(vapply(input$blocks[has_offset], anyNA, NA))
  check_newoffset_given(fit, newoffset, required && any(input$present[, has_offset]))
  if (!any(has_offset)) {
    return(input)
  }
  if (required && length(newoffset) == 0L && !is.null(burden_block(fit$layout))) {
    return(with_burden(input))
  }
  input$offset <- check_offset(newoffset, "newoffset", input, mean_offset(fit))
  if (is.null(input$offset)) input$offset <- rep(mean_offset(fit), length(input$rows))
  input
}

check_newoffset_given <- function(fit, newoffset, required) {
  has_offset <- any(layout_field(fit$layout, "has.offset"))
  if (!has_offset && length(newoffset) > 0L) {
    abort("`newoffset` is for a fit with an `offset`, and this one has none. Leave it out.")
  }
  if (has_offset && required && length(newoffset) == 0L && is.null(burden_block(fit$layout))) {
    abort("The fit has an offset, so this needs `newoffset`: one number for each sample.")
  }
}
