// Markov chains over the hidden states alone, with the visible layer summed out. Chains that
// pass through thousands of visible features hardly move; these do.
#ifndef RBMNET_CORE_INFERENCE_GIBBS_H
#define RBMNET_CORE_INFERENCE_GIBBS_H

#include "core/model/marginal.h"

namespace rbmnet {

// A marginal's energy, arranged by unit so that one unit is cheap to flip.
struct LocalEnergy {
  // The features of one family to which a unit has weights, among those that are not Gaussian.
  struct Links {
    const Family* family;
    std::vector<int> features;  // positions in `bias`
    std::vector<float> weights;
  };

  explicit LocalEnergy(const Marginal& marginal);
  // The operations of one sweep, roughly.
  double sweep_cost() const;

  const HiddenLayer& hidden;
  const VisibleLayer& visible;
  Quadratic quadratic;
  Indices linked;  // the features that some unit has a link to
  Vector bias;
  std::vector<std::vector<Links>> links;  // for each unit
};

class GibbsChain {
 public:
  GibbsChain(const LocalEnergy& energy, const Vector& state);

  const Vector& state() const { return state_; }
  double energy() const { return value_; }

  // Keeps exp(beta * energy + (1 - beta) * base'h) invariant. Under a cardinality limit it also
  // proposes swaps, since single flips can be stuck.
  void sweep(double beta, const Vector& base, Random& random);
  // Takes flips and swaps that raise the energy, until none does.
  void climb();

 private:
  double flip_gain(Index unit);
  // `gain` is from the last flip_gain() of the unit.
  void flip(Index unit, double gain);
  void propose_swaps(double beta, const Vector& base, Random& random);
  bool climb_by_swap(Index unit);

  const LocalEnergy& energy_;
  Vector state_;
  Vector local_field_;
  // Of the linked features: as they are, and as the last flip_gain() would leave its own.
  Eigen::VectorXf thetas_;
  Eigen::VectorXf cumulants_;
  std::vector<float> trial_;
  Index tried_ = -1;
  Index units_on_;
  double value_;
};

// The local maxima of the energy that ascent reaches from the columns of `starts`, and from states
// far from any data: all units on, all off, and some at random. A sum over states that misses such
// a mode can be wrong by thousands of nats.
Matrix find_modes(const LocalEnergy& energy, const Matrix& starts, Random random, Workers& workers);

// The distinct columns of a matrix of zeros and ones, in order of first appearance.
Indices distinct_states(const Matrix& states);

}  // namespace rbmnet

#endif
