// Centred and scaled variables around one model. In the natural ones, a weight drags the biases of
// both layers with it, and the curvature reaches the thousands. Here a change of one variable
// leaves the mean input of every feature and the log odds of every unit nearly as they were.
#ifndef RBMNET_CORE_SOLVERS_ML_CENTERING_H
#define RBMNET_CORE_SOLVERS_ML_CENTERING_H

#include "core/solvers/ml/couplings.h"
#include "core/solvers/ml/curvature.h"
#include "core/solvers/ml/terms.h"
#include "core/support/quasi_newton.h"

namespace rbmnet {

// The order is: the weights that may move, the features' mean inputs, the Gaussian features' log
// variances, and the units' log odds. All but the weights are changes from the origin.
class Centering {
 public:
  Centering(const Objective& objective, const ElasticNet& penalty, const Model& origin,
            const Evaluation& at_origin);

  // The L1 terms and limits of the variables.
  Composite bounds() const;
  // None for more than kMostCoupledUnits.
  std::optional<CouplingCurvature> coupling_curvature(const StateGrid& states,
                                                      const ModelSide& at_origin) const;

  Vector origin_position() const;
  Model model_at(const Vector& position) const;
  // The transpose of model_at(), with the L2 term added. Returns the smooth part of the objective.
  double pull_back(const Model& model, const Evaluation& evaluation, Vector& gradient) const;

 private:
  struct Weight {
    Index unit;
    Index feature;
    double pivot;
    double drag;  // on its unit's log odds
  };

  Index inputs_begin() const { return length(weights_); }
  Index variances_begin() const { return inputs_begin() + origin_.features(); }
  Index units_begin() const { return variances_begin() + length(gaussian_); }

  CouplingReach weight_reach(Index unit, Indices variables, bool is_rare, const EnergyTerms& terms,
                             const Matrix& slopes) const;
  CouplingReach bias_reach(const Indices& rare, const EnergyTerms& terms,
                           const Matrix& slopes) const;
  CouplingReach variance_reach(const EnergyTerms& terms) const;
  void choose_weights(const Curvature& curvature, const Evaluation& at_origin);

  const Objective& objective_;
  const ElasticNet& penalty_;
  const Model origin_;
  const Indices& gaussian_;
  Vector activity_;
  Vector midway_;  // how much of a unit's strength reaches its log odds
  Matrix loadings_;
  std::vector<Weight> weights_;
  Vector scale_;
};

}  // namespace rbmnet

#endif
