#include "core/model/units.h"

#include "core/kernels/elementwise.h"
#include "core/model/linear_part.h"

namespace rbmnet {
namespace {

constexpr Index kScoreGrain = 1024;
// A seed that is always off or always on would have no curvature, and a live unit no importance.
constexpr double kSeedMargin = 1e-3;
constexpr double kLeastUnitVariance = 1e-12;
// Keeps the entropy of a saturated unit finite.
constexpr double kEntropyMargin = 1e-12;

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
      for (Index row = 0; row < weights.rows(); ++row)
        weights(row, node) *=
            (problem.data.offset()[row] - nodes[other]) / (nodes[node] - nodes[other]);
    }
  }
  return weights;
}

}  // namespace

Matrix entry_scores(const Problem& problem, const Matrix& activations, Matrix node_sums,
                    Workers& workers) {
  const Data& data = problem.data;
  const Model& null = problem.null_model;
  const Matrix weighted = scale_columns(activations, data.share());
  if (node_sums.size() == 0) node_sums = times(weighted, node_weights(problem));
  Matrix scores = data.correlate(weighted, workers, Precision::kSingle);
  workers.for_ranges(data.features(), kScoreGrain, [&](Range part) {
    Vector sums(weighted.rows());
    for (Index feature = part.begin; feature < part.end(); ++feature) {
      for (Index node = 0; node < node_sums.cols(); ++node) {
        scores.col(feature) -= problem.at_node(null, node).mean(feature, 0) * node_sums.col(node);
      }
      const std::vector<int>& rows = data.missing_rows(feature);
      if (!data.has_one_partition()) {
        for (const int row : rows)
          scores.col(feature) += problem.at_sample(null, row).mean(feature, 0) * weighted.col(row);
      } else if (!rows.empty()) {
        if (feature == part.begin || !data.are_missing_together(feature - 1, feature)) {
          sums.setZero();
          for (const int row : rows) sums += weighted.col(row);
        }
        scores.col(feature) += problem.at_node(null, 0).mean(feature, 0) * sums;
      }
    }
  });
  for (const Index feature : problem.visible.all.non_gaussian)
    scores.col(feature).tail(problem.hidden->linear).setZero();
  return scores;
}

bool can_drop_units(const Problem& problem) {
  return !problem.hidden->is_limited() || (problem.hidden->least == 0 && !problem.sparsity);
}

Vector unit_importance(const Problem& problem, const Model& model, const Vector& activity) {
  return model.unit_strength(model.variance.cwiseMin(problem.null_variance)).array() *
         problem.hidden->variances(activity).max(kLeastUnitVariance);
}

// The entropy of a unit less its mean entropy given a sample.
Vector unit_information(const Problem& problem, const Matrix& means) {
  const auto entropy = [](double chance) {
    const double on = std::clamp(chance, kEntropyMargin, 1 - kEntropyMargin);
    return -on * std::log(on) - (1 - on) * std::log(1 - on);
  };
  const Vector& share = problem.data.share();
  Vector information = mapped(times(means, share), entropy) - times(mapped(means, entropy), share);
  const Vector explained = mean_squares(means, share);
  for (Index unit = problem.hidden->binary_units(); unit < means.rows(); ++unit)
    information[unit] = std::log(std::max(1 - explained[unit], kEntropyMargin)) / -2;
  return information;
}

void seed_dead_units(const Problem& problem, const ElasticNet& penalty, const Matrix& activations,
                     Model& model, Workers& workers) {
  const VisibleLayer& visible = problem.visible;
  Vector activity = mapped(times(activations, problem.data.share()),
                           [](double on) { return std::clamp(on, kSeedMargin, 1 - kSeedMargin); });
  activity.tail(model.linear_units()).setZero();
  const Vector variance = problem.hidden->variances(activity);
  const auto is_live = model.is_live();
  const Matrix scores = entry_scores(problem, activations, {}, workers);
  for (Index i = 0; i < model.features(); ++i) {
    for (Index unit = 0; unit < model.units(); ++unit) {
      const double excess = std::abs(scores(unit, i)) - penalty.l1[i];
      if (is_live[unit] || excess <= 0 || !penalty.allows(unit, i)) continue;
      const double curvature = problem.null_variance[i] * variance[unit];
      double size = excess / (curvature + penalty.l2[i]);
      // A Newton step overshoots a natural parameter that starts far out.
      if (!visible.family(i).is_gaussian()) size = std::log1p(size);
      const double weight =
          std::clamp(std::copysign(size, scores(unit, i)), penalty.lower[i], penalty.upper[i]);
      model.weights(unit, i) = weight;
      model.visible_bias[i] -= model.variance[i] * weight * activity[unit];
    }
  }
  const Vector seeded = model.unit_strength();
  const Vector field = visible_field({model, visible, 0}, activity);
  for (Index unit = 0; unit < model.units(); ++unit) {
    if (is_live[unit]) continue;
    // The field has half of a unit's strength in it, which only a binary unit feels.
    model.hidden_bias[unit] =
        (unit < model.binary_units() ? logit(activity[unit]) : seeded[unit] / 2) - field[unit];
  }
  model.precision = proper_precision(
      gaussian_energy({model, visible, 0}, visible.all.gaussian, workers), model.precision);
}

void retire_unit(const Problem& problem, Index unit, double activity, Model& model) {
  model.visible_bias += activity * model.variance.cwiseProduct(model.weights.row(unit).transpose());
  model.weights.row(unit).setZero();
  model.hidden_bias[unit] = problem.null_model.hidden_bias[unit];
  if (unit >= model.binary_units()) model.precision[unit - model.binary_units()] = 1;
}

}  // namespace rbmnet
