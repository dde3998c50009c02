// Features of 0 and 1, or for a quasi-likelihood any value between.
#ifndef RBMNET_CORE_VISIBLE_BINOMIAL_H
#define RBMNET_CORE_VISIBLE_BINOMIAL_H

#include "core/kernels/elementwise.h"
#include "core/kernels/grams.h"
#include "core/kernels/odds.h"
#include "core/visible/family.h"

namespace rbmnet {

class Binomial final : public Family {
 public:
  std::string name() const override { return "binomial"; }
  double highest_value() const override { return 1; }
  bool is_bernoulli() const override { return true; }
  double cumulant(double theta) const override { return softplus(theta); }
  double mean(double theta) const override { return sigmoid(theta); }
  double link(double mean) const override { return logit(mean); }
  double variance(double mean) const override { return mean * (1 - mean); }
  double draw(double mean, double /*dispersion*/, Random& random) const override {
    return random.uniform() < mean ? 1 : 0;
  }
  double log_base(double /*value*/) const override { return 0; }
  double saturated(double value) const override {
    return value <= 0 || value >= 1 ? 0
                                    : value * std::log(value) + (1 - value) * std::log1p(-value);
  }

  void to_cumulants(double* thetas, Index count) const override {
    softplus_in_place(thetas, count);
  }
  void to_cumulants(float* thetas, Index count) const override { softplus_in_place(thetas, count); }
  void to_means(double* thetas, Index count) const override { sigmoid_in_place(thetas, count); }
  void to_variances(float* thetas, Index count) const override {
    logistic_variances(thetas, count);
  }

  // Sums log(1 + odds) by multiplying, with one logarithm for as many features as a double holds.
  void add_cumulants(const Matrix& terms, const StateGrid& states, Matrix& table) const override {
    Matrix product = Matrix::Ones(table.rows(), table.cols());
    double log_bound = 0;
    const auto flush = [&] {
      log_in_place(product.data(), product.size());
      table += product;
      product.setOnes();
      log_bound = 0;
    };
    for_each_tile(terms, states, [&](Index /*first*/, const Matrix& tile, const Odds& odds) {
      if (!odds.is_factored) return Family::add_cumulants(tile, states, table);
      Index first = 0;
      for (Index at = 0; at < tile.cols(); ++at) {
        const double growth = std::max(odds.largest_logit[at], 0.0) + kLogTwo;
        if (log_bound + growth > kLargestLogProduct) {
          multiply_by_one_plus_odds(odds.of(first, at - first), product.data());
          first = at;
          flush();
        }
        log_bound += growth;
      }
      multiply_by_one_plus_odds(odds.of(first, tile.cols() - first), product.data());
    });
    flush();
  }

  Matrix expected_products(const Matrix& terms, const StateGrid& states,
                           const Matrix& state_weights) const override {
    Matrix sums(terms.rows(), terms.cols());
    for_each_tile(terms, states, [&](Index first, const Matrix& tile, const Odds& odds) {
      auto own = sums.middleCols(first, tile.cols());
      if (!odds.is_factored) {
        own = Family::expected_products(tile, states, state_weights);
        return;
      }
      Matrix by_low(odds.low.rows(), tile.cols());
      Matrix by_high(odds.high.rows(), tile.cols());
      sum_probabilities(odds.of(0, tile.cols()), state_weights.data(), by_low.data(),
                        by_high.data());
      own = products_from(states, by_low, by_high);
    });
    return sums;
  }

 private:
  // Beyond this half of a logit, the factored odds could leave the range of a double.
  static constexpr double kLargestHalfLogit = 150;
  static constexpr double kLargestLogProduct = 700;
  static constexpr double kLogTwo = 0.7;  // rounded up
  // A tile's odds stay in the cache, yet it has enough features to fill a product's registers.
  static constexpr Index kCachedOdds = 8192;
  static constexpr Index kLeastTile = 12;
  static constexpr Index kMostTile = 64;

  // A feature's odds in a state are the product of a factor for each of the state's two patterns,
  // which saves an exponential for each state.
  struct Odds {
    Odds(Matrix terms, const StateGrid& states) {
      const Index units = states.units();
      bool is_small = true;
      largest_logit = tabulate(terms.cols(), [&](Index at) {
        const double size = sum_of(units + 1, [&](Index row) { return std::abs(terms(row, at)); });
        is_small = is_small && size < kLargestHalfLogit;
        return terms(units, at) +
               sum_of(units, [&](Index row) { return std::max(terms(row, at), 0.0); });
      });
      if (states.is_complete() && is_small) {
        exp_in_place(terms.data(), terms.size());
        low.resize(states.low().cols(), terms.cols());
        high.resize(states.high().cols(), terms.cols());
        for (Index at = 0; at < terms.cols(); ++at) {
          multiply_out(terms(units, at), &terms(0, at), low.rows(), &low(0, at));
          multiply_out(1, &terms(states.low().rows(), at), high.rows(), &high(0, at));
        }
        return;
      }
      const Matrix weights = terms.topRows(units);
      low = states.low_inputs(weights);
      high = states.high_inputs(weights);
      for (Index at = 0; at < terms.cols(); ++at) high.col(at).array() += terms(units, at);
      if (!is_small) {
        largest_logit = tabulate(terms.cols(), [&](Index at) {
          return low.col(at).maxCoeff() + high.col(at).maxCoeff();
        });
        is_factored =
            std::max(low.cwiseAbs().maxCoeff(), high.cwiseAbs().maxCoeff()) < kLargestHalfLogit;
      }
      exp_in_place(low.data(), low.size());
      exp_in_place(high.data(), high.size());
    }

    FactoredOdds of(Index first, Index count) const {
      return {&low(0, first), low.rows(), &high(0, first), high.rows(), count};
    }

    Matrix low;
    Matrix high;
    Vector largest_logit;
    bool is_factored = true;
  };

  template <typename Visit>
  static void for_each_tile(const Matrix& terms, const StateGrid& states, Visit visit) {
    const Index size = std::clamp(kCachedOdds / states.low().cols(), kLeastTile, kMostTile);
    for (Index first = 0; first < terms.cols(); first += size) {
      const Matrix tile = terms.middleCols(first, std::min(size, terms.cols() - first));
      visit(first, tile, Odds(tile, states));
    }
  }
};

}  // namespace rbmnet

#endif
