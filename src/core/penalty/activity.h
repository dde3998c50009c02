// Penalties on the mean activities of the hidden units.
#ifndef RBMNET_CORE_PENALTY_ACTIVITY_H
#define RBMNET_CORE_PENALTY_ACTIVITY_H

#include <memory>

#include "core/support/tables.h"

namespace rbmnet {

// A smooth sum over the units, least where each has the activity target().
class ActivityPenalty {
 public:
  virtual ~ActivityPenalty() = default;

  virtual double target() const = 0;
  // Each unit's term of the sum.
  virtual Vector terms(const Vector& activity) const = 0;
  double value(const Vector& activity) const { return terms(activity).sum(); }
  // The first and second derivatives in each unit's activity, and the slope over the distance from
  // the target.
  virtual Vector slope(const Vector& activity) const = 0;
  virtual Vector curvature(const Vector& activity) const = 0;
  virtual Vector stiffness(const Vector& activity) const = 0;
};

// Null for none.
using Sparsity = std::shared_ptr<const ActivityPenalty>;

Sparsity make_sparsity(double target, double weight);

// The likelihood's stake in a unit grows with the number of features, and so must the weight.
inline double default_sparsity_weight(Index features) {
  constexpr Index kLeastWeight = 100;
  return static_cast<double>(std::max(features, kLeastWeight));
}

}  // namespace rbmnet

#endif
