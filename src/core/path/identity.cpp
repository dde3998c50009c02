#include "core/path/identity.h"

#include <cmath>

#include "core/inference/expectation.h"
#include "core/model/units.h"

namespace rbmnet {
namespace {

// A binary unit is flipped if its activity exceeds a half by more than rounding or, where that
// takes a refit of each lambda, by more than the second figure.
constexpr double kActivityRounding = 1e-9;
constexpr double kNearlyEven = 0.05;
// A linear unit's direction is judged by this many of its largest standardised weights.
constexpr Index kLeadingWeights = 50;

bool flips_need_refit(const Fitter& fitter) {
  return fitter.has_objective() && !fitter.problem().visible.all.non_gaussian.empty();
}

// From -1, if the leading weights are all negative, to 1. Each is divided by its rank, since the
// first few are the ones by which a unit is known.
double leading_sign(Vector weights) {
  const Index count = std::min(kLeadingWeights, weights.size());
  std::partial_sort(weights.data(), weights.data() + count, weights.data() + weights.size(),
                    [](double a, double b) { return std::abs(a) > std::abs(b); });
  const Vector terms =
      tabulate(count, [&](Index at) { return weights[at] / static_cast<double>(at + 1); });
  return terms.sum() / (terms.cwiseAbs().sum() + kTiny);
}

}  // namespace

void orient_new_units(Fitter& fitter, const Indices& units, Estimate& estimate) {
  if (!fitter.may_flip() || !flips_need_refit(fitter)) return;
  const Vector activity = fitter.activity(estimate);
  const auto is_live = estimate.model.is_live();
  bool has_flipped = false;
  for (const Index unit : estimate.model.binary_among(units)) {
    if (!is_live[unit] || activity[unit] <= 0.5 + kActivityRounding) continue;
    estimate.model.flip(unit);
    has_flipped = true;
  }
  if (has_flipped) fitter.fit(estimate.lambda, Accuracy::kRough, estimate);
}

void fix_identities(const Fitter& fitter, Random random, std::vector<PathPoint>& points) {
  const Problem& problem = fitter.problem();
  const Index units = problem.hidden->units;
  const Index binary = problem.hidden->binary_units();
  // Sampled sums are not exact enough to tell what a flip changes.
  const bool refits = flips_need_refit(fitter) && is_enumerable(binary, *problem.hidden);

  // For each unit and lambda: its share of the importance, and its vote for a flip.
  Matrix shares(units, length(points));
  Matrix votes = Matrix::Zero(units, length(points));
  fitter.workers().run(length(points), [&](Index at) {
    const Model model = points[at].model.expand();
    const Vector& activity = points[at].activity;
    const Vector importance = unit_importance(problem, model, activity);
    shares.col(at) = importance / std::max(importance.sum(), kTiny);
    for (const Index unit : model.live_units()) {
      if (unit < binary && fitter.may_flip())
        votes(unit, at) = activity[unit] - 0.5 - (refits ? kNearlyEven : kActivityRounding);
      if (unit >= binary && fitter.penalties().is_symmetric())
        votes(unit, at) = -leading_sign(model.weights.row(unit));
    }
  });
  const Vector vote = row_sums(votes);
  Indices order = ranked(-row_sums(shares));
  std::stable_partition(order.begin(), order.end(), [&](Index unit) { return unit < binary; });

  fitter.workers().run(length(points), [&](Index at) {
    PathPoint& point = points[at];
    Model model = point.model.expand();
    const auto is_live = model.is_live();
    const Indices flipped = which(units, [&](Index j) { return vote[j] > 0 && is_live[j]; });
    for (const Index unit : flipped) model.flip(unit);
    if (refits && point.outcome.converged && !model.binary_among(flipped).empty()) {
      Estimate refit{model, point.lambda};
      fitter.fresh(random.stream(at)).fit(point.lambda, Accuracy::kFull, refit);
      point.outcome = point.outcome.then(refit.solution.outcome);
      if (point.outcome.converged) model = std::move(refit.model);
    }
    point.model = CompactModel(model.given(order, Vector::Zero(units)));
  });
}

}  // namespace rbmnet
