#include "core/path/identity.h"

#include "core/inference/expectation.h"
#include "core/model/units.h"
#include "core/path/search.h"

namespace rbmnet {
namespace {

// A unit that is this close to even, on average, is not worth a second fit of every lambda.
constexpr double kNearlyEven = 0.05;

}  // namespace

void fix_identities(const Fitter& fitter, Random random, std::vector<PathPoint>& points) {
  const Problem& problem = fitter.problem();
  const Index units = problem.hidden->units;
  const Index binary = problem.hidden->binary_units();
  Matrix shares(units, length(points));
  Matrix leanings(units, length(points));
  fitter.workers().run(length(points), [&](Index at) {
    const Model model = points[at].model.expand();
    const Vector on = points[at].activity.size() > 0 ? points[at].activity : fitter.activity(model);
    const Vector weight = unit_importance(problem, model, on);
    shares.col(at) = weight / std::max(weight.sum(), kTiny);
    for (Index unit = 0; unit < binary; ++unit)
      leanings(unit, at) = weight[unit] > 0 ? on[unit] - 0.5 : 0;
    // A linear unit rises with its strongest features.
    Vector cubes = Vector::Zero(units - binary);
    for (Index i = 0; binary < units && i < model.features(); ++i) {
      const double* own = &model.weights(binary, i);
      for (Index unit = 0; unit < cubes.size(); ++unit) cubes[unit] += cube(own[unit]);
    }
    leanings.col(at).tail(units - binary) = -cubes;
  });
  const Vector importance = row_sums(shares);
  Vector commonness = row_sums(leanings);
  if (!fitter.may_flip()) commonness.head(binary).setZero();
  if (!fitter.penalties().is_symmetric()) commonness.setZero();
  // The prior on the biases is not symmetric, so a flip moves the optimum a little, though by less
  // than a layer that is too large for exact sums can tell.
  const bool refits = fitter.has_objective() && !problem.visible.all.non_gaussian.empty() &&
                      expectation_for_fit(*problem.hidden).is_exact();
  for (Index unit = 0; refits && unit < binary; ++unit)
    commonness[unit] -=
        sum_of(length(points), [&](Index at) { return shares(unit, at) > 0 ? kNearlyEven : 0; });
  Indices order = ranked(-importance);
  std::stable_partition(order.begin(), order.end(), [&](Index unit) { return unit < binary; });

  fitter.workers().run(length(points), [&](Index at) {
    PathPoint& point = points[at];
    Model model = point.model.expand();
    const auto is_live = model.is_live();
    const Indices flipped =
        which(units, [&](Index j) { return commonness[j] > kTieMargin && is_live[j]; });
    for (const Index unit : flipped) model.flip(unit);
    if (refits && !model.binary_among(flipped).empty()) {
      point.outcome = point.outcome.then(
          fitter.fresh(random.stream(at)).fit(point.lambda, Accuracy::kFull, model));
    }
    point.model = CompactModel(model.given(order, Vector::Zero(units)));
  });
}

}  // namespace rbmnet
