// Roots of several increasing functions at once.
#ifndef RBMNET_CORE_SUPPORT_BISECTION_H
#define RBMNET_CORE_SUPPORT_BISECTION_H

#include "core/support/linalg.h"

namespace rbmnet {

// Each root lies within `reach` of zero. `values` maps one argument for each function to its value.
template <typename Values>
Eigen::ArrayXd bisect(const Eigen::ArrayXd& reach, int steps, Values values) {
  Eigen::ArrayXd middle = Eigen::ArrayXd::Zero(reach.size());
  Eigen::ArrayXd stride = reach;
  for (int step = 0; step < steps; ++step) {
    stride /= 2;
    const Eigen::ArrayXd found = values(middle);
    middle += (found > 0).select(-stride, stride);
  }
  return middle;
}

}  // namespace rbmnet

#endif
