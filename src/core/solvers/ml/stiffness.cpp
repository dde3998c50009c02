#include "core/solvers/ml/stiffness.h"

#include "core/support/conjugate_gradients.h"

namespace rbmnet {
namespace {

constexpr double kStiffnessRidge = 0.005;  // on the covariance, which may be singular
constexpr double kLeastStiffness = 1e-3;   // of a coupling that no weight reaches
constexpr double kStiffnessMemory = 0.8;   // the share of the last that is kept as a floor
constexpr double kVarianceShare = 1.2;     // the variances give way too

}  // namespace

// A feature inverts the covariance of its own units alone. On average that shrinks the correlations
// by the chance that a second unit is among them.
Stiffness::Stiffness(const Matrix& reported, const Matrix& covariance, double anchoring) {
  const Index units = covariance.rows();
  const double alone = reported.trace();
  const double density =
      (reported.sum() - alone) / (static_cast<double>(units - 1) * alone + kTiny);
  Matrix regular = std::min(density, 1.0) * covariance;
  regular.diagonal() = (1 + kStiffnessRidge + anchoring) * covariance.diagonal();
  const Matrix precision = solve_symmetric(regular, Matrix::Identity(units, units));
  const Vector diagonal = precision.diagonal().cwiseMax(covariance.diagonal().cwiseInverse());
  const Matrix one_way = scale_columns(kVarianceShare * reported, diagonal);
  own_ = mapped(symmetric_part(one_way), [](double half) { return 2 * half + kLeastStiffness; });
  roots_ = one_way.cwiseSqrt();
  crosstalk_ = precision.cwiseQuotient(times_t(diagonal, diagonal).cwiseSqrt());
  roots_.diagonal().setZero();
  crosstalk_.diagonal().setZero();
}

Matrix Stiffness::operator()(const Matrix& change) const {
  const Matrix across = roots_.cwiseProduct(times(roots_.cwiseProduct(change), crosstalk_));
  return own_.cwiseProduct(change) + across + across.transpose();
}

Matrix Stiffness::solve(const Matrix& couplings) const {
  return conjugate_gradients(
      -couplings, dividing_by(own_), *this,
      [](const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); });
}

Stiffness Stiffness::scaled(const Matrix& scale) const {
  Stiffness result = *this;
  result.own_.array() *= scale.array().square();
  result.roots_.array() *= scale.array();
  return result;
}

Stiffness Stiffness::head(const Matrix& added) const {
  Stiffness result = *this;
  for (Matrix* part : {&result.own_, &result.roots_, &result.crosstalk_})
    part->conservativeResize(added.rows(), added.rows());
  result.own_ += added;
  return result;
}

void Stiffness::remember(const Stiffness& last) {
  if (last.own_.size() > 0) own_ = own_.cwiseMax(kStiffnessMemory * last.own_);
}

}  // namespace rbmnet
