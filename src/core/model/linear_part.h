// Linear units, integrated out of an energy that is quadratic in h. What is left is a quadratic in
// the binary units, and a Gaussian for the linear units given those.
#ifndef RBMNET_CORE_MODEL_LINEAR_PART_H
#define RBMNET_CORE_MODEL_LINEAR_PART_H

#include "core/support/states.h"

namespace rbmnet {

struct LinearPart {
  // The last units of `energy` are linear, one for each precision.
  LinearPart(const Quadratic& energy, const Vector& precision);

  // Whether the integral is finite.
  bool is_proper() const { return binary.constant < kInfinity; }
  // Of all units, for each column of the binary units' states or means.
  Matrix means(const Matrix& binary_means) const;
  // Of all units, from that of the binary ones. Both are `mass` times a covariance.
  Matrix spread(const Matrix& binary_spread, double mass) const;
  HiddenMoments moments(const HiddenMoments& binary_moments) const;

  Quadratic binary;
  Vector intercepts;
  Matrix slopes;  // linear x binary
  Matrix covariance;
};

// The precisions, raised until the integral is finite.
Vector proper_precision(const Quadratic& energy, Vector precision);

// A log normaliser to second order, in the linear units' biases and then their precisions.
struct LinearExpansion {
  explicit LinearExpansion(Index linear)
      : gradient(Vector::Zero(2 * linear)), hessian(Matrix::Zero(2 * linear, 2 * linear)) {}
  LinearExpansion& operator+=(const LinearExpansion& other);
  // Adds Gaussians with one covariance, given the weighted sums of their means and of the outer
  // products of those. Of larger arguments it takes the last units.
  void add_gaussians(const HiddenMoments& of_means, const Matrix& covariance);

  double value = 0;  // infinite if the integral is
  Vector gradient;
  Matrix hessian;
};

// Moves the biases and precisions until every linear unit has mean 0 and variance 1, which is where
// the convex log normaliser + sum(precision) / 2 is least.
void standardize_linear(
    Vector& bias, Vector& precision,
    const std::function<LinearExpansion(const Vector& bias, const Vector& precision)>& expand);

}  // namespace rbmnet

#endif
