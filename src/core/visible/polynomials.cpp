#include "core/visible/polynomials.h"

#include <cmath>

namespace rbmnet {
namespace {

// A term costs about as much as 2^4 states, and a visit to any grid as much as 2^3 terms.
constexpr Index kLogTermCost = 4;
constexpr Index kDegreeAlwaysTaken = 3;
// Rounding grows with 3^degree and with the size of the parameters. Within these bounds the error
// of a feature's cumulant is below 1e-7 at the very worst.
constexpr Index kHighestDegree = 12;
constexpr double kLargestParameters = 1e3;
constexpr Index kCachedTerms = 2048;
// Each share of the work has a table to clear and add, which its terms must outweigh.
constexpr Index kTileGrain = 64;

enum class Transform : std::uint8_t { kSubsetSums, kSubsetDifferences, kSupersetSums };

// Over the subsets that number the runs of `width` values.
void transform_subsets(Transform kind, Index width, Matrix& values) {
  const double sign = kind == Transform::kSubsetDifferences ? -1 : 1;
  for (Index half = width; half < values.size(); half *= 2) {
    for (Index first = 0; first < values.size(); first += 2 * half) {
      double* from = values.data() + first;
      double* to = from + half;
      if (kind == Transform::kSupersetSums) std::swap(from, to);
      Index at = 0;
      for (; at + 2 <= half; at += 2) {
        Eigen::Vector2d::Map(to + at) += sign * Eigen::Vector2d::Map(from + at);
      }
      if (at < half) to[at] += sign * from[at];
    }
  }
}

// The subset of `support` that follows this one, in the order of a tile's patterns.
unsigned next_subset(unsigned subset, unsigned support) { return (subset - support) & support; }

}  // namespace

Polynomials::Polynomials(const Machines& machines, const Indices& features, const StateGrid& states)
    : machines_(machines), units_(states.units()) {
  const Machine& machine = machines.front();
  const Index units = states.units();
  // The transform of a table costs as much as a few features.
  if (!states.is_complete() || length(features) < units) {
    left_ = features;
    return;
  }
  const Index highest = std::clamp(units - kLogTermCost, kDegreeAlwaysTaken, kHighestDegree);
  // A counting sort by support.
  std::vector<std::pair<unsigned, Index>> found;
  found.reserve(features.size());
  std::vector<int> starts(states.size() + 1);
  for (const Index feature : features) {
    const double* weights = &machine.model.weights(0, feature);
    unsigned support = 0;
    Index degree = 0;
    double size = std::abs(machine.bias(feature));
    for (Index unit = units - 1; unit >= 0; --unit) {
      const auto is_used = static_cast<unsigned>(std::abs(weights[unit]) > 0);
      support = 2 * support + is_used;
      degree += is_used;
      size += std::abs(weights[unit]);
    }
    if (degree <= highest && size < kLargestParameters) {
      found.emplace_back(support, feature);
      ++starts[support + 1];
    } else {
      left_.push_back(feature);
    }
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  taken_.resize(found.size());
  for (const auto& [support, feature] : found) taken_[starts[support]++] = feature;

  const std::vector<const Family*>& families = machine.visible.families;
  for (unsigned support = 0, at = 0; at < taken_.size(); ++support) {
    for (Index room = 0; static_cast<int>(at) < starts[support]; ++at, --room) {
      if (room == 0 || families[taken_[at]] != families[taken_[at - 1]]) {
        tiles_.push_back({support, {at, 0}});
        room = std::max<Index>((kCachedTerms >> __builtin_popcount(support)) / length(machines), 1);
      }
      ++tiles_.back().members.size;
    }
  }
}

// The function of the tile's features at each pattern of their units. There is a column for each
// pattern, in which the features of one machine follow those of the last.
Matrix Polynomials::evaluate(const Tile& tile, Function function) const {
  const Index* features = &taken_[tile.members.begin];
  const Index count = tile.members.size;
  Matrix values(count * length(machines_), Index{1} << __builtin_popcount(tile.support));
  for (Index node = 0; node < length(machines_); ++node) {
    for (Index at = 0; at < count; ++at)
      values(node * count + at) = machines_[node].bias(features[at]);
  }
  const Matrix& weights = machines_.front().model.weights;
  Index filled = 1;
  for (unsigned rest = tile.support; rest != 0; rest &= rest - 1, filled *= 2) {
    double* own = &values(0, filled);
    for (Index at = 0; at < count; ++at) own[at] = weights(__builtin_ctz(rest), features[at]);
    for (Index at = count; at < values.rows(); ++at) own[at] = own[at - count];
    for (Index pattern = filled - 1; pattern >= 0; --pattern) {
      values.col(filled + pattern) = values.col(filled) + values.col(pattern);
    }
  }
  (machines_.front().visible.family(features[0]).*function)(values.data(), values.size());
  return values;
}

void Polynomials::add_cumulants(std::vector<Matrix>& tables, Workers& workers) const {
  if (tiles_.empty()) return;
  const Index nodes = length(tables);
  const Matrix zeros = Matrix::Zero(nodes, tables[0].size());
  const Index grain = std::max(kTileGrain, zeros.cols() / kTileGrain);
  Matrix total = workers.sum_ranges(length(tiles_), grain, zeros, [&](Range part, Matrix& sum) {
    for (Index number = part.begin; number < part.end(); ++number) {
      const Tile& tile = tiles_[number];
      const Matrix values = evaluate(tile, &Family::to_cumulants);
      const Index count = tile.members.size;
      Matrix coefficients = tabulate(nodes, values.cols(), [&](Index node, Index pattern) {
        return sum_of(count, [&](Index at) { return values(node * count + at, pattern); });
      });
      transform_subsets(Transform::kSubsetDifferences, nodes, coefficients);
      unsigned subset = 0;
      for (Index term = 0; term < coefficients.cols(); ++term) {
        for (Index node = 0; node < nodes; ++node) sum(node, subset) += coefficients(node, term);
        subset = next_subset(subset, tile.support);
      }
    }
  });
  transform_subsets(Transform::kSubsetSums, nodes, total);
  for (Index node = 0; node < nodes; ++node) {
    for (Index state = 0; state < total.cols(); ++state) tables[node](state) += total(node, state);
  }
}

void Polynomials::add_products(const std::vector<Matrix>& state_weights, Matrix& vh, Vector& v,
                               Workers& workers) const {
  if (tiles_.empty()) return;
  const Index nodes = length(state_weights);
  // For each machine, the weighted sum of each product of units.
  Matrix moments = tabulate(nodes, state_weights[0].size(),
                            [&](Index node, Index state) { return state_weights[node](state); });
  transform_subsets(Transform::kSupersetSums, nodes, moments);
  const Index units = units_;
  const auto add_tile = [&](const Tile& tile) {
    Matrix coefficients = evaluate(tile, &Family::to_means);
    transform_subsets(Transform::kSubsetDifferences, coefficients.rows(), coefficients);
    // Of each term times each unit, and then of the term itself.
    Matrix own(units + 1, nodes * coefficients.cols());
    unsigned subset = 0;
    for (Index column = 0; column < own.cols(); subset = next_subset(subset, tile.support)) {
      for (Index node = 0; node < nodes; ++node, ++column) {
        for (Index unit = 0; unit < units; ++unit)
          own(unit, column) = moments(node, subset | 1U << unit);
        own(units, column) = moments(node, subset);
      }
    }
    const Matrix sums =
        times_t(own, Matrix::Map(coefficients.data(), tile.members.size, own.cols()));
    for (Index at = 0; at < sums.cols(); ++at) {
      const Index feature = taken_[tile.members.begin + at];
      vh.col(feature).head(units) += sums.col(at).head(units);
      v[feature] += sums(units, at);
    }
  };
  workers.for_ranges(length(tiles_), kTileGrain, [&](Range part) {
    for (Index number = part.begin; number < part.end(); ++number) add_tile(tiles_[number]);
  });
}

}  // namespace rbmnet
