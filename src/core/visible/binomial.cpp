#include "core/visible/binomial.h"

#include "core/kernels/elementwise.h"
#include "core/kernels/odds.h"

namespace rbmnet {
namespace {

// Beyond this half of a logit, the factored odds could leave the range of a double.
constexpr double kLargestHalfLogit = 150;
constexpr double kLargestLogProduct = 700;
constexpr Index kSumGrain = 512;

Index tile_size(const StateGrid& states) {
  constexpr Index kCachedValues = 8192;
  return std::clamp<Index>(kCachedValues / states.low().cols(), 4, 64);
}

// Sets each pattern's entry to `first` times the factors of the units that it has on.
void multiply_out(double first, const double* factors, Index patterns, double* products) {
  products[0] = first;
  for (Index size = 1; size < patterns; size *= 2, ++factors) {
    Eigen::Map<Vector>(products + size, size) = *factors * Eigen::Map<Vector>(products, size);
  }
}

// A feature's odds in a state are the product of a factor for each of its two patterns, which
// saves an exponential for each state. Features with extreme logits keep the logits instead.
struct OddsTile {
  OddsTile(const Machine& machine, const Indices& features, const StateGrid& states) {
    const Index units = states.units();
    Matrix terms(units + 1, length(features));
    largest_logit.resize(length(features));
    for (Index at = 0; at < length(features); ++at) {
      terms.col(at).head(units) = machine.model.weights.col(features[at]);
      terms(units, at) = machine.bias(features[at]);
      largest_logit[at] = terms(units, at) + terms.col(at).head(units).cwiseMax(0.0).sum();
    }
    if (states.is_complete() && terms.cwiseAbs().colwise().sum().maxCoeff() < kLargestHalfLogit) {
      multiply_factors(terms, states);
    } else {
      add_logits(terms, states);
    }
  }

  // `terms` holds each feature's weights and then its bias.
  void multiply_factors(Matrix& terms, const StateGrid& states) {
    exp_in_place(terms.data(), terms.size());
    low.resize(states.low().cols(), terms.cols());
    high.resize(states.high().cols(), terms.cols());
    for (Index at = 0; at < terms.cols(); ++at) {
      multiply_out(terms(states.units(), at), &terms(0, at), low.rows(), &low(0, at));
      multiply_out(1, &terms(states.low().rows(), at), high.rows(), &high(0, at));
    }
  }

  void add_logits(const Matrix& terms, const StateGrid& states) {
    const Matrix weights = terms.topRows(states.units());
    low = states.low_inputs(weights).rowwise() + terms.row(states.units());
    high = states.high_inputs(weights);
    largest_logit = low.colwise().maxCoeff() + high.colwise().maxCoeff();
    is_factored = low.cwiseAbs().maxCoeff() < kLargestHalfLogit &&
                  high.cwiseAbs().maxCoeff() < kLargestHalfLogit;
    if (!is_factored) return;
    exp_in_place(low.data(), low.size());
    exp_in_place(high.data(), high.size());
  }

  FactoredOdds odds(Index first, Index count) const {
    return {&low(0, first), low.rows(), &high(0, first), high.rows(), count};
  }

  Matrix logits(Index at) const {
    return low.col(at).replicate(1, high.rows()).rowwise() + high.col(at).transpose();
  }

  Matrix low;
  Matrix high;
  Vector largest_logit;
  bool is_factored = true;
};

// Calls `on_tile` for tiles of the features that have weights, and `on_flat` for each other one.
template <typename OnTile, typename OnFlat>
void visit_tiles(const Machine& machine, const Indices& features, Range part,
                 const StateGrid& states, OnTile on_tile, OnFlat on_flat) {
  Indices tile;
  for (Index at = part.begin; at < part.end(); ++at) {
    if (machine.model.weights.col(features[at]).isZero(0)) {
      on_flat(features[at]);
    } else {
      tile.push_back(features[at]);
    }
    if (length(tile) == tile_size(states) || (at + 1 == part.end() && !tile.empty())) {
      on_tile(tile, OddsTile(machine, tile, states));
      tile.clear();
    }
  }
}

// Sums log(1 + odds) by multiplying, with one logarithm for as many features as a double can hold.
class LogProduct {
 public:
  explicit LogProduct(Matrix& total)
      : total_(total), product_(Matrix::Ones(total.rows(), total.cols())) {}

  void add(const OddsTile& tile) {
    Index first = 0;
    for (Index at = 0; at < tile.largest_logit.size(); ++at) {
      const double growth = std::max(tile.largest_logit[at], 0.0) + 0.7;
      if (log_bound_ + growth > kLargestLogProduct) {
        multiply_by_one_plus_odds(tile.odds(first, at - first), product_.data());
        first = at;
        flush();
      }
      log_bound_ += growth;
    }
    multiply_by_one_plus_odds(tile.odds(first, tile.low.cols() - first), product_.data());
  }

  void flush() {
    if (log_bound_ == 0) return;
    log_in_place(product_.data(), product_.size());
    total_ += product_;
    product_.setOnes();
    log_bound_ = 0;
  }

 private:
  Matrix& total_;
  Matrix product_;
  double log_bound_ = 0;
};

}  // namespace

Matrix binomial_energy(const Machine& machine, const Indices& features, const StateGrid& states,
                       Workers& workers) {
  return workers.sum_ranges(
      length(features), kSumGrain, states.zeros(), [&](Range part, Matrix& energy) {
        LogProduct product(energy);
        double flat = 0;
        const auto on_tile = [&](const Indices& tile, const OddsTile& odds) {
          if (odds.is_factored) return product.add(odds);
          for (Index at = 0; at < length(tile); ++at) {
            Matrix terms = odds.logits(at);
            softplus_in_place(terms.data(), terms.size());
            energy += terms;
          }
        };
        visit_tiles(machine, features, part, states, on_tile,
                    [&](Index feature) { flat += softplus(machine.bias(feature)); });
        product.flush();
        energy.array() += flat;
      });
}

Vector binomial_field(const Machine& machine, const Indices& features, const Vector& activity) {
  Vector field = Vector::Zero(activity.size());
  for (Index first = 0; first < length(features); first += kSumGrain) {
    const Indices tile = slice(features, first, std::min(kSumGrain, length(features) - first));
    Matrix when_on = pick_columns(machine.model.weights, tile);
    Matrix when_off = -(activity.asDiagonal() * when_on);
    for (Index at = 0; at < length(tile); ++at) {
      when_off.col(at).array() += machine.bias(tile[at]) + when_on.col(at).dot(activity);
    }
    when_on += when_off;
    softplus_in_place(when_on.data(), when_on.size());
    softplus_in_place(when_off.data(), when_off.size());
    field += times(when_on - when_off, Vector::Ones(length(tile)));
  }
  return field;
}

void add_binomial_statistics(const Machine& machine, const Indices& features,
                             const StateGrid& states, const Matrix& state_weights,
                             Statistics& total, Workers& workers) {
  const double mass = state_weights.sum();
  const Vector first = states.first_moment(state_weights);
  const auto on_flat = [&](Index feature) {
    const double mean = machine.mean(feature, 0);
    total.vh.col(feature) += mean * first;
    total.v[feature] += mean * mass;
  };
  const auto on_tile = [&](const Indices& tile, const OddsTile& odds) {
    Matrix by_low(odds.low.rows(), length(tile));
    Matrix by_high(odds.high.rows(), length(tile));
    if (odds.is_factored) {
      sum_probabilities(odds.odds(0, length(tile)), state_weights.data(), by_low.data(),
                        by_high.data());
    }
    for (Index at = 0; !odds.is_factored && at < length(tile); ++at) {
      Matrix terms = odds.logits(at);
      sigmoid_in_place(terms.data(), terms.size());
      terms.array() *= state_weights.array();
      by_low.col(at) = terms.rowwise().sum();
      by_high.col(at) = terms.colwise().sum().transpose();
    }
    Matrix sums = Matrix::Zero(states.units(), length(tile));
    add_times(states.low(), by_low, sums.topRows(states.low().rows()));
    add_times(states.high(), by_high, sums.bottomRows(states.high().rows()));
    for (Index at = 0; at < length(tile); ++at) {
      total.vh.col(tile[at]) += sums.col(at);
      total.v[tile[at]] += by_high.col(at).sum();
    }
  };
  workers.for_ranges(length(features), kSumGrain / 4, [&](Range part) {
    visit_tiles(machine, features, part, states, on_tile, on_flat);
  });
}

}  // namespace rbmnet
