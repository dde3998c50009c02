#include "core/solvers/ml/ising.h"

#include <cmath>
#include <utility>

#include "core/support/conjugate_gradients.h"

namespace rbmnet {
namespace {

constexpr int kMostNewtonSteps = 20;
constexpr double kNegligibleChance = 1e-11;
// Newton's method converges quadratically from a step this short.
constexpr double kShortStep = 0.1;
constexpr double kLeastDecrement = 1e-12;  // or when it promises less than this
// States that never occur leave the Hessian singular, and the step along them huge.
constexpr double kHessianRidge = 1e-9;
constexpr double kLongestIsingStep = 1000;
// The line search asks for this share of the promised decrease, give or take rounding.
constexpr double kArmijoShare = 0.1;
constexpr double kValueRounding = 1e-13;
constexpr double kBacktrackFactor = 0.4;
constexpr int kMostBacktracks = 25;

// Parameters and moments are held as symmetric matrices: the diagonal belongs to the centred units,
// and the rest to their products in pairs.
double inner(const Matrix& a, const Matrix& b) {
  return (a.cwiseProduct(b).sum() + a.diagonal().dot(b.diagonal())) / 2;
}

Matrix off_diagonal(Matrix matrix) {
  matrix.diagonal().setZero();
  return matrix;
}

Vector packed(const Matrix& symmetric) {
  const Index units = symmetric.rows();
  Vector entries(units * (units + 1) / 2);
  for (Index k = 0; k < units; ++k)
    entries.segment(k * (k + 1) / 2, k + 1) = symmetric.col(k).head(k + 1);
  return entries;
}

// The covariance of the packed statistics over a complete grid. One butterfly for each unit turns
// the chances into the means of the products of every set of centred units, and
// (h - c)^2 = (1 - 2c)(h - c) + c(1 - c) does the rest.
Matrix complete_information(Matrix products, const Vector& center, const Vector& means) {
  Indices sets;
  for (Index k = 0; k < center.size(); ++k) {
    const Index bit = Index{1} << k;
    const double own = center[k];
    for (Index first = 0; first < products.size(); first += 2 * bit) {
      for (Index at = first; at < first + bit; ++at) {
        const double off = products(at);
        const double on = products(at + bit);
        products(at) = off + on;
        products(at + bit) = (1 - own) * on - own * off;
      }
    }
    for (Index j = 0; j <= k; ++j) sets.push_back(bit | Index{1} << j);
  }
  const auto mean_of = [&](const auto& self, Index once, Index twice) -> double {
    if (twice == 0) return products(once);
    const Index bit = twice & -twice;
    const double c = center[__builtin_ctzll(bit)];
    return (1 - 2 * c) * self(self, once | bit, twice ^ bit) +
           c * (1 - c) * self(self, once, twice ^ bit);
  };
  Matrix information(means.size(), means.size());
  for (Index a = 0; a < means.size(); ++a) {
    for (Index b = 0; b <= a; ++b) {
      information(a, b) = information(b, a) =
          mean_of(mean_of, sets[a] ^ sets[b], sets[a] & sets[b]) - means[a] * means[b];
    }
  }
  return information;
}

// The inverse Hessian if the pairs were independent once their own two units are regressed out.
// What is then left of a pair has the information of its log odds ratio.
class PairPreconditioner {
 public:
  PairPreconditioner(const HiddenMoments& moments, const Vector& center, const Matrix& pull)
      : inverse_(pull), slopes_(Matrix::Zero(pull.rows(), pull.cols())) {
    const Vector& on = moments.first;
    const auto inverse_of = [](double chance) { return 1 / std::max(chance, kNegligibleChance); };
    for (Index k = 0; k < on.size(); ++k) {
      inverse_(k, k) = inverse_of(on[k] * (1 - on[k]) + pull(k, k));
      for (Index j = 0; j < k; ++j) {
        const double both = moments.second(j, k);
        const double only_j = inverse_of(on[j] - both);
        const double only_k = inverse_of(on[k] - both);
        const double neither = inverse_of(1 - on[j] - on[k] + both);
        const double information = 1 / (inverse_of(both) + only_j + only_k + neither);
        inverse_(j, k) = inverse_(k, j) = 1 / (information + pull(j, k));
        slopes_(j, k) = information * (only_j + neither) - center[k];
        slopes_(k, j) = information * (only_k + neither) - center[j];
      }
    }
  }

  Matrix operator()(const Matrix& residual) const {
    Matrix result = tabulate(residual.rows(), residual.rows(), [&](Index j, Index k) {
      return (residual(j, k) - residual(j, j) * slopes_(j, k) - residual(k, k) * slopes_(k, j)) *
             inverse_(j, k);
    });
    result.diagonal() -= row_sums(slopes_.cwiseProduct(result));
    return result;
  }

 private:
  Matrix inverse_;
  Matrix slopes_;  // of each pair's product on the row's unit
};

class IsingNewton {
 public:
  IsingNewton(const StateGrid& states, const Matrix& log_weights, const IsingTarget& target)
      : states_(states),
        log_weights_(log_weights),
        center_(target.mean),
        pull_(off_diagonal(target.stiffness.cwiseInverse())),
        wanted_(off_diagonal(target.covariance - target.slack.cwiseProduct(pull_))) {
    const Vector variance = center_.array() * (1 - center_.array());
    Matrix independent = times_t(variance, variance);
    independent.diagonal() = variance;
    pull_ += kHessianRidge * independent;
  }

  Quadratic quadratic(const Matrix& change) const {
    return centered_quadratic(change.diagonal(), off_diagonal(change), center_);
  }

  // The convex objective at a change, and the probabilities there.
  double value(const Matrix& change, Matrix& chances) const {
    chances = log_weights_ + states_.table(quadratic(change));
    return normalize_log_weights(chances) + inner(change, pull_.cwiseProduct(change) / 2 - wanted_);
  }

  Matrix gradient(const Matrix& change, const Matrix& chances) const {
    return centered_moments(chances) - wanted_ + pull_.cwiseProduct(change);
  }

  // Stiff weights leave the Hessian nearly singular, so it is factorised where that is affordable.
  Matrix direction(const Matrix& gradient, const Matrix& chances) const {
    if (states_.is_complete()) return factorised_direction(gradient, chances);
    const auto bend = [&](const Matrix& change) { return hessian_times(change, chances); };
    return conjugate_gradients(
        gradient, PairPreconditioner(states_.moments(chances), center_, pull_), bend, inner);
  }

 private:
  Matrix factorised_direction(const Matrix& gradient, const Matrix& chances) const {
    const Index units = gradient.rows();
    Matrix hessian = complete_information(chances, center_, packed(centered_moments(chances)));
    hessian.diagonal() += packed(pull_);
    const Vector step = -solve_symmetric(hessian, packed(gradient));
    Matrix upper = Matrix::Zero(units, units);
    for (Index k = 0; k < units; ++k)
      upper.col(k).head(k + 1) = step.segment(k * (k + 1) / 2, k + 1);
    return upper + off_diagonal(upper.transpose());
  }

  Matrix centered_moments(const Matrix& weights) const {
    const HiddenMoments moments = states_.moments(weights);
    const Vector first = moments.first - moments.mass * center_;
    Matrix centered = moments.second - times_t(moments.first, center_) - times_t(center_, first);
    centered.diagonal() = first;
    return centered;
  }

  Matrix hessian_times(const Matrix& change, const Matrix& chances) const {
    Matrix weighted = states_.table(quadratic(change)).cwiseProduct(chances);
    weighted -= weighted.sum() * chances;
    return centered_moments(weighted) + pull_.cwiseProduct(change);
  }

  const StateGrid& states_;
  const Matrix& log_weights_;
  const Vector& center_;
  Matrix pull_;
  Matrix wanted_;
};

}  // namespace

Quadratic centered_quadratic(const Vector& field, const Matrix& coupling, const Vector& center) {
  Quadratic quadratic(field.size());
  const Vector shift = times(coupling, center);
  quadratic.coupling = coupling;
  quadratic.field = field - shift;
  quadratic.constant = center.dot(shift / 2 - field);
  return quadratic;
}

Quadratic relaxed_ising(const IsingTarget& target, const Matrix& current) {
  // Mean field overstates couplings, most of all between rare units, and they could then make a
  // mode that no sample has. So the variances are inflated, by a factor and by a constant.
  constexpr double kVarianceFactor = 1.5;
  constexpr double kAddedVariance = 0.02;
  const Vector& mean = target.mean;
  const Index units = mean.size();
  Matrix inflated = target.covariance;
  for (Index j = 0; j < units; ++j)
    inflated(j, j) = kVarianceFactor * inflated(j, j) + kAddedVariance;
  const Matrix weak = off_diagonal(-solve_symmetric(inflated, Matrix::Identity(units, units)));
  // Onsager's reaction: what a unit's own state feeds back to it through the others.
  const Vector reaction = tabulate(units, [&](Index j) {
    return sum_of(units, [&](Index k) { return weak(j, k) * target.covariance(j, k); }) /
           inflated(j, j) * (mean[j] - 0.5);
  });
  Quadratic ising = centered_quadratic(reaction, weak, mean);

  // The strong couplings are those of exclusive or nested units. Where the multiplier's step would
  // empty a cell of a pair's two-by-two table, that cell gets the penalty which stops the step
  // there. A penalty takes mass away, so it makes no false mode.
  for (Index j = 0; j < units; ++j) {
    for (Index k = 0; k < j; ++k) {
      const double both = target.covariance(j, k) -
                          (weak(j, k) - current(j, k)) / target.stiffness(j, k) + mean[j] * mean[k];
      const double surplus = mean[j] + mean[k] - 1;
      const double attainable = std::min({std::max({both, surplus, 0.0}), mean[j], mean[k]});
      const double strong = target.stiffness(j, k) * (both - attainable);
      ising.coupling(j, k) = ising.coupling(k, j) += strong;
      if (strong > 0) ising.field[mean[j] < mean[k] ? j : k] -= strong;
      if (strong > 0 || surplus <= 0) continue;
      ising.field[j] -= strong;
      ising.field[k] -= strong;
    }
  }
  return ising;
}

Quadratic adjust_ising(const StateGrid& states, const Matrix& log_weights,
                       const IsingTarget& target) {
  const IsingNewton newton(states, log_weights, target);
  Matrix chances;
  Matrix change = Matrix::Zero(states.units(), states.units());
  double value = newton.value(change, chances);
  for (int step = 0; step < kMostNewtonSteps; ++step) {
    const Matrix gradient = newton.gradient(change, chances);
    Matrix direction = newton.direction(gradient, chances);
    direction *= 1 / std::max(1.0, direction.cwiseAbs().maxCoeff() / kLongestIsingStep);
    const bool is_last = direction.cwiseAbs().maxCoeff() < kShortStep ||
                         -inner(gradient, direction) < kLeastDecrement;
    bool has_moved = false;
    for (int backtrack = 0; backtrack < kMostBacktracks && !has_moved; ++backtrack) {
      Matrix trial_chances;
      const double trial = newton.value(change + direction, trial_chances);
      has_moved = trial <= value + kArmijoShare * inner(gradient, direction) +
                               kValueRounding * std::abs(value);
      if (has_moved) {
        change += direction;
        chances = std::move(trial_chances);
        value = trial;
      }
      direction *= kBacktrackFactor;
    }
    if (!has_moved || is_last) break;
  }
  return newton.quadratic(change);
}

}  // namespace rbmnet
