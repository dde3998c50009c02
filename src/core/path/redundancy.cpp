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
// The correction for attenuation is itself unreliable below this, and goes no further.
constexpr double kLeastReliability = 0.75;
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

Matrix correlations(const Matrix& rows, const Vector& share) {
  const Matrix covariance = mean_products(centered_rows(rows, share), share);
  return scale_both(covariance, tabulate(rows.rows(), [&](Index at) {
                      return 1 / std::sqrt(covariance(at, at) + kTiny);
                    }));
}

// A linear unit measures its factor with a reliability of 1 - 1 / precision. Dividing the units'
// correlations by the roots of those gives the factors' (the correction for attenuation).
Matrix factor_correlations(const Matrix& correlation, const Model& model) {
  Vector gains = Vector::Ones(model.units());
  gains.tail(model.linear_units()) = mapped(model.precision, [](double precision) {
    return 1 / std::sqrt(std::max(1 - 1 / precision, kLeastReliability));
  });
  return scale_both(correlation, gains);
}

// The multiple correlation of a unit with two others, chosen by forward selection. A spare linear
// unit can take half of one factor, or a little of two. With more than two regressors, chance would
// explain much of any unit in a large layer.
double blend_correlation(const Matrix& correlation, Index unit, const Indices& others) {
  const auto with_unit = [&](Index other) { return std::abs(correlation(unit, other)); };
  const Index first = *std::max_element(
      others.begin(), others.end(), [&](Index a, Index b) { return with_unit(a) < with_unit(b); });
  double added = 0;
  for (const Index second : others) {
    const double overlap = correlation(first, second);
    if (second == first || std::abs(overlap) >= 1) continue;
    const double residual = correlation(unit, second) - overlap * correlation(unit, first);
    added = std::max(added, square(residual) / (1 - square(overlap)));
  }
  return std::sqrt(square(with_unit(first)) + added);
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

// Units with the states or the link of a more important one, and linear units that blend others.
// Opposite units are alike only if a unit may be flipped.
Indices copied_units(const Fitter& fitter, const Estimate& estimate) {
  const Problem& problem = fitter.problem();
  const Model& model = estimate.model;
  const Indices order = by_importance(fitter, estimate);
  if (length(order) < 2) return {};
  const Matrix of_states = correlations(estimate.solution.activations, problem.data.share());
  const Matrix of_factors = factor_correlations(of_states, model);
  const auto links = [&] {
    const Matrix& known = estimate.solution.inputs;
    if (known.size() > 0 && !problem.data.has_missing()) return known;
    return problem.posterior().predict(model, fitter.workers(), Precision::kSingle).inputs;
  };
  const Matrix of_links =
      needs_steps(fitter, model) ? of_states : correlations(links(), problem.data.share());
  const bool may_flip = fitter.may_flip();
  const bool is_symmetric = fitter.penalties().is_symmetric();
  const auto is_high = [&](double correlation) {
    return (may_flip ? std::abs(correlation) : correlation) > kCopyCorrelation;
  };
  Indices kept{order[0]};
  Indices copies;
  for (const Index unit : slice(order, 1, length(order) - 1)) {
    const auto is_like = [&](Index other) {
      return is_high(of_states(unit, other)) || is_high(of_links(unit, other));
    };
    const bool is_blend = unit >= model.binary_units() && is_symmetric &&
                          is_high(blend_correlation(of_factors, unit, kept));
    (is_blend || std::any_of(kept.begin(), kept.end(), is_like) ? copies : kept).push_back(unit);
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
