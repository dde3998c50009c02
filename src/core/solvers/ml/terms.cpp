#include "core/solvers/ml/terms.h"

#include <cmath>

namespace rbmnet {
namespace {

constexpr double kLeastChance = 1e-9;
// An unlikely state adds no curvature, yet a step can raise it by hundreds of nats. It is a wall,
// met where it has the chance of this many samples, and weighs that over its distance in nats.
constexpr double kWallSamples = 5;
// Terms can be collinear, or zero in every likely state.
constexpr double kTermRidge = 1e-7;
constexpr Index kCachedStates = 256;

Matrix ridged_inverse(Matrix matrix) {
  matrix.diagonal() = matrix.diagonal().array() * (1 + kTermRidge) + kLeastChance;
  return solve_symmetric(matrix, Matrix::Identity(matrix.rows(), matrix.cols()));
}

// Of each kind there are the entries of x, and then the pairs of units.
Index count_terms(Index units) { return units + 1 + units * (units - 1) / 2; }

}  // namespace

EnergyTerms::EnergyTerms(Index units, bool has_rare, bool has_common, double samples)
    : units_(units),
      common_begin_(has_rare ? count_terms(units) : 0),
      samples_(samples),
      means_(Vector::Zero(common_begin_ + (has_common ? count_terms(units) : units + 1))),
      covariance_(Matrix::Zero(means_.size(), means_.size())) {}

Index EnergyTerms::index(bool is_rare, Index a, Index b) const {
  if (a < b) std::swap(a, b);
  return (is_rare ? 0 : common_begin_) +
         (a == b || a == units_ ? b : units_ + 1 + a * (a - 1) / 2 + b);
}

void EnergyTerms::add(const StateGrid& states, const Matrix& burden, const Matrix& log_chances,
                      double share) {
  const double wall = kWallSamples / std::max(samples_, static_cast<double>(states.size()));
  Matrix values(means_.size(), kCachedStates);
  // The columns make sums of the values under the weights and under the chances.
  Matrix factors(kCachedStates, 2);
  Matrix sums = Matrix::Zero(means_.size(), 2);
  double mass = kTiny;
  Vector x = Vector::Unit(units_ + 1, units_);
  Vector products(count_terms(units_));
  const Index common = means_.size() - common_begin_;
  for (Index state = 0; state < states.size();) {
    Index filled = 0;
    for (; state < states.size() && filled < kCachedStates; ++state) {
      const double chance = share * std::exp(log_chances(state));
      const double distance = 1 + std::max(std::log(wall) - log_chances(state), 0.0);
      const double weight = chance + share * wall / distance;
      if (!(weight > kLeastChance)) continue;
      const double root = std::sqrt(weight);
      mass += weight;
      factors(filled, 0) = root;
      factors(filled, 1) = chance / root;
      x.head(states.units()) = states.state(state);
      for (Index a = 0; a <= units_; ++a) {
        for (Index b = 0; b <= a; ++b) products[index(true, a, b)] = root * x[a] * x[b];
      }
      values.col(filled).head(common_begin_) = burden(state) * products.head(common_begin_);
      values.col(filled++).tail(common) = products.head(common);
    }
    add_times(values.leftCols(filled), factors.topRows(filled), sums);
    add_times_t(values.leftCols(filled), values.leftCols(filled), covariance_);
  }
  means_ += sums.col(1);
  add_times_t(sums.col(0) / -mass, sums.col(0), covariance_);
}

// A linear unit is nearly independent of the others, and its own mean and variance are held.
Matrix EnergyTerms::inverse_covariance(Index binary, const Vector& unit_variance) const {
  Matrix covariance = covariance_;
  for (Index a = binary; a < units_; ++a) {
    for (Index b = 0; b < a; ++b) {
      const Index pair = index(false, a, b);
      if (pair < covariance.rows()) covariance(pair, pair) = unit_variance[b];
    }
  }
  return ridged_inverse(std::move(covariance));
}

Matrix EnergyTerms::regression() const {
  Matrix second(units_ + 1, units_ + 1);
  for (Index a = 0; a <= units_; ++a) {
    for (Index b = 0; b <= units_; ++b) second(b, a) = means_[index(true, a, b)];
  }
  return ridged_inverse(std::move(second));
}

}  // namespace rbmnet
