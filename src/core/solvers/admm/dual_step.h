// The dual variable S of the binary units, and its step S <- S - K^-1 (J - G).
#ifndef RBMNET_CORE_SOLVERS_ADMM_DUAL_STEP_H
#define RBMNET_CORE_SOLVERS_ADMM_DUAL_STEP_H

#include "core/solvers/admm/sensitivity.h"

namespace rbmnet::admm {

// S is the covariance of h under the model, so it is close to that in the data. It is held as the
// data's correlations plus an excess, which changes little between E-steps and between lambdas.
class DualVariable {
 public:
  // The eigenvalues of its correlations are kept above -deficit.
  DualVariable(Matrix excess_correlation, double deficit);

  const Matrix& covariance() const { return covariance_; }
  Matrix excess_correlation() const;
  // Takes the data's part from new activations, whose mean is given, and keeps the excess.
  void follow(const Matrix& activations, const Vector& share, const Vector& mean);

  const Sensitivity& sensitivity() const { return sensitivity_; }
  void set_sensitivity(Sensitivity fresh);

  // Returns the part of the primal residual that the bound on S left unanswered.
  Matrix step(const Matrix& residual);
  // Half the variance of the error that a residual makes in log p(h), were the units independent.
  // That is about its cost in nats.
  double cost_of(const Matrix& residual) const;

 private:
  double deficit_;
  Matrix covariance_;
  Matrix data_correlation_;
  Sensitivity sensitivity_;
};

// The multiple of its diagonal that makes a covariance positive definite with room to spare. It is
// zero if no eigenvalue of the correlations is below `margin`.
constexpr double kDefiniteMargin = 0.02;
double proximal_weight(const Matrix& covariance, double margin = kDefiniteMargin);

}  // namespace rbmnet::admm

#endif
