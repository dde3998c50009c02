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
  const Index linear = problem.hidden->linear;
  const Index binary = units - linear;
  Matrix shares(units, length(points));
  Matrix leanings(units, length(points));
  fitter.workers().run(length(points), [&](Index at) {
    const Model model = points[at].model.expand();
    const Vector on = fitter.activity(model);
    const Vector weight = unit_importance(problem, model, on);
    shares.col(at) = weight / std::max(weight.sum(), kTiny);
    leanings.col(at) = (weight.array() > 0).select(on.array() - 0.5, 0.0);
    // A linear unit rises with its strongest features.
    leanings.col(at).tail(linear) =
        -model.weights.bottomRows(linear).array().cube().rowwise().sum();
  });
  const Vector importance = shares.rowwise().sum();
  Vector commonness = leanings.rowwise().sum();
  if (!fitter.may_flip()) commonness.head(binary).setZero();
  if (!fitter.penalties().is_symmetric()) commonness.setZero();
  // The prior on the biases is not symmetric, so a flip moves the optimum a little, though by less
  // than a layer that is too large for exact sums can tell.
  const bool refits = fitter.has_objective() && !problem.visible.all.non_gaussian.empty() &&
                      expectation_for_fit(*problem.hidden).is_exact();
  if (refits) {
    commonness.head(binary).array() -=
        kNearlyEven * (shares.topRows(binary).array() > 0).cast<double>().rowwise().sum();
  }
  Indices order = ranked(-importance);
  std::stable_partition(order.begin(), order.end(), [&](Index unit) { return unit < binary; });

  fitter.workers().run(length(points), [&](Index at) {
    PathPoint& point = points[at];
    Model model = point.model.expand();
    const Indices flipped = which(commonness.array() > kTieMargin && model.is_live());
    for (const Index unit : flipped) model.flip(unit);
    if (refits && !model.binary_among(flipped).empty()) {
      point.outcome = point.outcome.then(
          fitter.fresh(random.stream(at)).fit(point.lambda, Accuracy::kFull, model));
    }
    point.model = CompactModel(model.given(order, Vector::Zero(units)));
  });
}

}  // namespace rbmnet
