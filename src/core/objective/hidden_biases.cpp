#include "core/objective/hidden_biases.h"

namespace rbmnet {
namespace {

constexpr double kBiasRidge = 1e-9;  // for a unit that is stuck on or off
constexpr int kMostSteps = 30;
constexpr int kMostHalvings = 12;
constexpr double kFirstTrustRadius = 2;  // in log odds; a later step may be twice the last
// Newton's method converges quadratically from a step this short.
constexpr double kShortShift = 1e-4;

// The objective as a function of the shift.
struct BiasObjective {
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
      Matrix probabilities = energies[node] + tilt;
      total.value += weight * normalize_log_weights(probabilities);
      const HiddenMoments moments = states.moments(probabilities);
      total.gradient += weight * moments.first;
      total.hessian += weight * moments.covariance();
    }
    return total;
  }

  // The derivatives of the units' activities in their biases. `variances` are those of the states.
  Matrix activity_jacobian(const Matrix& links, const Matrix& variances) const {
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
    const Matrix jacobian = activity_jacobian(links, variances);

    Expansion total = log_partition(shift);
    total.value -= posterior.log_normalizer.dot(share);
    total.gradient -= activity;
    total.hessian.diagonal().array() += kBiasRidge;
    Vector kl_slope = Vector::Zero(shift.size());
    if (const Sparsity& sparsity = problem.sparsity) {
      kl_slope = sparsity->slope(activity);
      total.value += sparsity->value(activity);
      total.gradient += times(jacobian, kl_slope);
      total.hessian += times(scale_columns(jacobian, sparsity->curvature(activity)), jacobian);
    }
    // So far this is the Gauss-Newton Hessian. The other terms are added if it stays definite; of
    // the activities' second derivatives, they keep that of each unit in its own bias.
    Matrix whole = total.hessian - jacobian;
    const Matrix second_derivatives =
        mapped(means, [](double on) { return on * (1 - on) * (1 - 2 * on); });
    whole += diagonal_matrix(scale_rows(times(second_derivatives, share), kl_slope));
    if (is_positive_definite(whole)) total.hessian = whole;
    return total;
  }
};

}  // namespace

Vector best_bias_shift(const Problem& problem, const Matrix& inputs, const StateGrid& states,
                       const std::vector<Matrix>& energies, Workers& workers) {
  const BiasObjective objective{problem, inputs, states, energies, workers};
  Vector shift = Vector::Zero(inputs.rows());
  BiasObjective::Expansion here = objective.at(shift);
  double radius = kFirstTrustRadius;
  for (int step = 0; step < kMostSteps; ++step) {
    Vector move = -solve_symmetric(here.hessian, here.gradient);
    const double longest = move.cwiseAbs().maxCoeff();
    if (!move.allFinite()) break;
    if (longest < kShortShift) return shift + move;
    move *= std::min(1.0, radius / longest);
    for (int halving = 0;; ++halving, move /= 2) {
      if (halving == kMostHalvings) return shift;
      BiasObjective::Expansion there = objective.at(shift + move);
      if (!(there.value < here.value)) continue;
      here = std::move(there);
      break;
    }
    shift += move;
    radius = std::max(kFirstTrustRadius, 2 * move.cwiseAbs().maxCoeff());
  }
  return shift;
}

}  // namespace rbmnet
