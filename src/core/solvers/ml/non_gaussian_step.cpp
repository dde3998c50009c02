#include "core/solvers/ml/feature_steps.h"

#include "core/solvers/ml/curvature.h"
#include "core/solvers/ml/packing.h"

namespace rbmnet {
namespace {

// Not a power of two, whose columns would compete for the same cache sets.
constexpr Index kTileRows = 5 * kPackMultiple;
constexpr int kSweeps = 2;
constexpr double kLongestLogitStep = 1;  // beyond which the curvature has changed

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
  Matrix correlation = scale_both(
      covariance, tabulate(units, [&](Index j) { return 1 / std::sqrt(covariance(j, j)); }));
  correlation.diagonal().array() += assumed.anchoring;
  const double longest = step_size * kLongestLogitStep;
  const Vector prior_slopes = objective.problem().prior_slopes(model);

  const Vector mean_shift = mean - moments.first;

  const auto step_tile = [&](const Indices& features, StepReport& report) {
    const Matrix loadings = pick_columns(curvature.loadings, features);
    const Matrix carried = times(second_shift, loadings);
    const Vector by_bias = tabulate(length(features), [&](Index at) {
      const Index i = features[at];
      return expected.v[i] + loadings.col(at).dot(mean_shift) - seen.v[i] + prior_slopes[i];
    });
    // The lasso's tables have a row for each feature, and zeros below.
    const auto packed = [&](auto entry) {
      return tabulate(packed_length(length(features)), units, [&](Index at, Index j) {
        return at < length(features) ? entry(at, j, features[at]) : 0;
      });
    };
    const Matrix scale = packed(
        [&](Index, Index j, Index i) { return std::sqrt(curvature.weights(j, i) / step_size); });
    const auto least = [&](Index j, Index i) {
      return std::max(model.weights(j, i) - longest, penalty.lower[i]);
    };
    const auto most = [&](Index j, Index i) {
      return std::min(model.weights(j, i) + longest, penalty.upper[i]);
    };
    Matrix scaled =
        packed([&](Index at, Index j, Index i) { return model.weights(j, i) * scale(at, j); });
    const Matrix pulled = times(scaled, correlation);
    const Matrix linear = packed([&](Index at, Index j, Index i) {
      const double slope = expected.vh(j, i) - seen.vh(j, i) + expected.v[i] * mean_shift[j] +
                           carried(j, at) - by_bias[at] * curvature.pivots(j, i);
      return pulled(at, j) - slope / scale(at, j);
    });
    const Matrix l1 = packed([&](Index at, Index j, Index i) {
      return (penalty.allows(j, i) ? std::min(penalty.l1[i], kBeyondReach) : kBeyondReach) /
             scale(at, j);
    });
    const Matrix l2 = packed([&](Index at, Index j, Index i) {
      return std::min(penalty.l2[i], kBeyondReach) / square(scale(at, j));
    });
    const Matrix lower =
        packed([&](Index at, Index j, Index i) { return least(j, i) * scale(at, j); });
    const Matrix upper =
        packed([&](Index at, Index j, Index i) { return most(j, i) * scale(at, j); });
    descend_coordinates<double>(
        {scaled.rows(), units, correlation.data(), linear.data(), lasso_array(l1), lasso_array(l2),
         lasso_array(lower), lasso_array(upper)},
        kSweeps, scaled.data());

    Matrix change(units, length(features));
    Matrix give(units, length(features));
    for (Index at = 0; at < length(features); ++at) {
      const Index i = features[at];
      model.visible_bias[i] +=
          std::clamp(-step_size * by_bias[at] / curvature.input[i], -longest, longest);
      for (Index j = 0; j < units; ++j) {
        const double weight =
            std::min(std::max(scaled(at, j) / scale(at, j), least(j, i)), most(j, i));
        change(j, at) = weight - std::exchange(model.weights(j, i), weight);
        model.visible_bias[i] -= change(j, at) * curvature.pivots(j, i);
        give(j, at) = weight != 0 ? covariance(j, j) / square(scale(at, j)) : 0;
        report.largest_change =
            std::max(report.largest_change, std::abs(change(j, at)) * scale(at, j));
        report.squared_change += square(change(j, at) * scale(at, j));
      }
    }
    add_times_t(loadings, change, report.energy.coupling);
    add_times_t(mapped(loadings, square), give, report.stiffness);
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
