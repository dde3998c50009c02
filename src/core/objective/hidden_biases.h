// The hidden biases that minimise the objective, for given values of the other parameters.
//
// A heavy KL term confines the parameters to a narrow, curved valley in which each unit keeps its
// activity. A descent that solves for the biases at every step (variable projection) stays in it.
#ifndef RBMNET_CORE_OBJECTIVE_HIDDEN_BIASES_H
#define RBMNET_CORE_OBJECTIVE_HIDDEN_BIASES_H

#include "core/model/problem.h"

namespace rbmnet {

// The change in the biases, by Newton's method. `inputs` are c + W v for complete samples, and
// `energies` those of the states at each node of the offsets.
Vector best_bias_shift(const Problem& problem, const Matrix& inputs, const StateGrid& states,
                       const std::vector<Matrix>& energies, Workers& workers);

}  // namespace rbmnet

#endif
