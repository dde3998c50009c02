#include "core/solvers/ml/activity.h"

#include <cmath>

#include "core/kernels/elementwise.h"
#include "core/support/bisection.h"

namespace rbmnet {
namespace {

using Array = Eigen::ArrayXd;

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

  const Array none = Array::Zero(hidden.units);
  if (!problem.sparsity)
    return {posterior.expect(model, inputs, {}, &missing, workers).means, none};

  const ActivityPenalty& sparsity = *problem.sparsity;
  const Vector& share = problem.data.share();
  const Matrix links =
      (problem.data.has_missing() ? posterior.predict(model, inputs, workers).inputs : inputs)
          .topRows(hidden.units);
  const Vector center = times(links, share);
  Array spread =
      times((links.colwise() - center).cwiseAbs2(), share).array().sqrt() + kLeastInputSd;
  // Under a limit, a weak unit's threshold has to move as far as its rivals' inputs do.
  if (hidden.is_limited()) spread = spread.max(spread.mean());
  const double band = 1 + kWidestBand * spread.mean() * std::max(std::pow(kBandDecay, round), 0.5);
  const auto means_at = [&](const Array& shift, double width) {
    return hidden.marginals((links.colwise() + shift.matrix()) / width, workers).means;
  };
  const auto borderline_at = [&](const Array& shift) -> Matrix {
    const Eigen::ArrayXXd means = means_at(shift, band);
    return means * (1 - means) / band;
  };

  const Array stiffness = spread / (sparsity.target() * (1 - sparsity.target()));
  const Array density = times(borderline_at(none), share);
  // Each unit's shift, for the log odds that it has without one.
  const auto balance = [&](const Matrix& log_odds) {
    return bisect(2 * spread, kShiftBisections, [&](const Array& trial) -> Array {
      Matrix means = log_odds.colwise() + trial.matrix();
      sigmoid_in_place(means.data(), means.size());
      return sparsity.slope(times(means, share)).array() * density + trial / stiffness -
             surplus.array();
    });
  };
  Array shift = hidden.is_limited() ? none : balance(links);
  // Rivals for a place all move at once, so each goes half of the way.
  for (int step = 0; hidden.is_limited() && step < kRivalSteps; ++step) {
    const Eigen::ArrayXXd on = means_at(shift, 1).array().max(kTiny).min(kNearlyOne);
    shift += (balance((on / (1 - on)).log().colwise() - shift) - shift) / 2;
  }

  inputs.topRows(hidden.units).colwise() += shift.matrix();
  Matrix activations = posterior.expect(model, inputs, {}, &missing, workers).means;
  const Array on = times(activations.topRows(hidden.units), share);
  const Matrix borderline = borderline_at(shift);
  // No sample's activation moves by more than one state.
  const Array bearable = 4 * band * times(borderline, share).array();
  surplus = (surplus.array() - kForceRate * shift / stiffness)
                .min(bearable.min(kMostSurplus * on))
                .max(-bearable.min(kMostSurplus * (1 - on)).min(on));
  const Vector force = surplus.array() / (band * times(borderline, share).array() + kTiny);
  activations.topRows(hidden.units) -= hidden.jacobian_product(
      (links.colwise() + shift.matrix()) / band, force.replicate(1, links.cols()), workers);
  return {activations, shift};
}

}  // namespace rbmnet
