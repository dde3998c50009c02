# Installs rbmnet, fits the embedded leukaemia data, and shows the path and the units' top genes.
# Run from the package root: Rscript tools/demo.R
source(file.path("tools", "setup.R"))
set_up()
library(rbmnet)

set.seed(1L)
fit <- rbmnet(tcga_laml$expression, nhidden = 6L)
print(fit)

s <- fit$lambda[ceiling(length(fit$lambda) / 2)]
top <- signatures(fit, s = s, n = 6L)
genes <- split(paste0(ifelse(top$weight > 0, "+", "-"), top$feature),
               factor(top$unit, unique(top$unit)))
cat("\nTop genes of each unit at lambda = ", signif(s, 3L), ", with their weights' signs:\n",
    sprintf("%4s  %s\n", names(genes), vapply(genes, paste, "", collapse = " ")), sep = "")

png("rbmnet-path.png", width = 1500L, height = 1000L, res = 150L)
plot(fit)
invisible(dev.off())
cat("\nThe plot of the path is in rbmnet-path.png\n")
