#include "core/visible/gaussian.h"

namespace rbmnet {
namespace {

constexpr Index kFeatureGrain = 256;

}  // namespace

void fold_diagonal(Quadratic& quadratic) {
  quadratic.field += quadratic.coupling.diagonal() / 2;
  quadratic.coupling.diagonal().setZero();
}

Quadratic gaussian_energy(const Machine& machine, const Indices& features, Workers& workers) {
  const Model& model = machine.model;
  Quadratic energy = workers.sum_ranges(
      length(features), kFeatureGrain, Quadratic(model.units()), [&](Range part, Quadratic& sum) {
        const Indices tile = slice(features, part.begin, part.size);
        const Matrix weights = pick_columns(model.weights, tile);
        const Vector variance = pick(model.variance, tile);
        Vector bias(part.size);
        for (Index at = 0; at < part.size; ++at) {
          bias[at] = machine.bias(tile[at]);
          sum.constant += gaussian_log_normalizer(variance[at]);
        }
        add_times(weights, bias, sum.field);
        add_times_t(weights * variance.asDiagonal(), weights, sum.coupling);
      });
  fold_diagonal(energy);
  return energy;
}

Vector gaussian_field(const Machine& machine, const Indices& features, const Vector& activity) {
  const Model& model = machine.model;
  const Eigen::ArrayXd midway = 0.5 - activity.array();
  Eigen::ArrayXd field = Eigen::ArrayXd::Zero(activity.size());
  for (const Index feature : features) {
    const auto weights = model.weights.col(feature).array();
    const double mean = machine.mean(feature, model.weights.col(feature).dot(activity));
    field += weights * (mean + model.variance[feature] * weights * midway);
  }
  return field;
}

void add_gaussian_statistics(const Machine& machine, const Indices& features,
                             const HiddenMoments& moments, Statistics& total, Workers& workers) {
  const Model& model = machine.model;
  workers.for_ranges(length(features), kFeatureGrain, [&](Range part) {
    const Indices tile = slice(features, part.begin, part.size);
    const Matrix loadings =
        pick_columns(model.weights, tile) * pick(model.variance, tile).asDiagonal();
    const Matrix spread = times(moments.second, loadings);
    for (Index at = 0; at < part.size; ++at) {
      const Index feature = tile[at];
      const double bias = model.visible_bias[feature];
      const double shift = loadings.col(at).dot(moments.first);
      total.vh.col(feature) += machine.bias(feature) * moments.first + spread.col(at);
      total.v[feature] += bias * moments.mass + shift;
      total.vv[feature] += (model.variance[feature] + bias * bias) * moments.mass +
                           2 * bias * shift + loadings.col(at).dot(spread.col(at));
    }
  });
}

}  // namespace rbmnet
