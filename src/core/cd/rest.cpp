#include "core/cd/rest.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rbmnet::cd {
namespace {

// The gradient is small near zero weights too, but there they grow.
constexpr double kMostGrowth = 1.05;

template <typename Left, typename Right>
double inner(const Left& left, const Right& right, const Scales& metric) {
  double total = 0;
  for (Index i = 0; i < left.cols(); ++i) {
    total += metric.features[i] * left.col(i).cwiseProduct(right.col(i)).dot(metric.units);
  }
  return total;
}

Eigen::VectorXf gradient_metric(const Eigen::VectorXf& curvature, const Eigen::VectorXf& step) {
  return (curvature.array() * step.array().square()).inverse();
}

}  // namespace

bool RestTest::passes(const Panel& weights, const Scales& curvature, const Scales& total_step) {
  const auto now = weights.all().topRows(weights_.rows());
  Eigen::MatrixXf move = now - weights_;
  const auto moved = static_cast<double>(std::max<Index>((move.array() != 0).count(), 1));
  const Scales of_gradient{gradient_metric(curvature.units, total_step.units),
                           gradient_metric(curvature.features, total_step.features)};
  const double violation = std::sqrt(inner(move, move, of_gradient) / moved);
  const bool grows =
      inner(now, now, curvature) > kMostGrowth * kMostGrowth * inner(weights_, weights_, curvature);
  const bool is_noise = last_move_.size() > 0 && inner(move, last_move_, curvature) <= 0;
  // Too large a learning rate gives noise as well, but of a size that changes the model.
  const bool thrashes = inner(move, move, curvature) > moved;
  weights_ = now;
  last_move_ = std::move(move);
  return !grows && !thrashes && (violation <= tolerance_ || is_noise);
}

}  // namespace rbmnet::cd
