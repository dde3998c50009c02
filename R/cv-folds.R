# Folds and subsamples. Both keep the samples of a patient together.

weighted_groups <- function(groups, input) {
  unique(groups[input$weights > 0])
}

draw_folds <- function(nfolds, input) {
  nfolds <- check_count(nfolds, "nfolds", 2L)
  groups <- patient_groups(input)
  counted <- weighted_groups(groups, input)
  if (nfolds > length(counted)) {
    abort("`nfolds` can be at most ", length(counted), ", the number of ",
          if (anyDuplicated(groups)) "patients" else "samples", " with positive weight, not ",
          nfolds, ". Use fewer folds or more samples.")
  }
  # The largest groups go first, each to the smallest fold.
  sizes <- tabulate(groups[input$weights > 0], length(groups))
  queue <- shuffled(unique(groups))
  # Neighbours in the queue go to different folds, so this spreads each level of the covariates.
  for (level in rev(input$factors)) queue <- queue[order(match(level, level)[queue])]
  folds <- integer(length(groups))
  filled <- numeric(nfolds)
  for (group in queue[order(-sizes[queue])]) {
    fold <- which.min(filled)
    folds[group] <- fold
    filled[fold] <- filled[fold] + sizes[group]
  }
  folds[groups]
}

check_foldid <- function(foldid, input) {
  foldid <- align_vector(foldid, "foldid", input, required = TRUE, of.patient = TRUE)
  if (anyNA(foldid)) {
    abort("`foldid` must give each sample a fold, but has none for ",
          list_some(sample_labels(input)[is.na(foldid)]), ".")
  }
  if (length(unique(foldid[input$weights > 0])) < 2L) {
    abort("`foldid` must put the samples with positive weight in at least 2 folds, not 1.")
  }
  is_apart <- foldid != foldid[patient_groups(input)]
  if (any(is_apart)) {
    warn("A patient's samples belong in one fold, or the loss is too hopeful, but `foldid` parts ",
         "those of ", list_some(unique(patient_keys(input$samples[is_apart]))),
         ". Name `foldid` by patient, or leave it out.")
  }
  foldid
}

warn_of_unseen_levels <- function(folds, input) {
  unseen <- unlist(Map(function(level, variable) {
    lone <- lapply(folds, function(rows) {
      is_held <- input$rows %in% rows
      setdiff(level[is_held & input$weights > 0], level[!is_held & input$weights > 0])
    })
    sprintf("%s (`%s`)", unlist(lone), variable)
  }, lapply(input$factors, as.character), names(input$factors)))
  if (length(unseen) > 0L) {
    warn("A level of `covariates` that occurs in one fold alone is scored there as the average ",
         "level, which inflates the loss: ", list_some(unseen), ". Merge rare levels, or spread ",
         "them over the folds.")
  }
}

# A list of logical vectors.
draw_subsamples <- function(count, fraction, input) {
  groups <- patient_groups(input)
  counted <- weighted_groups(groups, input)
  size <- floor(fraction * length(counted) + 1e-9)
  if (size < 2L) {
    abort("A subsample needs at least 2 patients, and `fraction` = ", fraction, " of ",
          length(counted), " gives ", size, ". Raise it, or use more samples.")
  }
  lapply(seq_len(count), function(draw) groups %in% shuffled(counted)[seq_len(size)])
}
