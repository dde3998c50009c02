#include "core/solvers/ml/minimize.h"

#include <optional>
#include <tuple>
#include <utility>

#include "core/model/units.h"
#include "core/solvers/ml/approximate.h"
#include "core/solvers/ml/descent.h"
#include "core/solvers/ml/newton.h"

namespace rbmnet {
namespace {

// The splitting goes first, for as long as it is the faster of the two.
constexpr Index kNonGaussianRounds = 8;
constexpr Index kGaussianRounds = 60;
constexpr Index kFinishingRounds = 200;  // where it may do without the descent

// Of a rough fit's iterations, a Newton step takes this many.
constexpr Index kIterationsPerStep = 3;

// By Newton steps while they pay, and then by quasi-Newton descent.
Descent step_down(const StateGrid& states, const Objective& objective, const ElasticNet& penalty,
                  const Effort& effort, Model& model) {
  Index left = effort.most_iterations;
  Outcome outcome;
  if (left > 0 && suits_newton(objective.problem())) {
    const Index cost = effort.is_rough ? kIterationsPerStep : 1;
    NewtonSteps steps =
        take_newton_steps(objective, states, penalty, std::max(effort.threshold, kFinestInSingle),
                          (left + cost - 1) / cost, model);
    left -= cost * steps.taken;
    outcome = steps.descent.outcome;
    outcome.converged = outcome.converged && effort.threshold >= kFinestInSingle;
    if (outcome.converged || left <= 0) return {outcome, std::move(steps.descent.last)};
  }
  Descent descent = descend(objective, states, penalty, effort.threshold, left, model);
  return {outcome.then(descent.outcome), std::move(descent.last)};
}

// The objective on one set of states, by the splitting and then by steps downhill.
Minimum minimize_on(const StateGrid& states, const Objective& objective, const ElasticNet& penalty,
                    const Matrix* activations, const Effort& effort, Memory& memory, Model& model) {
  Multipliers& multipliers = memory.multipliers;
  Matrix inputs = std::exchange(memory.inputs, {});
  const Problem& problem = objective.problem();
  const FeatureSet& features = problem.visible.all;
  Index rounds = 0;
  bool needs_seeds = activations != nullptr;
  // The splitting has one Ising model, where offsets and strata need many.
  if (problem.data.has_one_partition() &&
      (features.gaussian.size() >= features.non_gaussian.size() || activations != nullptr)) {
    // The splitting's fixed points are the objective's, unless it has to smooth the KL term.
    const bool may_finish =
        features.non_gaussian.empty() && !problem.sparsity && effort.threshold >= kFinestInSingle;
    const Index allowed = features.gaussian.empty() ? kNonGaussianRounds
                          : may_finish              ? kFinishingRounds
                                                    : kGaussianRounds;
    std::optional<std::pair<Model, Multipliers>> start;
    if (!effort.is_rough && !features.non_gaussian.empty() && model.has_weights())
      start = {model, multipliers};
    Split result = split(
        {objective, penalty, &states, activations, std::max(effort.threshold, kFinestInSingle),
         std::min(effort.most_iterations, allowed), std::move(inputs)},
        multipliers, model);
    if (may_finish && (result.outcome.converged || (effort.is_rough && result.is_consistent()))) {
      memory.inputs = result.inputs.size() > 0
                          ? std::move(result.inputs)
                          : objective.posterior().observed_inputs(model, objective.workers(),
                                                                  Precision::kSingle);
      return {result.outcome,
              penalized_value(objective, penalty, model, states, memory.inputs),
              std::move(result.activations),
              {}};
    }
    rounds = result.outcome.passes;
    // Its Newton steps can lose more than the old units had gained, and the way back is long. A
    // rough fit is only a trial, and may fail.
    if (start && !(penalized_value(objective, penalty, model, states) < objective.null_value())) {
      std::tie(model, multipliers) = std::move(*start);
    } else {
      needs_seeds = false;
    }
  }
  if (needs_seeds) seed_dead_units(problem, penalty, *activations, model, objective.workers());
  Descent descent =
      step_down(states, objective, penalty,
                {effort.threshold, effort.most_iterations - rounds, effort.is_rough}, model);
  descent.outcome.passes += rounds;
  return {descent.outcome, descent.last.value + penalty.value(model.weights),
          std::move(descent.last.data.activations), descent.last.model.node_sums};
}

}  // namespace

Minimum minimize(const Objective& objective, const ElasticNet& penalty, const Matrix* activations,
                 const Effort& effort, Memory& memory, Model& model, Random random) {
  const Problem& problem = objective.problem();
  const Expectation& expectation = expectation_for_fit(*problem.hidden);
  if (!expectation.is_exact()) {
    memory.inputs = Matrix();
    // The relaxed rounds lose a layer of short signatures, where few pairs share a feature.
    const bool is_shortened = activations != nullptr && penalty.has_support();
    return (problem.is_quadratic() && !is_shortened ? minimize_relaxed : minimize_on_samples)(
        objective, expectation, penalty, activations, effort, memory, model, random);
  }
  Minimum minimum = minimize_on(problem.hidden->all_states(), objective, penalty, activations,
                                effort, memory, model);
  minimum.objective -= objective.null_value();
  return minimum;
}

}  // namespace rbmnet
