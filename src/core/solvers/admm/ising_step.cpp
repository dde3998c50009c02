#include "core/solvers/admm/ising_step.h"

#include <cmath>
#include <utility>

#include "core/support/conjugate_gradients.h"

namespace rbmnet::admm {
namespace {

constexpr int kMostNewtonSteps = 20;
constexpr double kNegligibleProbability = 1e-11;
// Newton's method converges quadratically from a step this short.
constexpr double kShortStep = 0.1;
constexpr double kLeastDecrement = 1e-12;  // a step that promises less is the last too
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

Vector packed(const Matrix& symmetric) {
  const Index units = symmetric.rows();
  Vector entries(units * (units + 1) / 2);
  for (Index k = 0; k < units; ++k)
    entries.segment(k * (k + 1) / 2, k + 1) = symmetric.col(k).head(k + 1);
  return entries;
}

// The covariance of the packed statistics over a complete grid. A fast transform, with one pass for
// each unit, turns the probabilities into the means of the products of every set of centred units,
// and (h - c)^2 = (1 - 2c)(h - c) + c(1 - c) does the rest.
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
  PairPreconditioner(const HiddenMoments& moments, const Vector& center, const Matrix& rho)
      : inverse_(rho), slopes_(Matrix::Zero(rho.rows(), rho.cols())) {
    const Vector& on = moments.first;
    const auto inverse_of = [](double probability) {
      return 1 / std::max(probability, kNegligibleProbability);
    };
    for (Index k = 0; k < on.size(); ++k) {
      inverse_(k, k) = inverse_of(on[k] * (1 - on[k]) + rho(k, k));
      for (Index j = 0; j < k; ++j) {
        const double both = moments.second(j, k);
        const double only_j = inverse_of(on[j] - both);
        const double only_k = inverse_of(on[k] - both);
        const double neither = inverse_of(1 - on[j] - on[k] + both);
        const double information = 1 / (inverse_of(both) + only_j + only_k + neither);
        inverse_(j, k) = inverse_(k, j) = 1 / (information + rho(j, k));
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

// The Ising step's objective, as a function of the change in the parameters from a start.
class IsingNewton {
 public:
  IsingNewton(const StateGrid& states, const Quadratic& start, const IsingTarget& target)
      : states_(states),
        log_weights_(states.log_weights() + states.table(start)),
        center_(target.mean),
        rho_(off_diagonal(target.sensitivity.cwiseInverse())),
        wanted_(off_diagonal(target.covariance -
                             (start.coupling - target.induced).cwiseProduct(rho_))) {
    const Vector variance = center_.array() * (1 - center_.array());
    Matrix independent = times_t(variance, variance);
    independent.diagonal() = variance;
    rho_ += kHessianRidge * independent;
  }

  Quadratic quadratic(const Matrix& change) const {
    return centered_quadratic(change.diagonal(), off_diagonal(change), center_);
  }

  // The convex objective at a change, and the probabilities there.
  double value(const Matrix& change, Matrix& probabilities) const {
    probabilities = log_weights_ + states_.table(quadratic(change));
    return normalize_log_weights(probabilities) +
           inner(change, rho_.cwiseProduct(change) / 2 - wanted_);
  }

  Matrix gradient(const Matrix& change, const Matrix& probabilities) const {
    return centered_moments(probabilities) - wanted_ + rho_.cwiseProduct(change);
  }

  // Where K is large the Hessian is nearly singular, so it is factorised if that is affordable.
  Matrix direction(const Matrix& gradient, const Matrix& probabilities) const {
    if (states_.is_complete()) return factorised_direction(gradient, probabilities);
    const auto product = [&](const Matrix& change) { return hessian_times(change, probabilities); };
    return conjugate_gradients(gradient,
                               PairPreconditioner(states_.moments(probabilities), center_, rho_),
                               product, inner);
  }

 private:
  Matrix factorised_direction(const Matrix& gradient, const Matrix& probabilities) const {
    const Index units = gradient.rows();
    Matrix hessian =
        complete_information(probabilities, center_, packed(centered_moments(probabilities)));
    hessian.diagonal() += packed(rho_);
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

  Matrix hessian_times(const Matrix& change, const Matrix& probabilities) const {
    Matrix weighted = states_.table(quadratic(change)).cwiseProduct(probabilities);
    weighted -= weighted.sum() * probabilities;
    return centered_moments(weighted) + rho_.cwiseProduct(change);
  }

  const StateGrid& states_;
  Matrix log_weights_;
  const Vector& center_;
  Matrix rho_;     // 1 / K, and a ridge
  Matrix wanted_;  // the centred moments at which a change of zero would be optimal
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

Quadratic exact_ising(const StateGrid& states, const IsingTarget& target, Quadratic start) {
  const IsingNewton newton(states, start, target);
  Matrix probabilities;
  Matrix change = Matrix::Zero(states.units(), states.units());
  double value = newton.value(change, probabilities);
  for (int step = 0; step < kMostNewtonSteps; ++step) {
    const Matrix gradient = newton.gradient(change, probabilities);
    Matrix direction = newton.direction(gradient, probabilities);
    direction *= 1 / std::max(1.0, direction.cwiseAbs().maxCoeff() / kLongestIsingStep);
    const bool is_last = direction.cwiseAbs().maxCoeff() < kShortStep ||
                         -inner(gradient, direction) < kLeastDecrement;
    bool has_moved = false;
    for (int backtrack = 0; backtrack < kMostBacktracks && !has_moved; ++backtrack) {
      Matrix trial_probabilities;
      const double trial = newton.value(change + direction, trial_probabilities);
      has_moved = trial <= value + kArmijoShare * inner(gradient, direction) +
                               kValueRounding * std::abs(value);
      if (has_moved) {
        change += direction;
        probabilities = std::move(trial_probabilities);
        value = trial;
      }
      direction *= kBacktrackFactor;
    }
    if (!has_moved || is_last) break;
  }
  return start += newton.quadratic(change);
}

}  // namespace rbmnet::admm
