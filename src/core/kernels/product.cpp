#include "core/kernels/product.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/product_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {
namespace {

// Slices the depth so that a band of `left` stays in the first-level cache.
template <typename T>
void multiply_in_slices(const Product<T>& product) {
  constexpr Index kSlice = 256;
  Product<T> slice = product;
  Index done = 0;
  do {
    slice.depth = std::min(kSlice, product.depth - done);
    slice.left = product.left + done * product.left_stride;
    slice.right = product.right + done * product.right_row_stride;
    RBMNET_DISPATCH_WIDE(sizeof(T) * product.rows >= 64, multiply_in_bands<T>)(slice);
    slice.accumulate = true;
    done += kSlice;
  } while (done < product.depth);
}

}  // namespace

void multiply(const Product<float>& product) { multiply_in_slices(product); }
void multiply(const Product<double>& product) { multiply_in_slices(product); }

void sum_row_squares(const double* matrix, Index rows, Index cols, const double* weights,
                     double* sums) {
  RBMNET_DISPATCH_WIDE(true, sum_squares_in_bands)(matrix, rows, cols, weights, sums);
}

}  // namespace rbmnet
