#include "core/solvers/ml/curvature.h"

namespace rbmnet {
namespace {

constexpr Index kCurvatureGrain = 512;
// A unit's activity is kept half a sample from 0 and 1, within these bounds.
constexpr double kLeastMargin = 1e-6;
constexpr double kMostMargin = 0.01;
// Units can be collinear, as under a fixed cardinality.
constexpr double kCovarianceRidge = 1e-4;
// Of a feature that is constant where a unit is on, times the number of samples.
constexpr double kLeastVariance = 0.05;

}  // namespace

Curvature::Curvature(const Objective& objective, const Model& model, const Statistics& seen,
                     const Statistics& expected, const HiddenMoments& moments)
    : weights(model.units(), model.features()),
      pivots(model.units(), model.features()),
      input(model.variance),
      loadings(model.units(), model.features()) {
  using Array = Eigen::ArrayXd;
  const double prior = 1 / objective.problem().data.total_weight();
  const double margin = std::clamp(prior / 2, kLeastMargin, kMostMargin);
  // To the features that are not Gaussian, a linear unit is like a fair coin.
  const Index binary = model.binary_units();
  const Index linear = model.linear_units();
  Array on = ((seen.h + moments.first).array() / 2).max(margin).min(1 - margin);
  on.tail(linear) = 0.5;
  unit_variance = on * (1 - on);
  unit_variance.tail(linear).setOnes();

  Matrix covariance = Matrix::Zero(model.units(), model.units());
  covariance.topLeftCorner(binary, binary) = moments.covariance().topLeftCorner(binary, binary);
  covariance.diagonal() += kCovarianceRidge * unit_variance;
  Matrix precision = solve_symmetric(covariance, Matrix::Identity(model.units(), model.units()));
  precision.bottomRows(linear).setZero();

  objective.workers().for_ranges(model.features(), kCurvatureGrain, [&](Range part) {
    const Vector means = expected.v.segment(part.begin, part.size);
    loadings.middleCols(part.begin, part.size) = times(
        precision, expected.vh.middleCols(part.begin, part.size) - times_t(moments.first, means));
    Array when_on(model.units());
    Array when_off(model.units());
    for (Index i = part.begin; i < part.end(); ++i) {
      if (objective.visible().family(i).is_gaussian()) {
        weights.col(i) = model.variance[i] * unit_variance;
        pivots.col(i) = moments.first;
        loadings.col(i) = model.variance[i] * model.weights.col(i);
        continue;
      }
      // The data's and the model's sums are averaged, since either may be near zero.
      const double ones = (seen.v[i] + expected.v[i]) / 2;
      when_on = (seen.vh.col(i) + expected.vh.col(i)).array() / 2;
      when_on.tail(linear) = ones / 2;
      when_off = ones - when_on;
      const Family& family = objective.visible().family(i);
      const auto variance = [&](double mean) { return std::max(family.variance(mean), 0.0); };
      when_on = on * ((when_on / on).unaryExpr(variance) + kLeastVariance * prior);
      when_off = (1 - on) * (when_off / (1 - on)).unaryExpr(variance) +
                 family.variance(family.prior_value()) * prior;
      pivots.col(i) = when_on / (when_on + when_off);
      weights.col(i) = when_off * pivots.col(i).array();
      input[i] = (when_on + when_off).minCoeff();
    }
  });
}

}  // namespace rbmnet
