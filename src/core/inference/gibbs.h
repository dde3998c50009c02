// Markov chains over the hidden states alone, with the visible layer summed out. Chains that
// pass through thousands of visible features hardly move; these do.
#ifndef RBMNET_CORE_INFERENCE_GIBBS_H
#define RBMNET_CORE_INFERENCE_GIBBS_H

#include "core/support/random.h"
#include "core/visible/layer.h"

namespace rbmnet {

// log p(h) + log Z: a quadratic, plus a softplus for each binomial feature that has weights.
struct HiddenEnergy {
  struct Link {
    Index feature;  // among those that have weights
    double weight;
    double odds_factor[2];  // when the unit turns on, and when it turns off
  };

  // `quadratic` holds everything but the machine's binomial features.
  HiddenEnergy(const Machine& machine, Quadratic quadratic);
  HiddenEnergy(const Machine& machine, Workers& workers);

  // The operations of one sweep, roughly.
  double sweep_cost() const;

  Quadratic quadratic;
  Vector binomial_bias;
  std::vector<std::vector<Link>> links;  // for each unit
};

class GibbsChain {
 public:
  GibbsChain(const HiddenEnergy& energy, const HiddenLayer& hidden, const Vector& state);

  const Vector& state() const { return state_; }
  double energy() const { return value_; }

  // Keeps exp(beta * energy + (1 - beta) * base'h) invariant, and visits only the `free` units.
  // Under a cardinality limit it also proposes swaps, since single flips can be stuck.
  void sweep(double beta, const Vector& base, const Indices& free, Random& random);

 private:
  double flip_gain(Index unit) const;
  void flip(Index unit, double gain);
  void propose_swaps(double beta, const Vector& base, const Indices& free, Random& random);

  const HiddenEnergy& energy_;
  HiddenLayer hidden_;
  Vector state_;
  Vector local_field_;
  Vector odds_;
  Index units_on_;
  double value_;
};

// `count` states drawn from the activations, for each sample in proportion to its share.
Matrix states_near_activations(const HiddenLayer& hidden, const Matrix& activations,
                               const Vector& share, Index count, const Random& random,
                               Workers& workers);

// Moves each column of `states` by sweeps that keep p(h) invariant.
void sweep_states(const HiddenEnergy& energy, const HiddenLayer& hidden, int sweeps,
                  const Random& random, Workers& workers, Matrix& states);

}  // namespace rbmnet

#endif
