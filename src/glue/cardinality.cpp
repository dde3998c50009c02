// The hidden layer's inference on R's matrices, which hold a sample in each row.
#include "glue/convert.h"

namespace {

using rbmnet::Index;
using rbmnet::Matrix;
using rbmnet::Range;
using rbmnet::Workers;

Matrix samples_of(const Rcpp::NumericMatrix& matrix, Index units, Range rows) {
  return Eigen::Map<const Matrix>(matrix.begin(), matrix.nrow(), units)
      .middleRows(rows.begin, rows.size)
      .transpose();
}

// Transposes a few rows at a time, which stay in the cache, instead of the whole matrix.
template <typename Answer>
Rcpp::NumericMatrix map_rows(const Rcpp::NumericMatrix& inputs, int threads, Answer answer) {
  constexpr Index kRows = 32;
  const int units = inputs.ncol();
  Rcpp::NumericMatrix result = Rcpp::no_init(inputs.nrow(), units);
  Eigen::Map<Matrix> view(result.begin(), inputs.nrow(), units);
  Workers workers = rbmnet::glue::make_workers(threads);
  workers.for_ranges(inputs.nrow(), kRows, [&](Range rows) {
    view.middleRows(rows.begin, rows.size) =
        answer(samples_of(inputs, units, rows), rows, workers).transpose();
  });
  return result;
}

}  // namespace

Rcpp::NumericMatrix core_hidden_marginals(const Rcpp::NumericMatrix& inputs,
                                          const Rcpp::IntegerVector& cardinality, int threads) {
  const auto layer = rbmnet::glue::as_hidden_layer(inputs.ncol(), cardinality);
  rbmnet::Vector log_normalizer(inputs.nrow());
  auto means = map_rows(inputs, threads, [&](const Matrix& part, Range rows, Workers& workers) {
    rbmnet::Marginals marginals = layer->marginals(part, workers);
    log_normalizer.segment(rows.begin, rows.size) = marginals.log_normalizer;
    return std::move(marginals.means);
  });
  means.attr("log.normalizer") = rbmnet::glue::wrap_vector(log_normalizer);
  return means;
}

Rcpp::NumericMatrix core_hidden_sample(const Rcpp::NumericMatrix& inputs,
                                       const Rcpp::IntegerVector& cardinality,
                                       const Rcpp::NumericVector& key, int threads) {
  const auto layer = rbmnet::glue::as_hidden_layer(inputs.ncol(), cardinality);
  const rbmnet::Random random = rbmnet::glue::as_random(key);
  return map_rows(inputs, threads, [&](const Matrix& part, Range rows, Workers& workers) {
    return layer->sample(part, random.stream(rows.begin), workers);
  });
}

Rcpp::NumericMatrix core_hidden_jvp(const Rcpp::NumericMatrix& inputs,
                                    const Rcpp::NumericMatrix& directions,
                                    const Rcpp::IntegerVector& cardinality, bool exact,
                                    int threads) {
  const auto layer = rbmnet::glue::as_hidden_layer(inputs.ncol(), cardinality);
  rbmnet::glue::require(directions.nrow() == inputs.nrow() && directions.ncol() == inputs.ncol(),
                        "each input needs a direction");
  return map_rows(inputs, threads, [&](const Matrix& part, Range rows, Workers& workers) {
    const Matrix along = samples_of(directions, layer->units, rows);
    return exact ? layer->jacobian_product(part, along, workers)
                 : layer->difference_product(part, along, workers);
  });
}

bool core_all_below(const Rcpp::NumericVector& values, double size) {
  return std::all_of(values.begin(), values.end(),
                     [size](double value) { return std::abs(value) < size; });
}
