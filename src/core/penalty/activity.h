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
  virtual double value(const Vector& activity) const = 0;
  // The first and second derivatives in each unit's activity, and the secant: the slope over the
  // distance from the target.
  virtual Vector slope(const Vector& activity) const = 0;
  virtual Vector curvature(const Vector& activity) const = 0;
  virtual Vector secant(const Vector& activity) const = 0;
};

// Null for none.
using Sparsity = std::shared_ptr<const ActivityPenalty>;

Sparsity make_sparsity(double target, double weight);

// The weight must match what the likelihood gains from a unit. That grows with the number of
// features, and beyond the first few units it falls as they share those. A heavier weight would
// make a unit cost more than it gains, and a large layer would fit no better than a small one.
inline double default_sparsity_weight(Index features, Index units) {
  constexpr double kStrongUnits = 5;
  constexpr double kLeastWeight = 100;
  const double share = std::min(kStrongUnits / static_cast<double>(units), 1.0);
  return std::max(share * static_cast<double>(features), kLeastWeight);
}

}  // namespace rbmnet

#endif
