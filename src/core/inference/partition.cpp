#include "core/inference/partition.h"

#include <cmath>
#include <set>
#include <stdexcept>

namespace rbmnet {
namespace {

// In states times features: about a second.
constexpr double kCheapCost = 2e9;
// Even when asked for, a larger sum would take too long.
constexpr double kMostStates = 0x1p26;
// Setting up a sum costs this much for each feature.
constexpr double kFeatureCost = 100;
// Enough for an error far below any other, over the usual range of a log burden.
constexpr double kFewestNodes = 17;

Vector chebyshev_nodes(double low, double high, Index count) {
  return tabulate(count, [&](Index at) {
    const double angle = kTwoPi / 2 * static_cast<double>(at) / static_cast<double>(count - 1);
    return (low + high) / 2 - (high - low) / 2 * std::cos(angle);
  });
}

// The barycentric formula. At a node it gives that node's value, wherever the nodes lie.
double interpolate(const Vector& nodes, const Vector& values, double at) {
  double numerator = 0;
  double denominator = 0;
  for (Index node = 0; node < nodes.size(); ++node) {
    if (at == nodes[node]) return values[node];
    const double end_factor = node == 0 || node + 1 == nodes.size() ? 0.5 : 1;
    const double weight = (node % 2 == 0 ? end_factor : -end_factor) / (at - nodes[node]);
    numerator += weight * values[node];
    denominator += weight;
  }
  return numerator / denominator;
}

Vector choose_nodes(const Vector& offsets, double affordable) {
  const std::set<double> distinct(offsets.data(), offsets.data() + offsets.size());
  const auto most = static_cast<Index>(std::max(affordable, kFewestNodes));
  if (length(distinct) > most) return chebyshev_nodes(offsets.minCoeff(), offsets.maxCoeff(), most);
  Vector nodes(length(distinct));
  std::copy(distinct.begin(), distinct.end(), nodes.data());
  return nodes;
}

bool sums_exactly(const Fitted& factor, Likelihood likelihood) {
  if (likelihood != Likelihood::kExact)
    return likelihood == Likelihood::kAuto && factor.enumeration_cost() <= kCheapCost;
  if (factor.hidden->state_count() <= kMostStates) return true;
  throw std::runtime_error(
      "The exact likelihood sums over all hidden states, and this model has too many. Use "
      "likelihood = \"ais\".");
}

// Of two independent factors.
LogPartition combined(const LogPartition& a, const LogPartition& b) {
  return {a.value + b.value, std::hypot(a.standard_error, b.standard_error),
          std::fmin(a.effective_size, b.effective_size), a.is_reliable && b.is_reliable};
}

}  // namespace

LogPartitions log_partition(const Fitted& fitted, const Vector& offsets, Likelihood likelihood,
                            Random random, Workers& workers) {
  if (!fitted.model.has_weights()) likelihood = Likelihood::kExact;
  std::vector<Fitted> factors =
      likelihood == Likelihood::kAnnealed ? std::vector{fitted} : factorise(fitted);
  const auto is_exact = [&](const Fitted& factor) { return sums_exactly(factor, likelihood); };
  const bool all_exact = std::all_of(factors.begin(), factors.end(), is_exact);
  if (!all_exact && fitted.hidden->is_limited()) factors = {fitted};
  double cost = kFeatureCost * static_cast<double>(fitted.model.features());
  for (const Fitted& factor : factors) cost += factor.enumeration_cost();
  const Vector nodes = choose_nodes(offsets, all_exact ? kCheapCost / cost : 0);

  const auto at_offset = [&](double offset) -> LogPartition {
    if (factors.size() > 1 && fitted.hidden->is_limited())
      return {log_partition_of_factors(factors, *fitted.hidden, offset, workers)};
    LogPartition total;
    for (const Fitted& factor : factors) {
      const Expectation& expectation =
          expectation_by(is_exact(factor) ? Summation::kEnumerated : Summation::kAnnealed);
      // The same random numbers at every node keep the interpolation smooth.
      total = combined(
          total, expectation.log_partition(factor.marginal(offset, workers), factor.landmarks(),
                                           random.stream(&factor - factors.data()), workers));
    }
    return total;
  };
  LogPartitions result{Vector(offsets.size()), {}};
  Vector at_nodes(nodes.size());
  for (Index node = 0; node < nodes.size(); ++node) {
    const LogPartition own = at_offset(nodes[node]);
    at_nodes[node] = own.value;
    const double error = std::max(result.worst.standard_error, own.standard_error);
    result.worst = combined(result.worst, own);
    result.worst.standard_error = error;
  }
  for (Index at = 0; at < offsets.size(); ++at)
    result.values[at] = interpolate(nodes, at_nodes, offsets[at]);
  return result;
}

}  // namespace rbmnet
