// How far each variable of a Centering moves the terms of log p(h). Each changes its feature's
// input by a linear function of h, and the hidden biases as model_at() says.
#include <cmath>

#include "core/solvers/ml/centering.h"

namespace rbmnet {
namespace {

// Below this, a mean is closer to an exponential of its input than to a line.
constexpr double kRareMean = 0.2;

}  // namespace

std::optional<CouplingCurvature> Centering::coupling_curvature(const StateGrid& states,
                                                               const ModelSide& at_origin) const {
  const Index units = origin_.units();
  if (units > kMostCoupledUnits) return std::nullopt;
  const Problem& problem = objective_.problem();
  const Indices& candidates = problem.visible.all.non_gaussian;
  // A few common features among rare ones are not worth terms of their own.
  const bool are_rare =
      !candidates.empty() && pick(problem.null_mean, candidates).mean() < kRareMean;
  const Indices rare = are_rare ? candidates : Indices();
  const auto is_rare = [&](Index i) {
    return are_rare && !problem.visible.family(i).is_gaussian();
  };

  EnergyTerms terms(units, are_rare, length(rare) < origin_.features(),
                    problem.data.total_weight());
  // A rare feature's cumulant is close to its mean.
  const Matrix burden =
      non_gaussian_energy({origin_, problem.visible, 0}, rare, states, objective_.workers());
  const double gain = are_rare ? pick(problem.visible.offset_gain, rare).mean() : 0;
  for (Index node = 0; node < length(at_origin.log_chances); ++node) {
    const Matrix shifted = std::exp(gain * problem.offsets.nodes[node]) * burden;
    terms.add(states, shifted.cwiseMin(static_cast<double>(rare.size())),
              at_origin.log_chances[node], problem.offsets.weights[node]);
  }

  const Statistics& expected = at_origin.statistics;
  Matrix slopes(units + 1, origin_.features());
  slopes.topRows(units) = are_rare ? expected.vh : loadings_;
  slopes.row(units) = expected.v;
  if (are_rare) slopes = times(terms.regression(), slopes);
  for (Index i = 0; i < origin_.features(); ++i) {
    if (is_rare(i)) continue;
    slopes.col(i).head(units) = loadings_.col(i);
    slopes(units, i) = expected.v[i] - loadings_.col(i).dot(activity_);
  }

  std::vector<Indices> members(2 * units);
  for (Index at = 0; at < length(weights_); ++at) {
    members[weights_[at].unit + (is_rare(weights_[at].feature) ? units : 0)].push_back(at);
  }
  std::vector<CouplingReach> groups;
  for (Index at = 0; at < length(members); ++at) {
    if (members[at].empty()) continue;
    groups.push_back(weight_reach(at % units, std::move(members[at]), at >= units, terms, slopes));
  }
  groups.push_back(bias_reach(rare, terms, slopes));
  if (!gaussian_.empty()) groups.push_back(variance_reach(terms));
  return CouplingCurvature(
      std::move(groups),
      terms.inverse_covariance(states.units(), at_origin.moments.covariance().diagonal()));
}

// The feature's mean times (h - pivot), less drag times h.
CouplingReach Centering::weight_reach(Index unit, Indices variables, bool is_rare,
                                      const EnergyTerms& terms, const Matrix& slopes) const {
  const Index units = origin_.units();
  Indices places;
  for (Index a = 0; a <= units; ++a) places.push_back(terms.index(is_rare, a, units));
  for (Index a = 0; a < units; ++a) places.push_back(terms.index(is_rare && a != unit, a, unit));
  CouplingReach group(std::move(variables), std::move(places));
  for (Index at = 0; at < length(group.variables); ++at) {
    const Weight& weight = weights_[group.variables[at]];
    const double* own = &slopes(0, weight.feature);
    const double gain = 1 / scale_[group.variables[at]];
    for (Index a = 0; a <= units; ++a) group.set(at, a, -gain * weight.pivot * own[a]);
    for (Index a = 0; a < units; ++a) group.set(at, units + 1 + a, gain * own[a]);
    group.set(at, unit, gain * ((1 - weight.pivot) * own[unit] + own[units]));
    group.set(at, units + 1 + unit, -gain * weight.drag);
  }
  return group;
}

// The centering leaves nothing of the common features' biases.
CouplingReach Centering::bias_reach(const Indices& rare, const EnergyTerms& terms,
                                    const Matrix& slopes) const {
  const Index units = origin_.units();
  Indices places;
  for (Index a = 0; a < units; ++a) places.push_back(terms.index(false, a, units));
  for (Index a = 0; a <= units; ++a) places.push_back(terms.index(true, a, units));
  Indices variables;
  for (const Index i : rare) variables.push_back(inputs_begin() + i);
  CouplingReach group(std::move(variables), std::move(places));
  for (Index at = 0; at < length(rare); ++at) {
    const double gain = 1 / scale_[group.variables[at]];
    for (Index a = 0; a < units; ++a) group.set(at, a, -gain * loadings_(a, rare[at]));
    for (Index a = 0; a <= units; ++a) group.set(at, units + a, gain * slopes(a, rare[at]));
  }
  return group;
}

CouplingReach Centering::variance_reach(const EnergyTerms& terms) const {
  const Index units = origin_.units();
  Indices places;
  for (Index a = 0; a < units; ++a) {
    for (Index b = 0; b <= a; ++b) places.push_back(terms.index(false, a, b));
  }
  Indices variables = first_indices(length(gaussian_));
  for (Index& variable : variables) variable += variances_begin();
  CouplingReach group(std::move(variables), std::move(places));
  for (Index at = 0; at < length(gaussian_); ++at) {
    const auto weights = origin_.weights.col(gaussian_[at]);
    const double mean_input = weights.dot(activity_);
    for (Index a = 0, term = 0; a < units; ++a) {
      const double gain = loadings_(a, gaussian_[at]) / scale_[group.variables[at]];
      for (Index b = 0; b < a; ++b) group.set(at, term++, gain * weights[b]);
      group.set(at, term++, gain * (weights[a] * activity_[a] - mean_input));
    }
  }
  return group;
}

}  // namespace rbmnet
