// A model with only its non-zero weights, as a path keeps many.
#ifndef RBMNET_CORE_MODEL_COMPACT_MODEL_H
#define RBMNET_CORE_MODEL_COMPACT_MODEL_H

#include <cstdint>

#include "core/model/model.h"

namespace rbmnet {

class CompactModel {
 public:
  CompactModel() = default;
  explicit CompactModel(const Model& model)
      : others_{{{}, model.visible_bias, model.variance}, model.hidden_bias, model.precision},
        is_nonzero_(model.weights.size()) {
    // The spare value lets both loops go without a branch.
    values_.resize((model.weights.array() != 0).count() + 1);
    for (Index at = 0, next = 0; at < model.weights.size(); ++at) {
      values_[next] = model.weights(at);
      next += is_nonzero_[at] = model.weights(at) != 0 ? 1 : 0;
    }
  }

  Model expand() const {
    Model model = others_;
    model.weights.resize(model.hidden_bias.size(), model.visible_bias.size());
    for (Index at = 0, next = 0; at < model.weights.size(); next += is_nonzero_[at++]) {
      model.weights(at) = values_[next] * is_nonzero_[at];
    }
    return model;
  }

 private:
  Model others_;
  std::vector<std::uint8_t> is_nonzero_;
  std::vector<double> values_;
};

}  // namespace rbmnet

#endif
