# The report's account of how its results were made, in sentences that could go into a paper.

transform_descriptions <- c(logcpm = "as log2 counts per million", log2 = "as log2(x + 1)",
                            mvalue = "as M-values", rank = "as normal scores within each sample")

block_descriptions <- function(fit) {
  unlist(Map(function(block, name) {
    paste0(count_of(block$nfeatures, paste(
      if (block$family == "gaussian") "Gaussian" else "binomial", "feature"
    )),
    if (has_blocks(fit)) paste0(" of ", md_text(name)),
    if (!is.null(block$transform)) paste0(", ", transform_descriptions[[block$transform]]),
    if (!is.null(block$burden)) {
      ", adjusted for each sample's burden"
    } else if (block$has.offset) {
      ", with an offset"
    })
  }, fit$layout, names(fit$layout)), use.names = FALSE)
}

penalty_description <- function(findings) {
  paste0("alpha = ", findings$full$fit$alpha, " and lambda = ", signif(findings$full$lambda, 3L),
         if (findings$is.cross.validated) ", chosen by cross-validation",
         if (findings$full$is.relaxed) ", with a relaxed refit")
}

solver_name <- function(fit) {
  c(ml = "maximum likelihood", cd = "contrastive divergence",
    pcd = "persistent contrastive divergence")[[fit$method]]
}

# A fixed number of epochs has no test of convergence.
has_converged <- function(findings) {
  fit <- findings$full$fit
  fit$converged[nearest_step(fit, findings$full$lambda)] ||
    (fit$method != "ml" && !is.null(fit$settings$control$epochs))
}

methods_section <- function(findings) {
  fit <- findings$full$fit
  covariates <- md_text(names(fit$covariates$coding$variables))
  sentences <- c(
    paste0("A restricted Boltzmann machine of ", count_of(fit$nhidden, "hidden unit"), " was ",
           "fitted with rbmnet to ", count_of(fit$nobs, "sample"), " (",
           paste(block_descriptions(fit), collapse = "; "), ")",
           if (length(covariates) > 0L) paste0(", allowing for ", md_list(covariates)),
           ", under an elastic-net penalty with ", penalty_description(findings), "."),
    if (length(findings$units) > 0L) signature_methods(findings),
    if (!is.null(findings$validation)) {
      paste("In", count_of(length(findings$input$rows), "sample"), "of another data set, the mean",
            "signed correlation among each unit's features was compared with that of random",
            "features.")
    },
    if (any(findings$overview$coverage < 1, na.rm = TRUE)) {
      "Features that were not measured were treated as missing."
    },
    if (findings$is.rescaled) "Each Gaussian feature was rescaled to its mean and sd in the fit.",
    if (!is.null(findings$sets)) {
      paste("The up and the down features of each unit were tested against",
            count_of(length(unique(findings$sets$set)), "gene set"), "by the hypergeometric test,",
            "among the features that could have had a weight.")
    },
    if (!is.null(findings$tests)) test_methods(findings$tests),
    if (has_tests(findings)) {
      paste("The p-values of each kind of test were adjusted across all units by the method of",
            "Benjamini and Hochberg.")
    }
  )
  c(md_heading("Methods", "methods"), md_paragraph(paste(sentences, collapse = " ")))
}

signature_methods <- function(findings) {
  rates <- findings$short$fit[["tests"]]$p.adjusted
  c(if (length(rates) > 0L) {
    paste0("Each feature was tested against each unit, given the other units. A unit needed two ",
           "features that passed the adjustment of Benjamini and Yekutieli. A feature's FDR was ",
           "then twice its Benjamini-Hochberg adjusted p-value within the unit, and ",
           if (is.null(findings$fdr)) {
             paste("the largest that was kept is", md_p_value(max(rates)))
           } else {
             paste("had to be at most", findings$fdr)
           }, ".")
  },
  paste0("Each unit kept its strongest features, at most ", max(findings$overview$nfeatures),
         ", and a sample's score is their weighted sum."),
  paste0("A unit was called a switch if two normal distributions of one variance, fitted to its ",
         "scores, were more than ", switch_separation, " sds apart, held at least ", smallest_mode,
         " samples each, and were preferred to one by BIC."))
}

test_descriptions <- c(spearman = "Spearman's correlation", wilcoxon = "the Wilcoxon test",
                       kruskal = "the Kruskal-Wallis test", lm = "linear models",
                       anova = "linear models", cox = "Cox models")

test_methods <- function(tests) {
  adjust <- md_text(attr(tests, "adjust"))
  paste0("Scores were tested against ",
         count_of(length(unique(tests$variable)), "clinical variable"), " by ",
         md_list(unique(test_descriptions[names(test_descriptions) %in% tests$test])),
         if (length(adjust) > 0L) paste0(", adjusted for ", md_list(adjust)),
         ", with each patient counted once, and with permutation tests where samples or events ",
         "were few.")
}

versions_section <- function(findings) {
  packages <- c("rbmnet", "Matrix", if ("cox" %in% findings$tests$test) "survival", "rmarkdown")
  versions <- c(R = format(getRversion()),
                vapply(packages, function(name) format(utils::packageVersion(name)), ""),
                pandoc = format(rmarkdown::pandoc_version()))
  c(md_heading("Versions", "versions"),
    md_paragraph("Written on ", format(Sys.Date()), " with ",
                 md_list(paste(names(versions), versions)), "."))
}
