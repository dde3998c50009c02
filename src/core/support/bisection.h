// Roots of several increasing functions at once.
#ifndef RBMNET_CORE_SUPPORT_BISECTION_H
#define RBMNET_CORE_SUPPORT_BISECTION_H

#include "core/support/tables.h"

namespace rbmnet {

// Each root lies within `radius` of zero. `values` maps one argument for each function to its
// value.
template <typename Values>
Vector bisect(const Vector& radius, int steps, Values values) {
  Vector middle = Vector::Zero(radius.size());
  for (int step = 1; step <= steps; ++step) {
    const Vector found = values(middle);
    for (Index at = 0; at < middle.size(); ++at)
      middle[at] += std::ldexp(found[at] > 0 ? -radius[at] : radius[at], -step);
  }
  return middle;
}

}  // namespace rbmnet

#endif
