#' Write a report that needs no R
#'
#' Writes one HTML page for a collaborator. It gives the data and settings, what each unit explains,
#' and for each unit its signed features with their FDR, its shape, its gene sets, its associations
#' and its figures. It ends with a paragraph of methods and the versions.
#'
#' @inheritParams shorten
#' @inheritParams associate
#' @param object A fit from [rbmnet()], a cross-validation, or a result of [shorten()].
#' @param x The data of the fit. For a result of [shorten()] it may be another cohort, and the page
#'   then also has the results of [validate_units()].
#' @param file The path to write, a string. The file is written whole or not at all.
#' @param y Clinical variables of the samples of `x`, as in [associate()], or `NULL` for none.
#' @param sets Gene sets, as in [enrich()], or `NULL` for none.
#' @param size,fdr As in [shorten()]. For a result of [shorten()], `size` only limits the features
#'   that are listed.
#' @param ... For a cross-validation, `alpha` and `nhidden` pick a setting. For a result of
#'   [shorten()], the options of [predict.rbmnet()] for reading `x`, such as `absent`, `rescale`,
#'   `transformed` and `newcovariates`.
#' @param title The title of the page, a string.
#'
#' @details A full fit is first cut by [shorten()]. Its units' shares of the deviance are those of
#'   the full fit. Everything else is of the short signatures, since those are what a reader sees.
#'
#'   The page holds its own figures, runs no script and needs no network. It shows no sample's name
#'   and no code from your call. A group in `y` is shown by number if its name could be a patient's:
#'   if it holds a barcode or part of a sample's name, is in a column of identifiers, or belongs to
#'   fewer than three samples. The heat maps do have an unnamed column for each sample.
#'
#'   It needs the package rmarkdown and the program pandoc, which comes with RStudio.
#'
#' @return `file`, invisibly.
#' @seealso [write_signatures()] for the weights as a table.
#' @examples
#' if (requireNamespace("rmarkdown", quietly = TRUE) && rmarkdown::pandoc_available()) {
#'   x <- tcga_laml$expression
#'   fit <- rbmnet(x, nhidden = 2, linear = TRUE, lambda = 0.05)
#'   file <- write_report(fit, x, tempfile(fileext = ".html"),
#'                        y = tcga_laml$clinical[c("subtype", "age", "wbc")], size = 20)
#'   if (interactive()) browseURL(file)
#' }
#' @export
write_report <- function(object, x, file, y = NULL, sets = NULL, s = NULL, size = 50, ...,
                         adjust = NULL, fdr = 0.05, title = "Signatures", gamma = NULL) {
  require_pandoc()
  if (missing(x)) abort("write_report() needs the samples as `x`, because a fit keeps no copy.")
  file <- check_output_path(if (!missing(file)) file)
  title <- check_string(title, "title")
  if (is.null(y) && !is.null(adjust)) abort("`adjust` names columns of `y`, so give that too.")
  dots <- list(...)
  is_option <- is_named_in(dots, names(newx_defaults()))
  known <- c(names(formals()), names(newx_defaults()))
  path <- do.call(select_path, c(list(object, s, gamma = gamma, known = known),
                                 dots[!is_option]), quote = TRUE)
  full <- select_models(path$fit, path$s, gamma = gamma, single = "write_report()")
  findings <- short_findings(full, x, size, fdr, dots[is_option])
  findings$is.cross.validated <- inherits(object, "cv.rbmnet") && !is.numeric(s)
  findings$is.rescaled <- isTRUE(dots[["rescale"]])
  if (length(findings$units) > 0L) findings <- with_tests(findings, x, y, adjust, sets, dots)

  folder <- tempfile("rbmnet-report")
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  write_whole(render_page(report_text(findings, figure_writer(folder)), title, folder), file)
}

require_pandoc <- function() {
  require_package("rmarkdown", "write_report()")
  if (!rmarkdown::pandoc_available("2.0")) {
    abort("write_report() needs the program pandoc, version 2 or later. Install it from ",
          "pandoc.org, or run this in RStudio, which includes it.")
  }
}

# What the page says of the fit, as a list of
#   full, short  the chosen models before and after shorten(), which are one if it was short already
#   fdr          that was asked of shorten() here, or NULL
#   input        the samples of `x`, and whether they are the fit's own: `is.training`
#   units        the positions of those that have a signature
#   scores       from measured_scores()
#   explained    the summary() of the full model
#   overview     its table of units, with each one's `shape` and `coverage` in these samples
#   genes        from signatures()
short_findings <- function(full, x, size, fdr, options) {
  fit <- full$fit
  size <- check_size(size, fit)
  is_cut_here <- is.null(fit$fidelity) && any(is_live(full$models[[1L]]))
  short <- full
  if (is_cut_here) {
    input <- report_training_input(fit, x, options)
    short <- select_models(shorten(fit, x, size, full$lambda, fdr = fdr,
                                   gamma = 1 - full$is.relaxed), NULL)
  } else {
    input <- prepare_samples(full, x, options)
  }
  units <- unname(reported_units(short, TRUE))
  genes <- signature_table(short$fit, short$models[[1L]], NULL, "label")
  explained <- summary(fit, full$lambda, gamma = 1 - full$is.relaxed)
  overview <- explained$units
  overview$nfeatures <- tabulate(match(genes$unit, overview$unit), fit$nhidden)
  overview$coverage <- unit_coverage(fit, short$models[[1L]], measured_features(input))
  scores <- measured_scores(short, input, seq_len(fit$nhidden))
  shapes <- apply(unname(scores), 2L, function(score) link_shapes(cbind(score[!is.na(score)])))
  list(full = full, short = short, fdr = if (is_cut_here) fdr, input = input, units = units,
       is.training = length(input$rows) == fit$nobs && is_training_data(input, fit),
       explained = explained, overview = cbind(overview, do.call(rbind, shapes)), scores = scores,
       genes = genes[genes$rank <= size[match(genes$unit, overview$unit)], ])
}

report_training_input <- function(fit, x, options) {
  remedy <- paste("To report on another cohort, give the result of shorten() as `object`, and that",
                  "cohort as `x`.")
  unused <- setdiff(names(options), c("newcovariates", "newoffset"))
  if (length(unused) > 0L) {
    abort("`", unused[1L], "` says how to read new samples, but a full fit is reported on its own ",
          "data. ", remedy)
  }
  tryCatch(training_input(fit, x), rbmnet_error = function(e) {
    abort(conditionMessage(e), " ", remedy)
  })
}

# Adds the results of enrich(), associate() and validate_units(), as `sets`, `tests` with their
# `cohort`, and `validation`.
with_tests <- function(findings, x, y, adjust, sets, options) {
  short <- findings$short
  if (!is.null(sets)) findings$sets <- enrich(short$fit, sets)
  if (!is.null(y)) {
    cohort <- clinical_cohort(short, findings$input, y, adjust)
    cohort$variables <- Map(without_identifiers, cohort$variables, names(cohort$variables),
                            list(findings$input$samples))
    findings$cohort <- cohort
    findings$tests <- test_cohort(short, cohort)
  }
  if (!findings$is.training && length(findings$input$rows) >= 3L) {
    findings$validation <- validate_units(short$fit, x, assay = options[["assay"]],
                                          transformed = isTRUE(options[["transformed"]]))
  }
  findings
}

# A clinical column in which every group whose name could identify a patient has a number instead.
without_identifiers <- function(values, header, samples) {
  if (!is.factor(values)) {
    return(values)
  }
  labels <- levels(values)
  # "P07" in the samples P07_a and P07_b is an identifier, but the grade 2 in S2 is not.
  is_code <- grepl("[0-9]", labels) & nchar(labels) > 2L
  in_name <- function(label) any(grepl(label, samples, fixed = TRUE, useBytes = TRUE))
  names_sample <- labels %in% samples & !grepl("^[0-9]{1,2}$", labels)
  names_sample[is_code] <- vapply(labels[is_code], in_name, NA)
  holds_sample <- vapply(strsplit(labels, "[[:space:],;:/()]+"), function(words) {
    any(nchar(words) > 2L & words %in% samples)
  }, NA)
  is_personal <- is_identifier_header(header) ||
    grepl("^(subject|donor|case|participant|individual|person|mrn|(sur)?name)$|uuid$|barcode$",
          name_key(header))
  is_hidden <- is_personal | names_sample | holds_sample | tabulate(values, length(labels)) < 3L |
    grepl("TCGA[-._][A-Z0-9]{2}[-._][A-Z0-9]{4}", labels, ignore.case = TRUE)
  hidden <- paste0("(group ", seq_along(labels), ")")
  `levels<-`(values, make.unique(ifelse(is_hidden, hidden, labels)))
}
