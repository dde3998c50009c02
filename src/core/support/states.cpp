#include "core/support/states.h"

#include <cmath>

#include "core/support/tables.h"

namespace rbmnet {
namespace {

// for_each_grid() makes tables of at most these sides, which stay in the cache.
constexpr Index kMostRows = 256;
constexpr Index kMostColumns = 128;
// Not a power of two, whose columns would compete for the same cache sets.
constexpr Index kBandRows = 264;

Matrix all_patterns(Index units) {
  Matrix patterns(units, Index{1} << units);
  for (Index bits = 0; bits < patterns.cols(); ++bits) {
    for (Index unit = 0; unit < units; ++unit) patterns(unit, bits) = ((bits >> unit) & 1) ? 1 : 0;
  }
  return patterns;
}

// Visits the patterns with `on` of the units on, as the columns of matrices, `most` at a time.
void for_each_pattern(Index units, Index on, Index most,
                      const std::function<void(const Matrix&)>& visit) {
  Vector pattern = Vector::Zero(units);
  pattern.head(on).setOnes();
  Matrix patterns(units, most);
  for (bool has_more = true; has_more;) {
    Index filled = 0;
    for (; filled < most && has_more; ++filled) {
      patterns.col(filled) = pattern;
      has_more = std::prev_permutation(pattern.data(), pattern.data() + units);
    }
    visit(patterns.leftCols(filled));
  }
}

// field'h + h'coupling h / 2 for each row h of `patterns`.
Vector pattern_energy(const Matrix& patterns, const Vector& field, const Matrix& coupling) {
  return row_sums(times(patterns, coupling / 2 + diagonal_matrix(field)).cwiseProduct(patterns));
}

Indices cells_of(const Matrix& states, Index most) {
  const Index units = states.rows();
  const Index width = most * (most + 1) / 2;
  Indices cells(width * states.cols(), units * units);
  for (Index state = 0; state < states.cols(); ++state) {
    const Indices on = which(units, [&](Index unit) { return states(unit, state) > 0; });
    for (Index k = 0, at = state * width; k < length(on); ++k) {
      for (Index j = 0; j <= k; ++j) cells[at++] = on[k] * units + on[j];
    }
  }
  return cells;
}

}  // namespace

Quadratic& Quadratic::operator+=(const Quadratic& other) {
  constant += other.constant;
  field += other.field;
  coupling += other.coupling;
  folded += other.folded;
  return *this;
}

void Quadratic::fold_diagonal() {
  field += coupling.diagonal() / 2;
  folded += coupling.diagonal();
  coupling.diagonal().setZero();
}

Quadratic Quadratic::head(Index units) const {
  Quadratic part(0);
  part.constant = constant;
  part.field = field.head(units);
  part.coupling = coupling.topLeftCorner(units, units);
  part.folded = folded.head(units);
  return part;
}

Matrix HiddenMoments::extended() const {
  const Index units = first.size();
  return tabulate(units + 1, units + 1, [&](Index a, Index b) {
    if (a < units && b < units) return second(a, b);
    return a == b ? mass : first[std::min(a, b)];
  });
}

StateGrid::StateGrid(const Matrix& low, Matrix high) : high_(std::move(high)) {
  // Longer tables are padded for the widest vectors.
  const Index multiple = low.cols() > kRowMultiple ? 2 * kRowMultiple : kRowMultiple;
  const Index rows = (low.cols() + multiple - 1) / multiple * multiple;
  low_ = Matrix::Zero(low.rows(), rows);
  low_.leftCols(low.cols()) = low;
  low_transposed_ = low_.transpose();
  high_transposed_ = high_.transpose();
  log_weights_ = zeros();
  log_weights_.bottomRows(rows - low.cols()).setConstant(-kInfinity);
  if (high_.cols() > 1 || rows <= kBandRows) return;
  for (Index first = 0; first < rows; first += kBandRows)
    bands_.emplace_back(low_.middleCols(first, std::min(kBandRows, rows - first)), high_);
}

void StateGrid::for_each_band(const std::function<void(Index, const StateGrid&)>& visit) const {
  if (bands_.empty()) return visit(0, *this);
  for (Index at = 0; at < length(bands_); ++at) visit(at * kBandRows, bands_[at]);
}

StateGrid StateGrid::listing(const Matrix& states, const Vector& log_weights) {
  StateGrid grid(states, Matrix(0, 1));
  grid.log_weights_.topRows(states.cols()) = log_weights;
  return grid;
}

StateGrid StateGrid::all(Index units, Index least, Index most) {
  if (grid_cost(units, least, most) < std::exp2(units)) {
    Matrix states(units, static_cast<Index>(count_states(units, least, most)));
    for (Index on = least, filled = 0; on <= most; ++on) {
      for_each_pattern(units, on, kMostRows, [&](const Matrix& patterns) {
        states.middleCols(filled, patterns.cols()) = patterns;
        filled += patterns.cols();
      });
    }
    StateGrid list(states, Matrix(0, 1));
    if (most * (most + 1) / 2 <= units) list.cells_ = cells_of(list.low_, most);
    return list;
  }
  StateGrid grid(all_patterns(units - units / 2), all_patterns(units / 2));
  grid.is_complete_ = (Index{1} << grid.low_.rows()) >= kRowMultiple;
  const Matrix units_on = grid.table(Vector::Ones(units));
  for (Index at = 0; at < grid.size(); ++at) {
    const auto on = static_cast<Index>(units_on(at));
    if (on < least || on > most) grid.log_weights_(at) = -kInfinity;
  }
  return grid;
}

Matrix energy_change(const Matrix& after, const Matrix& before) {
  return tabulate(after.rows(), after.cols(), [&](Index row, Index column) {
    return before(row, column) > -kInfinity ? after(row, column) - before(row, column) : 0;
  });
}

double count_states(Index units, Index least, Index most) {
  double total = 0;
  double ways = 1;
  for (Index on = 0; on <= most; ++on) {
    if (on >= least) total += ways;
    ways *= static_cast<double>(units - on) / static_cast<double>(on + 1);
  }
  return std::round(total);
}

// A listed state costs about as much as `units` states of a complete grid.
double grid_cost(Index units, Index least, Index most) {
  return std::min(count_states(units, least, most) * static_cast<double>(units), std::exp2(units));
}

void for_each_grid(Index units, Index least, Index most,
                   const std::function<void(const StateGrid&)>& visit) {
  if (grid_cost(units, least, most) <= kMostRows * kMostColumns) {
    return visit(StateGrid::all(units, least, most));
  }
  const Index highs = units / 2;
  for (Index low_on = 0; low_on <= std::min(most, units - highs); ++low_on) {
    for_each_pattern(units - highs, low_on, kMostRows, [&](const Matrix& low) {
      for (Index on = std::max(least, low_on); on <= std::min(most, low_on + highs); ++on) {
        for_each_pattern(highs, on - low_on, kMostColumns, [&](const Matrix& high) {
          visit({low, high});
        });
      }
    });
  }
}

Vector StateGrid::state(Index entry) const {
  Vector whole(units());
  whole.head(low_.rows()) = low_.col(entry % low_.cols());
  whole.tail(high_.rows()) = high_.col(entry / low_.cols());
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
  const Vector low = low_inputs(field);
  Matrix result(low.size(), high.size());
  for (Index column = 0; column < high.size(); ++column)
    result.col(column).array() = low.array() + high[column];
  return result;
}

Matrix StateGrid::table(const Quadratic& quadratic) const {
  if (!cells_.empty()) {
    Matrix terms = Matrix::Zero(units(), units() + 1);
    terms.leftCols(units()) = quadratic.coupling;
    terms.diagonal() = quadratic.field;
    const Index width = length(cells_) / size();
    Matrix result(size(), 1);
    for (Index state = 0; state < size(); ++state) {
      double sum = quadratic.constant;
      for (Index at = state * width; at < (state + 1) * width; ++at) sum += terms(cells_[at]);
      result(state) = sum;
    }
    return result;
  }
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
  first.head(low_.rows()) = times(low_, row_sums(weights));
  first.tail(high_.rows()) = times(high_, column_sums(weights));
  return first;
}

HiddenMoments StateGrid::moments(const Matrix& weights) const {
  if (!cells_.empty()) {
    Matrix sums = Matrix::Zero(units(), units() + 1);
    const Index width = length(cells_) / size();
    for (Index state = 0; state < size(); ++state) {
      const double weight = weights(state);
      for (Index at = state * width; at < (state + 1) * width; ++at) sums(cells_[at]) += weight;
    }
    Matrix second = sums.leftCols(units());
    for (Index k = 0; k < units(); ++k) {
      for (Index j = 0; j < k; ++j) second(k, j) = second(j, k);
    }
    return {weights.sum(), second.diagonal(), second};
  }
  const Index lows = low_.rows();
  const Index highs = high_.rows();
  const Vector low_mass = row_sums(weights);
  const Vector high_mass = column_sums(weights);
  Matrix second(units(), units());
  second.topLeftCorner(lows, lows) = mean_products(low_, low_mass);
  second.bottomRightCorner(highs, highs) = mean_products(high_, high_mass);
  const Matrix across = times(low_, times_t(weights, high_));
  second.topRightCorner(lows, highs) = across;
  second.bottomLeftCorner(highs, lows) = across.transpose();
  return {high_mass.sum(), second.diagonal(), second};
}

}  // namespace rbmnet
