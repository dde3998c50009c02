// Limited-memory BFGS within orthants and limits (OWL-QN), for a smooth function plus L1 terms.
#ifndef RBMNET_CORE_SUPPORT_QUASI_NEWTON_H
#define RBMNET_CORE_SUPPORT_QUASI_NEWTON_H

#include <algorithm>
#include <functional>

#include "core/support/linalg.h"
#include "core/support/parallel.h"

namespace rbmnet {

// The derivative along the steepest allowed way down, which is zero at the optimum.
inline double residual_slope(double value, double gradient, double l1, double lower, double upper) {
  // At most one side leads down. Signs are unpredictable, so they are multiplied, not tested.
  const auto as_number = [](bool is_true) { return static_cast<double>(is_true); };
  const double rightward = gradient + l1 * (2 * as_number(value >= 0) - 1);
  const double leftward = gradient + l1 * (2 * as_number(value > 0) - 1);
  return std::min(rightward, 0.0) * as_number(value < upper) +
         std::max(leftward, 0.0) * as_number(value > lower);
}

// The variables should be scaled to a curvature near one.
struct Composite {
  // Returns the smooth part and fills its gradient.
  std::function<double(const Vector& point, Vector& gradient)> smooth;
  Vector l1;
  Vector lower;
  Vector upper;
  Vector longest_step;
  // Applies a first guess at the inverse Hessian of the variables for which `free` is one.
  std::function<void(const Eigen::VectorXf& free, Eigen::MatrixXf& columns)> precondition;
};

struct Point {
  Vector position;
  Vector gradient;
  double smooth_value;
};

struct Residual {
  double largest;
  double root_mean_square;

  // Among very many variables a few slopes stay large long after the objective has settled.
  bool is_within(double threshold, bool has_stalled) const {
    return (has_stalled ? root_mean_square : largest) <= threshold;
  }
};

Residual residual_of(const Composite& function, const Point& point, Workers& workers);

struct Leg {
  Index steps;
  bool has_stalled;
};

// Takes steps until the residual is within `threshold`. It stops early at `most_steps`, or when no
// step goes down.
Leg minimize(const Composite& function, Point& point, double threshold, Index most_steps,
             Workers& workers);

}  // namespace rbmnet

#endif
