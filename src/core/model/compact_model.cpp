#include "core/model/compact_model.h"

namespace rbmnet {

// Zeros fall at random, so no loop has a branch. The spare value is for that.
CompactModel::CompactModel(const Model& model)
    : others_{{{}, model.visible_bias, model.variance}, model.hidden_bias, model.precision},
      is_nonzero_(model.weights.size()) {
  const Index size = model.weights.size();
  const double* weights = model.weights.data();
  std::uint8_t* flags = is_nonzero_.data();
  Index count = 0;
  for (Index at = 0; at < size; ++at) count += flags[at] = bits_but_sign(weights[at]) != 0 ? 1 : 0;
  values_.resize(count + 1);
  double* value = values_.data();
  for (Index at = 0; at < size; value += flags[at++]) *value = weights[at];
  *value = 0;
}

Model CompactModel::expand() const {
  Model model = others_;
  model.weights.resize(model.hidden_bias.size(), model.visible_bias.size());
  const std::uint8_t* flags = is_nonzero_.data();
  const double* value = values_.data();
  double* weights = model.weights.data();
  for (Index at = 0, size = model.weights.size(); at < size; value += flags[at++])
    weights[at] = *value * flags[at];
  return model;
}

}  // namespace rbmnet
