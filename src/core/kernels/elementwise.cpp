#include "core/kernels/elementwise.h"

#define RBMNET_KERNEL_BODY "core/kernels/elementwise_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void exp_in_place(double* values, Index count) { RBMNET_DISPATCH(exp_array)(values, count); }

void log_in_place(double* values, Index count) { RBMNET_DISPATCH(log_array)(values, count); }

void sigmoid_in_place(double* values, Index count) {
  RBMNET_DISPATCH(sigmoid_array)(values, count);
}

void softplus_in_place(double* values, Index count) {
  RBMNET_DISPATCH(softplus_array<double>)(values, count);
}

void softplus_in_place(float* values, Index count) {
  RBMNET_DISPATCH(softplus_array<float>)(values, count);
}

}  // namespace rbmnet
