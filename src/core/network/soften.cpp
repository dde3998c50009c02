#include "core/network/soften.h"

#include <cmath>

namespace rbmnet {
namespace {

// The sd of a unit's input, at which most samples are on the slope of the sigmoid.
constexpr double kLargestSpread = 2;

void connect_idle_units(Layer& layer, Random& random) {
  const Matrix learned = layer.weights.cwiseAbs();
  const Vector into_unit = row_sums(learned);
  const Vector out_of_input = column_sums(learned);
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
  Vector mean = times(link, share);
  const Vector variance = mean_squares(centered_rows(link, share), share);
  const bool is_limited = layer.hidden->is_limited();
  const Index binary = layer.hidden->binary_units();
  const auto common = [&](const Vector& values) {
    return sum_of(binary, [&](Index j) { return values[j]; }) / static_cast<double>(binary);
  };
  // Units under a cardinality limit compete, so one factor must serve them all.
  const Vector factor = tabulate(mean.size(), [&](Index j) {
    const double spread = std::sqrt(is_limited && j < binary ? common(variance) : variance[j]);
    return kLargestSpread / std::max(spread, kLargestSpread);
  });
  layer.weights = scale_rows(std::move(layer.weights), factor);
  layer.bias = scale_rows(layer.bias, factor);
  // A unit that is the same in all samples stays saturated at any scale.
  mean = scale_rows(mean, factor);
  const double middle = is_limited ? common(mean) : 0;
  const double reach = 2 * kLargestSpread;
  for (Index j = 0; j < binary; ++j)
    layer.bias[j] += std::clamp(mean[j], middle - reach, middle + reach) - mean[j];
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
