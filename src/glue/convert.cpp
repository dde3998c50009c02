#include "glue/convert.h"

#include <string>

namespace rbmnet::glue {
namespace {

SEXP slot(SEXP object, const char* name) { return R_do_slot(object, Rf_install(name)); }

}  // namespace

FamilyId as_family(const std::string& name) {
  return name == "binomial" ? FamilyId::kBinomial : FamilyId::kGaussian;
}

Vector as_vector(SEXP numbers) {
  const Rcpp::NumericVector values(numbers);
  Vector copy(values.size());
  std::copy(values.begin(), values.end(), copy.data());
  return copy;
}

Rcpp::NumericVector wrap_vector(const Vector& values) {
  return {values.data(), values.data() + values.size()};
}

Matrix as_transposed(const Rcpp::NumericMatrix& matrix) {
  return Eigen::Map<const Matrix>(matrix.begin(), matrix.nrow(), matrix.ncol()).transpose();
}

Rcpp::NumericMatrix wrap_transposed(const Matrix& matrix) {
  Rcpp::NumericMatrix result(static_cast<int>(matrix.cols()), static_cast<int>(matrix.rows()));
  Eigen::Map<Matrix>(result.begin(), matrix.cols(), matrix.rows()) = matrix.transpose();
  return result;
}

Data as_data(const Rcpp::List& data) {
  Blocks blocks;
  std::vector<Columns> columns;
  Index features = 0;
  for (const Rcpp::List block : Rcpp::as<Rcpp::List>(data["blocks"])) {
    SEXP x = block["x"];
    const bool is_sparse = Rf_isS4(x);
    const Index count = is_sparse ? INTEGER(slot(x, "Dim"))[1] : Rf_ncols(x);
    blocks.push_back({as_family(block["family"]), {features, count}, block["has.offset"]});
    features += count;
    if (is_sparse) {
      columns.push_back({REAL_RO(slot(x, "x")), INTEGER(slot(x, "p")), INTEGER(slot(x, "i")), {}});
    } else {
      columns.push_back({REAL_RO(x), nullptr, nullptr, {}});
    }
  }
  return {blocks, columns, as_vector(data["weights"]), as_vector(data["offset"])};
}

HiddenLayer as_hidden_layer(Index units, const Rcpp::IntegerVector& cardinality) {
  return {units, cardinality[0], cardinality[1]};
}

Random as_random(const Rcpp::NumericVector& key) {
  return Random((static_cast<std::uint64_t>(key[0]) << 32) | static_cast<std::uint64_t>(key[1]));
}

Workers make_workers(int threads) { return Workers(threads, Rcpp::checkUserInterrupt); }

}  // namespace rbmnet::glue

bool core_use_portable_kernels(bool force) {
  rbmnet::force_portable_kernels(force);
  return rbmnet::avx2_in_use();
}
