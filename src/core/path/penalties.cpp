#include "core/path/penalties.h"

#include <cmath>

namespace rbmnet {
namespace {

// Binary data can be separable, so a weight with no L1 term keeps at least this ridge.
constexpr double kLeastRidge = 1e-5;
// With fewer samples, the noise would exceed any gradient.
constexpr double kFewestSamples = 16;
// The path ends at these multiples of one over the number of samples, which are past the best
// held-out fit, and at most at these shares of the noise lambda.
constexpr double kGaussianEnd = 0.4;
constexpr double kNonGaussianEnd = 0.7;
constexpr double kHighestEnd = 0.1;
constexpr double kHighestMedianEnd = 0.2;

ElasticNet with_least_ridge(ElasticNet penalty) {
  for (Index i = 0; i < penalty.l1.size(); ++i) {
    if (!(penalty.l1[i] > 0)) penalty.l2[i] = std::max(penalty.l2[i], kLeastRidge);
  }
  return penalty;
}

double median_or_one(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values.empty() ? 1 : values[values.size() / 2];
}

}  // namespace

PenaltyPath::PenaltyPath(const Prepared& prepared, const PenaltySettings& settings)
    : emphasis_(settings.emphasis) {
  const Problem& problem = prepared.problem;
  const Vector& scale = problem.data.scale();
  unit_ = {
      scale, scale, settings.lower.cwiseProduct(scale), settings.upper.cwiseProduct(scale), {}};
  std::vector<double> noise_lambdas;
  std::vector<double> smallest_lambdas;
  for (Index i = 0; i < scale.size(); ++i) {
    const double factor = settings.factor[i] / settings.emphasis[i];
    const double gain = settings.standardize ? 1 : 1 / scale[i];
    unit_.l1[i] = factor * settings.alpha * gain;
    unit_.l2[i] = factor * (1 - settings.alpha) * gain * gain;
    if (!std::isfinite(factor) || prepared.sd[i] == 0) {
      unit_.l1[i] = unit_.l2[i] = 1;
      unit_.lower[i] = unit_.upper[i] = 0;
    }
    if (unit_.lower[i] == unit_.upper[i]) {
      emphasis_[i] = 0;
    } else if (factor > 0) {
      // A ridge counts as the same when it halves a weight.
      const double variance = std::min(problem.null_variance[i], 1.0);
      const double samples = std::max(problem.data.total_weight(), kFewestSamples);
      const double twice_noise = std::sqrt(variance / samples);
      const double noise = 1 / (unit_.l1[i] / twice_noise + unit_.l2[i] / (variance / 4));
      noise_lambdas.push_back(noise);
      const bool is_gaussian = problem.visible.family(i).is_gaussian();
      smallest_lambdas.push_back(
          noise * std::min(kHighestEnd, (is_gaussian ? kGaussianEnd : kNonGaussianEnd) /
                                            std::sqrt(variance * samples)));
    }
  }
  noise_lambda_ = median_or_one(noise_lambdas);
  smallest_lambda_ = std::min(median_or_one(smallest_lambdas), noise_lambda_ * kHighestMedianEnd);
}

ElasticNet PenaltyPath::at(double lambda) const {
  return with_least_ridge({lambda * unit_.l1, lambda * unit_.l2, unit_.lower, unit_.upper, {}});
}

ElasticNet PenaltyPath::relaxed(double lambda, const Matrix& weights) const {
  return with_least_ridge({0 * unit_.l1, lambda * unit_.l2, unit_.lower, unit_.upper,
                           mapped(weights, [](double weight) { return weight != 0 ? 1 : 0; })});
}

Vector PenaltyPath::preferred_sign() const {
  return tabulate(unit_.upper.size(), [&](Index i) {
    return (unit_.upper[i] > 0 ? 1 : 0) - (unit_.lower[i] < 0 ? 1 : 0);
  });
}

bool PenaltyPath::is_null(const Model& model) const {
  for (Index i = 0; i < model.features(); ++i) {
    if (is_penalized(i) && model.uses(i)) return false;
  }
  return true;
}

}  // namespace rbmnet
