library(testthat)
library(rbmnet)

test_check("rbmnet")
