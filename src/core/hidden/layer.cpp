#include "core/hidden/layer.h"

#include <algorithm>
#include <numeric>

#include "core/kernels/elementwise.h"
#include "core/kernels/forward_backward.h"

namespace rbmnet {
namespace {

// Enough samples to be worth a thread's while, in whole vectors.
Index sample_grain(const HiddenLayer& layer) {
  constexpr Index kCellsPerTask = 16384;
  constexpr Index kWholeVectors = 8;
  const Index cells = layer.units * (layer.is_limited() ? layer.most + 2 : 2);
  return (kCellsPerTask / std::max<Index>(cells * kWholeVectors, 1) + 1) * kWholeVectors;
}

void ask_chain(const HiddenLayer& layer, CountQuery query, const Matrix& inputs, Range part,
               Matrix& values, double* log_normalizer = nullptr) {
  forward_backward(query,
                   {layer.units, layer.least, layer.most, part.size, inputs.col(part.begin).data(),
                    values.col(part.begin).data(), log_normalizer});
}

Matrix sigmoid_of(Matrix inputs) {
  sigmoid_in_place(inputs.data(), inputs.size());
  return inputs;
}

}  // namespace

Marginals HiddenLayer::marginals(const Matrix& inputs, Workers& workers) const {
  Marginals result{Matrix(units, inputs.cols()), Vector(inputs.cols())};
  workers.for_ranges(inputs.cols(), sample_grain(*this), [&](Range part) {
    if (is_limited()) {
      return ask_chain(*this, CountQuery::kMarginals, inputs, part, result.means,
                       &result.log_normalizer[part.begin]);
    }
    auto means = result.means.middleCols(part.begin, part.size);
    means = inputs.middleCols(part.begin, part.size);
    softplus_in_place(means.data(), means.size());
    result.log_normalizer.segment(part.begin, part.size) = means.colwise().sum();
    means = inputs.middleCols(part.begin, part.size);
    sigmoid_in_place(means.data(), means.size());
  });
  return result;
}

Matrix HiddenLayer::sample(const Matrix& inputs, const Random& random, Workers& workers) const {
  Matrix states(units, inputs.cols());
  workers.for_ranges(inputs.cols(), sample_grain(*this), [&](Range part) {
    for (Index sample = part.begin; sample < part.end(); ++sample) {
      Random stream = random.stream(sample);
      for (Index unit = 0; unit < units; ++unit) states(unit, sample) = stream.uniform();
    }
    if (is_limited()) return ask_chain(*this, CountQuery::kSample, inputs, part, states);
    const Matrix means = sigmoid_of(inputs.middleCols(part.begin, part.size));
    auto uniforms = states.middleCols(part.begin, part.size).array();
    uniforms = (uniforms < means.array()).cast<double>();
  });
  return states;
}

Matrix HiddenLayer::jacobian_product(const Matrix& inputs, const Matrix& directions,
                                     Workers& workers) const {
  Matrix products = directions;
  workers.for_ranges(inputs.cols(), sample_grain(*this), [&](Range part) {
    if (is_limited()) return ask_chain(*this, CountQuery::kJacobianProduct, inputs, part, products);
    // The rarer state's probability is the one that is known to full precision.
    const Matrix rarer = sigmoid_of(-inputs.middleCols(part.begin, part.size).cwiseAbs());
    products.middleCols(part.begin, part.size).array() *= rarer.array() * (1 - rarer.array());
  });
  return products;
}

Matrix HiddenLayer::difference_product(const Matrix& inputs, const Matrix& directions,
                                       Workers& workers) const {
  // No input moves by more than this, which balances the errors of truncation and of rounding.
  constexpr double kLargestMove = 1e-5;
  const Vector sizes = directions.cwiseAbs().colwise().maxCoeff().cwiseMax(1e-300);
  const Matrix moves = directions * (kLargestMove / sizes.array()).matrix().asDiagonal();
  return (marginals(inputs + moves, workers).means - marginals(inputs - moves, workers).means) *
         (sizes / (2 * kLargestMove)).asDiagonal();
}

Matrix HiddenLayer::mode(const Matrix& inputs) const {
  Matrix states = (inputs.array() > 0).cast<double>();
  Indices order(units);
  for (Index sample = 0; sample < inputs.cols(); ++sample) {
    const auto positive = static_cast<Index>(states.col(sample).sum());
    if (allows(positive)) continue;
    const auto input = inputs.col(sample);
    const Index count = std::clamp(positive, least, most);
    std::iota(order.begin(), order.end(), 0);
    std::nth_element(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
      return input[a] > input[b] || (input[a] == input[b] && a < b);
    });
    for (Index rank = 0; rank < units; ++rank) states(order[rank], sample) = rank < count ? 1 : 0;
  }
  return states;
}

}  // namespace rbmnet
