#include "core/solvers/ml/balance.h"

namespace rbmnet {
namespace {

constexpr double kBalanceRidge = 1e-9;  // for a unit that is stuck on or off
constexpr int kMostSteps = 30;
constexpr int kMostHalvings = 12;
constexpr double kFirstReach = 2;  // a later step may be twice as long as the last
// Newton's method converges quadratically from a step this short.
constexpr double kShortShift = 1e-4;

// The objective as a function of the shift.
struct Balance {
  const Problem& problem;
  const Matrix& inputs;
  const StateGrid& states;
  const std::vector<Matrix>& energies;
  Workers& workers;

  struct Expansion {
    double value;
    Vector gradient;
    Matrix hessian;  // positive definite
  };

  Expansion log_partition(const Vector& shift) const {
    Expansion total{0, Vector::Zero(shift.size()), Matrix::Zero(shift.size(), shift.size())};
    const Matrix tilt = states.table(shift);
    for (Index node = 0; node < length(energies); ++node) {
      const double weight = problem.offsets.weights[node];
      Matrix chances = energies[node] + tilt;
      total.value += weight * normalize_log_weights(chances);
      const HiddenMoments moments = states.moments(chances);
      total.gradient += weight * moments.first;
      total.hessian += weight * moments.covariance();
    }
    return total;
  }

  // The derivatives of the units' activities in their biases. `variances` are those of the states.
  Matrix response(const Matrix& links, const Matrix& variances) const {
    const Vector& share = problem.data.share();
    Matrix result = diagonal_matrix(times(variances, share));
    for (Index unit = 0; problem.hidden->is_limited() && unit < links.rows(); ++unit) {
      const Matrix direction =
          tabulate(links.rows(), links.cols(), [&](Index row, Index) { return row == unit; });
      result.col(unit) = times(problem.hidden->jacobian_product(links, direction, workers), share);
    }
    return result;
  }

  Expansion at(const Vector& shift) const {
    const Vector& share = problem.data.share();
    const Matrix links = shift_rows(inputs, shift);
    const Marginals posterior = problem.hidden->marginals(links, workers);
    const Matrix& means = posterior.means;
    const Matrix variances = mapped(means, [](double on) { return on * (1 - on); });
    const Vector activity = times(means, share);
    const Matrix slopes = response(links, variances);

    Expansion total = log_partition(shift);
    total.value -= posterior.log_normalizer.dot(share);
    total.gradient -= activity;
    total.hessian.diagonal().array() += kBalanceRidge;
    Vector pull = Vector::Zero(shift.size());
    if (const Sparsity& sparsity = problem.sparsity) {
      pull = sparsity->slope(activity);
      total.value += sparsity->value(activity);
      total.gradient += times(slopes, pull);
      total.hessian += times(scale_columns(slopes, sparsity->curvature(activity)), slopes);
    }
    // The rest may make it indefinite. Of the activities' bends, this has each unit's own.
    Matrix whole = total.hessian - slopes;
    const Matrix bends = mapped(means, [](double on) { return on * (1 - on) * (1 - 2 * on); });
    whole += diagonal_matrix(scale_rows(times(bends, share), pull));
    if (is_positive_definite(whole)) total.hessian = whole;
    return total;
  }
};

}  // namespace

Vector balancing_shift(const Problem& problem, const Matrix& inputs, const StateGrid& states,
                       const std::vector<Matrix>& energies, Workers& workers) {
  const Balance balance{problem, inputs, states, energies, workers};
  Vector shift = Vector::Zero(inputs.rows());
  Balance::Expansion here = balance.at(shift);
  double reach = kFirstReach;
  for (int step = 0; step < kMostSteps; ++step) {
    Vector move = -solve_symmetric(here.hessian, here.gradient);
    const double longest = move.cwiseAbs().maxCoeff();
    if (!move.allFinite()) break;
    if (longest < kShortShift) return shift + move;
    move *= std::min(1.0, reach / longest);
    for (int halving = 0;; ++halving, move /= 2) {
      if (halving == kMostHalvings) return shift;
      Balance::Expansion there = balance.at(shift + move);
      if (!(there.value < here.value)) continue;
      here = std::move(there);
      break;
    }
    shift += move;
    reach = std::max(kFirstReach, 2 * move.cwiseAbs().maxCoeff());
  }
  return shift;
}

}  // namespace rbmnet
