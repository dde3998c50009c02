// The work of OWL-QN on each variable. Signs are unpredictable, so it must go without branches.
#ifndef RBMNET_CORE_KERNELS_ORTHANT_H
#define RBMNET_CORE_KERNELS_ORTHANT_H

#include "core/kernels/isa.h"

namespace rbmnet {

// Variables at a position, with their L1 terms and limits.
struct Orthant {
  Index count;
  const double* position;
  const double* l1;
  const double* lower;
  const double* upper;
};

// The derivatives along the steepest allowed way down, which are zero at the optimum.
void residual_slopes(const Orthant& from, const double* gradient, double* slopes);

// The point nearest to `aim` within the limits, and within the orthant that the slopes lead into.
// A variable without a slope stays where it is.
void stop_at_orthant(const Orthant& from, const double* slopes, const double* aim, double* reached);

}  // namespace rbmnet

#endif
