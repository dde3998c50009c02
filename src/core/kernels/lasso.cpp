#include "core/kernels/lasso.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/lasso_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

template <typename T>
void descend_coordinates(const LassoBatch<T>& batch, int sweeps, T* solution) {
  RBMNET_DISPATCH_WIDE(true, sweep_batch<T>)(batch, sweeps, solution);
}

template void descend_coordinates(const LassoBatch<float>&, int, float*);

void lasso_losses(const LassoBatch<float>& batch, const float* solution, float* losses,
                  float* squares) {
  RBMNET_DISPATCH_WIDE(true, sum_losses)(batch, solution, losses, squares);
}

void scale_loadings(const LassoChange& change, float* weights) {
  RBMNET_DISPATCH_WIDE(true, scale_columns)(change, weights);
}

ChangeSums measure_change(const LassoChange& change, float* squares, float* is_nonzero) {
  return RBMNET_DISPATCH_WIDE(true, measure_columns)(change, squares, is_nonzero);
}

}  // namespace rbmnet
