# Installs rbmnet, fits the embedded leukaemias, and shows the units' top genes.
# Run from the package root: Rscript tools/demo.R
source(file.path("tools", "setup.R"))
set_up()
library(rbmnet)

x <- tcga_laml$expression
set.seed(1L)
short <- shorten(cv.rbmnet(x, linear = TRUE), x)
print(summary(short, newx = x))

png("rbmnet-signatures.png", width = 1300L, height = 900L, res = 130L)
plot(short, type = "signatures", newx = x, units = 1:5, n = 6L,
     annotation = tcga_laml$clinical[c("subtype", "sex")])
invisible(dev.off())
cat("\nThe heat map of the top genes is in rbmnet-signatures.png\n")
