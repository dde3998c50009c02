#include "core/kernels/sparse.h"

#define RBMNET_KERNEL_BODY "core/kernels/sparse_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void gather_columns(const double* matrix, Index rows, const SparseVector& sparse, double* sums) {
  RBMNET_DISPATCH(sparse_product<true>)(matrix, rows, sparse, sums);
}

void scatter_column(const double* column, Index rows, const SparseVector& sparse, double* matrix) {
  RBMNET_DISPATCH(sparse_product<false>)(column, rows, sparse, matrix);
}

}  // namespace rbmnet
