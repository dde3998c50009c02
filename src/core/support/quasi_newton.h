// Limited-memory BFGS within orthants and limits (OWL-QN), for a smooth function plus L1 terms.
#ifndef RBMNET_CORE_SUPPORT_QUASI_NEWTON_H
#define RBMNET_CORE_SUPPORT_QUASI_NEWTON_H

#include <deque>
#include <functional>
#include <optional>

#include "core/kernels/orthant.h"
#include "core/support/parallel.h"
#include "core/support/tables.h"

namespace rbmnet {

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
  // Whether `precondition` couples the variables. The others can then compensate for one that stops
  // at zero, which would otherwise move the step along a direction of huge curvature.
  bool is_coupled = false;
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
  // See residual_slopes().
  const Vector& slopes() const { return slopes_; }

 private:
  // Over the variables that had moved by its time. Single precision is ample for curvature.
  struct Secant {
    Eigen::VectorXf step;
    Eigen::VectorXf change;  // of the gradient
    float curvature;
  };

  Orthant orthant(Range part) const;
  void find_slopes();
  Vector stopped(const Vector& aim) const;
  Vector trial_position(Vector aim, bool compensates) const;
  Vector direction() const;
  std::optional<Point> search_line(const Vector& direction) const;
  void learn(const Point& next);

  const Composite& function_;
  Workers& workers_;
  Point point_;
  Vector slopes_;
  Eigen::VectorXf free_;  // one where the slope is not zero
  Indices moving_;        // the variables that have ever been free, in that order
  std::vector<char> has_moved_;
  std::deque<Secant> secants_;
};

}  // namespace rbmnet

#endif
