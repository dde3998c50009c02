#include "core/network/soften.h"

#include <cmath>

namespace rbmnet {
namespace {

// The sd of a unit's input, at which most samples are on the slope of the sigmoid.
constexpr double kLargestSpread = 2;

void connect_idle_units(Layer& layer, Random& random) {
  const Matrix learned = layer.weights.cwiseAbs();
  const Vector into_unit = learned.rowwise().sum();
  const Vector out_of_input = learned.colwise().sum();
  // Inputs between 0 and 1 vary by at most a half, so this stays within that spread.
  const double size = 2 * kLargestSpread / std::sqrt(static_cast<double>(learned.cols()));
  for (Index input = 0; input < learned.cols(); ++input) {
    for (Index unit = 0; unit < learned.rows(); ++unit) {
      if (into_unit[unit] > 0 && out_of_input[input] > 0) continue;
      layer.weights(unit, input) = size * random.normal();
    }
  }
}

void unsaturate(Layer& layer, const Matrix& link, const Vector& share) {
  Eigen::ArrayXd mean = times(link, share);
  Eigen::ArrayXd spread = times((link.colwise() - mean.matrix()).cwiseAbs2(), share).cwiseSqrt();
  // Units under a cardinality limit compete, so one factor must serve them all.
  const bool is_limited = layer.hidden->is_limited();
  const Index binary = layer.hidden->binary_units();
  if (is_limited) spread.head(binary) = std::sqrt(spread.head(binary).square().mean());
  const Eigen::ArrayXd factor = kLargestSpread / spread.max(kLargestSpread);
  layer.weights = factor.matrix().asDiagonal() * layer.weights;
  layer.bias.array() *= factor;
  // A unit that is the same in all samples stays saturated at any scale.
  mean *= factor;
  const double middle = is_limited ? mean.head(binary).mean() : 0;
  const double reach = 2 * kLargestSpread;
  layer.bias.head(binary).array() +=
      (mean.max(middle - reach).min(middle + reach) - mean).head(binary);
}

}  // namespace

Network soften(Network stack, const Data& data, Random random, Workers& workers) {
  Matrix values;
  for (Layer& layer : stack.layers) {
    const bool is_first = values.size() == 0;
    if (!is_first) {
      layer.recenter(times(values, data.share()));
      connect_idle_units(layer, random);
    }
    const auto link = [&] {
      return is_first ? layer.link(data, workers) : layer.link(values, workers);
    };
    unsaturate(layer, link(), data.share());
    values = layer.activate(link(), workers);
  }
  return stack;
}

}  // namespace rbmnet
