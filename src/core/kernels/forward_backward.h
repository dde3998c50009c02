// Exact inference over the running count of active units, several samples to a vector.
#ifndef RBMNET_CORE_KERNELS_FORWARD_BACKWARD_H
#define RBMNET_CORE_KERNELS_FORWARD_BACKWARD_H

#include <cstdint>

#include "core/kernels/isa.h"

namespace rbmnet {

enum class CountQuery : std::uint8_t { kMarginals, kJacobianProduct, kSample };

// Arrays are units x samples, column-major.
struct CountTask {
  Index units;
  Index least;
  Index most;
  Index samples;
  const double* inputs;
  // Receives the answer. On entry it holds the directions of a Jacobian product, or a uniform
  // number for each unit of a sample.
  double* values;
  double* log_normalizer;  // for each sample, or null
  // Called with `context` between segments of the units. It may throw, to interrupt.
  void (*poll)(void* context);
  void* context;
};

void forward_backward(CountQuery query, const CountTask& task);

}  // namespace rbmnet

#endif
