// Many small elastic nets that share one Gram matrix, one for each feature.
#ifndef RBMNET_CORE_KERNELS_LASSO_H
#define RBMNET_CORE_KERNELS_LASSO_H

#include "core/kernels/packed.h"

namespace rbmnet {

// A packed column of features for each unit, or with a stride of zero one packed column for all
// units.
template <typename T>
struct LassoArray {
  const T* values;
  Index stride;
};

// Each feature minimises u'gram u / 2 - linear'u + sum_j l1_j |u_j| + l2_j u_j^2 / 2 within its
// limits. The number of features is a multiple of kPackMultiple.
template <typename T>
struct LassoBatch {
  Index features;
  Index units;
  const T* gram;
  const T* linear;
  LassoArray<T> l1;
  LassoArray<T> l2;
  LassoArray<T> lower;
  LassoArray<T> upper;
  // Tables of the solution's size that are needed next, or null. A sweep fetches one into the
  // cache.
  const T* ahead[2]{};
};

// Sweeps of coordinate descent, from the solution given.
template <typename T>
void descend_coordinates(const LassoBatch<T>& batch, int sweeps, T* solution);

// Sets each feature's u'gram u - 2 linear'u + 2 sum_j l1_j |u_j|, and its sum of u_j^2.
void lasso_losses(const LassoBatch<float>& batch, const float* solution, float* losses,
                  float* squares);

// The loadings before and after a step, each feature's precision and each unit's variance.
struct LassoChange {
  Index features;
  Index units;
  const float* before;
  const float* after;
  const float* precision;
  const float* variances;
};

// Of the squared changes, each times its precision and variance.
struct ChangeSums {
  double largest;
  double total;
  double nonzero;  // the number of loadings
};

// Sets each weight, which is loading * precision.
void scale_loadings(const LassoChange& change, float* weights);
// Sets each weight times its loading, and a one where that is not zero. `is_nonzero` may be
// `before`.
ChangeSums measure_change(const LassoChange& change, float* squares, float* is_nonzero);

}  // namespace rbmnet

#endif
