#include "core/solvers/ml/activity.h"

#include <cmath>

#include "core/kernels/elementwise.h"
#include "core/support/bisection.h"

namespace rbmnet {
namespace {

constexpr int kShiftBisections = 16;
constexpr int kRivalSteps = 8;  // halve the error eight times
// Odds far below one are still told apart, but rounding ends those far above.
constexpr double kNearlyOne = 1 - 1e-15;
constexpr double kWidestBand = 0.2;  // of the inputs' sd; it narrows to half of that
constexpr double kBandDecay = 0.97;  // each round
constexpr double kLeastInputSd = 4;  // the width of a sigmoid
// The share of the shift's cost that joins the force in a round, and the most that the force may
// take of a unit's samples on either side.
constexpr double kForceRate = 0.2;
constexpr double kMostSurplus = 0.7;

}  // namespace

TargetedActivations targeted_activations(const Objective& objective, const Model& model,
                                         Matrix inputs, Index round, Vector& surplus,
                                         Statistics& missing) {
  const Problem& problem = objective.problem();
  const Posterior& posterior = objective.posterior();
  const HiddenLayer& hidden = problem.hidden->binary();
  Workers& workers = objective.workers();

  const Index units = hidden.units;
  const Vector none = Vector::Zero(units);
  if (!problem.sparsity)
    return {posterior.expect(model, inputs, {}, &missing, workers).means, none};

  const ActivityPenalty& sparsity = *problem.sparsity;
  const Vector& share = problem.data.share();
  const Matrix links =
      (problem.data.has_missing() ? posterior.predict(model, inputs, workers).inputs : inputs)
          .topRows(units);
  Vector spread = mapped(mean_squares(centered_rows(links, share), share),
                         [](double variance) { return std::sqrt(variance) + kLeastInputSd; });
  // Under a limit, a weak unit's threshold has to move as far as its rivals' inputs do.
  if (hidden.is_limited()) spread = spread.cwiseMax(spread.mean());
  const double band = 1 + kWidestBand * spread.mean() * std::max(std::pow(kBandDecay, round), 0.5);
  const auto means_at = [&](const Vector& shift, double width) {
    return hidden.marginals(shift_rows(links, shift) / width, workers).means;
  };
  // Of the samples near each unit's threshold.
  const auto density_at = [&](const Vector& shift) -> Vector {
    return times(mapped(means_at(shift, band), [&](double on) { return on * (1 - on) / band; }),
                 share);
  };

  const Vector stiffness = spread / (sparsity.target() * (1 - sparsity.target()));
  Vector density = density_at(none);
  // Each unit's shift, for the log odds that it has without one.
  const auto balance = [&](const Matrix& log_odds) {
    return bisect(2 * spread, kShiftBisections, [&](const Vector& trial) {
      Matrix means = shift_rows(log_odds, trial);
      sigmoid_in_place(means.data(), means.size());
      const Vector slope = sparsity.slope(times(means, share));
      return tabulate(units, [&](Index j) {
        return slope[j] * density[j] + trial[j] / stiffness[j] - surplus[j];
      });
    });
  };
  Vector shift = hidden.is_limited() ? none : balance(links);
  // Rivals for a place all move at once, so each goes half of the way.
  for (int step = 0; hidden.is_limited() && step < kRivalSteps; ++step) {
    const Matrix log_odds = mapped(
        means_at(shift, 1), [](double on) { return logit(std::clamp(on, kTiny, kNearlyOne)); });
    shift += (balance(shift_rows(log_odds, -shift)) - shift) / 2;
  }

  inputs.topRows(units) = shift_rows(inputs.topRows(units), shift);
  Matrix activations = posterior.expect(model, inputs, {}, &missing, workers).means;
  const Vector on = times(activations, share);
  density = density_at(shift);
  Vector force(units);
  for (Index j = 0; j < units; ++j) {
    // No sample's activation moves by more than one state.
    const double bearable = 4 * band * density[j];
    surplus[j] = std::max(std::min({surplus[j] - kForceRate * shift[j] / stiffness[j], bearable,
                                    kMostSurplus * on[j]}),
                          -std::min({bearable, kMostSurplus * (1 - on[j]), on[j]}));
    force[j] = surplus[j] / (band * density[j] + kTiny);
  }
  activations.topRows(units) -= hidden.jacobian_product(shift_rows(links, shift) / band,
                                                        repeat(force, links.cols()), workers);
  return {activations, shift};
}

}  // namespace rbmnet
