// The E-step under a sparsity target, by the method of multipliers.
//
// With saturated units, the gradient of the KL term rests on the few samples at a unit's threshold,
// and a step along it overshoots. So the posterior gets a shift d of its own in each unit's input,
// and the constraint d = 0 gets a multiplier y. With q(d) the unit's mean activity,
//
//   d <- argmin  weight * KL(target || q(d)) - y d + d^2 / (2 kappa),
//   y <- y - rate * d / kappa.
//
// At a solution y is the KL term's derivative in the unit's bias, and so the data's mean activity
// less the model's. The M-step feels it as the true gradient would have it: y is taken from the
// activations of the samples near the threshold. The true weights for that, sigmoid'(a_n), would
// jump from sample to sample, so they and dq/dd come from a wider logistic kernel.
#ifndef RBMNET_CORE_SOLVERS_ADMM_ACTIVITY_STEP_H
#define RBMNET_CORE_SOLVERS_ADMM_ACTIVITY_STEP_H

#include "core/objective/objective.h"

namespace rbmnet::admm {

class ActivityStep {
 public:
  // `inputs` are c + W v over the observed cells. Finds d, for the given y.
  ActivityStep(const Objective& objective, const Model& model, const Matrix& inputs,
               const Vector& multipliers);

  // d, for the binary units.
  const Vector& shift() const { return shift_; }
  // Updates y, and takes it from the activations that the shifted inputs gave.
  void apply(Vector& multipliers, Matrix& activations) const;

 private:
  Matrix means_at(const Vector& shift, double width) const;
  Vector density_at(const Vector& shift) const;

  const Problem& problem_;
  const HiddenLayer& hidden_;
  Workers& workers_;
  Matrix links_;
  double bandwidth_;
  Vector kappa_;
  Vector shift_;
};

}  // namespace rbmnet::admm

#endif
