// How far each variable of a Centering moves the terms of log p(h). Each changes its feature's
// input by a linear function of h, and the hidden biases as model_at() says.
#include <cmath>

#include "core/solvers/ml/centering.h"

namespace rbmnet {
namespace {

constexpr double kLeastChance = 1e-9;
// An unlikely state adds no curvature, yet a step can raise it by hundreds of nats. It is a wall,
// met where it has the chance of this many samples, and weighs that over its distance in nats.
constexpr double kWallSamples = 5;

Matrix chances_and_walls(const Matrix& log_chances, double share, double samples) {
  const double wall = kWallSamples / std::max(samples, static_cast<double>(log_chances.size()));
  return mapped(log_chances, [&](double log_chance) {
    const double distance = 1 + std::max(std::log(wall) - log_chance, 0.0);
    const double weight = share * (std::exp(log_chance) + wall / distance);
    return weight > kLeastChance ? weight : 0;
  });
}

}  // namespace

std::optional<CouplingCurvature> Centering::coupling_curvature(const StateGrid& states,
                                                               const ModelSide& at_origin) const {
  const Index units = origin_.units();
  if (units > kMostCoupledUnits) return std::nullopt;
  const Problem& problem = objective_.problem();
  const EnergyTerms terms(problem);
  const bool are_rare = terms.has(true);
  const Indices rare = are_rare ? problem.visible.all.non_gaussian : Indices();
  const auto is_rare = [&](Index i) { return terms.is_rare(problem.visible.family(i)); };

  // A rare feature's cumulant is close to its mean.
  const Matrix burden =
      non_gaussian_energy({origin_, problem.visible, 0}, rare, states, objective_.workers());
  const double gain = are_rare ? pick(problem.visible.offset_gain, rare).mean() : 0;
  Vector means = Vector::Zero(terms.size());
  Matrix covariance = Matrix::Zero(terms.size(), terms.size());
  for (Index node = 0; node < length(at_origin.log_probabilities); ++node) {
    const double share = problem.offsets.weights[node];
    const Matrix& log_chances = at_origin.log_probabilities[node];
    const Matrix shifted =
        mapped(burden, [&, factor = std::exp(gain * problem.offsets.nodes[node])](double own) {
          return std::min(factor * own, static_cast<double>(rare.size()));
        });
    const Matrix weights = chances_and_walls(log_chances, share, problem.data.total_weight());
    terms.add_covariance(states, shifted, weights,
                         terms.sums(states, shifted, weights) / (weights.sum() + kTiny),
                         covariance);
    if (are_rare) means += share * terms.sums(states, shifted, exponential(log_chances));
  }
  // A linear unit is nearly independent of the others, and its own mean and variance are held.
  const Vector unit_variance = at_origin.moments.covariance().diagonal();
  for (Index a = states.units(); a < units; ++a) {
    for (Index b = 0; b < a; ++b) {
      const Index pair = terms.index(false, a, b);
      if (pair < terms.size()) covariance(pair, pair) = unit_variance[b];
    }
  }

  const Statistics& expected = at_origin.statistics;
  Matrix slopes(units + 1, origin_.features());
  slopes.topRows(units) = are_rare ? expected.vh : loadings_;
  slopes.row(units) = expected.v;
  if (are_rare) slopes = times(terms.regression(true, means), slopes);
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
  return CouplingCurvature(std::move(groups), ridged_inverse(std::move(covariance)));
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
