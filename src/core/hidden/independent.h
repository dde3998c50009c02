// Binary units that are independent given their inputs.
#ifndef RBMNET_CORE_HIDDEN_INDEPENDENT_H
#define RBMNET_CORE_HIDDEN_INDEPENDENT_H

#include "core/hidden/layer.h"
#include "core/kernels/elementwise.h"

namespace rbmnet {

class IndependentLayer final : public HiddenLayer {
 public:
  explicit IndependentLayer(Index units) : HiddenLayer(units, 0, units) {}

  Matrix mode(const Matrix& inputs) const override { return (inputs.array() > 0).cast<double>(); }

 private:
  static Matrix sigmoid_of(Matrix inputs) {
    sigmoid_in_place(inputs.data(), inputs.size());
    return inputs;
  }

  void set_marginals(const MatrixView& inputs, MatrixSlot means, double* log_normalizer,
                     Workers& /*workers*/) const override {
    means = inputs;
    softplus_in_place(means.data(), means.size());
    Eigen::Map<Vector>(log_normalizer, inputs.cols()) = means.colwise().sum();
    means = inputs;
    sigmoid_in_place(means.data(), means.size());
  }

  void draw(const MatrixView& inputs, MatrixSlot values, Workers& /*workers*/) const override {
    values = (values.array() < sigmoid_of(inputs).array()).cast<double>();
  }

  void multiply_by_jacobian(const MatrixView& inputs, MatrixSlot values,
                            Workers& /*workers*/) const override {
    // The rarer state's probability is the one that is known to full precision.
    const Matrix rarer = sigmoid_of(-inputs.cwiseAbs());
    values.array() *= rarer.array() * (1 - rarer.array());
  }

  Index unit_cost() const override { return 2; }
};

}  // namespace rbmnet

#endif
