#include "core/kernels/elementwise.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/elementwise_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void exp_in_place(double* values, Index count) {
  RBMNET_DISPATCH_WIDE(true, exp_array)(values, count);
}

void log_in_place(double* values, Index count) {
  RBMNET_DISPATCH_WIDE(true, log_array)(values, count);
}

void sigmoid_in_place(double* values, Index count) {
  RBMNET_DISPATCH_WIDE(true, sigmoid_array)(values, count);
}

void softplus_in_place(double* values, Index count) {
  RBMNET_DISPATCH_WIDE(true, softplus_array<double>)(values, count);
}

void softplus_in_place(float* values, Index count) {
  RBMNET_DISPATCH_WIDE(true, softplus_array<float>)(values, count);
}

}  // namespace rbmnet
