#include "core/kernels/grams.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/grams_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void sweep_grams(const Grams& grams, Index pivot, const float* is_taken) {
  RBMNET_DISPATCH_WIDE(true, sweep_pivot)(grams, pivot, is_taken);
}

double descend_grams(const GramLassos& lassos, int sweeps, float* solution) {
  return RBMNET_DISPATCH_WIDE(true, descend_lassos)(lassos, sweeps, solution);
}

void logistic_variances(float* logits, Index count) {
  RBMNET_DISPATCH_WIDE(true, logistic_variance_array)(logits, count);
}

}  // namespace rbmnet
