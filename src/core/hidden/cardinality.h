// Binary units under a limit on how many are on (Swersky et al., 2012).
#ifndef RBMNET_CORE_HIDDEN_CARDINALITY_H
#define RBMNET_CORE_HIDDEN_CARDINALITY_H

#include "core/hidden/layer.h"
#include "core/kernels/forward_backward.h"

namespace rbmnet {

class CardinalityLayer final : public HiddenLayer {
 public:
  using HiddenLayer::HiddenLayer;

  Matrix mode(const Matrix& inputs) const override {
    Matrix states = (inputs.array() > 0).cast<double>();
    for (Index sample = 0; sample < inputs.cols(); ++sample) {
      const auto positive = static_cast<Index>(states.col(sample).sum());
      if (allows(positive)) continue;
      const Indices order = ranked(-inputs.col(sample));
      const Index count = std::clamp(positive, least, most);
      for (Index rank = 0; rank < units; ++rank) states(order[rank], sample) = rank < count ? 1 : 0;
    }
    return states;
  }

 private:
  void ask(CountQuery query, const MatrixView& inputs, MatrixSlot& values, Workers& workers,
           double* log_normalizer = nullptr) const {
    forward_backward(
        query, {units, least, most, inputs.cols(), inputs.data(), values.data(), log_normalizer,
                [](void* team) { static_cast<Workers*>(team)->poll(); }, &workers});
  }

  void set_marginals(const MatrixView& inputs, MatrixSlot means, double* log_normalizer,
                     Workers& workers) const override {
    ask(CountQuery::kMarginals, inputs, means, workers, log_normalizer);
  }

  void draw(const MatrixView& inputs, MatrixSlot values, Workers& workers) const override {
    ask(CountQuery::kSample, inputs, values, workers);
  }

  void multiply_by_jacobian(const MatrixView& inputs, MatrixSlot values,
                            Workers& workers) const override {
    ask(CountQuery::kJacobianProduct, inputs, values, workers);
  }

  Index unit_cost() const override { return most + 2; }
};

}  // namespace rbmnet

#endif
