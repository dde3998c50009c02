#include "core/solvers/owlqn/curvature.h"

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

Curvature::Curvature(const Objective& objective, const Model& model, const Statistics& observed,
                     const Statistics& expected, const HiddenMoments& moments)
    : weights(model.units(), model.features()),
      centers(model.units(), model.features()),
      input(model.variance),
      loadings(model.units(), model.features()) {
  const double prior = 1 / objective.problem().data.total_weight();
  const double margin = std::clamp(prior / 2, kLeastMargin, kMostMargin);
  // To the features that are not Gaussian, a linear unit is like a fair coin.
  const Index binary = model.binary_units();
  const Index linear = model.linear_units();
  const Vector on = tabulate(model.units(), [&](Index j) {
    return j < binary ? std::clamp((observed.h[j] + moments.first[j]) / 2, margin, 1 - margin)
                      : 0.5;
  });
  unit_variance =
      tabulate(model.units(), [&](Index j) { return j < binary ? on[j] * (1 - on[j]) : 1; });

  Matrix covariance = Matrix::Zero(model.units(), model.units());
  covariance.topLeftCorner(binary, binary) = moments.covariance().topLeftCorner(binary, binary);
  covariance.diagonal() += kCovarianceRidge * unit_variance;
  Matrix precision = solve_symmetric(covariance, Matrix::Identity(model.units(), model.units()));
  precision.bottomRows(linear).setZero();

  objective.workers().for_ranges(model.features(), kCurvatureGrain, [&](Range part) {
    const Vector means = expected.v.segment(part.begin, part.size);
    loadings.middleCols(part.begin, part.size) = times(
        precision, expected.vh.middleCols(part.begin, part.size) - times_t(moments.first, means));

    for (Index i = part.begin; i < part.end(); ++i) {
      if (objective.visible().family(i).is_gaussian()) {
        weights.col(i) = model.variance[i] * unit_variance;
        centers.col(i) = moments.first;
        loadings.col(i) = model.variance[i] * model.weights.col(i);
        continue;
      }
      // The data's and the model's sums are averaged, since either may be near zero.
      const double ones = (observed.v[i] + expected.v[i]) / 2;
      const Family& family = objective.visible().family(i);
      const auto variance = [&](double mean) { return std::max(family.variance(mean), 0.0); };
      const double of_prior = family.variance(family.prior_value()) * prior;
      input[i] = kInfinity;
      for (Index j = 0; j < model.units(); ++j) {
        const double with = j < binary ? (observed.vh(j, i) + expected.vh(j, i)) / 2 : ones / 2;
        const double when_on = on[j] * (variance(with / on[j]) + kLeastVariance * prior);
        const double when_off = (1 - on[j]) * variance((ones - with) / (1 - on[j])) + of_prior;
        centers(j, i) = when_on / (when_on + when_off);
        weights(j, i) = when_off * centers(j, i);
        input[i] = std::min(input[i], when_on + when_off);
      }
    }
  });
}

}  // namespace rbmnet
