#include "core/kernels/lasso.h"

#define RBMNET_KERNEL_BODY "core/kernels/lasso_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void descend_coordinates(const LassoBatch& batch, int sweeps, double* solution) {
  RBMNET_DISPATCH(sweep_batch)(batch, sweeps, solution);
}

}  // namespace rbmnet
