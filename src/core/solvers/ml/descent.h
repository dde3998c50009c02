// Quasi-Newton descent on the exact objective, until the optimality conditions hold.
#ifndef RBMNET_CORE_SOLVERS_ML_DESCENT_H
#define RBMNET_CORE_SOLVERS_ML_DESCENT_H

#include "core/solvers/descent.h"

namespace rbmnet {

// Converged means that the residual slopes, each divided by the square root of its curvature, are
// within `threshold`.
Descent descend(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
                double threshold, Index most_steps, Model& model);

// Steps that gain less than this have stalled.
double stalled_gain(double variables, double threshold);

}  // namespace rbmnet

#endif
