#include "core/kernels/orthant.h"

#define RBMNET_KERNEL_BODY "core/kernels/orthant_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void residual_slopes(const Orthant& from, const double* gradient, double* slopes) {
  RBMNET_DISPATCH(each_variable<false>)(from, gradient, gradient, slopes);
}

void stop_at_orthant(const Orthant& from, const double* slopes, const double* aim,
                     double* reached) {
  RBMNET_DISPATCH(each_variable<true>)(from, slopes, aim, reached);
}

}  // namespace rbmnet
