# Saves one small object of each class, with what it predicts, for the test that later releases
# still read it. Run once for each new format version, with that version installed:
# Rscript tools/make-fixtures.R
library(rbmnet)

set.seed(1)
x <- tcga_laml$expression[1:60, 1:25]
fit <- rbmnet(x, nhidden = 3, linear = 2, lambda = c(0.1, 0.05), relax = TRUE)
cv <- cv.rbmnet(x, nhidden = 2, nlambda = 5, nfolds = 3)
net <- dbnet(x, tcga_laml$mutations[1:60, "NPM1"], layers = c(3, 2), linear = list(1, 0))
stable <- stability.rbmnet(fit, x, s = 0.1, nsubsamples = 3)
newx <- x[1:4, ]
saved <- list(
  fit = fit, cv = cv, net = net, stable = stable, newx = newx,
  expected = list(link = predict(fit, newx), loglik = predict(fit, newx, type = "loglik"),
                  cv = predict(cv, newx), net = predict(net, newx))
)
path <- file.path("tests", "testthat", "fixtures", paste0("format-", fit$format.version, ".rds"))
if (file.exists(path)) stop(path, " is the record of a release, and must not be replaced.")
saveRDS(saved, path, compress = "xz")
