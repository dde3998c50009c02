#include "core/solvers/ml/feature_steps.h"

#include "core/solvers/ml/curvature.h"
#include "core/solvers/ml/packing.h"

namespace rbmnet {
namespace {

using Array = Eigen::ArrayXd;

// Not a power of two, whose columns would compete for the same cache sets.
constexpr Index kTileRows = 5 * kPackMultiple;
constexpr int kSweeps = 2;
constexpr double kLongestLogitStep = 1;  // beyond which the curvature has changed

Array row_sums(const Matrix& tile) { return times(tile, Vector::Ones(tile.cols())); }

void note_change(const Matrix& scaled_change, StepReport& report) {
  report.largest_change = std::max(report.largest_change, scaled_change.cwiseAbs().maxCoeff());
  report.squared_change += scaled_change.squaredNorm();
}

StepReport step_on_binary_units(const Objective& objective, const ElasticNet& penalty,
                                const Statistics& seen, const StateGrid& states,
                                const Matrix& chances, const AssumedMoments& assumed,
                                double step_size, Model& model) {
  const Index units = model.units();
  const Vector& mean = assumed.mean;
  const Matrix& covariance = assumed.covariance;
  const Indices& all = objective.visible().all.non_gaussian;
  Statistics expected(units, model.features());
  add_visible_statistics({model, objective.visible(), 0}, {{}, all}, states, chances, expected,
                         objective.workers());
  const HiddenMoments moments = states.moments(chances);
  const Curvature curvature(objective, model, seen, expected, moments);
  const Matrix second_shift =
      covariance + times_t(mean, mean - moments.first) - moments.covariance();
  const Vector unit_precision = covariance.diagonal().cwiseSqrt().cwiseInverse();
  Matrix correlation = unit_precision.asDiagonal() * covariance * unit_precision.asDiagonal();
  correlation.diagonal().array() += assumed.anchoring;
  const double longest = step_size * kLongestLogitStep;
  const Vector prior_slopes = objective.problem().prior_slopes(model);

  const auto step_tile = [&](const Indices& features, StepReport& report) {
    const Matrix old = pack_rows<double>(model.weights, features, 0);
    const Matrix loadings = pack_rows<double>(curvature.loadings, features, 0);
    const Matrix pivots = pack_rows<double>(curvature.pivots, features, 0);
    const Eigen::ArrayXXd scale =
        (pack_rows<double>(curvature.weights, features, 1) / step_size).cwiseSqrt();
    const Vector ones = pack<double>(expected.v, features, 0);
    const Array by_bias = (ones + times(loadings, mean - moments.first)).array() -
                          pack<double>(seen.v, features, 0) +
                          pack<double>(prior_slopes, features, 0);
    const Matrix by_weight = pack_rows<double>(expected.vh, features, 0) -
                             pack_rows<double>(seen.vh, features, 0) +
                             times_t(ones, mean - moments.first) + times_t(loadings, second_shift) -
                             by_bias.matrix().asDiagonal() * pivots;

    Matrix scaled = old.array() * scale;
    const Matrix linear = times(scaled, correlation).array() - by_weight.array() / scale;
    const Matrix plain_l1 = packed_l1(penalty, features, 0.0);
    const Matrix l1 = plain_l1.replicate(1, units / plain_l1.cols()).array() / scale;
    const Matrix l2 = scale.square().inverse().colwise() * pack<double>(penalty.l2, features, 0);
    const Matrix least =
        (old.array() - longest).max(pack<double>(penalty.lower, features, 0).replicate(1, units));
    const Matrix most =
        (old.array() + longest).min(pack<double>(penalty.upper, features, 0).replicate(1, units));
    const Matrix lower = least.array() * scale;
    const Matrix upper = most.array() * scale;
    descend_coordinates<double>(
        {old.rows(), units, correlation.data(), linear.data(), lasso_array(l1), lasso_array(l2),
         lasso_array(lower), lasso_array(upper)},
        kSweeps, scaled.data());

    const Matrix weights = (scaled.array() / scale).max(least.array()).min(most.array());
    const Matrix change = weights - old;
    const Array input_change = (-step_size * by_bias / pack<double>(curvature.input, features, 1))
                                   .max(-longest)
                                   .min(longest);
    const Array bias_change = input_change - row_sums(change.cwiseProduct(pivots));
    for (Index at = 0; at < length(features); ++at) {
      model.weights.col(features[at]) = weights.row(at);
      model.visible_bias[features[at]] += bias_change[at];
    }
    note_change(change.array() * scale, report);
    const Matrix loadings_by_unit = loadings.transpose();
    add_times(loadings_by_unit, change, report.energy.coupling);
    add_times(loadings_by_unit.cwiseAbs2(),
              ((weights.array() != 0).cast<double>() / scale.square()).matrix() *
                  covariance.diagonal().asDiagonal(),
              report.stiffness);
  };
  StepReport report = objective.workers().sum_ranges(
      length(all), kTileRows, StepReport(units), [&](Range part, StepReport& partial) {
        step_tile(slice(all, part.begin, part.size), partial);
      });
  report.energy.coupling += Matrix(report.energy.coupling.transpose());
  report.energy.coupling.diagonal().setZero();
  return report;
}

}  // namespace

StepReport step_non_gaussian(const Objective& objective, const ElasticNet& penalty,
                             const Statistics& seen, const StateGrid& states, const Matrix& chances,
                             const AssumedMoments& assumed, double step_size, Model& model) {
  if (model.linear_units() == 0)
    return step_on_binary_units(objective, penalty, seen, states, chances, assumed, step_size,
                                model);
  const Index count = states.units();
  const Indices units = first_indices(count);
  const Indices features = first_indices(model.features());
  Statistics own_seen = seen;
  own_seen.vh = seen.vh.topRows(count);
  own_seen.h = seen.h.head(count);
  Model part = model.given(units, Vector::Zero(model.units()));
  const StepReport own = step_on_binary_units(
      objective, penalty.subset(units, features), own_seen, states, chances,
      {assumed.mean.head(count), assumed.covariance.topLeftCorner(count, count), assumed.anchoring},
      step_size, part);
  model.assign(units, features, part);
  StepReport report(model.units());
  report.energy.coupling.topLeftCorner(count, count) = own.energy.coupling;
  report.stiffness.topLeftCorner(count, count) = own.stiffness;
  report.largest_change = own.largest_change;
  report.squared_change = own.squared_change;
  return report;
}

}  // namespace rbmnet
