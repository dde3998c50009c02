// The log normaliser of a fitted model: exact wherever that is affordable, and otherwise annealed.
#ifndef RBMNET_CORE_INFERENCE_PARTITION_H
#define RBMNET_CORE_INFERENCE_PARTITION_H

#include "core/inference/factorised.h"

namespace rbmnet {

enum class Likelihood : std::uint8_t { kAuto, kExact, kAnnealed };

struct LogPartitions {
  Vector values;       // at each offset
  LogPartition worst;  // has the largest error and the least effective size behind them
};

// Where the offsets are too many to afford, interpolates between Chebyshev nodes.
LogPartitions log_partition(const Fitted& fitted, const Vector& offsets, Likelihood likelihood,
                            Random random, Workers& workers);

}  // namespace rbmnet

#endif
