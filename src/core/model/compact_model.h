// A model with only its non-zero weights, as a path keeps many.
#ifndef RBMNET_CORE_MODEL_COMPACT_MODEL_H
#define RBMNET_CORE_MODEL_COMPACT_MODEL_H

#include <cstdint>

#include "core/model/model.h"

namespace rbmnet {

class CompactModel {
 public:
  CompactModel() = default;
  explicit CompactModel(const Model& model);

  Model expand() const;

 private:
  Model others_;
  std::vector<std::uint8_t> is_nonzero_;
  Vector values_;
};

}  // namespace rbmnet

#endif
