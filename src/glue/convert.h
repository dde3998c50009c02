// Conversions between R's objects and the core's, shared by the exported functions.
#ifndef RBMNET_GLUE_CONVERT_H
#define RBMNET_GLUE_CONVERT_H

#include "core/data/data.h"
#include "core/hidden/layer.h"
#include "core/support/parallel.h"
#include "core/support/random.h"

// After Eigen, which R's macros would break.
#include "exports.h"

namespace rbmnet::glue {

FamilyId as_family(const std::string& name);

Vector as_vector(SEXP numbers);
Rcpp::NumericVector wrap_vector(const Vector& values);

// R holds samples or features in rows, and the core holds them in columns.
Matrix as_transposed(const Rcpp::NumericMatrix& matrix);
Rcpp::NumericMatrix wrap_transposed(const Matrix& matrix);

// From list(blocks = list(list(x, family, has.offset), ...), weights, offset). Each x is a double
// matrix or a dgCMatrix, and must outlive the result.
Data as_data(const Rcpp::List& data);

// From c(min, max).
HiddenLayer as_hidden_layer(Index units, const Rcpp::IntegerVector& cardinality);

// From draw_key().
Random as_random(const Rcpp::NumericVector& key);

// Workers that stop at Ctrl-C.
Workers make_workers(int threads);

}  // namespace rbmnet::glue

#endif
