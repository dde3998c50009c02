// Exact inference over the running count of active units, several samples to a vector.
#ifndef RBMNET_CORE_KERNELS_CHAIN_H
#define RBMNET_CORE_KERNELS_CHAIN_H

#include <cstdint>

#include "core/kernels/isa.h"

namespace rbmnet {

enum class ChainQuery : std::uint8_t { kMarginals, kJacobianProduct, kSample };

// Arrays are units x samples, column-major.
struct ChainTask {
  Index units;
  Index least;
  Index most;
  Index samples;
  const double* inputs;
  // Receives the answer. On entry it holds the directions of a Jacobian product, or a uniform
  // number for each unit of a sample.
  double* values;
  double* log_normalizer;  // for each sample, or null
};

void run_chain(ChainQuery query, const ChainTask& task);

}  // namespace rbmnet

#endif
