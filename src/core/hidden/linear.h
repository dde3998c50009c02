// Linear units, after a layer of binary ones. Each has a standard normal base measure here. A unit
// of precision gamma is such a unit times 1 / sqrt(gamma), with its input scaled the same way.
#ifndef RBMNET_CORE_HIDDEN_LINEAR_H
#define RBMNET_CORE_HIDDEN_LINEAR_H

#include "core/hidden/layer.h"

namespace rbmnet {

class LinearLayer final : public HiddenLayer {
 public:
  LinearLayer(Hidden binary, Index linear)
      : HiddenLayer(binary->units + linear, binary->least, binary->most, linear),
        binary_(std::move(binary)) {}

  const HiddenLayer& binary() const override { return *binary_; }

  Matrix mode(const Matrix& inputs) const override {
    Matrix states = inputs;
    states.topRows(binary_units()) = binary_->mode(inputs.topRows(binary_units()));
    return states;
  }

 private:
  // Newton's method on the log of the tail, which is concave.
  static double normal_quantile(double chance) {
    constexpr int kSteps = 8;
    const double log_tail = std::log(std::max(std::min(chance, 1 - chance), kTiny));
    double z = std::sqrt(-2 * log_tail);
    for (int step = 0; step < kSteps; ++step) {
      const double tail = std::erfc(z / std::sqrt(2.0)) / 2;
      z += (std::log(tail) - log_tail) * tail * std::sqrt(kTwoPi) * std::exp(z * z / 2);
    }
    return chance < 0.5 ? -z : z;
  }

  // The binary layer wants contiguous columns.
  template <typename Ask>
  void ask_binary(const MatrixView& inputs, MatrixSlot& values, Ask ask) const {
    Matrix own = values.topRows(binary_units());
    ask(Matrix(inputs.topRows(binary_units())), own);
    values.topRows(binary_units()) = own;
  }

  void set_marginals(const MatrixView& inputs, MatrixSlot means, double* log_normalizer,
                     Workers& workers) const override {
    means = inputs;
    ask_binary(inputs, means, [&](const Matrix& given, Matrix& own) {
      binary_->set_marginals(given, own, log_normalizer, workers);
    });
    const double constant = static_cast<double>(linear) * std::log(kTwoPi);
    for (Index at = 0; at < inputs.cols(); ++at) {
      log_normalizer[at] += constant / 2;
      for (Index unit = binary_units(); unit < units; ++unit)
        log_normalizer[at] += square(inputs(unit, at)) / 2;
    }
  }

  void draw(const MatrixView& inputs, MatrixSlot values, Workers& workers) const override {
    ask_binary(inputs, values,
               [&](const Matrix& given, Matrix& own) { binary_->draw(given, own, workers); });
    for (Index at = 0; at < inputs.cols(); ++at) {
      for (Index unit = binary_units(); unit < units; ++unit)
        values(unit, at) = inputs(unit, at) + normal_quantile(values(unit, at));
    }
  }

  void multiply_by_jacobian(const MatrixView& inputs, MatrixSlot values,
                            Workers& workers) const override {
    ask_binary(inputs, values, [&](const Matrix& given, Matrix& own) {
      binary_->multiply_by_jacobian(given, own, workers);
    });
  }

  Index unit_cost() const override { return binary_->unit_cost(); }

  Hidden binary_;
};

}  // namespace rbmnet

#endif
