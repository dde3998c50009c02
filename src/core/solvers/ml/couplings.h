// The stiffest directions of the likelihood: those in which the weights change the coupling of a
// pair of units. Their curvature has low rank, so it can be inverted by Woodbury's identity.
#ifndef RBMNET_CORE_SOLVERS_ML_COUPLINGS_H
#define RBMNET_CORE_SOLVERS_ML_COUPLINGS_H

#include "core/support/parallel.h"
#include "core/support/states.h"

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
  CouplingCurvature(std::vector<CouplingReach> units, const HiddenMoments& moments,
                    Index binary_units);

  // Multiplies each column by the inverse of (identity + this curvature), among the variables for
  // which `free` is one. The columns must be zero elsewhere.
  void divide(const Eigen::VectorXf& free, Eigen::MatrixXf& columns, Workers& workers);

 private:
  void count_free(Index unit, const Eigen::VectorXf& free);

  std::vector<CouplingReach> units_;
  // For each unit: which of its variables were free at the last call, and their reaches' products.
  std::vector<Vector> was_free_;
  std::vector<Matrix> overlaps_;
  Vector pair_variance_;  // of each coupling's estimate from one sample
};

}  // namespace rbmnet

#endif
