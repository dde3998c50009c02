#include "core/path/fitter.h"

#include <cmath>
#include <optional>

#include "core/inference/expectation.h"
#include "core/model/units.h"
#include "core/path/redundancy.h"

namespace rbmnet {

Vector Fitter::activity(const Estimate& estimate) const {
  const Matrix& known = estimate.solution.activations;
  return times(known.size() > 0 ? known : problem_.hidden_means(estimate.model, workers_),
               problem_.data.share());
}

bool Fitter::has_exact_sums(const Model& model) const {
  return is_enumerable(length(model.binary_among(model.live_units())), *problem_.hidden);
}

// A refit without some units. It starts with the log odds of the others as they were.
Estimate Fitter::without(const Indices& units, const Estimate& estimate, Accuracy accuracy) {
  const Vector on = activity(estimate);
  Model model = estimate.model;
  for (const Index unit : units) retire_unit(problem_, unit, on[unit], model);
  model.hidden_bias += visible_field({estimate.model, problem_.visible, 0}, on) -
                       visible_field({model, problem_.visible, 0}, on);
  for (const Index unit : units) model.hidden_bias[unit] = problem_.null_model.hidden_bias[unit];
  Solution solution = solver_->solve({penalties_.at(estimate.lambda), accuracy}, model);
  solution.outcome = estimate.solution.outcome.then(solution.outcome);
  return {std::move(model), estimate.lambda, std::move(solution)};
}

// Redundant units go without a trial. One that seems to cost more than it gains goes if a short
// refit without it confirms that. A unit that cannot be dropped from the sums may come back to life
// in the refit, so each round must leave fewer.
void Fitter::prune(Accuracy accuracy, Estimate& estimate) {
  for (Index before = estimate.size() + 1; 0 < estimate.size() && estimate.size() < before;) {
    before = estimate.size();
    const Indices redundant = redundant_units(*this, estimate, accuracy);
    if (!redundant.empty()) {
      estimate = without(redundant, estimate, accuracy);
      continue;
    }
    bool has_retired = false;
    for (Indices units; !(units = unprofitable_units(*this, estimate)).empty();) {
      Estimate trial = without(units, estimate, Accuracy::kCoarse);
      if (!(trial.upper_bound() < estimate.upper_bound() && trial.size() < estimate.size())) break;
      has_retired = true;
      estimate = std::move(trial);
    }
    if (!has_retired) return;
    estimate = without({}, estimate, accuracy);
  }
}

// Where the states are too many to sum over, weak units are hard to kill as lambda rises. They can
// keep a solver from converging, or the strong ones from beating the null model. The weakest are
// then retired, a few at a time, until the fit converges and beats the null model. If it never
// does, or loses too much of its gain, the model with the lowest objective is kept.
void Fitter::shrink_until_sound(Accuracy accuracy, Estimate& estimate) {
  constexpr double kKeptGain = 0.9;  // the least share of the best model's gain over the null
  const auto is_sound = [&] {
    return estimate.solution.objective < 0 &&
           (estimate.solution.outcome.converged || accuracy != Accuracy::kFull);
  };
  std::optional<Estimate> best;
  const auto is_too_costly = [&] {
    return best && estimate.upper_bound() > kKeptGain * best->upper_bound();
  };
  while (!is_sound() && !is_too_costly() && can_drop_units(problem_) &&
         !has_exact_sums(estimate.model)) {
    if (estimate.upper_bound() < (best ? best->upper_bound() : 0)) best = estimate;
    estimate = without(weakest_units(*this, estimate), estimate, accuracy);
  }
  if (best && (is_too_costly() || (!is_sound() && best->upper_bound() < estimate.upper_bound())))
    estimate = std::move(*best);
}

void Fitter::fit(double lambda, Accuracy accuracy, Estimate& estimate, Matrix seeds) {
  Model& model = estimate.model;
  Solution& solution = estimate.solution;
  const ElasticNet penalty = penalties_.at(lambda);
  const bool is_final = accuracy == Accuracy::kFull;
  estimate.lambda = lambda;
  solution = {};
  if (seeds.size() > 0 || model.has_weights())
    solution = solver_->solve({penalty, accuracy, std::move(seeds)}, model);
  if (has_objective() && model.has_weights()) {
    shrink_until_sound(accuracy, estimate);
    prune(accuracy, estimate);
  }

  // Zero weights are a local minimum at every lambda, and can be lower than the one that was found.
  if (!model.has_weights()) solution.outcome.converged = true;
  const bool loses = solution.objective > 0 && solution.outcome.converged && !problem_.sparsity;
  if (!model.has_weights() || loses ||
      (has_objective() && is_final && falls_below_null(solution, penalty, model))) {
    model = problem_.null_model;
    solution = {solution.outcome, has_objective() ? 0 : kNotANumber};
  }
}

Outcome Fitter::relax(double lambda, Model& model) {
  if (!model.has_weights()) return {true, 0};
  const ElasticNet penalty = penalties_.relaxed(lambda, model.weights);
  Model refit = model;
  const Solution solution = solver_->solve({penalty}, refit);
  if (has_objective() && falls_below_null(solution, penalty, refit))
    return {false, solution.outcome.passes};
  model = std::move(refit);
  return solution.outcome;
}

}  // namespace rbmnet
