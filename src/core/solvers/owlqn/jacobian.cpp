// The Preconditioner's A and C. Each variable changes its feature's input by a linear function of
// h, and so log p(h) by that times the feature's mean. It also moves the hidden biases, as
// model_at() says.
#include <cmath>

#include "core/solvers/owlqn/reparametrisation.h"

namespace rbmnet {
namespace {

constexpr double kLeastWeight = 1e-9;
// An unlikely state adds no curvature, yet a step can raise it by hundreds of nats. So it acts as a
// barrier at the probability of this many samples. Its weight in C is that probability, divided by
// how many nats it lies below it.
constexpr double kBarrierSamples = 5;

Matrix state_weights(const Matrix& log_probabilities, double share, double samples) {
  const double barrier =
      kBarrierSamples / std::max(samples, static_cast<double>(log_probabilities.size()));
  return mapped(log_probabilities, [&](double log_probability) {
    const double distance = 1 + std::max(std::log(barrier) - log_probability, 0.0);
    const double weight = share * (std::exp(log_probability) + barrier / distance);
    return weight > kLeastWeight ? weight : 0;
  });
}

}  // namespace

std::optional<Preconditioner> Reparametrisation::preconditioner(const StateGrid& states,
                                                                const ModelSide& at_origin) const {
  const Index units = origin_.units();
  if (units > kMostCoupledUnits) return std::nullopt;
  const Problem& problem = objective_.problem();
  const EnergyTerms terms(problem);
  const bool are_rare = terms.has(true);
  const Indices rare = are_rare ? problem.visible.all.non_gaussian : Indices();
  const auto is_rare = [&](Index i) { return terms.is_rare(problem.visible.family(i)); };

  // A rare feature's cumulant is close to its mean.
  const Matrix rate =
      non_gaussian_energy({origin_, problem.visible, 0}, rare, states, objective_.workers());
  const double gain = are_rare ? pick(problem.visible.offset_gain, rare).mean() : 0;
  Vector means = Vector::Zero(terms.size());
  Matrix covariance = Matrix::Zero(terms.size(), terms.size());
  for (Index node = 0; node < length(at_origin.log_probabilities); ++node) {
    const double share = problem.offsets.weights[node];
    const Matrix& log_probabilities = at_origin.log_probabilities[node];
    const Matrix shifted =
        mapped(rate, [&, factor = std::exp(gain * problem.offsets.nodes[node])](double own) {
          return std::min(factor * own, static_cast<double>(rare.size()));
        });
    const Matrix weights = state_weights(log_probabilities, share, problem.data.total_weight());
    terms.add_covariance(states, shifted, weights,
                         terms.sums(states, shifted, weights) / (weights.sum() + kTiny),
                         covariance);
    if (are_rare) means += share * terms.sums(states, shifted, exponential(log_probabilities));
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
  std::vector<JacobianBlock> blocks;
  for (Index at = 0; at < length(members); ++at) {
    if (members[at].empty()) continue;
    blocks.push_back(weight_block(at % units, std::move(members[at]), at >= units, terms, slopes));
  }
  blocks.push_back(bias_block(rare, terms, slopes));
  if (!gaussian_.empty()) blocks.push_back(variance_block(terms));
  return Preconditioner(std::move(blocks), ridged_inverse(std::move(covariance)));
}

// A weight adds the feature's mean times (h - center), less field times h.
JacobianBlock Reparametrisation::weight_block(Index unit, Indices variables, bool is_rare,
                                              const EnergyTerms& terms,
                                              const Matrix& slopes) const {
  const Index units = origin_.units();
  Indices places;
  for (Index a = 0; a <= units; ++a) places.push_back(terms.index(is_rare, a, units));
  for (Index a = 0; a < units; ++a) places.push_back(terms.index(is_rare && a != unit, a, unit));
  JacobianBlock block(std::move(variables), std::move(places));
  for (Index at = 0; at < length(block.variables); ++at) {
    const Weight& weight = weights_[block.variables[at]];
    const double* own = &slopes(0, weight.feature);
    const double gain = 1 / scale_[block.variables[at]];
    for (Index a = 0; a <= units; ++a) block.set(at, a, -gain * weight.center * own[a]);
    for (Index a = 0; a < units; ++a) block.set(at, units + 1 + a, gain * own[a]);
    block.set(at, unit, gain * ((1 - weight.center) * own[unit] + own[units]));
    block.set(at, units + 1 + unit, -gain * weight.field);
  }
  return block;
}

// The compensation cancels the effect of the common features' biases, so only rare ones count.
JacobianBlock Reparametrisation::bias_block(const Indices& rare, const EnergyTerms& terms,
                                            const Matrix& slopes) const {
  const Index units = origin_.units();
  Indices places;
  for (Index a = 0; a < units; ++a) places.push_back(terms.index(false, a, units));
  for (Index a = 0; a <= units; ++a) places.push_back(terms.index(true, a, units));
  Indices variables;
  for (const Index i : rare) variables.push_back(inputs_begin() + i);
  JacobianBlock block(std::move(variables), std::move(places));
  for (Index at = 0; at < length(rare); ++at) {
    const double gain = 1 / scale_[block.variables[at]];
    for (Index a = 0; a < units; ++a) block.set(at, a, -gain * loadings_(a, rare[at]));
    for (Index a = 0; a <= units; ++a) block.set(at, units + a, gain * slopes(a, rare[at]));
  }
  return block;
}

JacobianBlock Reparametrisation::variance_block(const EnergyTerms& terms) const {
  const Index units = origin_.units();
  Indices places;
  for (Index a = 0; a < units; ++a) {
    for (Index b = 0; b <= a; ++b) places.push_back(terms.index(false, a, b));
  }
  Indices variables = first_indices(length(gaussian_));
  for (Index& variable : variables) variable += variances_begin();
  JacobianBlock block(std::move(variables), std::move(places));
  for (Index at = 0; at < length(gaussian_); ++at) {
    const auto weights = origin_.weights.col(gaussian_[at]);
    const double mean_input = weights.dot(activity_);
    for (Index a = 0, term = 0; a < units; ++a) {
      const double gain = loadings_(a, gaussian_[at]) / scale_[block.variables[at]];
      for (Index b = 0; b < a; ++b) block.set(at, term++, gain * weights[b]);
      block.set(at, term++, gain * (weights[a] * activity_[a] - mean_input));
    }
  }
  return block;
}

}  // namespace rbmnet
