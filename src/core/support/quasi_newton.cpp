#include "core/support/quasi_newton.h"

#include <cmath>
#include <deque>
#include <limits>
#include <optional>

namespace rbmnet {
namespace {

constexpr Index kMemory = 12;
constexpr int kMostBacktracks = 30;
constexpr Index kGrain = 8192;
constexpr Index kStallSteps = 15;
// A step's gain, as a share of what it would gain if every slope were at the threshold.
constexpr double kStalledGain = 0.05;
// With fewer variables steps are cheap, and worth more patience.
constexpr double kManyVariables = 1e5;
// Rough fits are compared by their objectives, so they must not stall sooner than full ones.
constexpr double kCoarsestStall = 1e-3;

// Single precision is ample for curvature, and halves the traffic.
using Compact = Eigen::VectorXf;

struct Pair {
  Compact step;
  Compact change;  // of the gradient
  float curvature;
};

class InverseHessian {
 public:
  bool is_empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  void learn(const Vector& step, const Vector& change) {
    const double size = step.norm();
    if (!(step.dot(change) > 1e-6 * size * size)) return;
    if (length(pairs_) == kMemory) pairs_.pop_front();
    pairs_.push_back({(step / size).cast<float>(), (change / size).cast<float>(),
                      static_cast<float>(step.dot(change) / (size * size))});
  }

  // `free` is one for the variables that may move, otherwise zero.
  Vector times(const Composite& function, const Vector& slope, const Compact& free) const {
    Compact result = slope.cast<float>();
    std::vector<float> shares(pairs_.size());
    for (Index at = length(pairs_) - 1; at >= 0; --at) {
      shares[at] = pairs_[at].step.dot(result) / pairs_[at].curvature;
      result -= shares[at] * pairs_[at].change;
    }
    Eigen::MatrixXf columns(result.size(), is_empty() ? 1 : 2);
    columns.col(0) = result.cwiseProduct(free);
    if (!is_empty()) columns.col(1) = pairs_.back().change.cwiseProduct(free);
    function.precondition(free, columns);
    result = columns.col(0);
    if (!is_empty()) {
      const float spread = std::max(pairs_.back().change.dot(columns.col(1)), 1e-12F);
      result *= std::min(pairs_.back().curvature / spread, 100.0F);
    }
    for (Index at = 0; at < length(pairs_); ++at) {
      const Pair& pair = pairs_[at];
      result += (shares[at] - pair.change.dot(result) / pair.curvature) * pair.step;
    }
    return result.cwiseProduct(free).cast<double>();
  }

 private:
  std::deque<Pair> pairs_;
};

// Moves against `direction`, but stops each variable at its limits and at zero.
Vector step_within_orthant(const Composite& function, const Vector& from, const Vector& slope,
                           const Vector& direction, double length, Workers& workers) {
  Vector to(from.size());
  workers.for_ranges(from.size(), kGrain, [&](Range part) {
    for (Index at = part.begin; at < part.end(); ++at) {
      const double side = from[at] != 0 ? from[at] : -slope[at];
      const double moved = from[at] - length * direction[at];
      const bool crosses = function.l1[at] > 0 && moved * side < 0;
      to[at] = crosses ? 0 : std::clamp(moved, function.lower[at], function.upper[at]);
    }
  });
  return to;
}

std::optional<Point> search_line(const Composite& function, const Point& from, const Vector& slope,
                                 const Vector& direction, Workers& workers) {
  const double rounding = 1e-13 * (std::abs(from.smooth_value) + 100);
  const double reach = direction.cwiseAbs().cwiseQuotient(function.longest_step).maxCoeff();
  double length = 1 / std::max(reach, 1.0);
  for (int backtrack = 0; backtrack < kMostBacktracks; ++backtrack) {
    Point to{
        step_within_orthant(function, from.position, slope, direction, length, workers), {}, 0};
    const Vector step = to.position - from.position;
    const double promised = step.dot(slope);
    if (!(promised < 0)) {
      length /= 2;
      continue;
    }
    to.smooth_value = function.smooth(to.position, to.gradient);
    double change = to.smooth_value - from.smooth_value +
                    function.l1.dot(to.position.cwiseAbs() - from.position.cwiseAbs());
    // Where rounding hides the change, the gradients at both ends still show it.
    if (std::abs(change) < rounding) change = promised + step.dot(to.gradient - from.gradient) / 2;
    if (change <= 1e-4 * promised) return to;
    length *=
        std::isfinite(change) ? std::clamp(promised / (2 * (promised - change)), 0.1, 0.5) : 0.1;
  }
  return std::nullopt;
}

Vector residual_slopes(const Composite& function, const Point& point, Workers& workers) {
  Vector slopes(point.position.size());
  workers.for_ranges(slopes.size(), kGrain, [&](Range part) {
    for (Index at = part.begin; at < part.end(); ++at) {
      slopes[at] = residual_slope(point.position[at], point.gradient[at], function.l1[at],
                                  function.lower[at], function.upper[at]);
    }
  });
  return slopes;
}

Residual sizes_of(const Vector& slopes) {
  return {slopes.cwiseAbs().maxCoeff(), std::sqrt(slopes.cwiseAbs2().mean())};
}

}  // namespace

Residual residual_of(const Composite& function, const Point& point, Workers& workers) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (!point.gradient.allFinite()) return {kInfinity, kInfinity};
  return sizes_of(residual_slopes(function, point, workers));
}

Leg minimize(const Composite& function, Point& point, double threshold, Index most_steps,
             Workers& workers) {
  InverseHessian inverse;
  const auto size = static_cast<double>(point.position.size());
  const double least_gain = kStalledGain * std::min(1.0, std::sqrt(size / kManyVariables)) *
                            kStallSteps * size * std::pow(std::min(threshold, kCoarsestStall), 2) /
                            2;
  std::vector<double> values;
  Index steps = 0;
  while (steps < most_steps) {
    const Vector slope = residual_slopes(function, point, workers);
    const Compact free = (slope.array() != 0).cast<float>();
    values.resize(steps + 1, point.smooth_value + function.l1.dot(point.position.cwiseAbs()));
    const bool has_stalled =
        steps >= kStallSteps && values[steps - kStallSteps] - values[steps] < least_gain;
    if (sizes_of(slope).is_within(threshold, has_stalled)) return {steps, has_stalled};
    std::optional<Point> next =
        search_line(function, point, slope, inverse.times(function, slope, free), workers);
    if (!next) {
      if (inverse.is_empty()) break;
      inverse.clear();
      continue;
    }
    inverse.learn(next->position - point.position, next->gradient - point.gradient);
    point = std::move(*next);
    ++steps;
  }
  return {steps, false};
}

}  // namespace rbmnet
