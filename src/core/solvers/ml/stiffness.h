// How fast the weights' couplings fall as the covariance of h grows.
#ifndef RBMNET_CORE_SOLVERS_ML_STIFFNESS_H
#define RBMNET_CORE_SOLVERS_ML_STIFFNESS_H

#include "core/support/linalg.h"

namespace rbmnet {

// A linear map between symmetric matrices, whose diagonals count for nothing.
class Stiffness {
 public:
  Stiffness() = default;
  // From that of a StepReport, and the covariance and anchoring that the step assumed.
  Stiffness(const Matrix& reported, const Matrix& covariance, double anchoring);

  // Each coupling's response to the covariance of its own pair.
  const Matrix& own() const { return own_; }
  Matrix operator()(const Matrix& change) const;
  Matrix solve(const Matrix& couplings) const;

  // For the same units divided by their sds, of which `scale` has the products.
  Stiffness scaled(const Matrix& scale) const;
  // Of the first units, with more for each pair.
  Stiffness head(const Matrix& added) const;
  // Correlated features enter and leave together, and those that have left may soon be back.
  void remember(const Stiffness& last);

 private:
  Matrix own_;
  Matrix roots_;      // of the part of own_ that goes through the weights of the column's unit
  Matrix crosstalk_;  // how far the weights of one unit follow a pull on another's
};

}  // namespace rbmnet

#endif
