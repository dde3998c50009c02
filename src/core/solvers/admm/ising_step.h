// The Ising step. It finds the fields a and couplings J of p(h) for which
//
//   E[h] = m   and   Cov(h)_jk = S_jk - (J - G)_jk / K_jk,
//
// the conditions for the minimum of the augmented Lagrangian over a and J.
#ifndef RBMNET_CORE_SOLVERS_ADMM_ISING_STEP_H
#define RBMNET_CORE_SOLVERS_ADMM_ISING_STEP_H

#include "core/support/states.h"

namespace rbmnet::admm {

struct IsingTarget {
  const Vector& mean;         // m
  const Matrix& covariance;   // S
  const Matrix& sensitivity;  // K
  const Matrix& induced;      // G
};

// By Newton's method from `start`, with sums over all states.
Quadratic exact_ising(const StateGrid& states, const IsingTarget& target, Quadratic start);

// From each pair's moments, with no sum over states. The caller adds the field that would give
// uncoupled units the mean.
Quadratic mean_field_ising(const IsingTarget& target);

// field'(h - center) + (h - center)'coupling (h - center) / 2.
Quadratic centered_quadratic(const Vector& field, const Matrix& coupling, const Vector& center);

inline Matrix off_diagonal(Matrix matrix) {
  matrix.diagonal().setZero();
  return matrix;
}

}  // namespace rbmnet::admm

#endif
