#include "core/solvers/admm/stopping.h"

namespace rbmnet::admm {
namespace {

// An iteration costs about a third of a pass over the data. Momentum makes the linear units
// oscillate unless the M-step keeps up, so their iterations go on until the residual costs this
// share of the round's squared change in the weights.
constexpr Index kIterationsPerRound = 3;
constexpr Index kLinearIterationsPerRound = 16;
constexpr double kLagShare = 0.2;
constexpr Index kLongestWait = 8;    // rounds without an E-step
constexpr Index kLongestStall = 25;  // rounds without a smaller residual
// The posterior ignores the residual, so an E-step waits until that costs less than this a unit.
constexpr double kUsableCost = 0.5;
constexpr double kJumpFactor = 10;
// Below this share of the threshold, the residual's cost and the posterior's change count as zero.
constexpr double kNegligibleShare = 0.01;
// Linear units go on rotating long after their scores have settled, yet even a rough fit must have
// found its rotation. So any ordinary threshold becomes the second number, and only one finer than
// the first is taken as it is.
constexpr double kOrdinaryThreshold = 1e-3;
constexpr double kRotationThreshold = 3e-3;

}  // namespace

Progress::Progress(const Task& task, Index most_rounds, double damping)
    : task_(task),
      threshold_(std::max(task.effort.threshold, kFinestInSingle)),
      units_(static_cast<double>(task.problem().hidden->units)),
      most_rounds_(most_rounds),
      damping_(damping) {}

double Progress::linear_threshold() const {
  return threshold_ < kOrdinaryThreshold ? threshold_ : kRotationThreshold;
}

// The statistics of missing cells move with the weights, whatever the activations do.
bool Progress::is_posterior_fixed() const {
  return !task_.problem().data.has_missing() && posterior_change_ < threshold_ * kNegligibleShare;
}

// After the last round, a few more without an E-step may still remove the residual.
bool Progress::goes_on() const {
  if (outcome_.converged || !(cost_ < square(kHopelessCost))) return false;
  return round_ <= record_round_ + kLongestStall &&
         round_ < most_rounds_ + (cost_ >= kFeasibleCost ? kLongestWait : 0);
}

// Saturated activations often stay as they are. They then need no pass over the data until the
// weights have converged.
bool Progress::wants_e_step() const {
  if (round_ >= most_rounds_) return false;
  return (cost_ < kUsableCost * units_ && (are_weights_fixed_ || !is_posterior_fixed())) ||
         round_ >= last_e_step_ + kLongestWait;
}

bool Progress::wants_iteration(Index done, double cost, const LassoReport& first) const {
  if (task_.problem().hidden->linear == 0)
    return done < kIterationsPerRound && cost >= kFeasibleCost;
  const double at_threshold = first.nonzero * square(linear_threshold()) / 2;
  return done < kLinearIterationsPerRound &&
         cost >= std::min(kFeasibleCost, std::max(kLagShare * first.squared_change, at_threshold));
}

bool Progress::has_jumped(double cost_before, double cost) const {
  return cost > kJumpFactor * cost_before + feasible_cost();
}

// If converged weights give the posterior that they were fitted to, that is a fixed point of EM.
void Progress::note_e_step(double change) {
  if (round_ > 0) posterior_change_ = change;
  last_e_step_ = round_;
  const Problem& problem = task_.problem();
  outcome_ = {are_weights_fixed_ && is_posterior_fixed() && problem.hidden->linear == 0,
              outcome_.passes + 1};
}

// With mean field or linear units a few weights never rest, so their root mean square counts.
bool Progress::are_weights_fixed(const LassoReport& first) const {
  const auto rms = [&](double squares) { return std::sqrt(squares / (first.nonzero + 1)); };
  if (!task_.states)
    return round_ > 1 && rms(first.squared_change) < threshold_ && cost_ < threshold_ * units_;
  if (task_.problem().hidden->linear > 0 && round_ > 1 &&
      rms(std::max(first.squared_change, 2 * cost_)) < linear_threshold())
    return true;
  return round_ > 0 && first.largest_change < threshold_ / 2 &&
         cost_ < threshold_ * kNegligibleShare;
}

void Progress::note_m_step(const LassoReport& first, double cost) {
  cost_ = cost;
  if (cost < std::max(record_cost_, feasible_cost())) {
    record_cost_ = cost;
    record_round_ = round_;
  }
  // A jump that follows an E-step is the new statistics' doing, and no sign of too long a step.
  const bool follows_e_step = last_e_step_ == round_;
  const bool is_unstable = !follows_e_step && cost > kJumpFactor * least_cost_ + units_;
  if (is_unstable) damping_ *= 2;
  least_cost_ = follows_e_step || is_unstable ? cost : std::min(least_cost_, cost);
  are_weights_fixed_ = are_weights_fixed(first);
  outcome_.converged = are_weights_fixed_ && follows_e_step;
  ++round_;
}

}  // namespace rbmnet::admm
