#include "glue/model.h"

#include <string>

#include "core/inference/partition.h"
#include "core/inference/simulation.h"
#include "core/model/posterior.h"

namespace rbmnet::glue {
namespace {

// States times binomial features, over all samples with missing cells.
constexpr double kMissingBudget = 5e8;

Rcpp::S4 wrap_weights(const Matrix& weights) {
  Rcpp::IntegerVector starts(weights.rows() + 1);
  const Eigen::VectorXi counts = (weights.array() != 0).cast<int>().rowwise().sum();
  std::partial_sum(counts.data(), counts.data() + counts.size(), starts.begin() + 1);
  Rcpp::IntegerVector rows(counts.sum());
  Rcpp::NumericVector values(counts.sum());
  std::vector<int> next(starts.begin(), starts.end());
  int* const row = rows.begin();
  double* const value = values.begin();
  for (Index feature = 0; feature < weights.cols(); ++feature) {
    for (Index unit = 0; unit < weights.rows(); ++unit) {
      if (weights(unit, feature) == 0) continue;
      row[next[unit]] = static_cast<int>(feature);
      value[next[unit]++] = weights(unit, feature);
    }
  }
  Rcpp::S4 matrix("dgCMatrix");
  matrix.slot("Dim") = Rcpp::IntegerVector::create(static_cast<int>(weights.cols()),
                                                   static_cast<int>(weights.rows()));
  matrix.slot("p") = starts;
  matrix.slot("i") = rows;
  matrix.slot("x") = values;
  return matrix;
}

Fitted as_fitted(const Rcpp::List& model, const Rcpp::List& blocks,
                 const Rcpp::IntegerVector& cardinality) {
  Blocks layout;
  Index features = 0;
  for (const Rcpp::List block : blocks) {
    const int count = block["nfeatures"];
    layout.push_back({as_family(block["family"]), {features, count}, block["has.offset"]});
    features += count;
  }
  Fitted fitted{
      as_model(model), {layout, Vector::Ones(features)}, {}, as_vector(model["activity"])};
  fitted.hidden = as_hidden_layer(fitted.model.units(), cardinality);
  fitted.visible.leave_out_constants(fitted.model);
  return fitted;
}

}  // namespace

Model as_model(const Rcpp::List& model) {
  const Rcpp::S4 sparse = model["weights"];
  const Rcpp::IntegerVector shape = sparse.slot("Dim");
  const Rcpp::IntegerVector starts = sparse.slot("p");
  const Rcpp::IntegerVector rows = sparse.slot("i");
  const Rcpp::NumericVector values = sparse.slot("x");
  const Eigen::ArrayXd sd = as_vector(model["sd"]);
  Model result{Matrix::Zero(shape[1], shape[0]), as_vector(model["hidden.bias"]),
               as_vector(model["visible.bias"]), sd.isNaN().select(1.0, sd.square())};
  if (result.hidden_bias.size() != shape[1] || result.visible_bias.size() != shape[0] ||
      sd.size() != shape[0]) {
    throw std::runtime_error("The parts of this fit differ in size. It was altered; fit it again.");
  }
  for (int unit = 0; unit < shape[1]; ++unit) {
    for (int at = starts[unit]; at < starts[unit + 1]; ++at)
      result.weights(unit, rows[at]) = values[at];
  }
  return result;
}

Rcpp::List wrap_model(const Model& model, const VisibleLayer& visible, const Vector& activity) {
  Rcpp::NumericVector sd = wrap_vector(model.variance.cwiseSqrt());
  for (const Index feature : visible.all.binomial) sd[feature] = NA_REAL;
  return Rcpp::List::create(Rcpp::Named("weights") = wrap_weights(model.weights),
                            Rcpp::Named("hidden.bias") = wrap_vector(model.hidden_bias),
                            Rcpp::Named("visible.bias") = wrap_vector(model.visible_bias),
                            Rcpp::Named("sd") = sd,
                            Rcpp::Named("activity") = wrap_vector(activity));
}

}  // namespace rbmnet::glue

using namespace rbmnet;
using namespace rbmnet::glue;

Rcpp::List core_infer(const Rcpp::List& model, const Rcpp::List& data,
                      const Rcpp::IntegerVector& cardinality, int threads) {
  Workers workers = make_workers(threads);
  const Model machine = as_model(model);
  const Data samples = as_data(data);
  const Posterior posterior(samples, as_hidden_layer(machine.units(), cardinality), kMissingBudget,
                            machine);
  const Inference inference = posterior.predict(machine, workers);
  Rcpp::LogicalVector is_bound(samples.samples());
  for (const Index sample : posterior.approximated_samples()) is_bound[sample] = TRUE;
  const Vector free_energy = -inference.log_normalizer - observed_energy(machine, samples, workers);
  return Rcpp::List::create(Rcpp::Named("link") = wrap_transposed(inference.inputs),
                            Rcpp::Named("response") = wrap_transposed(inference.means),
                            Rcpp::Named("state") = wrap_transposed(inference.modes),
                            Rcpp::Named("free.energy") = wrap_vector(free_energy),
                            Rcpp::Named("is.bound") = is_bound);
}

Rcpp::List core_log_partition(const Rcpp::List& model, const Rcpp::List& blocks,
                              const Rcpp::NumericVector& offsets,
                              const Rcpp::IntegerVector& cardinality, const std::string& likelihood,
                              const Rcpp::NumericVector& key, int threads) {
  Workers workers = make_workers(threads);
  Likelihood kind = Likelihood::kAuto;
  if (likelihood == "exact") kind = Likelihood::kExact;
  if (likelihood == "ais") kind = Likelihood::kAnnealed;
  const LogPartition result = log_partition(as_fitted(model, blocks, cardinality),
                                            as_vector(offsets), kind, as_random(key), workers);
  return Rcpp::List::create(Rcpp::Named("log.z") = wrap_vector(result.values),
                            Rcpp::Named("se") = result.standard_error,
                            Rcpp::Named("exact") = result.is_enumerated);
}

Rcpp::List core_simulate(const Rcpp::List& model, const Rcpp::List& blocks,
                         const Rcpp::NumericVector& offsets, const Rcpp::IntegerVector& cardinality,
                         const Rcpp::NumericVector& clamp, const Rcpp::NumericVector& key,
                         int threads) {
  Workers workers = make_workers(threads);
  const Fitted fitted = as_fitted(model, blocks, cardinality);
  Random random = as_random(key);
  const Matrix hidden =
      draw_hidden(fitted, as_vector(offsets), as_vector(clamp), random.split(), workers);
  const Matrix visible = draw_visible(fitted, as_vector(offsets), hidden, random, workers);
  return Rcpp::List::create(Rcpp::Named("visible") = wrap_transposed(visible),
                            Rcpp::Named("hidden") = wrap_transposed(hidden));
}

Rcpp::NumericVector core_hidden_field(const Rcpp::List& model, const Rcpp::List& blocks,
                                      double offset) {
  const Fitted fitted = as_fitted(model, blocks, {0, 0});
  return wrap_vector(visible_field({fitted.model, fitted.visible, offset}, fitted.activity));
}
