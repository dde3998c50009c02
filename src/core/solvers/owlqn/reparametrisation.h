// Centred and scaled variables around one model, the origin.
//
// In the natural parameters, a change in w_ij also moves the mean of feature i and the log odds of
// unit j, and the curvature reaches the thousands. Here a change d in w_ij comes with
//
//   b_i <- b_i - sigma_i^2 * center_ij * d,   c_j <- c_j - field_ij * d,
//
// which leaves both nearly as they were. The visible biases and the variances are compensated in
// the same way. Each variable is then multiplied by the square root of its curvature.
#ifndef RBMNET_CORE_SOLVERS_OWLQN_REPARAMETRISATION_H
#define RBMNET_CORE_SOLVERS_OWLQN_REPARAMETRISATION_H

#include "core/solvers/owlqn/curvature.h"
#include "core/solvers/owlqn/preconditioner.h"
#include "core/solvers/terms.h"
#include "core/support/quasi_newton.h"

namespace rbmnet {

// The order is: the weights that may move, the features' mean inputs, the Gaussian features' log
// variances, and the units' log odds. All but the weights are changes from the origin.
class Reparametrisation {
 public:
  Reparametrisation(const Objective& objective, const ElasticNet& penalty, const Model& origin,
                    const Evaluation& at_origin);

  // The L1 terms and limits of the variables.
  Composite bounds() const;
  // There is none for more than kMostCoupledUnits.
  std::optional<Preconditioner> preconditioner(const StateGrid& states,
                                               const ModelSide& at_origin) const;

  Vector origin_position() const;
  Model model_at(const Vector& position) const;
  // The gradient in these variables, by the chain rule through model_at(), with the ridge added.
  // Returns the smooth part of the objective.
  double pull_back(const Model& model, const Evaluation& evaluation, Vector& gradient) const;

 private:
  struct Weight {
    Index unit;
    Index feature;
    double center;  // see Curvature
    double field;   // the derivative of its unit's log odds in it
  };

  Index inputs_begin() const { return length(weights_); }
  Index variances_begin() const { return inputs_begin() + origin_.features(); }
  Index units_begin() const { return variances_begin() + length(gaussian_); }

  JacobianBlock weight_block(Index unit, Indices variables, bool is_rare, const EnergyTerms& terms,
                             const Matrix& slopes) const;
  JacobianBlock bias_block(const Indices& rare, const EnergyTerms& terms,
                           const Matrix& slopes) const;
  JacobianBlock variance_block(const EnergyTerms& terms) const;
  void choose_weights(const Curvature& curvature, const Evaluation& at_origin);

  const Objective& objective_;
  const ElasticNet& penalty_;
  const Model origin_;
  const Indices& gaussian_;
  Vector activity_;
  Vector midway_;  // 1/2 - activity: the share of sum_i sigma_i^2 w_ij^2 in a unit's log odds
  Matrix loadings_;
  std::vector<Weight> weights_;
  Vector scale_;
};

}  // namespace rbmnet

#endif
