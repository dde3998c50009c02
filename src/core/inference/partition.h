// The log normaliser of a model, exact or estimated.
#ifndef RBMNET_CORE_INFERENCE_PARTITION_H
#define RBMNET_CORE_INFERENCE_PARTITION_H

#include <cstdint>

#include "core/visible/layer.h"

namespace rbmnet {

// A fitted model on the scale of the data, with what scoring and simulation need to know of it.
struct Fitted {
  Model model;
  VisibleLayer visible;
  HiddenLayer hidden;
  Vector activity;

  // The operations of one sum over all states.
  double enumeration_cost() const;
  bool is_cheap_to_enumerate() const;
};

enum class Likelihood : std::uint8_t { kAuto, kExact, kAnnealed };

struct LogPartition {
  Vector values;  // at each offset
  double standard_error;
  bool is_enumerated;
};

// Where the offsets are too many to afford, interpolates between Chebyshev nodes.
LogPartition log_partition(const Fitted& fitted, const Vector& offsets, Likelihood likelihood,
                           Random random, Workers& workers);

}  // namespace rbmnet

#endif
