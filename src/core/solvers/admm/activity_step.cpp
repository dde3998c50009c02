#include "core/solvers/admm/activity_step.h"

#include "core/kernels/elementwise.h"
#include "core/support/bisection.h"

namespace rbmnet::admm {
namespace {

constexpr int kBisections = 16;
// Under a cardinality limit the units compete, and their shifts are found in this many passes.
constexpr int kCompetingPasses = 8;
// Odds far below one are still told apart, but rounding ends those far above.
constexpr double kNearlyOne = 1 - 1e-15;
constexpr double kSigmoidWidth = 4;       // added to the sd of a unit's inputs
constexpr double kBandwidthShare = 0.25;  // of the mean of those sds
constexpr double kMultiplierRate = 0.2;
// The model's mean activity is q - y. The multiplier may take this share of q, or of 1 - q.
constexpr double kMostTaken = 0.7;

}  // namespace

ActivityStep::ActivityStep(const Objective& objective, const Model& model, const Matrix& inputs,
                           const Vector& multipliers)
    : problem_(objective.problem()),
      hidden_(problem_.hidden->binary()),
      workers_(objective.workers()),
      links_((problem_.data.has_missing()
                  ? objective.posterior().predict(model, inputs, workers_).inputs
                  : inputs)
                 .topRows(hidden_.units)),
      shift_(Vector::Zero(hidden_.units)) {
  const ActivityPenalty& sparsity = *problem_.sparsity;
  const Vector& share = problem_.data.share();
  Vector sd = mapped(mean_squares(centered_rows(links_, share), share),
                     [](double variance) { return std::sqrt(variance) + kSigmoidWidth; });
  // Under a limit, a weak unit's threshold has to move as far as its rivals' inputs do.
  if (hidden_.is_limited()) sd = sd.cwiseMax(sd.mean());
  bandwidth_ = 1 + kBandwidthShare * sd.mean();
  kappa_ = sd / (sparsity.target() * (1 - sparsity.target()));

  const Vector density = density_at(shift_);
  const auto best_shift = [&](const Matrix& log_odds) {
    return bisect(2 * sd, kBisections, [&](const Vector& trial) {
      Matrix means = shift_rows(log_odds, trial);
      sigmoid_in_place(means.data(), means.size());
      const Vector slope = sparsity.slope(times(means, share));
      return tabulate(hidden_.units, [&](Index j) {
        return slope[j] * density[j] - multipliers[j] + trial[j] / kappa_[j];
      });
    });
  };
  if (!hidden_.is_limited()) shift_ = best_shift(links_);
  // Competing units all move at once, so each goes half of the way.
  for (int pass = 0; hidden_.is_limited() && pass < kCompetingPasses; ++pass) {
    const Matrix log_odds = mapped(
        means_at(shift_, 1), [](double on) { return logit(std::clamp(on, kTiny, kNearlyOne)); });
    shift_ += (best_shift(shift_rows(log_odds, -shift_)) - shift_) / 2;
  }
}

Matrix ActivityStep::means_at(const Vector& shift, double width) const {
  return hidden_.marginals(shift_rows(links_, shift) / width, workers_).means;
}

// The kernel estimate of dq/dd: the density of the samples' inputs at the threshold.
Vector ActivityStep::density_at(const Vector& shift) const {
  const auto kernel = [&](double on) { return on * (1 - on) / bandwidth_; };
  return times(mapped(means_at(shift, bandwidth_), kernel), problem_.data.share());
}

void ActivityStep::apply(Vector& multipliers, Matrix& activations) const {
  const Vector on = times(activations, problem_.data.share());
  const Vector mass = bandwidth_ * density_at(shift_);
  Vector per_mass(hidden_.units);
  for (Index j = 0; j < hidden_.units; ++j) {
    // The kernel is at most 1/4, so within 4 * mass no sample's activation moves by more than one.
    const double most = std::min(4 * mass[j], kMostTaken * on[j]);
    const double least = -std::min({4 * mass[j], kMostTaken * (1 - on[j]), on[j]});
    multipliers[j] =
        std::max(std::min(multipliers[j] - kMultiplierRate * shift_[j] / kappa_[j], most), least);
    per_mass[j] = multipliers[j] / (mass[j] + kTiny);
  }
  activations.topRows(hidden_.units) -= hidden_.jacobian_product(
      shift_rows(links_, shift_) / bandwidth_, repeat(per_mass, links_.cols()), workers_);
}

}  // namespace rbmnet::admm
