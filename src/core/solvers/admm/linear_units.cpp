#include "core/solvers/admm/linear_units.h"

#include <utility>

#include "core/model/linear_part.h"
#include "core/solvers/admm/dual_step.h"
#include "core/solvers/admm/ising_step.h"
#include "core/support/conjugate_gradients.h"

namespace rbmnet::admm {
namespace {

constexpr int kMostCovarianceSteps = 3;  // the next round goes on from there
constexpr int kMostCovarianceHalvings = 30;
// After a Newton step that promised less than this for each pair, the error is about its square.
constexpr double kLastDecrement = 1e-4;
// Correlations that are not definite shrink by this share at first, and then by twice as much.
constexpr double kFirstShrinkage = 1.0 / 128;
// K holds only near the old S, so no direction's variance may fall below this share of what it was.
constexpr double kTrustedShare = 0.5;

double dot(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

}  // namespace

LinearUnits::LinearUnits(const Matrix& excess_correlation, Index linear)
    : linear_(linear),
      binary_(excess_correlation.rows() - linear),
      mean_(Vector::Zero(binary_ + linear)),
      scale_(Matrix::Ones(mean_.size(), mean_.size())),
      correlation_(own_pairs(excess_correlation)),
      data_correlation_(0 * scale_),
      conditional_(data_correlation_),
      induced_(mean_.size()) {}

Matrix LinearUnits::with_binary(Matrix whole, const Matrix& of_binary) const {
  whole.topLeftCorner(binary_, binary_) = of_binary;
  return whole;
}

Matrix LinearUnits::own_pairs(Matrix matrix) const {
  matrix.topLeftCorner(binary_, binary_).setZero();
  matrix.diagonal().setZero();
  return matrix;
}

Matrix LinearUnits::covariance(const Matrix& of_binary) const {
  Matrix whole = correlation_.cwiseProduct(scale_);
  whole.diagonal().setOnes();
  return with_binary(std::move(whole), of_binary);
}

Matrix LinearUnits::excess_correlation(const Matrix& of_binary) const {
  return with_binary(correlation_ - data_correlation_, of_binary);
}

void LinearUnits::follow(const Matrix& activations, const Vector& share,
                         const Vector& binary_mean) {
  mean_.head(binary_) = binary_mean;
  if (linear_ == 0) return;
  Vector sd = Vector::Ones(mean_.size());
  sd.head(binary_) = (binary_mean.array() * (1 - binary_mean.array())).sqrt();
  scale_ = times_t(sd, sd);
  const Matrix centered = centered_rows(activations, share);
  const Matrix fresh = own_pairs(mean_products(centered, share).cwiseQuotient(scale_));
  correlation_ += fresh - std::exchange(data_correlation_, fresh);
}

Sensitivity LinearUnits::take_sensitivity(const Sensitivity& sensitivity) {
  const Sensitivity last = std::exchange(sensitivity_, sensitivity.scaled(scale_));
  sensitivity_.limit_fall(last);
  // The linear units take this from the binary units' couplings, and it too depends on their S.
  const Matrix own = tabulate(binary_, binary_,
                              [&](Index j, Index k) { return conditional_(j, k) / scale_(j, k); });
  return sensitivity.head(times_t(own.diagonal(), own.diagonal()) + own.cwiseAbs2());
}

// Conjugate gradients, with the Hessian's diagonal as the preconditioner.
Matrix LinearUnits::newton_direction(const Matrix& gradient, const Matrix& precision) const {
  const Vector own = precision.diagonal();
  const Matrix diagonal = sensitivity_.own() + times_t(own, own) + precision.cwiseAbs2();
  const auto hessian_times = [&](const Matrix& change) {
    const Matrix of_barrier = times(times(precision, change), precision);
    return own_pairs(symmetric_part(of_barrier) + sensitivity_(change));
  };
  return conjugate_gradients(gradient, dividing_by(diagonal), hessian_times, dot);
}

void LinearUnits::step(const Matrix& binary_covariance) {
  if (linear_ == 0) return;
  Matrix of_binary = binary_covariance.cwiseQuotient(scale_.topLeftCorner(binary_, binary_));
  of_binary.diagonal().array() += proximal_weight(of_binary);
  const Matrix fixed = with_binary(Matrix::Identity(mean_.size(), mean_.size()), of_binary);
  const Matrix couplings = own_pairs(induced_.coupling.cwiseProduct(scale_));
  const Matrix origin = correlation_;
  const Index pairs = linear_ * (linear_ - 1) / 2 + linear_ * binary_;
  Inverse inverse;
  const auto value_at = [&](const Matrix& correlation) {
    inverse = invert_definite(fixed + correlation);
    return dot(sensitivity_(correlation - origin), correlation - origin) / 2 -
           dot(couplings, correlation) - inverse.log_determinant;
  };
  double value = value_at(correlation_);
  for (double shrinkage = kFirstShrinkage; value == kInfinity && shrinkage <= 1; shrinkage *= 2) {
    correlation_ = (1 - shrinkage) * origin;
    value = value_at(correlation_);
  }
  const Matrix above_floor = fixed - kTrustedShare * (fixed + correlation_);
  const auto value_within = [&](const Matrix& correlation) {
    return is_positive_definite(above_floor + correlation) ? value_at(correlation) : kInfinity;
  };
  for (int done = 0; done < kMostCovarianceSteps; ++done) {
    const Matrix gradient =
        own_pairs(sensitivity_(correlation_ - origin) - couplings - inverse.matrix);
    Matrix direction = newton_direction(gradient, inverse.matrix);
    double trial = value_within(correlation_ + direction);
    const bool is_last = -dot(gradient, direction) < kLastDecrement * pairs && trial < kInfinity;
    for (int halving = 0; !is_last && trial > value && halving < kMostCovarianceHalvings;
         ++halving) {
      direction /= 2;
      trial = value_within(correlation_ + direction);
    }
    correlation_ += direction;
    value = trial;
    if (is_last) break;
  }
  conditional_ = inverse.matrix;
  conditional_.topLeftCorner(binary_, binary_) -= invert_definite(of_binary).matrix;
}

// What the features add to log p(h), less the linear units' log density. For the pairs that have a
// linear unit, its couplings are G - J.
Quadratic LinearUnits::remaining_energy() const {
  Quadratic energy = centered_quadratic(0 * mean_, conditional_.cwiseQuotient(scale_), mean_);
  energy.fold_diagonal();
  return energy += induced_;
}

double LinearUnits::residual_cost() const {
  return own_pairs(induced_.coupling.cwiseProduct(scale_) + conditional_).squaredNorm() / 4;
}

void LinearUnits::write(Model& model) const {
  const Quadratic energy = remaining_energy();
  const Vector coupled = times(energy.coupling, mean_);
  for (Index j = binary_; j < model.units(); ++j)
    model.hidden_bias[j] = energy.folded[j] / 2 - energy.field[j] - coupled[j];
  model.precision = proper_precision(induced_, energy.folded.tail(linear_));
}

}  // namespace rbmnet::admm
