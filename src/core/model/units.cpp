#include "core/model/units.h"

#include "core/kernels/elementwise.h"
#include "core/solvers/ml/objective.h"

namespace rbmnet {

Vector unit_importance(const Problem& problem, const Model& model, const Vector& activity) {
  const Vector variance = model.variance.cwiseMin(problem.null_variance);
  return times(model.weights.cwiseAbs2(), variance).array() *
         (activity.array() * (1 - activity.array())).max(1e-12);
}

void seed_dead_units(const Problem& problem, const ElasticNet& penalty, const Matrix& activations,
                     Model& model, Workers& workers) {
  const VisibleLayer& visible = problem.visible;
  const Vector activity = times(activations, problem.data.share()).array().max(1e-3).min(1 - 1e-3);
  const Vector strength = model.unit_strength();
  const Matrix scores = entry_scores(problem, activations, {}, workers);
  for (Index i = 0; i < model.features(); ++i) {
    for (Index unit = 0; unit < model.units(); ++unit) {
      const double excess = std::abs(scores(unit, i)) - penalty.l1[i];
      if (strength[unit] > 0 || excess <= 0 || !penalty.allows(unit, i)) continue;
      const double curvature = problem.null_variance[i] * activity[unit] * (1 - activity[unit]);
      double size = excess / (curvature + penalty.l2[i]);
      // A Newton step overshoots a logit that starts far out.
      if (visible.family[i] == FamilyId::kBinomial) size = std::log1p(size);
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
