// The Ising step and the dual step for the pairs of units that include a linear one.
//
// Linear units are Gaussian given the binary ones, so the couplings of such a pair are J = -S^-1,
// and the two steps are one: over those entries of S,
//
//   S <- argmin  -log det S + sum_jk [K_jk (S - old S)_jk^2 / 2 - G_jk S_jk].
//
// The log determinant is a barrier that keeps S positive definite, and a trust region keeps it
// above a share of the old S. Without linear units this class passes everything through.
#ifndef RBMNET_CORE_SOLVERS_ADMM_LINEAR_UNITS_H
#define RBMNET_CORE_SOLVERS_ADMM_LINEAR_UNITS_H

#include "core/model/model.h"
#include "core/solvers/admm/sensitivity.h"
#include "core/support/states.h"

namespace rbmnet::admm {

// Its matrices have a row and a column for every unit.
class LinearUnits {
 public:
  LinearUnits(const Matrix& excess_correlation, Index linear);

  // m, S and DualVariable's excess over all units, given the binary units' block.
  const Vector& mean() const { return mean_; }
  Matrix covariance(const Matrix& of_binary) const;
  Matrix excess_correlation(const Matrix& of_binary) const;

  // Takes the data's correlations from new activations, and keeps the excess.
  void follow(const Matrix& activations, const Vector& share, const Vector& binary_mean);
  void set_induced(const Quadratic& induced) { induced_ = induced; }
  // Takes K over all units. Returns that of the binary pairs, to which the linear units add.
  Sensitivity take_sensitivity(const Sensitivity& sensitivity);
  // By a few Newton steps, given the binary units' S.
  void step(const Matrix& binary_covariance);

  // What the features add to log p(h) of the binary units, once the linear ones are integrated out.
  Quadratic binary_energy() const { return remaining_energy().head(binary_); }
  // As DualVariable::cost_of(), for its own pairs.
  double residual_cost() const;
  // Sets the linear units' biases and precisions.
  void write(Model& model) const;

 private:
  Matrix with_binary(Matrix whole, const Matrix& of_binary) const;
  // Keeps the entries of the pairs that have a linear unit.
  Matrix own_pairs(Matrix matrix) const;
  Quadratic remaining_energy() const;
  Matrix newton_direction(const Matrix& gradient, const Matrix& precision) const;

  Index linear_;
  Index binary_;
  Vector mean_;
  Matrix scale_;  // the products of the units' sds
  // The next four are for units scaled to variance one. The first two are zero but for its pairs.
  Matrix correlation_;
  Matrix data_correlation_;
  Sensitivity sensitivity_;
  // Minus twice the log density of the linear units given the binary ones, as a quadratic form.
  Matrix conditional_;
  Quadratic induced_;
};

}  // namespace rbmnet::admm

#endif
