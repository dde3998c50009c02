#include "core/path/identity.h"

#include "core/seed.h"
#include "core/visible/layer.h"

namespace rbmnet {

void fix_identities(Fitter& fitter, std::vector<PathPoint>& points) {
  const Problem& problem = fitter.problem();
  const Index units = problem.hidden.units;
  Vector importance = Vector::Zero(units);
  Vector commonness = Vector::Zero(units);
  for (const PathPoint& point : points) {
    const Model model = point.model.expand();
    const Vector on = fitter.activity(model);
    const Vector weight = unit_importance(problem, model, on);
    if (weight.sum() > 0) importance += weight / weight.sum();
    commonness.array() += (weight.array() > 0).select(on.array() - 0.5, 0.0);
  }
  const bool flips = fitter.may_flip() && commonness.maxCoeff() > 1e-9;
  // The prior on binomial biases is not symmetric, so a flip moves the optimum a little.
  const bool refits =
      flips && fitter.enumerates() && !VisibleLayer(problem.data).all.binomial.empty();
  const Indices order = ranked(-importance);

  for (PathPoint& point : points) {
    Model model = point.model.expand();
    for (Index unit = 0; flips && unit < units; ++unit) {
      if (commonness[unit] > 1e-9 && !model.weights.row(unit).isZero(0)) model.flip(unit);
    }
    if (refits) point.outcome = point.outcome.then(fitter.fit(point.lambda, Finish::kFull, model));
    model.weights = pick_columns(model.weights.transpose(), order).transpose();
    model.hidden_bias = pick(model.hidden_bias, order);
    point.model = CompactModel(model);
  }
}

}  // namespace rbmnet
