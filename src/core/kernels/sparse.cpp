#include "core/kernels/sparse.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/sparse_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

template <typename T>
void gather_columns(const T* matrix, Index rows, const SparseVector& sparse, T* sums) {
  RBMNET_DISPATCH_WIDE(true, gather_bands<T>)(matrix, rows, sparse, sums);
}

template <typename T>
void scatter_column(const T* column, Index rows, const SparseVector& sparse, T* matrix) {
  RBMNET_DISPATCH_WIDE(true, scatter_bands<T>)(column, rows, sparse, matrix);
}

template void gather_columns(const float*, Index, const SparseVector&, float*);
template void gather_columns(const double*, Index, const SparseVector&, double*);
template void scatter_column(const float*, Index, const SparseVector&, float*);
template void scatter_column(const double*, Index, const SparseVector&, double*);

}  // namespace rbmnet
