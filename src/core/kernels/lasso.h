// Many small elastic nets that share one Gram matrix, one for each feature.
#ifndef RBMNET_CORE_KERNELS_LASSO_H
#define RBMNET_CORE_KERNELS_LASSO_H

#include "core/kernels/isa.h"

namespace rbmnet {

// A features x units array, or with a stride of zero one value for each feature.
struct LassoArray {
  const double* values;
  Index stride;
};

// Each feature minimises u'gram u / 2 - linear'u + sum_j l1_j |u_j| + l2_j u_j^2 / 2 within its
// limits. Arrays are column-major, with a multiple of kLassoRowMultiple features.
constexpr Index kLassoRowMultiple = 16;
struct LassoBatch {
  Index features;
  Index units;
  const double* gram;
  const double* linear;
  LassoArray l1;
  LassoArray l2;
  LassoArray lower;
  LassoArray upper;
};

// Sweeps of coordinate descent, from the solution given.
void descend_coordinates(const LassoBatch& batch, int sweeps, double* solution);

}  // namespace rbmnet

#endif
