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

Polynomials::Polynomials(const Machine& machine, const Indices& features, const StateGrid& states)
    : machine_(machine), units_(states.units()) {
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
        room = std::max<Index>(kCachedTerms >> __builtin_popcount(support), 1);
      }
      ++tiles_.back().members.size;
    }
  }
}

// The function of each feature, in a row, at each pattern of its units.
Matrix Polynomials::evaluate(const Tile& tile, Function function) const {
  const Index* features = &taken_[tile.members.begin];
  const Index count = tile.members.size;
  Matrix values(count, Index{1} << __builtin_popcount(tile.support));
  for (Index at = 0; at < count; ++at) values(at) = machine_.bias(features[at]);
  Index filled = 1;
  for (unsigned rest = tile.support; rest != 0; rest &= rest - 1, filled *= 2) {
    const int unit = __builtin_ctz(rest);
    for (Index at = 0; at < count; ++at)
      values(at, filled) = machine_.model.weights(unit, features[at]);
    for (Index pattern = filled - 1; pattern >= 0; --pattern) {
      values.col(filled + pattern) = values.col(filled) + values.col(pattern);
    }
  }
  (machine_.visible.family(features[0]).*function)(values.data(), values.size());
  return values;
}

void Polynomials::add_cumulants(Matrix& table, Workers& workers) const {
  if (tiles_.empty()) return;
  const Matrix zeros = Matrix::Zero(table.rows(), table.cols());
  const Index grain = std::max(kTileGrain, table.size() / kTileGrain);
  Matrix total = workers.sum_ranges(length(tiles_), grain, zeros, [&](Range part, Matrix& sum) {
    for (Index number = part.begin; number < part.end(); ++number) {
      const Tile& tile = tiles_[number];
      Matrix coefficients = column_sums(evaluate(tile, &Family::to_cumulants));
      transform_subsets(Transform::kSubsetDifferences, 1, coefficients);
      unsigned subset = 0;
      for (Index term = 0; term < coefficients.size(); ++term) {
        sum(subset) += coefficients(term);
        subset = next_subset(subset, tile.support);
      }
    }
  });
  transform_subsets(Transform::kSubsetSums, 1, total);
  table += total;
}

void Polynomials::add_products(const Matrix& state_weights, Matrix& vh, Vector& v,
                               Workers& workers) const {
  if (tiles_.empty()) return;
  // The weighted sum of each product of units.
  Matrix moments = state_weights;
  transform_subsets(Transform::kSupersetSums, 1, moments);
  const Index units = units_;
  const auto add_tile = [&](const Tile& tile) {
    Matrix coefficients = evaluate(tile, &Family::to_means);
    transform_subsets(Transform::kSubsetDifferences, tile.members.size, coefficients);
    // Of each term times each unit, and then of the term itself.
    Matrix own(units + 1, coefficients.cols());
    unsigned subset = 0;
    for (Index term = 0; term < own.cols(); ++term) {
      for (Index unit = 0; unit < units; ++unit) own(unit, term) = moments(subset | 1U << unit);
      own(units, term) = moments(subset);
      subset = next_subset(subset, tile.support);
    }
    const Matrix sums = times_t(own, coefficients);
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
