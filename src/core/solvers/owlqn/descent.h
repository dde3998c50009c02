// Orthant-wise limited-memory quasi-Newton descent (OWL-QN) on the whole objective,
//
//   F(x) = f(x) + sum_k l1_k |x_k|,   within the limits,
//
// where f includes the ridge. A step is x <- P(x - t B g). Here g is the subgradient of F of least
// size, B is the L-BFGS estimate of the inverse Hessian, and t comes from a line search. P stops
// each variable at zero and at its limits.
//
// The variables x are those of a Reparametrisation, each scaled to a curvature near one, and B
// starts from a Preconditioner. Both depend on the model, so the descent restarts now and then.
#ifndef RBMNET_CORE_SOLVERS_OWLQN_DESCENT_H
#define RBMNET_CORE_SOLVERS_OWLQN_DESCENT_H

#include "core/solvers/stage.h"

namespace rbmnet {

// It has converged when every entry of g is within `threshold`, or when F has stalled and g is
// nearly as small.
Descent descend(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
                double threshold, Index most_steps, Model& model);

// descend() over all states. It is always final.
Minimum owlqn_stage(const Task& task, Memory& memory, Model& model);

// The objective has stalled when steps gain less than this.
double stalled_gain(double variables, double threshold);

}  // namespace rbmnet

#endif
