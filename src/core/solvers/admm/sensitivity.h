// K, an estimate of -dG/dS: how fast the couplings that the weights induce fall as the covariance
// of h grows. Its inverse is the metric of ADMM's penalty.
//
// A feature's loadings are u = S^-1 (r - l1 sign(u)) over the units on which it has weights. So a
// change dS moves them by -S^-1 dS u, and G = sum_i u_i u_i' / sigma_i^2 follows.
#ifndef RBMNET_CORE_SOLVERS_ADMM_SENSITIVITY_H
#define RBMNET_CORE_SOLVERS_ADMM_SENSITIVITY_H

#include "core/support/tables.h"

namespace rbmnet::admm {

// A linear map between symmetric matrices, whose diagonals count for nothing.
class Sensitivity {
 public:
  Sensitivity() = default;
  // From a LassoReport's overlaps, and the covariance and proximal weight of that step.
  Sensitivity(const Matrix& overlaps, const Matrix& covariance, double proximal);

  // K_jk: each coupling's response to the covariance of its own pair. The Ising step uses no more.
  const Matrix& own() const { return own_; }
  Matrix operator()(const Matrix& change) const;
  Matrix solve(const Matrix& couplings) const;

  // For the same units divided by their sds, of which `scale` has the products.
  Sensitivity scaled(const Matrix& scale) const;
  // Of the first units, with `added` more for each pair.
  Sensitivity head(const Matrix& added) const;
  // Lets each K_jk fall only slowly from the last round's. K counts the weights that are not zero,
  // and those that have just left may return at once, which would make the dual step oscillate.
  void limit_fall(const Sensitivity& last);

 private:
  Matrix own_;
  Matrix roots_;        // of the part of own_ that goes through the weights of the column's unit
  Matrix correlation_;  // S^-1 scaled to a unit diagonal, which is then left out
};

}  // namespace rbmnet::admm

#endif
