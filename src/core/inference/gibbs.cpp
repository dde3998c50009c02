#include "core/inference/gibbs.h"

#include <cmath>
#include <string>
#include <unordered_set>

namespace rbmnet {
namespace {

// Barker's rule, which for one unit is Gibbs sampling.
bool accepts(double log_ratio, Random& random) {
  constexpr double kHopeless = -25;
  return log_ratio > kHopeless && random.uniform() * (1 + std::exp(-log_ratio)) < 1;
}

// A climb ignores smaller gains, which single precision could fake.
constexpr double kLeastClimb = 1e-3;

}  // namespace

LocalEnergy::LocalEnergy(const Marginal& marginal)
    : hidden(marginal.hidden),
      visible(marginal.machine.visible),
      quadratic(marginal.quadratic),
      links(hidden.units) {
  const Machine& machine = marginal.machine;
  for (const Index feature : visible.all.non_gaussian) {
    const Family& family = visible.family(feature);
    const auto weights = machine.model.weights.col(feature);
    if (weights.isZero(0)) {
      quadratic.constant += family.cumulant(machine.bias(feature));
      continue;
    }
    for (Index unit = 0; unit < weights.size(); ++unit) {
      if (weights[unit] == 0) continue;
      if (links[unit].empty() || links[unit].back().family != &family)
        links[unit].push_back({&family, {}, {}});
      links[unit].back().features.push_back(static_cast<int>(linked.size()));
      links[unit].back().weights.push_back(static_cast<float>(weights[unit]));
    }
    linked.push_back(feature);
  }
  bias = machine.biases(linked);
}

double LocalEnergy::sweep_cost() const {
  constexpr Index kDrawCost = 20;
  constexpr Index kCouplingsPerOperation = 8;
  Index cost = hidden.units * (kDrawCost + hidden.units / kCouplingsPerOperation);
  for (const std::vector<Links>& of_unit : links) {
    for (const Links& own : of_unit) cost += 2 * length(own.features);
  }
  return static_cast<double>(cost);
}

GibbsChain::GibbsChain(const LocalEnergy& energy, const Vector& state)
    : energy_(energy),
      state_(state),
      local_field_(energy.quadratic.field + times(energy.quadratic.coupling, state)),
      thetas_(energy.bias.cast<float>()),
      trial_(energy.linked.size()),
      units_on_(static_cast<Index>(state.sum())) {
  for (const Index unit : nonzero_places(state)) {
    for (const LocalEnergy::Links& own : energy.links[unit]) {
      for (Index at = 0; at < length(own.features); ++at)
        thetas_[own.features[at]] += own.weights[at];
    }
  }
  cumulants_ = thetas_;
  energy.visible.by_family(energy.linked, [&](const Family& family, Range run) {
    family.to_cumulants(&cumulants_[run.begin], run.size);
  });
  value_ = energy.quadratic.constant + state.dot(energy.quadratic.field + local_field_) / 2 +
           cumulants_.cast<double>().sum();
}

double GibbsChain::flip_gain(Index unit) {
  const float sign = state_[unit] != 0 ? -1 : 1;
  double gain = sign * local_field_[unit];
  float* trial = trial_.data();
  for (const LocalEnergy::Links& own : energy_.links[unit]) {
    const Index count = length(own.features);
    for (Index at = 0; at < count; ++at)
      trial[at] = thetas_[own.features[at]] + sign * own.weights[at];
    own.family->to_cumulants(trial, count);
    // Two sums, so that one addition need not wait for the last.
    float sums[2] = {0, 0};
    for (Index at = 0; at + 1 < count; at += 2) {
      sums[0] += trial[at] - cumulants_[own.features[at]];
      sums[1] += trial[at + 1] - cumulants_[own.features[at + 1]];
    }
    if (count % 2 == 1) sums[0] += trial[count - 1] - cumulants_[own.features[count - 1]];
    gain += sums[0] + sums[1];
    trial += count;
  }
  tried_ = unit;
  return gain;
}

void GibbsChain::flip(Index unit, double gain) {
  if (tried_ != unit) flip_gain(unit);
  tried_ = -1;
  const float sign = state_[unit] != 0 ? -1 : 1;
  state_[unit] += sign;
  units_on_ += static_cast<Index>(sign);
  value_ += gain;
  local_field_ += static_cast<double>(sign) * energy_.quadratic.coupling.col(unit);
  const float* trial = trial_.data();
  for (const LocalEnergy::Links& own : energy_.links[unit]) {
    for (Index at = 0; at < length(own.features); ++at) {
      thetas_[own.features[at]] += sign * own.weights[at];
      cumulants_[own.features[at]] = *trial++;
    }
  }
}

void GibbsChain::sweep(double beta, const Vector& base, Random& random) {
  for (Index unit = 0; unit < state_.size(); ++unit) {
    const Index step = state_[unit] != 0 ? -1 : 1;
    if (!energy_.hidden.allows(units_on_ + step)) continue;
    const double gain = flip_gain(unit);
    if (accepts(beta * gain + (1 - beta) * static_cast<double>(step) * base[unit], random))
      flip(unit, gain);
  }
  if (energy_.hidden.is_limited()) propose_swaps(beta, base, random);
}

// Lifts a unit that is on and lets it hop between the free places, each hop a Barker move.
void GibbsChain::propose_swaps(double beta, const Vector& base, Random& random) {
  Indices on = nonzero_places(state_);
  Indices off = zero_places(state_);
  if (on.empty() || off.empty()) return;
  const Index hops = length(off) / length(on) + 1;
  for (Index lift = 0; lift < length(on); ++lift) {
    Index& holder = on[random.below(length(on))];
    double held_gain = -flip_gain(holder);
    flip(holder, -held_gain);
    for (Index hop = 0; hop < hops; ++hop) {
      Index& place = off[random.below(length(off))];
      const double gain = flip_gain(place);
      if (accepts(beta * (gain - held_gain) + (1 - beta) * (base[place] - base[holder]), random)) {
        std::swap(holder, place);
        held_gain = gain;
      }
    }
    flip(holder, held_gain);
  }
}

bool GibbsChain::climb_by_swap(Index unit) {
  double best_gain = -flip_gain(unit);
  flip(unit, -best_gain);
  Index best = unit;
  for (const Index place : zero_places(state_)) {
    const double gain = flip_gain(place);
    if (gain > best_gain + kLeastClimb) std::tie(best, best_gain) = std::pair(place, gain);
  }
  flip(best, best_gain);
  return best != unit;
}

void GibbsChain::climb() {
  // Far more than a climb takes. It bounds one that rounding has sent round in a circle.
  constexpr int kMostSweeps = 100;
  const HiddenLayer& hidden = energy_.hidden;
  bool has_moved = true;
  for (int sweep = 0; sweep < kMostSweeps && has_moved; ++sweep) {
    has_moved = false;
    for (Index unit = 0; unit < state_.size(); ++unit) {
      const bool is_on = state_[unit] != 0;
      const double gain = hidden.allows(units_on_ + (is_on ? -1 : 1)) ? flip_gain(unit) : 0;
      if (gain > kLeastClimb) {
        flip(unit, gain);
        has_moved = true;
      } else if (is_on && hidden.is_limited() &&
                 (units_on_ == hidden.most || units_on_ == hidden.least)) {
        has_moved = climb_by_swap(unit) || has_moved;
      }
    }
  }
}

Matrix find_modes(const LocalEnergy& energy, const Matrix& starts, Random random,
                  Workers& workers) {
  constexpr Index kScouts = 32;
  // The log odds of the scouts' starts run from all off to all on.
  constexpr double kWidestLogOdds = 4;
  const Vector levels = Vector::LinSpaced(kScouts, -kWidestLogOdds, kWidestLogOdds);
  Matrix inputs =
      tabulate(energy.hidden.units, levels.size(), [&](Index, Index at) { return levels[at]; });
  inputs.col(0) *= kScouts;
  inputs.col(kScouts - 1) *= kScouts;
  Matrix states(energy.hidden.units, kScouts + starts.cols());
  states.leftCols(kScouts) = energy.hidden.sample(inputs, random, workers);
  if (starts.cols() > 0) states.rightCols(starts.cols()) = starts;
  workers.run(states.cols(), [&](Index at) {
    GibbsChain chain(energy, states.col(at));
    chain.climb();
    states.col(at) = chain.state();
  });
  return pick_columns(states, distinct_states(states));
}

Indices distinct_states(const Matrix& states) {
  std::unordered_set<std::string> seen;
  Indices distinct;
  std::string key(states.rows(), '0');
  for (Index at = 0; at < states.cols(); ++at) {
    for (Index unit = 0; unit < states.rows(); ++unit)
      key[unit] = states(unit, at) != 0 ? '1' : '0';
    if (seen.insert(key).second) distinct.push_back(at);
  }
  return distinct;
}

}  // namespace rbmnet
