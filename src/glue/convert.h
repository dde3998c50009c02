// Conversions between R's objects and the core's, shared by the exported functions.
#ifndef RBMNET_GLUE_CONVERT_H
#define RBMNET_GLUE_CONVERT_H

#include <atomic>

#include "core/data/data.h"
#include "core/hidden/layer.h"
#include "core/support/parallel.h"
#include "core/support/random.h"
#include "core/visible/layer.h"

// After Eigen, which R's macros would break.
#include "exports.h"

namespace rbmnet::glue {

// Every shape that enters the core is checked with this. R has checked what the user typed, so a
// failure means an object that was edited or damaged.
void require(bool holds, const std::string& rule);

// Of finite numbers, with a given size.
Vector as_finite(SEXP numbers, Index size, const std::string& name);

Vector as_vector(SEXP numbers);
Vector as_vector(SEXP numbers, Index size, const std::string& name);
Rcpp::NumericVector wrap_vector(const Vector& values);

// R holds samples or features in rows, and the core holds them in columns.
Matrix as_transposed(const Rcpp::NumericMatrix& matrix);
Rcpp::NumericMatrix wrap_transposed(const Matrix& matrix);

// A dgCMatrix whose slots agree. It refers to R's memory.
struct SparseMatrix {
  Index rows;
  Index cols;
  Columns columns;
};
SparseMatrix as_sparse(SEXP matrix, const std::string& name);

struct Samples {
  Data data;
  std::vector<const Family*> families;  // of each block

  VisibleLayer visible() const {
    return {data.blocks(), families, data.scale(), data.covariates()};
  }
};

// From list(blocks = list(list(x, family, has.offset), ...), weights, offset, covariates). Each x
// is a double matrix or a dgCMatrix, and must outlive the result. A dense block may add a `view`,
// which picks its rows.
Samples as_samples(const Rcpp::List& data);

// From c(min, max), which concern the binary units.
Hidden as_hidden_layer(Index units, const Rcpp::IntegerVector& cardinality, Index linear = 0);

// From draw_key().
Random as_random(const Rcpp::NumericVector& key);

// Workers that stop at Ctrl-C.
Workers make_workers(int threads);

// Such workers, with the share of the work that is done. Any thread may set that, but only R's may
// show it.
class WatchedWork {
 public:
  WatchedWork(int threads, const Rcpp::Function& progress);
  Workers& workers() { return workers_; }
  void set_done(double share) { done_ = share; }
  void show();

 private:
  const Rcpp::Function& progress_;
  std::atomic<double> done_ = 0;
  double shown_ = 0;
  Workers workers_;
};

}  // namespace rbmnet::glue

#endif
