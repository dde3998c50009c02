// Proximal Newton steps on the M-step of EM, for features that are not all Gaussian.
//
// On mutations, a step that gains one nat can raise the log probability of a heavily mutated state
// by tens, which keeps quasi-Newton steps short. So log Z is not expanded to second order here.
// With d_i the change in feature i's parameters, and t = sum_i A_i d_i the change in the
// coefficients of the EnergyTerms, a step solves
//
//   minimise  sum_i [g_i'd_i + d_i'H_i d_i / 2 + penalty_i] + Psi(t),
//   Psi(t) = log E[exp(t'T(h))] - t'E[T(h)],
//
// where g is the gradient, H_i the feature's own Hessian given h, and T(h) the terms. With dual
// variables y for the definition of t, the features separate. Two updates alternate:
//
//   FeatureModels    d_i(y) = argmin (g_i + A_i'y)'d + d'H_i d / 2 + penalty_i,   a small lasso
//   PartitionModel   y <- the solution of y = grad Psi(t(y)), with t(y) taken to be linear.
//
// The slope of t(y) is minus sum_i A_i H_i^-1 A_i', the inverse Hessian in the terms.
#ifndef RBMNET_CORE_SOLVERS_NEWTON_NEWTON_H
#define RBMNET_CORE_SOLVERS_NEWTON_NEWTON_H

#include "core/solvers/stage.h"

namespace rbmnet {

// It needs a few binary units with no KL term, and pays only if some features are not Gaussian.
bool suits_newton(const Problem& problem);

// The steps have converged when one is as short, and gains as little, as stalled_gain() allows.
// They also end, and are not final, where they gain much less than they promise or EM has become
// slow.
Minimum newton_stage(const Task& task, Memory& memory, Model& model);

}  // namespace rbmnet

#endif
