#include "core/path/identity.h"

#include "core/model/units.h"

#include "core/path/search.h"

namespace rbmnet {

void fix_identities(Fitter& fitter, std::vector<PathPoint>& points) {
  const Problem& problem = fitter.problem();
  const Index units = problem.hidden->units;
  Matrix shares(units, length(points));
  Matrix leanings(units, length(points));
  fitter.workers().run(length(points), [&](Index at) {
    const Model model = points[at].model.expand();
    const Vector on = fitter.activity(model);
    const Vector weight = unit_importance(problem, model, on);
    shares.col(at) = weight / std::max(weight.sum(), kTiny);
    leanings.col(at) = (weight.array() > 0).select(on.array() - 0.5, 0.0);
  });
  const Vector importance = shares.rowwise().sum();
  const Vector commonness = leanings.rowwise().sum();
  const bool flips = fitter.may_flip() && commonness.maxCoeff() > kTieMargin;
  // The prior on the biases is not symmetric, so a flip moves the optimum a little.
  const bool refits = flips && fitter.has_objective() && !problem.visible.all.non_gaussian.empty();
  const Indices order = ranked(-importance);

  const auto relabel = [&](Index at) {
    PathPoint& point = points[at];
    Model model = point.model.expand();
    for (Index unit = 0; flips && unit < units; ++unit) {
      if (commonness[unit] > kTieMargin && !model.weights.row(unit).isZero(0)) model.flip(unit);
    }
    if (refits)
      point.outcome = point.outcome.then(fitter.fit(point.lambda, Accuracy::kFull, model));
    const Matrix unordered = model.weights;
    for (Index unit = 0; unit < units; ++unit) model.weights.row(unit) = unordered.row(order[unit]);
    model.hidden_bias = pick(model.hidden_bias, order);
    point.model = CompactModel(model);
  };
  if (!refits) return fitter.workers().run(length(points), relabel);
  for (Index at = 0; at < length(points); ++at) relabel(at);
}

}  // namespace rbmnet
