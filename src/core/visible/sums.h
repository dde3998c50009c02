// The visible layer, summed out: what its features add to log p(h), and their expectations.
// For Gaussian features two moments of h are enough; the others are summed state by state.
// Those have weights only from the units of the states, which come first.
#ifndef RBMNET_CORE_VISIBLE_SUMS_H
#define RBMNET_CORE_VISIBLE_SUMS_H

#include "core/visible/layer.h"

namespace rbmnet {

// Weighted sums of the sufficient statistics. For a Gaussian feature, `v` and `vv` are those of the
// value less its offset.
struct Statistics {
  Statistics() = default;
  Statistics(Index units, Index features);
  Statistics& operator+=(const Statistics& other);

  Matrix vh;
  Vector v;
  Vector vv;
  Vector h;
};

// The sum of the log of each feature's integral, A_i(w_i'h).
Quadratic gaussian_energy(const Machine& machine, const Indices& features, Workers& workers);
// The same sum for the other features, in every state: one table for each offset or stratum.
std::vector<Matrix> non_gaussian_energies(const Machines& machines, const Indices& features,
                                          const StateGrid& states, Workers& workers);
inline Matrix non_gaussian_energy(const Machine& machine, const Indices& features,
                                  const StateGrid& states, Workers& workers) {
  return std::move(non_gaussian_energies({machine}, features, states, workers)[0]);
}

// These add the features' expected statistics, and leave `total.h`.
void add_gaussian_statistics(const Machine& machine, const Indices& features,
                             const HiddenMoments& moments, Statistics& total, Workers& workers);
void add_non_gaussian_statistics(const Machines& machines, const Indices& features,
                                 const StateGrid& states, const std::vector<Matrix>& state_weights,
                                 Statistics& total, Workers& workers);

// What the visible layer adds to each unit's log odds, with the other units held at `activity`.
Vector visible_field(const Machine& machine, const Vector& activity);

}  // namespace rbmnet

#endif
