// The linear units' share of the hidden half of the splitting. They are Gaussian given the binary
// units, so the couplings of every pair that has one are minus the inverse covariance of h. Without
// linear units, it passes everything through.
#ifndef RBMNET_CORE_SOLVERS_ML_LINEAR_HALF_H
#define RBMNET_CORE_SOLVERS_ML_LINEAR_HALF_H

#include "core/model/model.h"
#include "core/solvers/ml/stiffness.h"
#include "core/support/states.h"

namespace rbmnet {

// Its matrices have a row and a column for every unit. As in Multiplier, a slack is the hidden
// half's couplings less those of the weights.
class LinearHalf {
 public:
  LinearHalf(const Matrix& excess_correlation, Index linear);

  // Of all units; with the binary ones' given.
  const Vector& mean() const { return mean_; }
  Matrix covariance(const Matrix& of_binary) const;
  Matrix excess_correlation(const Matrix& of_binary) const;

  // Takes the data's correlations from new activations, and keeps the excess.
  void follow(const Matrix& activations, const Vector& share, const Vector& binary_mean);
  void note_energy(const Quadratic& of_weights) { energy_ = of_weights; }
  // Returns the binary pairs' stiffness, to which the linear units add.
  Stiffness note_stiffness(const Stiffness& fresh);
  // Moves the covariance so as to take up the slack, given that of the binary units.
  void step(const Matrix& binary_covariance);

  // What the weights and the linear units together add to log p(h) of the binary units.
  Quadratic binary_energy() const { return untied_energy().head(binary_); }
  // About how many nats the slack would cost if it were ignored.
  double slack_loss() const;
  // Sets the linear units' biases and precisions.
  void save(Model& model) const;

 private:
  Matrix with_binary(Matrix whole, const Matrix& of_binary) const;
  // Keeps the entries of the pairs that have a linear unit.
  Matrix own_pairs(Matrix matrix) const;
  Quadratic untied_energy() const;
  Matrix newton_direction(const Matrix& gradient, const Matrix& precision) const;

  Index linear_;
  Index binary_;
  Vector mean_;
  Matrix scale_;  // the products of the units' sds
  // The next four are for units of variance one, and the first three zero but for its own pairs.
  Matrix correlation_;
  Matrix data_correlation_;
  Stiffness stiffness_;
  // The excess at the last follow(), and how far the data had then moved.
  Matrix last_excess_;
  Matrix last_drift_;
  Index follows_ = 0;
  // Minus twice the log density of the linear units given the binary, as a quadratic form.
  Matrix tie_;
  Quadratic energy_;
};

}  // namespace rbmnet

#endif
