// A model with only its non-zero weights, as a path keeps many.
#ifndef RBMNET_CORE_PATH_COMPACT_MODEL_H
#define RBMNET_CORE_PATH_COMPACT_MODEL_H

#include <algorithm>

#include "core/model.h"

namespace rbmnet {

class CompactModel {
 public:
  CompactModel() = default;
  explicit CompactModel(const Model& model)
      : rest_{{}, model.hidden_bias, model.visible_bias, model.variance},
        is_nonzero_(model.weights.size()) {
    values_.reserve((model.weights.array() != 0).count());
    for (Index at = 0; at < model.weights.size(); ++at) {
      if (model.weights(at) == 0) continue;
      is_nonzero_[at] = true;
      values_.push_back(model.weights(at));
    }
  }

  Model expand() const {
    Model model = rest_;
    model.weights.resize(model.hidden_bias.size(), model.visible_bias.size());
    auto value = values_.begin();
    for (Index at = 0; at < model.weights.size(); ++at)
      model.weights(at) = is_nonzero_[at] ? *value++ : 0;
    return model;
  }

 private:
  Model rest_;
  std::vector<bool> is_nonzero_;
  std::vector<double> values_;
};

}  // namespace rbmnet

#endif
