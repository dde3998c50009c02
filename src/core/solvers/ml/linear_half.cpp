#include "core/solvers/ml/linear_half.h"

#include <utility>

#include "core/model/linear_part.h"
#include "core/solvers/ml/ising.h"
#include "core/solvers/ml/multiplier.h"
#include "core/support/conjugate_gradients.h"

namespace rbmnet {
namespace {

constexpr int kMostCovarianceSteps = 3;  // the next round goes on from there
constexpr int kMostCovarianceHalvings = 30;
// After a Newton step that promised less than this for each pair, the error is about its square.
constexpr double kLastDecrement = 1e-4;
// Correlations that are not definite shrink by this share at first, and then by twice as much.
constexpr double kFirstShrinkage = 1.0 / 128;

double dot(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

}  // namespace

LinearHalf::LinearHalf(const Matrix& excess_correlation, Index linear)
    : linear_(linear),
      binary_(excess_correlation.rows() - linear),
      mean_(Vector::Zero(binary_ + linear)),
      scale_(Matrix::Ones(mean_.size(), mean_.size())),
      correlation_(own_pairs(excess_correlation)),
      data_correlation_(0 * scale_),
      tie_(data_correlation_),
      energy_(mean_.size()) {}

Matrix LinearHalf::with_binary(Matrix whole, const Matrix& of_binary) const {
  whole.topLeftCorner(binary_, binary_) = of_binary;
  return whole;
}

Matrix LinearHalf::own_pairs(Matrix matrix) const {
  matrix.topLeftCorner(binary_, binary_).setZero();
  matrix.diagonal().setZero();
  return matrix;
}

Matrix LinearHalf::covariance(const Matrix& of_binary) const {
  Matrix whole = correlation_.cwiseProduct(scale_);
  whole.diagonal().setOnes();
  return with_binary(std::move(whole), of_binary);
}

Matrix LinearHalf::excess_correlation(const Matrix& of_binary) const {
  return with_binary(correlation_ - data_correlation_, of_binary);
}

void LinearHalf::follow(const Matrix& activations, const Vector& share, const Vector& binary_mean) {
  mean_.head(binary_) = binary_mean;
  if (linear_ == 0) return;
  Vector sd = Vector::Ones(mean_.size());
  sd.head(binary_) = (binary_mean.array() * (1 - binary_mean.array())).sqrt();
  scale_ = times_t(sd, sd);
  const Matrix centered = centered_rows(activations, share);
  const Matrix excess = correlation_ - data_correlation_;
  const Matrix fresh = own_pairs(mean_products(centered, share).cwiseQuotient(scale_));
  const Matrix drift = fresh - std::exchange(data_correlation_, fresh);
  correlation_ += drift;
  // The units turn steadily, so the excess goes on as it did for a like drift.
  if (++follows_ > 2) {
    const double likeness = dot(drift, last_drift_) / (last_drift_.squaredNorm() + kTiny);
    correlation_ += std::clamp(likeness, 0.0, 1.0) * (excess - last_excess_);
  }
  last_excess_ = excess;
  last_drift_ = drift;
}

Stiffness LinearHalf::note_stiffness(const Stiffness& fresh) {
  const Stiffness last = std::exchange(stiffness_, fresh.scaled(scale_));
  stiffness_.remember(last);
  const Matrix tie =
      tabulate(binary_, binary_, [&](Index j, Index k) { return tie_(j, k) / scale_(j, k); });
  return fresh.head(times_t(tie.diagonal(), tie.diagonal()) + tie.cwiseAbs2());
}

// Conjugate gradients, with the Hessian's diagonal as the preconditioner.
Matrix LinearHalf::newton_direction(const Matrix& gradient, const Matrix& precision) const {
  const Vector own = precision.diagonal();
  const Matrix diagonal = stiffness_.own() + times_t(own, own) + precision.cwiseAbs2();
  const auto bend = [&](const Matrix& change) {
    const Matrix bent = times(times(precision, change), precision);
    return own_pairs(symmetric_part(bent) + stiffness_(change));
  };
  return conjugate_gradients(gradient, dividing_by(diagonal), bend, dot);
}

// The step is implicit, as the Ising model's is: it divides the slack that it leaves by the
// stiffness. That is the minimum of a convex function whose barrier keeps the covariance definite.
void LinearHalf::step(const Matrix& binary_covariance) {
  if (linear_ == 0) return;
  Matrix of_binary = binary_covariance.cwiseQuotient(scale_.topLeftCorner(binary_, binary_));
  of_binary.diagonal().array() += needed_anchoring(of_binary);
  const Matrix fixed = with_binary(Matrix::Identity(mean_.size(), mean_.size()), of_binary);
  const Matrix couplings = own_pairs(energy_.coupling.cwiseProduct(scale_));
  const Matrix origin = correlation_;
  const Index pairs = linear_ * (linear_ - 1) / 2 + linear_ * binary_;
  Inverse inverse;
  const auto value_at = [&](const Matrix& correlation) {
    inverse = invert_definite(fixed + correlation);
    return dot(stiffness_(correlation - origin), correlation - origin) / 2 -
           dot(couplings, correlation) - inverse.log_determinant;
  };
  double value = value_at(correlation_);
  for (double shrinkage = kFirstShrinkage; value == kInfinity && shrinkage <= 1; shrinkage *= 2) {
    correlation_ = (1 - shrinkage) * origin;
    value = value_at(correlation_);
  }
  for (int done = 0; done < kMostCovarianceSteps; ++done) {
    const Matrix gradient =
        own_pairs(stiffness_(correlation_ - origin) - couplings - inverse.matrix);
    Matrix direction = newton_direction(gradient, inverse.matrix);
    double trial = value_at(correlation_ + direction);
    const bool is_last = -dot(gradient, direction) < kLastDecrement * pairs && trial < kInfinity;
    for (int halving = 0; !is_last && trial > value && halving < kMostCovarianceHalvings;
         ++halving) {
      direction /= 2;
      trial = value_at(correlation_ + direction);
    }
    correlation_ += direction;
    value = trial;
    if (is_last) break;
  }
  tie_ = inverse.matrix;
  tie_.topLeftCorner(binary_, binary_) -= invert_definite(of_binary).matrix;
}

// The weights' energy less the linear units' log density. For its own pairs, that is minus the
// slack.
Quadratic LinearHalf::untied_energy() const {
  Quadratic energy = centered_quadratic(0 * mean_, tie_.cwiseQuotient(scale_), mean_);
  energy.fold_diagonal();
  return energy += energy_;
}

double LinearHalf::slack_loss() const {
  return own_pairs(energy_.coupling.cwiseProduct(scale_) + tie_).squaredNorm() / 4;
}

void LinearHalf::save(Model& model) const {
  const Quadratic energy = untied_energy();
  const Vector coupled = times(energy.coupling, mean_);
  for (Index j = binary_; j < model.units(); ++j)
    model.hidden_bias[j] = energy.folded[j] / 2 - energy.field[j] - coupled[j];
  model.precision = proper_precision(energy_, energy.folded.tail(linear_));
}

}  // namespace rbmnet
