// The expectation step under a sparsity target.
#ifndef RBMNET_CORE_SOLVERS_ML_ACTIVITY_H
#define RBMNET_CORE_SOLVERS_ML_ACTIVITY_H

#include "core/objective/objective.h"

namespace rbmnet {

// With saturated units the KL term's gradient rests on a few borderline samples, and an explicit
// step along it would overshoot wildly. So each unit's threshold gets a slack of its own, the
// shift, set where the KL term balances the cost of that slack. The force on the threshold is
// shared among the samples near it, in a band wider than the true gradient's, which would chatter.
struct TargetedActivations {
  Matrix activations;
  Vector shift;  // of the binary units
};

// Updates `surplus`, the force on each threshold, and sets the missing cells' statistics.
TargetedActivations targeted_activations(const Objective& objective, const Model& model,
                                         Matrix inputs, Index round, Vector& surplus,
                                         Statistics& missing);

}  // namespace rbmnet

#endif
