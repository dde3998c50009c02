// EM whose M-step is solved by ADMM, for Gaussian features.
//
// The E-step gives the units' mean m, and each feature's variance s_i and covariances r_i with the
// units. In terms of the loadings u_i = sigma_i^2 w_i, and with the biases at their best, the
// M-step is
//
//   minimise    sum_i f_i(u_i, sigma_i) + Phi(J)
//   subject to  J = G,   where G is sum_i u_i u_i' / sigma_i^2 with a zero diagonal,
//
//   f_i = (s_i - 2 r_i'u_i + sum_j m_j (1 - m_j) u_ij^2) / (2 sigma_i^2) + log sigma_i + penalty,
//   Phi(J) = min_a log sum_h exp(a'(h - m) + (h - m)'J (h - m) / 2).
//
// Phi is the log normaliser of an Ising model with mean m. G is a sum over thousands of features,
// yet a change of one in any entry reshapes p(h), so the problem without J is very ill-conditioned.
// With a dual variable S, whose diagonal is m (1 - m), the augmented Lagrangian is
//
//   sum_i f_i + Phi(J) + sum_{j<k} [S_jk (G - J)_jk + (G - J)_jk^2 / (2 K_jk)].
//
// One iteration makes three updates:
//
//   lasso step  u_i, sigma_i <- argmin (s_i - 2 r_i'u + u'S u) / (2 sigma^2) + log sigma + penalty
//   Ising step  J <- argmin Phi(J) + sum_{j<k} [-S_jk J_jk + (J - G)_jk^2 / (2 K_jk)]
//   dual step   S <- S - (J - G) / K
//
// The lasso step leaves out the augmentation, so the features separate. This form of ADMM is known
// as the alternating minimisation algorithm. J - G is the primal residual. 1 / K is ADMM's penalty
// rho, with a value for each pair: K estimates -dG/dS, which makes the dual step Newton's. At a
// solution S is the covariance of h under the model.
//
// The M-step is not solved to the end: a round is one E-step and a few iterations.
#ifndef RBMNET_CORE_SOLVERS_ADMM_ADMM_H
#define RBMNET_CORE_SOLVERS_ADMM_ADMM_H

#include "core/solvers/stage.h"

namespace rbmnet::admm {

struct Result {
  Outcome outcome;
  Matrix activations;
  double residual_cost;  // in nats: about what the objective would gain if J were G
  Matrix inputs;         // c + W v under the final model, if an E-step has found them
};

// Without the task's states, the Ising step is a mean-field approximation. It updates the memory's
// dual variables.
// `damping` divides the dual steps, and each E-step but the first.
Result run(const Task& task, Index most_rounds, Memory& memory, Model& model, double damping = 1);

}  // namespace rbmnet::admm

#endif
