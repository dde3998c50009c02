#include "core/ml/couplings.h"

namespace rbmnet {
namespace {

// The system has a row for each pair, and is solved at every step.
constexpr Index kMostUnits = 16;

Index pair_index(Index a, Index b) {
  const Index larger = std::max(a, b);
  return larger * (larger - 1) / 2 + std::min(a, b);
}

}  // namespace

CouplingCurvature::CouplingCurvature(std::vector<CouplingReach> units,
                                     const HiddenMoments& moments) {
  const Index count = length(units);
  if (count < 2 || count > kMostUnits) return;
  units_ = std::move(units);
  pair_variance_ = Vector::Zero(count * (count - 1) / 2);
  for (Index a = 1; a < count; ++a) {
    for (Index b = 0; b < a; ++b) {
      const double both = moments.second(a, b);
      const double only_a = moments.first[a] - both;
      const double only_b = moments.first[b] - both;
      for (const double cell : {both, only_a, only_b, 1 - both - only_a - only_b}) {
        pair_variance_[pair_index(a, b)] += 1 / std::max(cell, 1e-9);
      }
    }
  }
}

void CouplingCurvature::divide(const Eigen::VectorXf& free, Eigen::MatrixXf& columns) const {
  const Index count = length(units_);
  if (count == 0) return;
  Matrix system = pair_variance_.asDiagonal();
  Matrix moved = Matrix::Zero(system.rows(), columns.cols());
  for (Index unit = 0; unit < count; ++unit) {
    const auto& [variables, reach] = units_[unit];
    Vector is_free(length(variables));
    Matrix values(length(variables), columns.cols());
    for (Index at = 0; at < length(variables); ++at) {
      is_free[at] = free[variables[at]];
      values.row(at) = columns.row(variables[at]).cast<double>();
    }
    const Matrix overlap = times_t(reach * is_free.asDiagonal(), reach);
    const Matrix by_partner = times(reach, values);
    for (Index a = 0; a < count; ++a) {
      if (a == unit) continue;
      moved.row(pair_index(a, unit)) += by_partner.row(a);
      for (Index b = 0; b < count; ++b) {
        if (b != unit) system(pair_index(a, unit), pair_index(b, unit)) += overlap(a, b);
      }
    }
  }
  const Matrix forces = solve_symmetric(system, moved);
  for (Index column = 0; column < columns.cols(); ++column) {
    for (Index unit = 0; unit < count; ++unit) {
      const auto& [variables, reach] = units_[unit];
      Vector force(count);
      for (Index a = 0; a < count; ++a)
        force[a] = a == unit ? 0 : forces(pair_index(a, unit), column);
      for (Index at = 0; at < length(variables); ++at) {
        columns(variables[at], column) -=
            free[variables[at]] * static_cast<float>(reach.col(at).dot(force));
      }
    }
  }
}

}  // namespace rbmnet
