// The hidden biases that are best for the other parameters.
#ifndef RBMNET_CORE_SOLVERS_ML_BALANCE_H
#define RBMNET_CORE_SOLVERS_ML_BALANCE_H

#include "core/model/problem.h"

namespace rbmnet {

// The KL term makes a narrow, winding valley of the objective. Solving for the biases at every
// step keeps a descent on its floor. This is their change, from the hidden inputs of complete
// samples and the states' energies at each node of the offsets.
Vector balancing_shift(const Problem& problem, const Matrix& inputs, const StateGrid& states,
                       const std::vector<Matrix>& energies, Workers& workers);

}  // namespace rbmnet

#endif
