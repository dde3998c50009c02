#include "core/model/units.h"

#include "core/kernels/elementwise.h"

namespace rbmnet {
namespace {

constexpr Index kScoreGrain = 1024;
// A seed that is always off or always on would have no curvature, and a live unit no importance.
constexpr double kSeedMargin = 1e-3;
constexpr double kLeastUnitVariance = 1e-12;

// The weight of each node in the polynomial through its stratum's nodes, at each sample's offset.
Matrix node_weights(const Problem& problem) {
  const Vector& nodes = problem.offsets.nodes;
  const Indices& strata = problem.offsets.strata;
  Matrix weights(problem.data.samples(), nodes.size());
  for (Index node = 0; node < nodes.size(); ++node) {
    for (Index row = 0; row < weights.rows(); ++row)
      weights(row, node) = problem.data.stratum_of(row) == strata[node] ? 1 : 0;
    for (Index other = 0; other < nodes.size(); ++other) {
      if (other == node || strata[other] != strata[node]) continue;
      weights.col(node).array() *=
          (problem.data.offset().array() - nodes[other]) / (nodes[node] - nodes[other]);
    }
  }
  return weights;
}

}  // namespace

Matrix entry_scores(const Problem& problem, const Matrix& activations, Matrix node_sums,
                    Workers& workers) {
  const Data& data = problem.data;
  const Model& null = problem.null_model;
  const Matrix weighted = activations * data.share().asDiagonal();
  if (node_sums.size() == 0) node_sums = times(weighted, node_weights(problem));
  Matrix scores = data.correlate(weighted, workers, Precision::kSingle);
  workers.for_ranges(data.features(), kScoreGrain, [&](Range part) {
    for (Index feature = part.begin; feature < part.end(); ++feature) {
      for (Index node = 0; node < node_sums.cols(); ++node) {
        scores.col(feature) -= problem.at_node(null, node).mean(feature, 0) * node_sums.col(node);
      }
      for (const int row : data.missing_rows(feature)) {
        scores.col(feature) += problem.at_sample(null, row).mean(feature, 0) * weighted.col(row);
      }
    }
  });
  return scores;
}

Vector unit_importance(const Problem& problem, const Model& model, const Vector& activity) {
  const Vector variance = model.variance.cwiseMin(problem.null_variance);
  return times(model.weights.cwiseAbs2(), variance).array() *
         (activity.array() * (1 - activity.array())).max(kLeastUnitVariance);
}

void seed_dead_units(const Problem& problem, const ElasticNet& penalty, const Matrix& activations,
                     Model& model, Workers& workers) {
  const VisibleLayer& visible = problem.visible;
  const Vector activity =
      times(activations, problem.data.share()).array().max(kSeedMargin).min(1 - kSeedMargin);
  const Vector strength = model.unit_strength();
  const Matrix scores = entry_scores(problem, activations, {}, workers);
  for (Index i = 0; i < model.features(); ++i) {
    for (Index unit = 0; unit < model.units(); ++unit) {
      const double excess = std::abs(scores(unit, i)) - penalty.l1[i];
      if (strength[unit] > 0 || excess <= 0 || !penalty.allows(unit, i)) continue;
      const double curvature = problem.null_variance[i] * activity[unit] * (1 - activity[unit]);
      double size = excess / (curvature + penalty.l2[i]);
      // A Newton step overshoots a natural parameter that starts far out.
      if (!visible.family(i).is_gaussian()) size = std::log1p(size);
      const double weight =
          std::clamp(std::copysign(size, scores(unit, i)), penalty.lower[i], penalty.upper[i]);
      model.weights(unit, i) = weight;
      model.visible_bias[i] -= model.variance[i] * weight * activity[unit];
    }
  }
  const Vector field = visible_field({model, visible, 0}, activity);
  for (Index unit = 0; unit < model.units(); ++unit) {
    if (strength[unit] == 0) model.hidden_bias[unit] = logit(activity[unit]) - field[unit];
  }
}

void retire_unit(const Problem& problem, Index unit, double activity, Model& model) {
  model.visible_bias += activity * model.variance.cwiseProduct(model.weights.row(unit).transpose());
  model.weights.row(unit).setZero();
  model.hidden_bias[unit] = problem.null_model.hidden_bias[unit];
}

}  // namespace rbmnet
