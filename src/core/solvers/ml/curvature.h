// Cheap estimates of the objective's curvature in each feature's parameters.
#ifndef RBMNET_CORE_SOLVERS_ML_CURVATURE_H
#define RBMNET_CORE_SOLVERS_ML_CURVATURE_H

#include "core/objective/objective.h"

namespace rbmnet {

// A weight is measured from its pivot: the level of its unit at which the feature's input is held
// when the weight moves. That makes it nearly independent of the feature's bias.
struct Curvature {
  Curvature(const Objective& objective, const Model& model, const Statistics& seen,
            const Statistics& expected, const HiddenMoments& moments);

  Vector unit_variance;  // of each hidden unit, kept away from zero
  Matrix weights;
  Matrix pivots;
  Vector input;     // in a constant added to each feature's input
  Matrix loadings;  // the regression of each feature on the units, under the model
};

}  // namespace rbmnet

#endif
