// Products of a dense matrix, whose columns are packed, with one sparse vector.
#ifndef RBMNET_CORE_KERNELS_SPARSE_H
#define RBMNET_CORE_KERNELS_SPARSE_H

#include "core/kernels/packed.h"

namespace rbmnet {

struct SparseVector {
  const double* values;
  const int* positions;
  Index count;
};

// sums = matrix * sparse
template <typename T>
void gather_columns(const T* matrix, Index rows, const SparseVector& sparse, T* sums);

// matrix += column * sparse'
template <typename T>
void scatter_column(const T* column, Index rows, const SparseVector& sparse, T* matrix);

}  // namespace rbmnet

#endif
