// The penalty at each lambda, and the range of lambdas that the data suggest.
#ifndef RBMNET_CORE_PATH_PENALTIES_H
#define RBMNET_CORE_PATH_PENALTIES_H

#include "core/model/prepare.h"

namespace rbmnet {

struct PenaltySettings {
  double alpha;
  bool standardize;
  Vector factor;    // infinite for an excluded feature
  Vector emphasis;  // divides the factor, and weights the feature in the start
  Vector lower;     // on the scale of the data
  Vector upper;
};

// The penalty at any lambda, on the problem's scale.
class PenaltyPath {
 public:
  PenaltyPath(const Prepared& prepared, const PenaltySettings& settings);

  ElasticNet at(double lambda) const;
  // Without the L1 term, and confined to the weights that are not zero.
  ElasticNet relaxed(double lambda, const Matrix& weights) const;

  // Where the penalty on a typical feature is twice the sampling noise of its gradient.
  double noise_lambda() const { return noise_lambda_; }
  // Past the best held-out fit. That lies near the Laplace prior whose scale is a typical weight.
  double smallest_lambda() const { return smallest_lambda_; }
  const Vector& emphasis() const { return emphasis_; }
  // For each feature +1 or -1 where the limits allow only that sign, and otherwise 0.
  Vector preferred_sign() const;
  // Whether a unit may be flipped without breaking a limit.
  bool is_symmetric() const { return unit_.lower == -unit_.upper; }
  bool is_penalized(Index feature) const { return unit_.l1[feature] + unit_.l2[feature] > 0; }
  bool is_null(const Model& model) const;

 private:
  ElasticNet unit_;  // at lambda = 1
  Vector emphasis_;
  double noise_lambda_;
  double smallest_lambda_;
};

}  // namespace rbmnet

#endif
