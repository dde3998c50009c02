#include "core/support/states.h"

#include <cmath>
#include <limits>

#include "core/kernels/elementwise.h"

namespace rbmnet {
namespace {

constexpr double kForbidden = -std::numeric_limits<double>::infinity();

double allowed_count(const HiddenLayer& hidden) {
  double total = 0;
  double ways = 1;
  for (Index on = 0; on <= hidden.most; ++on) {
    if (on >= hidden.least) total += ways;
    ways *= static_cast<double>(hidden.units - on) / static_cast<double>(on + 1);
  }
  return std::round(total);
}

// A listed state costs about as much as `units` states of a full grid.
bool listing_is_cheaper(const HiddenLayer& hidden) {
  const auto units = static_cast<double>(hidden.units);
  return allowed_count(hidden) * units < std::exp2(units);
}

Matrix all_patterns(Index units) {
  Matrix patterns(units, Index{1} << units);
  for (Index code = 0; code < patterns.cols(); ++code) {
    for (Index unit = 0; unit < units; ++unit) patterns(unit, code) = ((code >> unit) & 1) ? 1 : 0;
  }
  return patterns;
}

Matrix allowed_patterns(const HiddenLayer& hidden) {
  Matrix patterns(hidden.units, static_cast<Index>(allowed_count(hidden)));
  Index filled = 0;
  for (Index on = hidden.least; on <= hidden.most; ++on) {
    Vector state = Vector::Zero(hidden.units);
    state.head(on).setOnes();
    do {
      patterns.col(filled++) = state;
    } while (std::prev_permutation(state.data(), state.data() + state.size()));
  }
  return patterns;
}

// field'h + h'coupling h / 2 for each row h of `patterns`.
Vector pattern_energy(const Matrix& patterns, const Vector& field, const Matrix& coupling) {
  Matrix local = times(patterns, coupling / 2);
  local.rowwise() += field.transpose();
  return times(local.cwiseProduct(patterns), Vector::Ones(patterns.cols()));
}

}  // namespace

Quadratic& Quadratic::operator+=(const Quadratic& other) {
  constant += other.constant;
  field += other.field;
  coupling += other.coupling;
  return *this;
}

StateGrid::StateGrid(const Matrix& low, Matrix high) : high_(std::move(high)) {
  const Index rows = (low.cols() + kRowMultiple - 1) / kRowMultiple * kRowMultiple;
  low_ = Matrix::Zero(low.rows(), rows);
  low_.leftCols(low.cols()) = low;
  low_transposed_ = low_.transpose();
  high_transposed_ = high_.transpose();
  log_allowed_ = zeros();
  log_allowed_.bottomRows(rows - low.cols()).setConstant(kForbidden);
}

StateGrid StateGrid::listing(const Matrix& states) { return {states, Matrix(0, 1)}; }

StateGrid StateGrid::all_allowed(const HiddenLayer& hidden) {
  if (listing_is_cheaper(hidden)) return listing(allowed_patterns(hidden));
  const Index high_units = hidden.units / 2;
  StateGrid grid(all_patterns(hidden.units - high_units), all_patterns(high_units));
  const Matrix units_on = grid.table(Vector::Ones(hidden.units));
  for (Index at = 0; at < grid.size(); ++at) {
    if (!hidden.allows(static_cast<Index>(units_on(at)))) grid.log_allowed_(at) = kForbidden;
  }
  return grid;
}

double even_activity(const HiddenLayer& hidden) {
  return static_cast<double>(hidden.least + hidden.most) / static_cast<double>(2 * hidden.units);
}

double grid_size(const HiddenLayer& hidden) {
  const auto units = static_cast<double>(hidden.units);
  return std::min(allowed_count(hidden) * units, std::exp2(units));
}

Vector StateGrid::state(Index row, Index column) const {
  Vector whole(units());
  whole.head(low_.rows()) = low_.col(row);
  whole.tail(high_.rows()) = high_.col(column);
  return whole;
}

Matrix StateGrid::low_inputs(const Matrix& weights) const {
  return times(low_transposed_, weights.topRows(low_.rows()));
}

Matrix StateGrid::high_inputs(const Matrix& weights) const {
  return times(high_transposed_, weights.bottomRows(high_.rows()));
}

Matrix StateGrid::table(const Vector& field) const {
  const Vector high = high_inputs(field);
  return low_inputs(field).replicate(1, high.size()).rowwise() + high.transpose();
}

Matrix StateGrid::table(const Quadratic& quadratic) const {
  const Index lows = low_.rows();
  const Index highs = high_.rows();
  const Matrix& coupling = quadratic.coupling;
  const Vector low = pattern_energy(low_transposed_, quadratic.field.head(lows),
                                    coupling.topLeftCorner(lows, lows));
  const Vector high = pattern_energy(high_transposed_, quadratic.field.tail(highs),
                                     coupling.bottomRightCorner(highs, highs));
  Matrix result = times(times(low_transposed_, coupling.topRightCorner(lows, highs)), high_);
  for (Index column = 0; column < result.cols(); ++column) {
    result.col(column).array() += low.array() + (high[column] + quadratic.constant);
  }
  return result;
}

Vector StateGrid::first_moment(const Matrix& weights) const {
  Vector first(units());
  first.head(low_.rows()) = times(low_, times(weights, Vector::Ones(weights.cols())));
  first.tail(high_.rows()) = times(high_, weights.colwise().sum().transpose());
  return first;
}

HiddenMoments StateGrid::moments(const Matrix& weights) const {
  const Index lows = low_.rows();
  const Index highs = high_.rows();
  const Vector low_mass = times(weights, Vector::Ones(weights.cols()));
  const Vector high_mass = weights.colwise().sum().transpose();
  Matrix second(units(), units());
  second.topLeftCorner(lows, lows) = times_t(low_ * low_mass.asDiagonal(), low_);
  second.bottomRightCorner(highs, highs) = times_t(high_ * high_mass.asDiagonal(), high_);
  const Matrix across = times(low_, times_t(weights, high_));
  second.topRightCorner(lows, highs) = across;
  second.bottomLeftCorner(highs, lows) = across.transpose();
  return {high_mass.sum(), second.diagonal(), second};
}

double normalize_log_weights(Matrix& table) {
  const double largest = table.maxCoeff();
  table.array() -= largest;
  exp_in_place(table.data(), table.size());
  const double total = table.sum();
  table *= 1 / total;
  return largest + std::log(total);
}

}  // namespace rbmnet
