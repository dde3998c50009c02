// Binary units that are independent given their inputs.
#ifndef RBMNET_CORE_HIDDEN_INDEPENDENT_H
#define RBMNET_CORE_HIDDEN_INDEPENDENT_H

#include "core/hidden/layer.h"
#include "core/kernels/elementwise.h"

namespace rbmnet {

class IndependentLayer final : public HiddenLayer {
 public:
  explicit IndependentLayer(Index units) : HiddenLayer(units, 0, units) {}

  Matrix mode(const Matrix& inputs) const override {
    return mapped(inputs, [](double input) { return input > 0 ? 1 : 0; });
  }

 private:
  static Matrix sigmoid_of(Matrix inputs) {
    sigmoid_in_place(inputs.data(), inputs.size());
    return inputs;
  }

  void set_marginals(const MatrixView& inputs, MatrixSlot means, double* log_normalizer,
                     Workers& /*workers*/) const override {
    Matrix terms = inputs;
    means = sigmoid_of(terms);
    softplus_in_place(terms.data(), terms.size());
    std::copy_n(column_sums(terms).data(), terms.cols(), log_normalizer);
  }

  void draw(const MatrixView& inputs, MatrixSlot values, Workers& /*workers*/) const override {
    const Matrix on = sigmoid_of(inputs);
    values = tabulate(units, on.cols(), [&](Index j, Index n) { return values(j, n) < on(j, n); });
  }

  void multiply_by_jacobian(const MatrixView& inputs, MatrixSlot values,
                            Workers& /*workers*/) const override {
    // The rarer state's probability is the one that is known to full precision.
    const Matrix rarer =
        sigmoid_of(mapped(Matrix(inputs), [](double input) { return -std::abs(input); }));
    values = tabulate(units, rarer.cols(), [&](Index j, Index n) {
      return values(j, n) * rarer(j, n) * (1 - rarer(j, n));
    });
  }

  Index unit_cost() const override { return 2; }
};

}  // namespace rbmnet

#endif
