// The update of the hidden biases under a sparsity target.
//
// With saturated units, the gradient of the KL term rests on the few samples at a unit's threshold,
// and a step along it overshoots. So before each E-step the objective is minimised directly over
// each unit's bias. With inputs a_n and a mean m under the model, the shift d minimises
//
//   weight * KL(target || q(d)) + log(1 - m + m e^d) - sum_n share_n log(1 + e^(a_n + d)),
//
// where q(d) = sum_n share_n sigmoid(a_n + d). The M-step then fits the weights to the shifted
// posterior, so they feel the KL term only through which samples are on.
#ifndef RBMNET_CORE_SOLVERS_ADMM_ACTIVITY_STEP_H
#define RBMNET_CORE_SOLVERS_ADMM_ACTIVITY_STEP_H

#include "core/objective/objective.h"

namespace rbmnet::admm {

// For the binary units. `inputs` are c + W v over the observed cells.
Vector activity_shift(const Objective& objective, const Model& model, const Matrix& inputs,
                      const Vector& model_mean);

}  // namespace rbmnet::admm

#endif
