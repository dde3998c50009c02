#include "core/solvers/ml/minimize.h"

#include "core/inference/gibbs.h"
#include "core/model/units.h"
#include "core/solvers/ml/descent.h"

namespace rbmnet {
namespace {

// The splitting goes first, for as long as it is the faster of the two.
constexpr Index kNonGaussianRounds = 8;
constexpr Index kLinearRounds = 10;  // linear units then only turn, which the descent does faster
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
    const Index allowed = features.gaussian.empty()  ? kNonGaussianRounds
                          : model.linear_units() > 0 ? kLinearRounds
                          : may_finish               ? kFinishingRounds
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

// A sample of states bears this many steps. New units need many draws, whatever the effort.
constexpr Index kIterationsPerDraw = 30;
constexpr Index kDrawsForNewUnits = 10;
constexpr Index kDrawsOnTrial = 3;
constexpr Index kMostDraws = 20;
// Of each sample the heaviest states are kept, and the newest of all those.
constexpr Index kHeaviestStates = 32;
constexpr Index kMostLandmarks = 512;
// Shares of the objective, plus a few nats for small ones. A solution is trusted if a fresh sample
// raises it by less than the first, and has converged when a draw gains less than the second.
constexpr double kTrustedGap = 0.02;
constexpr double kSampledNoise = 0.003;
constexpr double kLeastScale = 10;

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
      heavy = pick_columns(last->low(), slice(order, 0, std::min(kHeaviestStates, length(order))));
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

// Descends on a sample of states, and judges the result on a fresh one. A descent pushes down the
// states that it sees, and so raises others; those join the landmarks, as cutting planes do.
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
  if (activations != nullptr)
    seed_dead_units(problem, penalty, *activations, model, objective.workers());
  const Index iterations = std::min(effort.most_iterations, kIterationsPerDraw);
  const Index draws = activations != nullptr
                          ? kDrawsForNewUnits
                          : std::min(effort.most_iterations / iterations, kMostDraws);
  const double start = best.objective;
  double last_fitted = activations != nullptr ? kInfinity : best.objective;
  for (Index draw = 0; draw < draws && !best.outcome.converged; ++draw) {
    const Descent descent = descend(objective.holding(landmarks.means), states, penalty,
                                    effort.threshold, iterations, model);
    const double fitted = value_on(states);
    landmarks.means = problem.hidden_means(model, objective.workers());
    states = redraw(objective, expectation, model, &states, landmarks, random);
    const double value = value_on(states);
    const double scale = std::abs(value) + kLeastScale;
    const bool is_trusted = value - fitted < kTrustedGap * scale;
    const double progress = std::exchange(last_fitted, fitted) - fitted;
    const bool has_stalled = std::max(progress, best.objective - value) < kSampledNoise * scale;
    best.outcome = {is_trusted && (has_stalled || descent.outcome.converged),
                    best.outcome.passes + descent.outcome.passes};
    if (value < best.objective) {
      best = {best.outcome, value, landmarks.means, descent.last.model.node_sums};
      best_model = model;
    }
    // New units that do not pay even on their own sample never will.
    if (activations != nullptr && draw >= kDrawsOnTrial && fitted > start - kTrustedGap * scale)
      break;
  }
  // An earlier sample may have lacked a mode that is known by now.
  model = std::move(best_model);
  landmarks.means = best.activations;
  best.objective = std::max(
      best.objective, value_on(redraw(objective, expectation, model, nullptr, landmarks, random)));
  memory.landmarks = landmarks.states;
  return best;
}

constexpr Index kRoundsPerValue = 40;

// The splitting needs no states for this. Its result is valued on a sample of them. The rounds can
// circle a solution without settling, so they also end once that value has stalled.
Minimum minimize_relaxed(const Objective& objective, const Expectation& expectation,
                         const ElasticNet& penalty, const Matrix* activations, const Effort& effort,
                         Memory& memory, Model& model, Random random) {
  const Problem& problem = objective.problem();
  const auto valued = [&](Model& own, const Matrix& means) -> Minimum {
    Landmarks landmarks{means, problem.data.share(), Matrix(own.binary_units(), 0)};
    const StateGrid states = redraw(objective, expectation, own, nullptr, landmarks, random);
    objective.calibrate(own, states);
    return {{},
            objective.value(own, states) + penalty.value(own.weights) - objective.null_value(),
            means,
            {}};
  };
  std::optional<Minimum> best;
  for (Index rounds = 0; rounds < effort.most_iterations; activations = nullptr) {
    Model trial = model;
    Multipliers multipliers = memory.multipliers;
    const Index allowed = std::min(effort.most_iterations - rounds, kRoundsPerValue);
    const Split result = split({objective, penalty, nullptr, activations,
                                std::max(effort.threshold, kFinestInSingle), allowed},
                               multipliers, trial);
    rounds += allowed;
    Minimum found = valued(trial, result.activations);
    // Nothing makes the rounds go downhill, so a solution that they have lost is kept.
    if (!best) {
      best = result.outcome.converged
                 ? found
                 : valued(model, problem.hidden_means(model, objective.workers()));
    }
    const double gain = best->objective - found.objective;
    const double scale = std::abs(found.objective) + kLeastScale;
    Outcome outcome = best->outcome.then(result.outcome);
    if (gain >= 0) {
      best = std::move(found);
      model = std::move(trial);
      memory.multipliers = std::move(multipliers);
    }
    const bool has_stalled = !(gain > kSampledNoise * scale);
    outcome.converged = outcome.converged ||
                        (has_stalled && std::max(-gain, result.slack_loss) < kTrustedGap * scale);
    best->outcome = outcome;
    if (outcome.converged || has_stalled) break;
  }
  return *best;
}

}  // namespace

Minimum minimize(const Problem& problem, const ElasticNet& penalty, const Matrix* activations,
                 const Effort& effort, Memory& memory, Model& model, Random random,
                 Workers& workers) {
  const Objective objective(problem, workers);
  const Expectation& expectation = expectation_for_fit(*problem.hidden);
  if (!expectation.is_exact()) {
    return (problem.is_quadratic() ? minimize_relaxed : minimize_on_samples)(
        objective, expectation, penalty, activations, effort, memory, model, random);
  }
  Minimum minimum = minimize_on(problem.hidden->all_states(), objective, penalty, activations,
                                effort, memory.multipliers, model);
  minimum.objective -= objective.null_value();
  return minimum;
}

}  // namespace rbmnet
