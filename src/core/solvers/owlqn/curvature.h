// Cheap estimates of the objective's curvature in each feature's parameters.
#ifndef RBMNET_CORE_SOLVERS_OWLQN_CURVATURE_H
#define RBMNET_CORE_SOLVERS_OWLQN_CURVATURE_H

#include "core/objective/objective.h"

namespace rbmnet {

// As in a regression, a weight is nearly independent of the feature's bias once its unit is
// centred. The center is the unit's mean, weighted by the feature's variance when the unit is on
// and off.
struct Curvature {
  Curvature(const Objective& objective, const Model& model, const Statistics& observed,
            const Statistics& expected, const HiddenMoments& moments);

  Vector unit_variance;  // of each hidden unit, kept away from zero
  Matrix weights;        // the curvature in each centred weight
  Matrix centers;
  Vector input;     // the curvature in a constant added to each feature's input
  Matrix loadings;  // the regression of each feature on the units, under the model
};

}  // namespace rbmnet

#endif
