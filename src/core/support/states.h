// Sets of hidden states, and sums over them.
#ifndef RBMNET_CORE_SUPPORT_STATES_H
#define RBMNET_CORE_SUPPORT_STATES_H

#include "core/hidden/layer.h"
#include "core/support/linalg.h"

namespace rbmnet {

// constant + field'h + h'coupling h / 2. The coupling is symmetric with a zero diagonal.
struct Quadratic {
  explicit Quadratic(Index units)
      : field(Vector::Zero(units)), coupling(Matrix::Zero(units, units)) {}
  Quadratic& operator+=(const Quadratic& other);

  double constant = 0;
  Vector field;
  Matrix coupling;
};

// Weighted sums of 1, h and hh' over states.
struct HiddenMoments {
  double mass;
  Vector first;
  Matrix second;

  Matrix covariance() const { return second - first * first.transpose(); }
};

// Every pairing of a pattern of the first (low) units with a pattern of the other (high) units.
// A table over the grid has a row for each low pattern and a column for each high one. Splitting
// the units lets 2^H states share 2 * 2^(H/2) products with the weights.
class StateGrid {
 public:
  // The rows are padded to a multiple of this with states that are not allowed.
  static constexpr Index kRowMultiple = 4;

  static StateGrid all_allowed(const HiddenLayer& hidden);
  static StateGrid listing(const Matrix& states);

  const Matrix& low() const { return low_; }
  const Matrix& high() const { return high_; }
  // Zero for an allowed state, otherwise minus infinity.
  const Matrix& log_allowed() const { return log_allowed_; }
  Matrix zeros() const { return Matrix::Zero(low_.cols(), high_.cols()); }
  Index units() const { return low_.rows() + high_.rows(); }
  Index size() const { return log_allowed_.size(); }
  Vector state(Index row, Index column) const;

  // Each pattern's product with its part of each column of `weights`.
  Matrix low_inputs(const Matrix& weights) const;
  Matrix high_inputs(const Matrix& weights) const;

  Matrix table(const Vector& field) const;
  Matrix table(const Quadratic& quadratic) const;
  Vector first_moment(const Matrix& weights) const;
  HiddenMoments moments(const Matrix& weights) const;

  // Whether entry n of a table is the state whose units are the bits of n.
  bool is_complete() const { return high_.rows() > 0 && low_.cols() == Index{1} << low_.rows(); }

 private:
  StateGrid(const Matrix& low, Matrix high);

  Matrix low_;
  Matrix high_;
  Matrix low_transposed_;
  Matrix high_transposed_;
  Matrix log_allowed_;
};

// Halfway between the limits, so that some distribution has it as every unit's mean.
double even_activity(const HiddenLayer& hidden);

// The size that StateGrid::all_allowed() would have.
double grid_size(const HiddenLayer& hidden);

// Turns log weights into probabilities, and returns the log of their former sum.
double normalize_log_weights(Matrix& table);

}  // namespace rbmnet

#endif
