// The stiffest directions of the likelihood: those in which the weights change the coupling of a
// pair of units. Their curvature has low rank, so it can be inverted by Woodbury's identity.
#ifndef RBMNET_CORE_ML_COUPLINGS_H
#define RBMNET_CORE_ML_COUPLINGS_H

#include "core/states.h"

namespace rbmnet {

// For the weights of one unit: their places among the variables, and in each column how far that
// variable moves the unit's coupling with every other.
struct CouplingReach {
  Indices variables;
  Matrix reach;
};

class CouplingCurvature {
 public:
  CouplingCurvature() = default;
  CouplingCurvature(std::vector<CouplingReach> units, const HiddenMoments& moments);

  // Multiplies each column by the inverse of (identity + this curvature), among the variables for
  // which `free` is one. The columns must be zero elsewhere.
  void divide(const Eigen::VectorXf& free, Eigen::MatrixXf& columns) const;

 private:
  std::vector<CouplingReach> units_;
  Vector pair_variance_;  // of each coupling's estimate from one sample
};

}  // namespace rbmnet

#endif
