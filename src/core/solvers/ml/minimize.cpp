#include "core/solvers/ml/minimize.h"

#include "core/inference/gibbs.h"
#include "core/model/units.h"
#include "core/solvers/ml/descent.h"

namespace rbmnet {
namespace {

// The splitting goes first, for as long as it is the faster of the two.
constexpr Index kNonGaussianRounds = 8;
constexpr Index kGaussianRounds = 60;
constexpr Index kFinishingRounds = 200;  // where it may do without the descent

// The objective on one set of states, by the splitting and then by quasi-Newton descent.
Minimum minimize_on(const StateGrid& states, const Objective& objective, const ElasticNet& penalty,
                    const Matrix* activations, const Effort& effort, Multipliers& multipliers,
                    Model& model) {
  const Problem& problem = objective.problem();
  const FeatureSet& features = problem.visible.all;
  Index rounds = 0;
  if (!problem.data.has_one_partition()) {
    // The splitting has one Ising model, where offsets and strata need many.
    if (activations != nullptr)
      seed_dead_units(problem, penalty, *activations, model, objective.workers());
  } else if (features.gaussian.size() >= features.non_gaussian.size() || activations != nullptr) {
    // The splitting's fixed points are the objective's, unless it has to smooth the KL term.
    const bool may_finish =
        features.non_gaussian.empty() && !problem.sparsity && effort.threshold >= kFinestInSingle;
    const Index allowed = features.gaussian.empty() ? kNonGaussianRounds
                          : may_finish              ? kFinishingRounds
                                                    : kGaussianRounds;
    Split result = split(
        {objective, penalty, &states, activations, std::max(effort.threshold, kFinestInSingle),
         std::min(effort.most_iterations, allowed)},
        multipliers, model);
    if (may_finish && (result.outcome.converged || (effort.is_rough && result.is_consistent))) {
      return {result.outcome,
              objective.value(model, states) + penalty.value(model.weights),
              std::move(result.activations),
              {}};
    }
    rounds = result.outcome.passes;
  }
  Descent descent =
      descend(objective, states, penalty, effort.threshold, effort.most_iterations - rounds, model);
  descent.outcome.passes += rounds;
  return {descent.outcome, descent.last.value + penalty.value(model.weights),
          std::move(descent.last.data.activations), descent.last.model.node_sums};
}

constexpr Index kMostLandmarks = 256;

// Draws a new set of states for the model. The modes, and what is heavy among `last`, join the
// landmarks first.
StateGrid redraw(const Objective& objective, const Expectation& expectation, const Model& model,
                 const StateGrid* last, Landmarks& landmarks, Random& random) {
  const Problem& problem = objective.problem();
  Workers& workers = objective.workers();
  Matrix found = landmarks.states;
  for (const Index node : problem.offsets.ends()) {
    const Marginal marginal(model, problem.visible, *problem.hidden, problem.offsets.nodes[node],
                            workers, problem.offsets.strata[node]);
    Matrix heavy(model.binary_units(), 0);
    if (last != nullptr) {
      const Indices order = ranked(-marginal.energy(*last, workers));
      heavy = pick_columns(last->low(), slice(order, 0, std::min<Index>(16, length(order))));
    }
    const Matrix modes = find_modes(LocalEnergy(marginal), heavy, random.split(), workers);
    Matrix all(model.binary_units(), modes.cols() + heavy.cols() + found.cols());
    all << modes, heavy, found;
    const Indices distinct = distinct_states(all);
    found = pick_columns(all, slice(distinct, 0, std::min(length(distinct), kMostLandmarks)));
  }
  landmarks.states = found;
  return expectation.states({model, problem.visible, *problem.hidden, 0, workers},
                            {landmarks.means.topRows(found.rows()), landmarks.share, found},
                            random.split(), workers);
}

Minimum minimize_on_samples(const Objective& objective, const Expectation& expectation,
                            const ElasticNet& penalty, const Matrix* activations,
                            const Effort& effort, Memory& memory, Model& model, Random random) {
  const Problem& problem = objective.problem();
  const double baseline = objective.null_value();
  const auto value_on = [&](const StateGrid& states) {
    return objective.value(model, states) + penalty.value(model.weights) - baseline;
  };
  Landmarks landmarks{
      activations != nullptr ? *activations : problem.hidden_means(model, objective.workers()),
      problem.data.share(), memory.landmarks};
  StateGrid states = redraw(objective, expectation, model, nullptr, landmarks, random);
  Minimum best{{false, 0}, value_on(states), landmarks.means, {}};
  Model best_model = model;
  const Index iterations = std::min<Index>(effort.most_iterations, 30);
  for (Index round = 0; round < (effort.is_rough ? 4 : 12); ++round) {
    Multipliers multipliers = memory.multipliers;
    const Minimum step = minimize_on(states, objective, penalty, activations,
                                     {effort.threshold, iterations, true}, multipliers, model);
    landmarks.means = problem.hidden_means(model, objective.workers());
    states = redraw(objective, expectation, model, &states, landmarks, random);
    const double value = value_on(states);
    const double gap = value - (step.objective - baseline);
    const double noise = 0.3 + 0.002 * std::abs(value);
    best.outcome.passes += step.outcome.passes;
    const bool is_trusted = gap < 10 * noise;
    const bool has_settled = is_trusted && activations == nullptr && value > best.objective - noise;
    if (value < best.objective) {
      best = {best.outcome, value, landmarks.means, step.node_sums};
      best_model = model;
      memory.multipliers = multipliers;
      activations = nullptr;
    } else if (!is_trusted) {
      model = best_model;
      landmarks.means = best.activations;
      states = redraw(objective, expectation, model, nullptr, landmarks, random);
      best.objective = std::max(best.objective, value_on(states));
    }
    best.outcome.converged = has_settled;
    if (has_settled || (is_trusted && effort.is_rough)) break;
  }
  model = best_model;
  memory.landmarks = landmarks.states;
  return best;
}

// The splitting, with every coupling held at zero. What is left of them is checked on a sample.
Minimum minimize_uncoupled(const Objective& objective, const Expectation& expectation,
                           const ElasticNet& penalty, const Matrix* activations,
                           const Effort& effort, Memory& memory, Model& model, Random random) {
  Split result = split({objective, penalty, nullptr, activations,
                        std::max(effort.threshold, kFinestInSingle), effort.most_iterations},
                       memory.multipliers, model);
  Landmarks landmarks{result.activations, objective.problem().data.share(),
                      Matrix(model.binary_units(), 0)};
  const StateGrid states = redraw(objective, expectation, model, nullptr, landmarks, random);
  objective.calibrate(model, states);
  const double value =
      objective.value(model, states) + penalty.value(model.weights) - objective.null_value();
  return {result.outcome, value, std::move(result.activations), {}};
}

}  // namespace

Minimum minimize(const Problem& problem, const ElasticNet& penalty, const Matrix* activations,
                 const Effort& effort, Memory& memory, Model& model, Random random,
                 Workers& workers) {
  const Objective objective(problem, workers);
  const Expectation& expectation = expectation_for_fit(*problem.hidden);
  if (!expectation.is_exact()) {
    const bool is_quadratic =
        problem.visible.all.non_gaussian.empty() && problem.data.has_one_partition();
    return (is_quadratic ? minimize_uncoupled : minimize_on_samples)(
        objective, expectation, penalty, activations, effort, memory, model, random);
  }
  Minimum minimum = minimize_on(problem.hidden->all_states(), objective, penalty, activations,
                                effort, memory.multipliers, model);
  minimum.objective -= objective.null_value();
  return minimum;
}

}  // namespace rbmnet
