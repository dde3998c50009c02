#include "core/solvers/admm/stages.h"

#include "core/solvers/admm/admm.h"
#include "core/solvers/admm/stopping.h"
#include "core/solvers/monte_carlo/state_sample.h"

namespace rbmnet {
namespace {

// After so many rounds a descent is the faster way on.
constexpr Index kMostRounds = 200;
constexpr Index kOpeningRounds = 60;
constexpr Index kRoundsPerSample = 40;  // which cost about as much as a sample of states
constexpr double kMostDamping = 8;

Minimum unfinished(const admm::Result& result) {
  return {{result.outcome}, {}, result.outcome.passes, false};
}

// If ADMM diverges from its first round, the model is left as it was, and the newly seeded units
// have no weights. Their gradient is then zero, so OWL-QN would report convergence. Such a run is
// repeated with steps half as long.
admm::Result run_damped(const Task& task, Index most_rounds, Memory& memory, Model& model) {
  const Memory before = memory;
  for (double damping = 1;; damping *= 2, memory = before) {
    admm::Result result =
        admm::run(task, std::min(task.effort.most_iterations, most_rounds), memory, model, damping);
    const bool has_diverged =
        task.has_activations() && !(result.residual_cost < admm::kHopelessCost);
    if (!has_diverged || damping >= kMostDamping) return result;
  }
}

}  // namespace

Minimum admm_stage(const Task& task, Memory& memory, Model& model) {
  admm::Result result = run_damped(task, kMostRounds, memory, model);
  const bool is_feasible =
      result.residual_cost < admm::kFeasibleCost * static_cast<double>(model.units());
  if (!result.outcome.converged && !(task.effort.is_rough && is_feasible))
    return unfinished(result);
  if (result.inputs.size() == 0) {
    result.inputs = task.objective.posterior().observed_inputs(model, task.objective.workers(),
                                                               Precision::kSingle);
  }
  Minimum minimum{{result.outcome, task.value(model, *task.states, result.inputs),
                   std::move(result.activations)}};
  minimum.solution.inputs = std::move(result.inputs);
  return minimum;
}

Minimum opening_admm_stage(const Task& task, Memory& memory, Model& model) {
  return unfinished(run_damped(task, kOpeningRounds, memory, model));
}

// Mean field can circle a solution without converging, and need not go downhill. So the rounds run
// in batches, the best model is kept, and they also end when its value has stalled. A batch that
// ends well above the best has overshot, and is run again with steps half as long.
Minimum mean_field_admm_stage(const Task& task, Memory& memory, Model& model) {
  const Problem& problem = task.problem();
  Random random = task.random;
  const auto valued = [&](Model& own, const Matrix& means) -> Solution {
    Landmarks landmarks{means, problem.data.share(), Matrix(own.binary_units(), 0)};
    const StateGrid states =
        task.states ? *task.states : sample_states(task.objective, own, nullptr, landmarks, random);
    task.objective.calibrate(own, states);
    return {{}, task.value(own, states), means};
  };
  Task batch = task;
  batch.states.reset();
  std::optional<Solution> best;
  double damping = 1;
  for (Index left = task.effort.most_iterations; left > 0; left -= kRoundsPerSample) {
    Model trial = model;
    Memory trial_memory = memory;
    const admm::Result result =
        admm::run(batch, std::min(left, kRoundsPerSample), trial_memory, trial, damping);
    batch.activations = batch.inputs = Matrix();
    Solution found = valued(trial, result.activations);
    if (!best) {
      best = result.outcome.converged
                 ? found
                 : valued(model, problem.hidden_means(model, task.objective.workers()));
    }
    const double gain = best->objective - found.objective;
    const double scale = objective_scale(found.objective);
    Outcome outcome = best->outcome.then(result.outcome);
    if (gain >= 0) {
      best = std::move(found);
      model = std::move(trial);
      memory = std::move(trial_memory);
    }
    const bool has_stalled = !(gain > kSampledNoise * scale);
    // The model reported is the best so far. So a batch counts as its convergence only if it ends
    // near that objective, and not, say, at the null model.
    const bool is_settled =
        has_stalled && left >= kRoundsPerSample && result.residual_cost < kTrustedGap * scale;
    outcome.converged = (outcome.converged || is_settled) && -gain < kTrustedGap * scale;
    best->outcome = outcome;
    if (has_stalled) damping *= 2;
    if (outcome.converged || damping > (task.effort.is_rough ? 1 : kMostDamping)) break;
  }
  return {*best};
}

}  // namespace rbmnet
