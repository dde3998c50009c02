// Sums over a grid of hidden states for binomial features.
#ifndef RBMNET_CORE_KERNELS_ODDS_H
#define RBMNET_CORE_KERNELS_ODDS_H

#include "core/kernels/isa.h"

namespace rbmnet {

// Feature f has odds low(r, f) * high(c, f) in state (r, c). `rows` is a multiple of four.
struct FactoredOdds {
  const double* low;
  Index rows;
  const double* high;
  Index columns;
  Index features;
};

// Sets each pattern's entry to `first` times the factors of the units that it has on.
void multiply_out(double first, const double* factors, Index patterns, double* products);

// Multiplies each state's entry by 1 + odds, for every feature.
void multiply_by_one_plus_odds(const FactoredOdds& odds, double* product);

// For each feature, the row sums and the column sums of state_weights * odds / (1 + odds).
void sum_probabilities(const FactoredOdds& odds, const double* state_weights, double* by_row,
                       double* by_column);

}  // namespace rbmnet

#endif
