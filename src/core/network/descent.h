// Limited-memory quasi-Newton steps on a smooth function plus a weighted L1 norm. Training stops
// early, so here every step's position must be sparse; ml/quasi_newton.h seeks only the minimum.
#ifndef RBMNET_CORE_NETWORK_DESCENT_H
#define RBMNET_CORE_NETWORK_DESCENT_H

#include <deque>
#include <functional>

#include "core/support/linalg.h"

namespace rbmnet {

// A step stays within one orthant, and a coordinate that would leave it stops at exactly zero.
class OrthantDescent {
 public:
  // Returns the smooth part's value at a position, and writes its gradient.
  using Smooth = std::function<double(const Vector& position, Vector& gradient)>;

  // `metric` is a first guess at the inverse curvature of each coordinate, up to a common factor.
  OrthantDescent(Smooth smooth, Vector start, Vector l1, Vector metric);

  // False if nothing lower was found. Otherwise `smooth` was last called at the new position.
  bool step();

  const Vector& position() const { return position_; }
  double value() const { return value_; }

 private:
  struct Secant {
    Vector move;
    Vector gradient_change;
  };

  Vector steepest_slope() const;
  Vector direction(const Vector& slope) const;
  bool search(const Vector& slope, const Vector& direction);

  Smooth smooth_;
  Vector position_;
  Vector l1_;
  Vector metric_;
  Vector gradient_;
  double value_;
  std::deque<Secant> secants_;  // newest first
};

}  // namespace rbmnet

#endif
