// Sets of hidden states, and sums over them.
#ifndef RBMNET_CORE_SUPPORT_STATES_H
#define RBMNET_CORE_SUPPORT_STATES_H

#include <functional>

#include "core/support/tables.h"

namespace rbmnet {

// constant + field'h + h'coupling h / 2. The coupling is symmetric with a zero diagonal.
struct Quadratic {
  explicit Quadratic(Index units)
      : field(Vector::Zero(units)), coupling(Matrix::Zero(units, units)), folded(field) {}
  Quadratic& operator+=(const Quadratic& other);
  // Moves a diagonal from the coupling into the field, since h * h = h.
  void fold_diagonal();
  // Of the first units, with the others at zero.
  Quadratic head(Index units) const;

  double constant = 0;
  Vector field;
  Matrix coupling;
  Vector folded;  // that diagonal, for whatever is not binary
};

// Weighted sums of 1, h and hh' over states.
struct HiddenMoments {
  double mass;
  Vector first;
  Matrix second;

  Matrix covariance() const { return second - times_t(first, first); }
  // The weighted sum of x x', with x = (h, 1).
  Matrix extended() const;
};

// Every pairing of a pattern of the first (low) units with a pattern of the other (high) units.
// A table over the grid has a row for each low pattern and a column for each high one. Splitting
// the units lets 2^H states share 2 * 2^(H/2) products with the weights.
class StateGrid {
 public:
  // The rows are padded to a multiple of this with states that are not allowed.
  static constexpr Index kRowMultiple = 4;

  StateGrid(const Matrix& low, Matrix high);
  // The states with `least` to `most` units on: a complete grid, or a list if that is cheaper.
  static StateGrid all(Index units, Index least, Index most);
  // Each column of `states` stands for exp(log_weight) of them.
  static StateGrid listing(const Matrix& states, const Vector& log_weights);

  const Matrix& low() const { return low_; }
  const Matrix& high() const { return high_; }
  // Minus infinity for a state that is not allowed.
  const Matrix& log_weights() const { return log_weights_; }
  Matrix zeros() const { return Matrix::Zero(low_.cols(), high_.cols()); }
  Index units() const { return low_.rows() + high_.rows(); }
  Index size() const { return log_weights_.size(); }
  // The state at an entry of a table.
  Vector state(Index entry) const;

  // Each pattern's product with its part of each column of `weights`.
  Matrix low_inputs(const Matrix& weights) const;
  Matrix high_inputs(const Matrix& weights) const;

  Matrix table(const Vector& field) const;
  Matrix table(const Quadratic& quadratic) const;
  Vector first_moment(const Matrix& weights) const;
  HiddenMoments moments(const Matrix& weights) const;

  // Covers the rows of a table with grids whose patterns stay in the cache.
  void for_each_band(const std::function<void(Index first_row, const StateGrid&)>& visit) const;

  // Whether entry n of a table is the state whose units are the bits of n.
  bool is_complete() const { return is_complete_; }

 private:
  Matrix low_;
  Matrix high_;
  Matrix low_transposed_;
  Matrix high_transposed_;
  Matrix log_weights_;
  bool is_complete_ = false;
  std::vector<StateGrid> bands_;  // of a long list
  // Where a limit leaves few units on, each state lists the cells of the upper triangle in which
  // hh' is one, padded with the cell after the last.
  Indices cells_;
};

// Of two tables of log weights. It is zero in the states that `before` does not allow.
Matrix energy_change(const Matrix& after, const Matrix& before);

// The number of states with `least` to `most` units on.
double count_states(Index units, Index least, Index most);

// The work of a sum over StateGrid::all(), in states of a complete grid.
double grid_cost(Index units, Index least, Index most);

// Covers those states with grids of a bounded size, however many they are.
void for_each_grid(Index units, Index least, Index most,
                   const std::function<void(const StateGrid&)>& visit);

}  // namespace rbmnet

#endif
