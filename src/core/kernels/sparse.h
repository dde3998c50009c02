// Products of a dense k x n matrix with one sparse vector of length n.
#ifndef RBMNET_CORE_KERNELS_SPARSE_H
#define RBMNET_CORE_KERNELS_SPARSE_H

#include "core/kernels/isa.h"

namespace rbmnet {

struct SparseVector {
  const double* values;
  const int* positions;
  Index count;
};

// sums = matrix * sparse
void gather_columns(const double* matrix, Index rows, const SparseVector& sparse, double* sums);

// matrix += column * sparse'
void scatter_column(const double* column, Index rows, const SparseVector& sparse, double* matrix);

}  // namespace rbmnet

#endif
