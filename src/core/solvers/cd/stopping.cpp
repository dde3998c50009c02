#include "core/solvers/cd/stopping.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rbmnet::cd {
namespace {

// The gradient is small near zero weights too, but there they grow.
constexpr double kMostGrowth = 1.05;
// The mean over the weights, with the curvature as metric.
constexpr double kLargestSquaredStep = 0.1;

template <typename Left, typename Right>
double inner(const Left& left, const Right& right, const Scales& metric) {
  double total = 0;
  for (Index i = 0; i < left.cols(); ++i) {
    total += metric.features[i] * left.col(i).cwiseProduct(right.col(i)).dot(metric.units);
  }
  return total;
}

// left * right^2
Scales times_square(const Scales& left, const Scales& right) {
  return {left.units.cwiseProduct(right.units).cwiseProduct(right.units),
          left.features.cwiseProduct(right.features).cwiseProduct(right.features)};
}

}  // namespace

bool StoppingRule::passes(const Round& round) {
  const Scales& curvature = round.curvature;
  const Scales of_velocity = times_square(curvature, round.step);
  const Scales of_gradient{of_velocity.units.cwiseInverse(), of_velocity.features.cwiseInverse()};
  const auto now = round.weights.all().topRows(weights_.rows());
  const auto velocity = round.velocity.all().topRows(weights_.rows());
  Eigen::MatrixXf move = now - weights_;

  const auto moved = static_cast<double>(std::max<Index>((move.array() != 0).count(), 1));
  const double violation = std::sqrt(inner(move, move, of_gradient) / moved) / round.lasting_steps;
  const bool grows =
      inner(now, now, curvature) > kMostGrowth * kMostGrowth * inner(weights_, weights_, curvature);
  const bool is_noise = last_move_.size() > 0 && inner(move, last_move_, curvature) <= 0;
  // Too large a learning rate also goes nowhere, but in steps that each change the model.
  const bool thrashes = !now.isZero(0) && inner(velocity, velocity, of_velocity) >
                                              kLargestSquaredStep * static_cast<double>(now.size());
  weights_ = now;
  last_move_ = std::move(move);
  return !grows && !thrashes && (violation <= tolerance_ || is_noise);
}

}  // namespace rbmnet::cd
