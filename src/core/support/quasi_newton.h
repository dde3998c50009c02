// Limited-memory BFGS within orthants and limits (OWL-QN), for a smooth function plus L1 terms.
#ifndef RBMNET_CORE_SUPPORT_QUASI_NEWTON_H
#define RBMNET_CORE_SUPPORT_QUASI_NEWTON_H

#include <deque>
#include <functional>
#include <optional>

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
  // Lets only the steepest few zeros move at a step, so that every position is sparse, and not just
  // the minimum. It is for training that stops early.
  bool stays_sparse = false;
};

struct Point {
  Vector position;
  Vector gradient;
  double smooth_value;
};

// A step stays within one orthant, and a variable that would leave it stops at exactly zero.
class QuasiNewton {
 public:
  // `start` holds the smooth part's value and gradient.
  QuasiNewton(const Composite& function, Point start, Workers& workers);

  // False if nothing lower was found. Otherwise `smooth` was last called at the new position.
  bool step();

  const Point& point() const { return point_; }
  double value() const {
    return point_.smooth_value + function_.l1.dot(point_.position.cwiseAbs());
  }
  // Each variable's residual_slope().
  const Vector& slopes() const { return slopes_; }

 private:
  // Over the variables that had moved by its time. Single precision is ample for curvature.
  struct Secant {
    Eigen::VectorXf step;
    Eigen::VectorXf change;  // of the gradient
    float curvature;
  };

  void find_slopes();
  Vector direction() const;
  std::optional<Point> search_line(const Vector& direction) const;
  void learn(const Point& next);

  const Composite& function_;
  Workers& workers_;
  Point point_;
  Vector slopes_;
  Indices moving_;  // the variables that have ever been free, in that order
  std::vector<bool> has_moved_;
  std::deque<Secant> secants_;
};

}  // namespace rbmnet

#endif
