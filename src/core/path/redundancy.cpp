#include "core/path/redundancy.h"

#include <cmath>

#include "core/model/units.h"

namespace rbmnet {
namespace {

// A ridge shrinks a useless unit towards zero but never to it. It is taken as dead when the sum of
// its squared standardised weights is below this.
constexpr double kFaintStrength = 1e-2;
// Two units are copies if they are correlated above this, so that either accounts for 90% of the
// other's variance. summary() uses the same figure.
constexpr double kCopyCorrelation = 0.95;
// The weakest units are one in this many.
constexpr Index kUnitsPerWeakUnit = 5;

// The live units, the most important first.
Indices by_importance(const Fitter& fitter, const Estimate& estimate) {
  const Indices live = estimate.model.live_units();
  const Vector importance =
      unit_importance(fitter.problem(), estimate.model, fitter.activity(estimate));
  Indices order = ranked(-pick(importance, live));
  for (Index& unit : order) unit = live[unit];
  return order;
}

// Of the rows, over the samples. Opposite units count as alike only if a unit may be flipped.
Matrix likeness(const Fitter& fitter, const Matrix& rows) {
  const Vector& share = fitter.problem().data.share();
  const Matrix covariance = mean_products(centered_rows(rows, share), share);
  const Matrix correlation = scale_both(covariance, tabulate(rows.rows(), [&](Index at) {
                                          return 1 / std::sqrt(covariance(at, at) + kTiny);
                                        }));
  return fitter.may_flip() ? Matrix(correlation.cwiseAbs()) : correlation;
}

// Binary units can cut one gradient at several heights. Their states then differ, but their links
// c + W'v, and so their features, are the same. Three kinds of model need such steps:
// - under a cardinality limit, where a unit's state depends on its rivals as well as on its link;
// - binary features with no offset, where the gradient is the burden and every link follows it;
// - a layer too large for exact sums, which owes them about a tenth of its gain in likelihood.
bool needs_steps(const Fitter& fitter, const Model& model) {
  const Problem& problem = fitter.problem();
  return problem.hidden->is_limited() ||
         (problem.visible.all.gaussian.empty() && !problem.data.has_offset()) ||
         !fitter.has_exact_sums(model);
}

// Units with the states, or the link, of a more important one.
Indices copied_units(const Fitter& fitter, const Estimate& estimate) {
  const Indices order = by_importance(fitter, estimate);
  if (length(order) < 2) return {};
  // The link of a linear unit measures its factor with a reliability of 1 - 1 / precision. Two
  // halves of one factor are alike once their correlation is corrected for that attenuation.
  const Model& model = estimate.model;
  Vector reliability = Vector::Ones(model.units());
  reliability.tail(model.linear_units()) -= model.precision.cwiseInverse();
  Matrix alike =
      scale_both(likeness(fitter, estimate.solution.activations),
                 mapped(reliability, [](double own) { return own > 0 ? 1 / std::sqrt(own) : 0; }));
  if (!needs_steps(fitter, model)) {
    const Posterior posterior = fitter.problem().posterior();
    alike = alike.cwiseMax(
        likeness(fitter, posterior.predict(model, fitter.workers(), Precision::kSingle).inputs));
  }
  Indices kept;
  Indices copies;
  for (const Index unit : order) {
    const auto is_like = [&](Index other) { return alike(unit, other) > kCopyCorrelation; };
    (std::any_of(kept.begin(), kept.end(), is_like) ? copies : kept).push_back(unit);
  }
  return copies;
}

}  // namespace

Indices redundant_units(const Fitter& fitter, const Estimate& estimate, Accuracy accuracy) {
  const Vector strength = estimate.model.unit_strength();
  Indices faint = which(strength.size(), [&](Index unit) {
    return 0 < strength[unit] && strength[unit] < kFaintStrength;
  });
  if (!faint.empty() || accuracy == Accuracy::kCoarse) return faint;
  return copied_units(fitter, estimate);
}

// A unit adds about half of its importance to the likelihood of the features given the states, and
// it costs the information that is needed to give its state in each sample. That leaves out the
// sparsity term, so with one no unit is judged.
Indices unprofitable_units(const Fitter& fitter, const Estimate& estimate) {
  const Problem& problem = fitter.problem();
  if (problem.sparsity || !estimate.model.has_weights()) return {};
  const Vector importance = unit_importance(problem, estimate.model, fitter.activity(estimate));
  const Vector information = unit_information(problem, estimate.solution.activations);
  const Vector profit = tabulate(importance.size(), [&](Index unit) {
    return importance[unit] > 0 ? importance[unit] / 2 - information[unit] : kInfinity;
  });
  const Indices losing = which(profit.size(), [&](Index unit) { return profit[unit] < 0; });
  return losing.empty() || estimate.solution.error > 0 ? losing : Indices{ranked(profit)[0]};
}

Indices weakest_units(const Fitter& fitter, const Estimate& estimate) {
  Indices order = by_importance(fitter, estimate);
  const auto is_linear = [&](Index unit) { return unit >= estimate.model.binary_units(); };
  order.erase(std::remove_if(order.begin(), order.end(), is_linear), order.end());
  return {order.end() - (length(order) + kUnitsPerWeakUnit - 1) / kUnitsPerWeakUnit, order.end()};
}

}  // namespace rbmnet
