// When ADMM takes an E-step, how many iterations follow it, and when it stops.
//
// It watches two quantities. The primal residual is measured by its cost in nats, and the dual
// residual by the change in the weights, each times the square root of its curvature.
#ifndef RBMNET_CORE_SOLVERS_ADMM_STOPPING_H
#define RBMNET_CORE_SOLVERS_ADMM_STOPPING_H

#include "core/solvers/admm/lasso_step.h"
#include "core/solvers/stage.h"

namespace rbmnet::admm {

// Costs of the primal residual, in nats. Below the first, for each unit, a model counts as
// feasible. Above the second it is worse than any start.
constexpr double kFeasibleCost = 0.1;
constexpr double kHopelessCost = 1e6;

class Progress {
 public:
  Progress(const Task& task, Index most_rounds, double damping);

  Index round() const { return round_; }
  Outcome outcome() const { return outcome_; }
  double residual_cost() const { return cost_; }  // after the last round
  double feasible_cost() const { return kFeasibleCost * units_; }
  // It divides the E-step and the dual step, and doubles whenever the residual jumps.
  double damping() const { return damping_; }

  bool goes_on() const;
  bool wants_e_step() const;
  // Whether a round takes another iteration after `done`. `first` reports on its first.
  bool wants_iteration(Index done, double cost, const LassoReport& first) const;
  bool has_jumped(double cost_before, double cost) const;

  // `change` is the largest mean change in a unit's activations.
  void note_e_step(double change);
  // Ends a round.
  void note_m_step(const LassoReport& first, double cost);

 private:
  bool is_posterior_fixed() const;
  bool are_weights_fixed(const LassoReport& first) const;
  double linear_threshold() const;

  const Task& task_;
  const double threshold_;
  const double units_;
  const Index most_rounds_;
  Outcome outcome_;
  Index round_ = 0;
  Index last_e_step_ = 0;
  double posterior_change_ = 1;
  bool are_weights_fixed_ = false;
  double damping_;
  double cost_ = 0;
  double least_cost_ = kInfinity;  // since the last E-step or jump
  // The last round whose residual was feasible or the smallest yet, and its cost.
  Index record_round_ = 0;
  double record_cost_ = kHopelessCost;
};

}  // namespace rbmnet::admm

#endif
