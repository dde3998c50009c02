#include "core/solvers/admm/sensitivity.h"

#include "core/support/conjugate_gradients.h"

namespace rbmnet::admm {
namespace {

constexpr double kCovarianceRidge = 0.005;  // on the covariance, which may be singular
constexpr double kLeastSensitivity = 1e-3;  // of two units that share no feature
constexpr double kKeptShare = 0.8;          // the share of the last that is kept as a floor
constexpr double kVarianceAllowance = 1.2;  // sigma responds too

}  // namespace

// A feature inverts the covariance of its own units alone. On average that shrinks the correlations
// by the probability that a second unit is among them.
Sensitivity::Sensitivity(const Matrix& overlaps, const Matrix& covariance, double proximal) {
  const Index units = covariance.rows();
  const double alone = overlaps.trace();
  const double density =
      (overlaps.sum() - alone) / (static_cast<double>(units - 1) * alone + kTiny);
  Matrix shrunk = std::min(density, 1.0) * covariance;
  shrunk.diagonal() = (1 + kCovarianceRidge + proximal) * covariance.diagonal();
  const Matrix precision = solve_symmetric(shrunk, Matrix::Identity(units, units));
  const Vector diagonal = precision.diagonal().cwiseMax(covariance.diagonal().cwiseInverse());
  const Matrix one_way = scale_columns(kVarianceAllowance * overlaps, diagonal);
  own_ = mapped(symmetric_part(one_way), [](double half) { return 2 * half + kLeastSensitivity; });
  roots_ = one_way.cwiseSqrt();
  correlation_ = precision.cwiseQuotient(times_t(diagonal, diagonal).cwiseSqrt());
  roots_.diagonal().setZero();
  correlation_.diagonal().setZero();
}

Matrix Sensitivity::operator()(const Matrix& change) const {
  const Matrix across = roots_.cwiseProduct(times(roots_.cwiseProduct(change), correlation_));
  return own_.cwiseProduct(change) + across + across.transpose();
}

Matrix Sensitivity::solve(const Matrix& couplings) const {
  return conjugate_gradients(
      -couplings, dividing_by(own_), *this,
      [](const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); });
}

Sensitivity Sensitivity::scaled(const Matrix& scale) const {
  Sensitivity result = *this;
  result.own_.array() *= scale.array().square();
  result.roots_.array() *= scale.array();
  return result;
}

Sensitivity Sensitivity::head(const Matrix& added) const {
  Sensitivity result = *this;
  for (Matrix* part : {&result.own_, &result.roots_, &result.correlation_})
    part->conservativeResize(added.rows(), added.rows());
  result.own_ += added;
  return result;
}

void Sensitivity::limit_fall(const Sensitivity& last) {
  if (last.own_.size() > 0) own_ = own_.cwiseMax(kKeptShare * last.own_);
}

}  // namespace rbmnet::admm
