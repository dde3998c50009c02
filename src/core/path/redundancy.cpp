#include "core/path/redundancy.h"

#include <cmath>

#include "core/model/units.h"

namespace rbmnet {
namespace {

// A ridge shrinks a useless unit towards zero but never to it. It is taken as dead when the sum of
// its squared standardised weights is below this.
constexpr double kFaintStrength = 1e-2;
// Two units are copies if their links are correlated above this, so that either accounts for 90% of
// the other's variance. summary() uses the same figure.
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

// The correlations, over the samples, of the links c + W'v.
Matrix link_correlations(const Fitter& fitter, const Model& model) {
  const Vector& share = fitter.problem().data.share();
  const Matrix links =
      fitter.problem().posterior().predict(model, fitter.workers(), Precision::kSingle).inputs;
  const Matrix covariance = mean_products(centered_rows(links, share), share);
  return scale_both(covariance, tabulate(model.units(), [&](Index unit) {
                      return 1 / std::sqrt(covariance(unit, unit) + kTiny);
                    }));
}

// Binary units can cut one gradient at several heights. That adds likelihood, but each has the same
// features. Opposite links are copies only if a unit may be flipped. Two kinds of layer are spared.
// Under a cardinality limit a unit's state depends on its rivals too, so like links do not make
// like units. And a layer too large for exact sums owes a tenth of its likelihood to such steps.
Indices copied_units(const Fitter& fitter, const Estimate& estimate) {
  if (fitter.problem().hidden->is_limited() || !fitter.has_exact_sums(estimate.model)) return {};
  const Indices order = by_importance(fitter, estimate);
  if (length(order) < 2) return {};
  const Matrix correlation = link_correlations(fitter, estimate.model);
  Indices kept;
  Indices copies;
  for (const Index unit : order) {
    const bool is_copy = std::any_of(kept.begin(), kept.end(), [&](Index other) {
      const double own = correlation(unit, other);
      return (fitter.may_flip() ? std::abs(own) : own) > kCopyCorrelation;
    });
    (is_copy ? copies : kept).push_back(unit);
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
Indices unprofitable_unit(const Fitter& fitter, const Estimate& estimate) {
  const Problem& problem = fitter.problem();
  if (problem.sparsity || !estimate.model.has_weights()) return {};
  const Vector importance = unit_importance(problem, estimate.model, fitter.activity(estimate));
  const Vector information = unit_information(problem, estimate.solution.activations);
  const Vector profit = tabulate(importance.size(), [&](Index unit) {
    return importance[unit] > 0 ? importance[unit] / 2 - information[unit] : kInfinity;
  });
  const Index worst = ranked(profit)[0];
  return profit[worst] < -estimate.solution.error ? Indices{worst} : Indices{};
}

Indices weakest_units(const Fitter& fitter, const Estimate& estimate) {
  Indices order = by_importance(fitter, estimate);
  const auto is_linear = [&](Index unit) { return unit >= estimate.model.binary_units(); };
  order.erase(std::remove_if(order.begin(), order.end(), is_linear), order.end());
  return {order.end() - (length(order) + kUnitsPerWeakUnit - 1) / kUnitsPerWeakUnit, order.end()};
}

}  // namespace rbmnet
