#include "core/solvers/terms.h"

namespace rbmnet {
namespace {

// Below this, a mean is closer to an exponential of its input than to a line.
constexpr double kRareMean = 0.2;
constexpr double kTermRidge = 1e-7;
constexpr double kLeastMoment = 1e-9;
constexpr Index kCachedStates = 128;
constexpr Index kTermsAtOnce = 24;

// Of each kind there are the entries of x, and then the pairs of units.
Index count_terms(Index units) { return units + 1 + units * (units - 1) / 2; }

}  // namespace

Matrix ridged_inverse(Matrix moments) {
  moments.diagonal() = moments.diagonal().array() * (1 + kTermRidge) + kLeastMoment;
  return solve_symmetric(moments, Matrix::Identity(moments.rows(), moments.cols()));
}

EnergyTerms::EnergyTerms(const Problem& problem) : units_(problem.hidden->units) {
  const Indices& candidates = problem.visible.all.non_gaussian;
  // A few common features among rare ones are not worth terms of their own.
  if (!candidates.empty() && pick(problem.null_mean, candidates).mean() < kRareMean) {
    common_begin_ = count_terms(units_);
    has_common_ = length(candidates) < problem.data.features();
  }
  size_ = common_begin_ + (has_common_ ? count_terms(units_) : units_ + 1);
}

Index EnergyTerms::index(bool is_rare, Index a, Index b) const {
  if (a < b) std::swap(a, b);
  return (is_rare ? 0 : common_begin_) +
         (a == b || a == units_ ? b : units_ + 1 + a * (a - 1) / 2 + b);
}

Vector EnergyTerms::gather(bool is_rare, const Matrix& form) const {
  Vector coefficients = Vector::Zero(size_);
  for (Index a = 0; a <= units_; ++a) {
    for (Index b = 0; b <= units_; ++b) {
      if (index(is_rare, a, b) < size_) coefficients[index(is_rare, a, b)] += form(b, a);
    }
  }
  return coefficients;
}

Matrix EnergyTerms::spread(bool is_rare, const Vector& entries) const {
  return tabulate(units_ + 1, units_ + 1, [&](Index a, Index b) {
    return index(is_rare, a, b) < size_ ? entries[index(is_rare, a, b)] : 0;
  });
}

Matrix EnergyTerms::extended(const StateGrid& states, const Indices& entries) const {
  const Matrix& low = states.low();
  const Matrix& high = states.high();
  Matrix xs = Matrix::Zero(units_ + 1, length(entries));
  for (Index at = 0; at < xs.cols(); ++at) {
    const double* lows = low.data() + entries[at] % low.cols() * low.rows();
    const double* highs = high.data() + entries[at] / low.cols() * high.rows();
    std::copy_n(highs, high.rows(), std::copy_n(lows, low.rows(), &xs(0, at)));
    xs(units_, at) = 1;
  }
  return xs;
}

Matrix EnergyTerms::table(const StateGrid& states, const Matrix& rate,
                          const Vector& coefficients) const {
  const auto of_kind = [&](bool is_rare) {
    const Matrix form = spread(is_rare, coefficients);
    Quadratic quadratic(units_);
    quadratic.constant = form(units_, units_);
    quadratic.field = form.diagonal().head(units_);
    quadratic.coupling = form.topLeftCorner(units_, units_);
    quadratic.coupling.diagonal().setZero();
    return states.table(quadratic);
  };
  Matrix result = of_kind(false);
  if (has(true)) result += rate.cwiseProduct(of_kind(true));
  return result;
}

Vector EnergyTerms::sums(const StateGrid& states, const Matrix& rate, const Matrix& weights) const {
  const auto of_kind = [&](bool is_rare, const HiddenMoments& moments) {
    Matrix form = Matrix::Zero(units_ + 1, units_ + 1);
    for (Index a = 0; a < states.units(); ++a) {
      for (Index b = 0; b <= a; ++b) form(b, a) = moments.second(b, a);
    }
    form(units_, units_) = moments.mass;
    return gather(is_rare, form);
  };
  Vector result = of_kind(false, states.moments(weights));
  if (has(true)) result += of_kind(true, states.moments(rate.cwiseProduct(weights)));
  return result;
}

void EnergyTerms::add_covariance(const StateGrid& states, const Matrix& rate, const Matrix& weights,
                                 const Vector& center, Matrix& total) const {
  const Indices kept = which(weights.size(), [&](Index state) { return weights(state) > 0; });
  Vector products(count_terms(units_));
  const Index common = size_ - common_begin_;
  for (Index first = 0; first < length(kept); first += kCachedStates) {
    const Indices some = slice(kept, first, std::min(kCachedStates, length(kept) - first));
    const Matrix xs = extended(states, some);
    Matrix values(size_, xs.cols());
    for (Index at = 0; at < xs.cols(); ++at) {
      const double* x = &xs(0, at);
      double* next = std::copy_n(x, units_ + 1, products.data());
      for (Index a = 1; a < units_; ++a) {
        for (Index b = 0; b < a; ++b) *next++ = x[a] * x[b];
      }
      const double root = std::sqrt(weights(some[at]));
      values.col(at).head(common_begin_) =
          root * rate(some[at]) * products.head(common_begin_) - root * center.head(common_begin_);
      values.col(at).tail(common) = root * products.head(common) - root * center.tail(common);
    }
    // Only the lower triangle is needed.
    for (Index left = 0; left < size_; left += kTermsAtOnce) {
      const Index width = std::min(kTermsAtOnce, size_ - left);
      add_times_t(values.bottomRows(size_ - left), values.middleRows(left, width),
                  total.block(left, left, size_ - left, width));
    }
  }
  for (Index column = 0; column < size_; ++column) {
    for (Index row = 0; row < column; ++row) total(row, column) = total(column, row);
  }
}

Matrix EnergyTerms::regression(bool is_rare, const Vector& means) const {
  return ridged_inverse(spread(is_rare, means));
}

}  // namespace rbmnet
