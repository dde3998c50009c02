// The expectation step under a sparsity target.
#ifndef RBMNET_CORE_ML_ACTIVITY_H
#define RBMNET_CORE_ML_ACTIVITY_H

#include "core/ml/objective.h"

namespace rbmnet {

// With saturated units the KL term's gradient rests on a few borderline samples, and an explicit
// step along it would overshoot wildly. So each unit's threshold gets a slack of its own, set where
// the KL term balances the cost of that slack. It vanishes at a solution, which leaves the true
// gradient.
class ActivityControl {
 public:
  explicit ActivityControl(const Problem& problem) : problem_(problem) {}

  // `mean` is the model's mean of h so far, or empty. Adds the missing cells' statistics.
  Matrix codes(const Objective& objective, const Model& model, const Matrix& inputs,
               const Vector& mean, Index round, Statistics& missing) const;

 private:
  const Problem& problem_;
};

// `count` columns, in which each sample appears in proportion to its share.
Matrix spread_samples(const Matrix& columns, const Vector& share, Index count);

}  // namespace rbmnet

#endif
