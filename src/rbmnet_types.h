// The generated RcppExports.cpp includes this, and then RcppEigen.h. No Eigen type crosses to R, so
// that header is marked as read, which saves most of the file's compile time.
#ifndef RBMNET_TYPES_H
#define RBMNET_TYPES_H

#include <Rcpp/Lightest>

#define RcppEigen__RcppEigen__h

#endif
