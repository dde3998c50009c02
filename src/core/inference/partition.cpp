#include "core/inference/partition.h"

#include <cmath>
#include <set>
#include <stdexcept>

#include "core/inference/annealed.h"

namespace rbmnet {
namespace {

constexpr double kCheapGrid = 0x1p20;
constexpr double kLargestGrid = 0x1p26;
constexpr double kCheapCost = 2e9;
constexpr Index kChains = 128;
constexpr double kAnnealingBudget = 2e9;
constexpr double kFewestNodes = 17;

struct Estimate {
  double value;
  double standard_error;
};

Estimate annealed_estimate(const Fitted& fitted, double offset, double budget, const Random& random,
                           Workers& workers) {
  const HiddenEnergy energy({fitted.model, fitted.visible, offset}, workers);
  Matrix weights = anneal(energy, fitted.hidden,
                          plan_annealing(energy, fitted.activity, kChains, budget), random, workers)
                       .log_weights;
  const double count = kChains;
  const double value = normalize_log_weights(weights) - std::log(count);
  return {value, std::sqrt(std::max(count * weights.squaredNorm() - 1, 0.0) / (count - 1))};
}

Vector chebyshev_nodes(double low, double high, Index count) {
  const Vector angles = Vector::LinSpaced(count, 0, 3.141592653589793);
  return (low + high) / 2 - (high - low) / 2 * angles.array().cos();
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

}  // namespace

double Fitted::enumeration_cost() const {
  constexpr double kStateCost = 20;
  const auto has_weights = [&](Index feature) { return !model.weights.col(feature).isZero(0); };
  const auto binomials =
      std::count_if(visible.all.binomial.begin(), visible.all.binomial.end(), has_weights);
  return grid_size(hidden) * (static_cast<double>(binomials) + kStateCost);
}

bool Fitted::is_cheap_to_enumerate() const {
  return grid_size(hidden) <= kCheapGrid && enumeration_cost() <= kCheapCost;
}

LogPartition log_partition(const Fitted& fitted, const Vector& offsets, Likelihood likelihood,
                           Random random, Workers& workers) {
  const bool has_weights = !fitted.model.weights.isZero(0);
  if (likelihood == Likelihood::kExact && has_weights && grid_size(fitted.hidden) > kLargestGrid) {
    throw std::runtime_error(
        "The exact likelihood sums over all hidden states, and this model has too many. Use "
        "likelihood = \"ais\".");
  }
  const bool enumerates = !has_weights || likelihood == Likelihood::kExact ||
                          (likelihood == Likelihood::kAuto && fitted.is_cheap_to_enumerate());
  const double cost = has_weights ? fitted.enumeration_cost() : 0;
  const double affordable =
      enumerates ? kCheapCost / (cost + 100 * static_cast<double>(fitted.model.features())) : 0;
  const auto most_nodes = static_cast<Index>(std::max(affordable, kFewestNodes));
  const std::set<double> distinct(offsets.data(), offsets.data() + offsets.size());
  Vector nodes(length(distinct));
  std::copy(distinct.begin(), distinct.end(), nodes.data());
  if (nodes.size() > most_nodes)
    nodes = chebyshev_nodes(offsets.minCoeff(), offsets.maxCoeff(), most_nodes);

  // Without weights the layers are independent, so one state stands for all.
  const StateGrid states = has_weights && enumerates
                               ? StateGrid::all_allowed(fitted.hidden)
                               : StateGrid::listing(Vector::Zero(fitted.hidden.units));
  const double hidden_part =
      has_weights ? 0
                  : fitted.hidden.marginals(fitted.model.hidden_bias, workers).log_normalizer[0];
  LogPartition result{Vector(offsets.size()), 0, enumerates};
  Vector at_nodes(nodes.size());
  for (Index node = 0; node < nodes.size(); ++node) {
    if (enumerates) {
      Matrix energy = hidden_energy({fitted.model, fitted.visible, nodes[node]}, states, workers);
      at_nodes[node] = hidden_part + normalize_log_weights(energy);
    } else {
      const Estimate estimate =
          annealed_estimate(fitted, nodes[node],
                            kAnnealingBudget / static_cast<double>(nodes.size()), random, workers);
      at_nodes[node] = estimate.value;
      result.standard_error += estimate.standard_error / static_cast<double>(nodes.size());
    }
    workers.poll();
  }
  for (Index at = 0; at < offsets.size(); ++at)
    result.values[at] = interpolate(nodes, at_nodes, offsets[at]);
  return result;
}

}  // namespace rbmnet
