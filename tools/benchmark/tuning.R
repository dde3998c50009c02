# Zhang's thesis: does the penalty let the hidden layer grow without overfitting?

source("tools/benchmark/common.R")
options(warn = 1L)

# Nats a tumour over the null model, and the Monte Carlo error of that.
gain <- function(model, x, s = NULL) {
  scores <- assess.rbmnet(model, x, s)
  c(scores$loglik - scores$null.loglik, scores$loglik.se)
}

x <- cohort("brca_rnaseq_3k")$x
held_out <- held_out_rows(x)
genes <- order(-apply(x[-held_out, ], 2L, stats::var))[seq_len(sized(3000L, 100L))]
train <- x[-held_out, genes]
test <- x[held_out, genes]

table_header("Gain over the null model on brca_rnaseq_3k, in nats a tumour",
             "Units", "Unpenalised, training", "Unpenalised, held out", "Tuned, held out",
             "alpha", "lambda", "Units with weights", "Monte Carlo error")
for (nhidden in sized(c(5L, 10L, 20L, 40L, 64L), c(2L, 5L))) {
  set.seed(1L)
  free <- rbmnet(train, nhidden = nhidden, lambda = 0)
  cv <- cv.rbmnet(train, nhidden = nhidden, alpha = c(0.1, 0.9), nlambda = 8L, nfolds = 3L)
  unpenalised <- gain(free, test)
  tuned <- gain(cv, test, "lambda.min")
  table_row(nhidden, round(gain(free, train)[1L]), round(unpenalised[1L]), round(tuned[1L]),
            cv$alpha.min, signif(cv$lambda.min, 2L), cv$rbmnet.fit$nunits[cv$index[["min", 1L]]],
            round(max(unpenalised[2L], tuned[2L]), 2L))
}
