#include "core/hidden/layer.h"

#include "core/hidden/cardinality.h"
#include "core/hidden/independent.h"
#include "core/hidden/linear.h"

namespace rbmnet {

Hidden make_hidden_layer(Index units, Index least, Index most, Index linear) {
  if (linear > 0)
    return std::make_shared<LinearLayer>(make_hidden_layer(units - linear, least, most), linear);
  if (least > 0 || most < units) return std::make_shared<CardinalityLayer>(units, least, most);
  return std::make_shared<IndependentLayer>(units);
}

// Enough samples to be worth a thread's while, in whole vectors.
void HiddenLayer::share_out(Index samples, Workers& workers,
                            const std::function<void(Range)>& task) const {
  constexpr Index kCellsPerTask = 16384;
  constexpr Index kWholeVectors = 8;
  const Index vectors = kCellsPerTask / std::max<Index>(units * unit_cost() * kWholeVectors, 1) + 1;
  workers.for_ranges(samples, vectors * kWholeVectors, task);
}

Marginals HiddenLayer::marginals(const Matrix& inputs, Workers& workers) const {
  Marginals result{Matrix(units, inputs.cols()), Vector(inputs.cols())};
  share_out(inputs.cols(), workers, [&](Range part) {
    set_marginals(inputs.middleCols(part.begin, part.size),
                  result.means.middleCols(part.begin, part.size),
                  &result.log_normalizer[part.begin], workers);
  });
  return result;
}

// Iterative scaling of the odds. Under a limit, the units' common level is slow to follow, so it
// takes a Newton step of its own.
Vector HiddenLayer::inputs_for(const Vector& means, Workers& workers) const {
  constexpr int kMostSteps = 50;
  constexpr double kMargin = 1e-12;
  constexpr double kTolerance = 1e-6;
  const Vector wanted = clipped_logit(means, kMargin);
  Vector inputs = wanted;
  for (int step = 0; step < kMostSteps && is_limited(); ++step) {
    const double spread = jacobian_product(inputs, Vector::Ones(units), workers).sum();
    const double excess = marginals(inputs, workers).means.sum() - means.sum();
    inputs.array() -= std::clamp(excess / (spread + kTolerance), -1.0, 1.0);
    const Vector gap = wanted - clipped_logit(marginals(inputs, workers).means, kMargin);
    inputs += gap / 2;
    if (gap.cwiseAbs().maxCoeff() < kTolerance) break;
  }
  return inputs;
}

Matrix HiddenLayer::sample(const Matrix& inputs, const Random& random, Workers& workers) const {
  Matrix states(units, inputs.cols());
  share_out(inputs.cols(), workers, [&](Range part) {
    for (Index sample = part.begin; sample < part.end(); ++sample) {
      Random stream = random.stream(sample);
      for (Index unit = 0; unit < units; ++unit) states(unit, sample) = stream.uniform();
    }
    draw(inputs.middleCols(part.begin, part.size), states.middleCols(part.begin, part.size),
         workers);
  });
  return states;
}

Matrix HiddenLayer::jacobian_product(const Matrix& inputs, const Matrix& directions,
                                     Workers& workers) const {
  Matrix products = directions;
  share_out(inputs.cols(), workers, [&](Range part) {
    multiply_by_jacobian(inputs.middleCols(part.begin, part.size),
                         products.middleCols(part.begin, part.size), workers);
  });
  return products;
}

Matrix HiddenLayer::difference_product(const Matrix& inputs, const Matrix& directions,
                                       Workers& workers) const {
  // No input moves by more than this, which balances the errors of truncation and of rounding.
  constexpr double kLargestMove = 1e-5;
  const Vector sizes = tabulate(directions.cols(), [&](Index sample) {
    double largest = kTiny;
    for (Index unit = 0; unit < units; ++unit)
      largest = std::max(largest, std::abs(directions(unit, sample)));
    return largest / kLargestMove;
  });
  const Matrix moves = scale_columns(directions, sizes.cwiseInverse());
  return scale_columns(
      marginals(inputs + moves, workers).means - marginals(inputs - moves, workers).means,
      sizes / 2);
}

}  // namespace rbmnet
