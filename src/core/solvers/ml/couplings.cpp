#include "core/solvers/ml/couplings.h"

namespace rbmnet {
namespace {

// The system has a row for each pair, and is solved at every step.
constexpr Index kMostUnits = 16;
constexpr double kLeastCell = 1e-9;  // of a pair's two-by-two table

Index pair_index(Index a, Index b) {
  const Index larger = std::max(a, b);
  return larger * (larger - 1) / 2 + std::min(a, b);
}

}  // namespace

CouplingCurvature::CouplingCurvature(std::vector<CouplingReach> units, const HiddenMoments& moments,
                                     Index binary_units) {
  const Index count = length(units);
  if (count < 2 || count > kMostUnits) return;
  units_ = std::move(units);
  for (const CouplingReach& unit : units_) was_free_.emplace_back(Vector::Zero(unit.reach.cols()));
  overlaps_.assign(count, Matrix::Zero(count, count));
  pair_variance_ = Vector::Zero(count * (count - 1) / 2);
  for (Index a = 1; a < count; ++a) {
    for (Index b = 0; b < a; ++b) {
      if (a >= binary_units) {
        const double variance = moments.second(b, b) - moments.first[b] * moments.first[b];
        pair_variance_[pair_index(a, b)] = 1 / std::max(variance, kLeastCell);
        continue;
      }
      const double both = moments.second(a, b);
      const double only_a = moments.first[a] - both;
      const double only_b = moments.first[b] - both;
      for (const double cell : {both, only_a, only_b, 1 - both - only_a - only_b}) {
        pair_variance_[pair_index(a, b)] += 1 / std::max(cell, kLeastCell);
      }
    }
  }
}

// Few variables change sides between steps.
void CouplingCurvature::count_free(Index unit, const Eigen::VectorXf& free) {
  const auto& [variables, reach] = units_[unit];
  Vector& was_free = was_free_[unit];
  Indices changed;
  for (Index at = 0; at < length(variables); ++at) {
    if (was_free[at] == free[variables[at]]) continue;
    was_free[at] = free[variables[at]];
    changed.push_back(at);
  }
  const Matrix moved = pick_columns(reach, changed);
  const Vector signs = 2 * pick(was_free, changed).array() - 1;
  add_times_t(moved * signs.asDiagonal(), moved, overlaps_[unit]);
}

void CouplingCurvature::divide(const Eigen::VectorXf& free, Eigen::MatrixXf& columns,
                               Workers& workers) {
  const Index count = length(units_);
  if (count == 0) return;
  std::vector<Matrix> by_partner(count);
  workers.run(count, [&](Index unit) {
    count_free(unit, free);
    const auto& [variables, reach] = units_[unit];
    Matrix values(length(variables), columns.cols());
    for (Index at = 0; at < length(variables); ++at) {
      values.row(at) = columns.row(variables[at]).cast<double>();
    }
    by_partner[unit] = times(reach, values);
  });
  Matrix system = pair_variance_.asDiagonal();
  Matrix moved = Matrix::Zero(system.rows(), columns.cols());
  for (Index unit = 0; unit < count; ++unit) {
    for (Index a = 0; a < count; ++a) {
      if (a == unit) continue;
      moved.row(pair_index(a, unit)) += by_partner[unit].row(a);
      for (Index b = 0; b < count; ++b) {
        if (b != unit) system(pair_index(a, unit), pair_index(b, unit)) += overlaps_[unit](a, b);
      }
    }
  }
  const Matrix forces = solve_symmetric(system, moved);
  // The units' variables are interleaved, so threads would fight over the columns' cache lines.
  std::vector<Matrix> pulls(count);
  workers.run(count, [&](Index unit) {
    Matrix force = Matrix::Zero(count, columns.cols());
    for (Index a = 0; a < count; ++a) {
      if (a != unit) force.row(a) = forces.row(pair_index(a, unit));
    }
    pulls[unit] = was_free_[unit].asDiagonal() * units_[unit].reach.transpose().lazyProduct(force);
  });
  for (Index unit = 0; unit < count; ++unit) {
    const Indices& variables = units_[unit].variables;
    for (Index column = 0; column < columns.cols(); ++column) {
      for (Index at = 0; at < length(variables); ++at) {
        columns(variables[at], column) -= static_cast<float>(pulls[unit](at, column));
      }
    }
  }
}

}  // namespace rbmnet
