// Small dense matrix products that need no BLAS.
#ifndef RBMNET_CORE_KERNELS_PRODUCT_H
#define RBMNET_CORE_KERNELS_PRODUCT_H

#include "core/kernels/isa.h"

namespace rbmnet {

// out (rows x cols) = left (rows x depth) * right (depth x cols). `out` and `left` are
// column-major and are vectorised down their columns; `right` may have any strides.
template <typename T>
struct Product {
  Index rows;
  Index cols;
  Index depth;
  const T* left;
  Index left_stride;
  const T* right;
  Index right_row_stride;
  Index right_col_stride;
  T* out;
  Index out_stride;
  bool accumulate;
};

void multiply(const Product<float>& product);
void multiply(const Product<double>& product);

// Of a column-major matrix, with a weight for each column.
void sum_row_squares(const double* matrix, Index rows, Index cols, const double* weights,
                     double* sums);

}  // namespace rbmnet

#endif
