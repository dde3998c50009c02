#include "core/visible/polynomials.h"

#include <cmath>

namespace rbmnet {
namespace {

// A term costs about as much as 2^6 states, and a visit to any grid as much as 2^3 terms.
constexpr Index kLogTermCost = 6;
constexpr Index kDegreeAlwaysTaken = 3;
// Rounding grows with 3^degree and with the size of the parameters. Within these bounds the error
// of a feature's cumulant is below 1e-7 at the very worst.
constexpr Index kHighestDegree = 12;
constexpr double kLargestParameters = 1e3;
constexpr Index kCachedTerms = 2048;
// Each share of the work has a table to clear and add, which its terms must outweigh.
constexpr Index kLeastTilesToShare = 8;

enum class Transform : std::uint8_t { kSubsetSums, kSubsetDifferences, kSupersetSums };

// Over the subsets that number the runs of `width` values.
void transform_subsets(Transform kind, Index width, Matrix& values) {
  for (Index half = width; half < values.size(); half *= 2) {
    for (Index first = 0; first < values.size(); first += 2 * half) {
      Eigen::Map<Vector> without(values.data() + first, half);
      Eigen::Map<Vector> with(values.data() + first + half, half);
      if (kind == Transform::kSubsetDifferences) {
        with -= without;
      } else if (kind == Transform::kSubsetSums) {
        with += without;
      } else {
        without += with;
      }
    }
  }
}

}  // namespace

Polynomials::Polynomials(const Machine& machine, const Indices& features, const StateGrid& states)
    : machine_(machine), units_(states.units()) {
  const Index units = states.units();
  // The transform of a table costs as much as a few features.
  if (!states.is_complete() || length(features) < units) {
    left_ = features;
    return;
  }
  by_degree_.resize(std::clamp(units - kLogTermCost, kDegreeAlwaysTaken, kHighestDegree) + 1);
  for (const Index feature : features) {
    const double* weights = &machine.model.weights(0, feature);
    Index degree = 0;
    double size = std::abs(machine.bias(feature));
    for (Index unit = 0; unit < units; ++unit) {
      degree += static_cast<Index>(std::abs(weights[unit]) > 0);
      size += std::abs(weights[unit]);
    }
    const bool is_taken = degree < length(by_degree_) && size < kLargestParameters;
    (is_taken ? by_degree_[degree] : left_).push_back(feature);
  }
  for (Index degree = 0; degree < length(by_degree_); ++degree) {
    const Index most = std::max<Index>(kCachedTerms >> degree, 4);
    machine.visible.by_family(by_degree_[degree], [&](const Family& /*family*/, Range run) {
      for (Index first = run.begin; first < run.end(); first += most) {
        tiles_.push_back({degree, {first, std::min(most, run.end() - first)}});
      }
    });
  }
}

// The function's values at all patterns of a feature's units, and then their Moebius transform.
Polynomials::Terms Polynomials::expand(const Tile& tile, Function function) const {
  const Index* features = &by_degree_[tile.degree][tile.members.begin];
  const Index count = tile.members.size;
  Terms terms{Matrix(count, Index{1} << tile.degree), Table<int>(count, Index{1} << tile.degree)};
  double* thetas = terms.coefficients.data();
  int* subsets = terms.subsets.data();
  for (Index at = 0; at < count; ++at) {
    const double* weights = &machine_.model.weights(0, features[at]);
    unsigned support = 0;
    for (Index unit = 0; unit < units_; ++unit) {
      support |= static_cast<unsigned>(std::abs(weights[unit]) > 0) << unit;
    }
    thetas[at] = machine_.bias(features[at]);
    subsets[at] = 0;
    for (Index filled = count; support != 0; support &= support - 1, filled *= 2) {
      const int unit = __builtin_ctz(support);
      for (Index term = at; term < filled; term += count) {
        thetas[filled + term] = thetas[term] + weights[unit];
        subsets[filled + term] = subsets[term] | 1 << unit;
      }
    }
  }
  (machine_.visible.family(features[0]).*function)(thetas, terms.coefficients.size());
  transform_subsets(Transform::kSubsetDifferences, count, terms.coefficients);
  return terms;
}

void Polynomials::add_cumulants(Matrix& table, Workers& workers) const {
  if (tiles_.empty()) return;
  const Matrix zeros = Matrix::Zero(table.rows(), table.cols());
  const Index grain = std::max(kLeastTilesToShare, table.size() / kCachedTerms);
  Matrix total = workers.sum_ranges(length(tiles_), grain, zeros, [&](Range part, Matrix& sum) {
    for (Index tile = part.begin; tile < part.end(); ++tile) {
      const auto [coefficients, subsets] = expand(tiles_[tile], &Family::to_cumulants);
      for (Index at = 0; at < subsets.size(); ++at) sum(subsets(at)) += coefficients(at);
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
  workers.run(length(tiles_), [&](Index number) {
    const Tile& tile = tiles_[number];
    const auto [coefficients, subsets] = expand(tile, &Family::to_means);
    for (Index at = 0; at < tile.members.size; ++at) {
      const Index feature = by_degree_[tile.degree][tile.members.begin + at];
      for (Index unit = 0; unit <= units_; ++unit) {
        const int factor = unit < units_ ? 1 << unit : 0;
        double sum = 0;
        for (Index term = at; term < subsets.size(); term += tile.members.size) {
          sum += coefficients(term) * moments(subsets(term) | factor);
        }
        (unit < units_ ? vh(unit, feature) : v[feature]) += sum;
      }
    }
  });
}

}  // namespace rbmnet
