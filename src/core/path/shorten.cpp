#include "core/path/shorten.h"

#include <cmath>

#include "core/support/quasi_newton.h"

namespace rbmnet {
namespace {

// The ridge and the factor of step 1. Without them a few features that mimic the dropped ones would
// take over, and a weight would no longer say how closely its own feature follows the unit.
constexpr double kFollowingRidge = 0.3;
constexpr double kMostReweighing = 4;
constexpr double kFollowingTolerance = 1e-6;
constexpr int kMostFollowingSteps = 1000;
// Keeps the log odds of the start finite.
constexpr double kStartingMargin = 1e-3;

// Centred links and their transpose, with each missing cell at its feature's mean.
Matrix centred_links(const Problem& problem, const Matrix& weights, Workers& workers) {
  const Data& data = problem.data;
  Matrix links = data.project(weights, workers);
  for (Index i = 0; i < data.features(); ++i) {
    for (const int row : data.missing_rows(i))
      links.col(row) += problem.null_mean[i] * weights.col(i);
  }
  return centered_rows(links, data.share());
}

Matrix feature_covariances(const Problem& problem, const Matrix& centred, Workers& workers) {
  const Data& data = problem.data;
  const Matrix weighted = scale_columns(centred, data.share());
  Matrix covariances = data.correlate(weighted, workers);
  for (Index i = 0; i < data.features(); ++i) {
    for (const int row : data.missing_rows(i))
      covariances.col(i) += problem.null_mean[i] * weighted.col(row);
  }
  return covariances;
}

// Step 1, for all units at once. It takes only products with the data, so a signature may be of any
// length. The variables are the weights times their features' sds.
Matrix follow_links(const Problem& problem, const Matrix& full_links, const Matrix& kept,
                    Workers& workers) {
  const Vector& share = problem.data.share();
  Matrix targets = centered_rows(full_links, share);
  const Vector wanted = mean_squares(centred_links(problem, kept, workers), share);
  const Vector found = mean_squares(targets, share);
  targets = scale_rows(std::move(targets), tabulate(kept.rows(), [&](Index j) {
                         return found[j] > 0 ? std::sqrt(wanted[j] / found[j]) : 0;
                       }));

  const Indices cells = which(kept.size(), [&](Index cell) { return kept(cell) != 0; });
  const Index count = length(cells);
  const Vector sd = tabulate(
      count, [&](Index at) { return std::sqrt(problem.null_variance[cells[at] / kept.rows()]); });
  const Vector old = tabulate(count, [&](Index at) { return kept(cells[at]) * sd[at]; });
  const auto weights_at = [&](const Vector& position) {
    Matrix weights = kept;
    for (Index at = 0; at < count; ++at) weights(cells[at]) = position[at] / sd[at];
    return weights;
  };
  const auto loss = [&](const Vector& position, Vector& gradient) {
    const Matrix errors = centred_links(problem, weights_at(position), workers) - targets;
    const Matrix slopes = feature_covariances(problem, errors, workers);
    const Vector change = position - old;
    gradient = tabulate(
        count, [&](Index at) { return slopes(cells[at]) / sd[at] + kFollowingRidge * change[at]; });
    return (mean_squares(errors, share).sum() + kFollowingRidge * change.squaredNorm()) / 2;
  };
  const Vector least = old / kMostReweighing;
  const Vector most = old * kMostReweighing;
  const Composite function{loss,
                           Vector::Zero(count),
                           least.cwiseMin(most),
                           least.cwiseMax(most),
                           Vector::Constant(count, kInfinity),
                           [](const auto&, auto&) {}};
  Point start{old, {}, 0};
  start.smooth_value = loss(old, start.gradient);
  QuasiNewton search(function, std::move(start), workers);
  for (int step = 0; step < kMostFollowingSteps; ++step) {
    if (search.slopes().isZero(kFollowingTolerance) || !search.step()) break;
  }
  return weights_at(search.point().position);
}

// Each unit's weights, scaled down as far as their limits require.
Matrix within_limits(Matrix weights, const ElasticNet& penalty) {
  Vector factors = Vector::Ones(weights.rows());
  for (Index i = 0; i < weights.cols(); ++i) {
    for (Index j = 0; j < weights.rows(); ++j) {
      const double weight = weights(j, i);
      if (weight == 0) continue;
      factors[j] = std::min(factors[j], (weight > 0 ? penalty.upper : penalty.lower)[i] / weight);
    }
  }
  return scale_rows(std::move(weights), factors);
}

// The start of step 2: a model with these weights, in which the features keep their means and
// variances, and the binary units their activities. `means` are the full model's hidden means.
Model matching_moments(const Problem& problem, const Model& full, const Matrix& means,
                       Matrix weights) {
  const Vector& share = problem.data.share();
  const Vector activity = times(means, share);
  const Matrix spread = times(mean_products(shift_rows(means, -activity), share), weights);
  Model model = problem.null_model;
  model.weights = std::move(weights);
  for (const Index i : model.features_in_use()) {
    if (problem.visible.family(i).is_gaussian()) {
      // The root s of s + s^2 var(w'h) = the feature's variance.
      const double total = problem.null_variance[i];
      const double input = model.weights.col(i).dot(spread.col(i));
      model.variance[i] =
          std::max(2 * total / (1 + std::sqrt(1 + 4 * input * total)), problem.variance_floor[i]);
    }
    model.visible_bias[i] = full.visible_bias[i] +
                            full.variance[i] * full.weights.col(i).dot(activity) -
                            model.variance[i] * model.weights.col(i).dot(activity);
  }
  const Vector field = visible_field({model, problem.visible, 0}, activity);
  const Matrix log_odds = clipped_logit(activity, kStartingMargin);
  for (const Index j : model.binary_among(model.live_units()))
    model.hidden_bias[j] = log_odds(j) - field[j];
  return model;
}

}  // namespace

Path shorten(Prepared& prepared, const PathSettings& settings, const Matrix& kept,
             Workers& workers) {
  const Problem& problem = prepared.problem;
  const auto& [full, lambda] = *settings.start;
  Model model = problem.null_model;
  model.weights = kept;
  const Indices features = model.features_in_use();
  if (features.empty()) return {{{lambda, CompactModel(model), {}, {true, 0}}}, Method::kMl};

  const Inference posterior =
      Posterior(problem.data, problem.visible, *problem.hidden, Posterior::Purpose::kFit, full)
          .predict(full, workers);
  const Indices units = first_indices(full.units());
  Model part = model.subset(features);
  part.weights = follow_links(problem.subset(units, features, workers), posterior.inputs,
                              part.weights, workers);
  model.assign(units, features, part);

  const ElasticNet penalty = PenaltyPath(prepared, settings.penalty).relaxed(lambda, kept);
  model = matching_moments(problem, full, posterior.means, within_limits(model.weights, penalty));
  SolverSettings solver = settings.solver;
  solver.method = Method::kMl;
  prepare_data(solver.method, prepared.problem, workers);
  // States are drawn only where they are too many to sum over, and then always the same ones.
  const Solution solution = make_solver(problem, solver, Random(0), workers)
                                ->solve({penalty, Accuracy::kFull, {}, Unknowns::kScales}, model);
  if (falls_below_null(solution, penalty, model)) model = problem.null_model;
  return {{{lambda, CompactModel(model), {}, solution.outcome}}, solver.method};
}

}  // namespace rbmnet
