#include "core/inference/gibbs.h"

#include <cmath>

#include "core/kernels/elementwise.h"
#include "core/visible/gaussian.h"

namespace rbmnet {
namespace {

Quadratic all_but_binomial(const Machine& machine, Workers& workers) {
  Quadratic quadratic = gaussian_energy(machine, machine.visible.all.gaussian, workers);
  quadratic.field += machine.model.hidden_bias;
  return quadratic;
}

// Barker's rule, which for one unit is Gibbs sampling.
bool accepts(double log_ratio, Random& random) {
  constexpr double kHopeless = -25;
  return log_ratio > kHopeless && random.uniform() * (1 + std::exp(-log_ratio)) < 1;
}

}  // namespace

HiddenEnergy::HiddenEnergy(const Machine& machine, Workers& workers)
    : HiddenEnergy(machine, all_but_binomial(machine, workers)) {}

HiddenEnergy::HiddenEnergy(const Machine& machine, Quadratic quadratic_part)
    : quadratic(std::move(quadratic_part)), links(machine.model.units()) {
  std::vector<double> biases;
  for (const Index feature : machine.visible.all.binomial) {
    const auto weights = machine.model.weights.col(feature);
    if (weights.isZero(0)) {
      quadratic.constant += softplus(machine.bias(feature));
      continue;
    }
    for (Index unit = 0; unit < weights.size(); ++unit) {
      if (weights[unit] == 0) continue;
      const double factor = std::exp(weights[unit]);
      links[unit].push_back({length(biases), weights[unit], {factor, 1 / factor}});
    }
    biases.push_back(machine.bias(feature));
  }
  binomial_bias = Eigen::Map<const Vector>(biases.data(), length(biases));
}

double HiddenEnergy::sweep_cost() const {
  Index cost = length(links) * (20 + length(links) / 8);
  for (const std::vector<Link>& unit_links : links) cost += 2 * length(unit_links);
  return static_cast<double>(cost);
}

GibbsChain::GibbsChain(const HiddenEnergy& energy, const HiddenLayer& hidden, const Vector& state)
    : energy_(energy),
      hidden_(hidden),
      state_(state),
      local_field_(energy.quadratic.field),
      odds_(energy.binomial_bias),
      units_on_(static_cast<Index>(state.sum())) {
  for (Index unit = 0; unit < state.size(); ++unit) {
    if (state[unit] == 0) continue;
    local_field_ += energy.quadratic.coupling.col(unit);
    for (const HiddenEnergy::Link& link : energy.links[unit]) odds_[link.feature] += link.weight;
  }
  Vector terms = odds_;
  softplus_in_place(terms.data(), terms.size());
  exp_in_place(odds_.data(), odds_.size());
  value_ = energy.quadratic.constant + state.dot(energy.quadratic.field + local_field_) / 2 +
           terms.sum();
}

double GibbsChain::flip_gain(Index unit) const {
  constexpr double kLargestProduct = 1e100;
  const bool is_on = state_[unit] != 0;
  double gain = is_on ? -local_field_[unit] : local_field_[unit];
  if (energy_.links[unit].empty()) return gain;
  double before = 1;
  double after = 1;
  for (const HiddenEnergy::Link& link : energy_.links[unit]) {
    const double odds = odds_[link.feature];
    before *= 1 + odds;
    after *= 1 + odds * link.odds_factor[is_on ? 1 : 0];
    if (before + after > kLargestProduct) {
      gain += std::log(after / before);
      before = after = 1;
    }
  }
  return gain + std::log(after / before);
}

void GibbsChain::flip(Index unit, double gain) {
  const bool was_on = state_[unit] != 0;
  state_[unit] = was_on ? 0 : 1;
  units_on_ += was_on ? -1 : 1;
  value_ += gain;
  local_field_ += (was_on ? -1.0 : 1.0) * energy_.quadratic.coupling.col(unit);
  for (const HiddenEnergy::Link& link : energy_.links[unit]) {
    odds_[link.feature] *= link.odds_factor[was_on ? 1 : 0];
  }
}

void GibbsChain::sweep(double beta, const Vector& base, const Indices& free, Random& random) {
  for (const Index unit : free) {
    const Index step = state_[unit] != 0 ? -1 : 1;
    if (!hidden_.allows(units_on_ + step)) continue;
    const double gain = flip_gain(unit);
    if (accepts(beta * gain + (1 - beta) * static_cast<double>(step) * base[unit], random)) {
      flip(unit, gain);
    }
  }
  if (hidden_.is_limited()) propose_swaps(beta, base, free, random);
}

// Lifts a unit that is on and lets it hop between the free places, each hop a Barker move.
void GibbsChain::propose_swaps(double beta, const Vector& base, const Indices& free,
                               Random& random) {
  Indices on;
  Indices off;
  for (const Index unit : free) (state_[unit] != 0 ? on : off).push_back(unit);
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

void sweep_states(const HiddenEnergy& energy, const HiddenLayer& hidden, int sweeps,
                  const Random& random, Workers& workers, Matrix& states) {
  const Vector no_base = Vector::Zero(hidden.units);
  const Indices all_units = first_indices(hidden.units);
  workers.for_ranges(states.cols(), 16, [&](Range part) {
    for (Index at = part.begin; at < part.end(); ++at) {
      Random stream = random.stream(at);
      GibbsChain chain(energy, hidden, states.col(at));
      for (int sweep = 0; sweep < sweeps; ++sweep) chain.sweep(1, no_base, all_units, stream);
      states.col(at) = chain.state();
    }
  });
}

Matrix states_near_activations(const HiddenLayer& hidden, const Matrix& activations,
                               const Vector& share, Index count, const Random& random,
                               Workers& workers) {
  Eigen::ArrayXXd on(hidden.units, count);
  Index sample = 0;
  double covered = share[0];
  for (Index at = 0; at < count; ++at) {
    const double position = (static_cast<double>(at) + 0.5) / static_cast<double>(count);
    while (covered < position && sample + 1 < share.size()) covered += share[++sample];
    on.col(at) = activations.col(sample).array().max(1e-4).min(1 - 1e-4);
  }
  return hidden.sample((on / (1 - on)).log(), random, workers);
}

}  // namespace rbmnet
