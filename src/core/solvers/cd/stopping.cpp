#include "core/solvers/cd/stopping.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace rbmnet::cd {
namespace {

// The gradient is small near zero weights too, so weights that grew by this factor do not pass.
constexpr double kMostGrowth = 1.05;
// Too large a learning rate also goes nowhere, but in steps whose mean square is above this.
constexpr double kLargestSquaredStep = 0.1;

double inner(const PaddedMatrix& left, const PaddedMatrix& right, const Scales& metric) {
  return sum_of(left.cols(), [&](Index i) {
    return metric.features[i] * sum_of(metric.units.size(), [&](Index j) {
             return metric.units[j] * left.col(i)[j] * right.col(i)[j];
           });
  });
}

// left * right^2
Scales times_square(const Scales& left, const Scales& right) {
  return {left.units.cwiseProduct(right.units).cwiseProduct(right.units),
          left.features.cwiseProduct(right.features).cwiseProduct(right.features)};
}

}  // namespace

bool StoppingRule::is_met(const Round& round) {
  const Scales& curvature = round.curvature;
  const Scales of_velocity = times_square(curvature, round.step);
  const Scales of_gradient{of_velocity.units.cwiseInverse(), of_velocity.features.cwiseInverse()};
  const PaddedMatrix& now = round.weights;
  const PaddedMatrix& velocity = round.velocity;
  PaddedMatrix move(units_, now.cols());
  const Index size = now.rows() * now.cols();
  std::transform(now.col(0), now.col(0) + size, weights_.col(0), move.col(0), std::minus<>());

  const auto moved = static_cast<double>(
      std::max<Index>(size - std::count(move.col(0), move.col(0) + size, 0.0F), 1));
  const double violation =
      std::sqrt(inner(move, move, of_gradient) / moved) / round.effective_steps;
  const bool grows =
      inner(now, now, curvature) > kMostGrowth * kMostGrowth * inner(weights_, weights_, curvature);
  const bool is_noise = last_move_.cols() > 0 && inner(move, last_move_, curvature) <= 0;
  const bool oscillates =
      !now.all().isZero(0) && inner(velocity, velocity, of_velocity) >
                                  kLargestSquaredStep * static_cast<double>(units_ * now.cols());
  std::copy_n(now.col(0), size, weights_.col(0));
  last_move_ = std::move(move);
  return !grows && !oscillates && (violation <= tolerance_ || is_noise);
}

}  // namespace rbmnet::cd
