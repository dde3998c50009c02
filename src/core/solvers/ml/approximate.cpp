#include "core/solvers/ml/approximate.h"

#include <optional>
#include <utility>

#include "core/inference/gibbs.h"
#include "core/model/units.h"
#include "core/solvers/ml/descent.h"

namespace rbmnet {
namespace {

// A sample of states bears this many steps. New units need many draws, whatever the effort.
constexpr Index kIterationsPerDraw = 20;
constexpr Index kDrawsForNewUnits = 15;
constexpr Index kDrawsOnTrial = 3;
constexpr Index kMostUntrustedDraws = 20;  // bounds the time spent on a fit that may never hold
constexpr Index kRoundsPerValue = 40;      // of the splitting, which are about as dear as a draw
// Of each sample the heaviest states are kept, and the newest of all those.
constexpr Index kHeaviestStates = 32;
constexpr Index kMostLandmarks = 512;
// Shares of the objective, plus a few nats for small ones. A solution is trusted if a fresh sample
// raises it by less than the first, and has converged when a draw gains less than the second.
constexpr double kTrustedGap = 0.02;
constexpr double kSampledNoise = 0.003;
constexpr double kLeastScale = 10;
// The best of several draws errs on the hopeful side, by up to this share of itself and these nats.
constexpr double kSampledShare = 0.005;
constexpr double kSampledNats = 1;

struct DrawRules {
  Index most_draws;
  Index sure_draws;  // after these, a model that is no better than its start is given up
  double threshold;
  double trusted_gap;
  bool is_growing;
};

// New units gain slowly. Those that join others must leave room for the gap to vary later.
DrawRules draw_rules(const Effort& effort, bool has_new_units, bool has_old_units) {
  const Index draws = std::max<Index>(effort.most_iterations / kIterationsPerDraw, 1);
  if (!has_new_units) return {draws, draws, effort.threshold, kTrustedGap, false};
  return {kDrawsForNewUnits, kDrawsOnTrial, 0, kTrustedGap / (has_old_units ? 2 : 1),
          has_old_units};
}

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

}  // namespace

// A descent pushes down the states that it sees, and so raises others. Those join the landmarks, as
// cutting planes do.
Minimum minimize_on_samples(const Objective& objective, const Expectation& expectation,
                            const ElasticNet& penalty, const Matrix* activations,
                            const Effort& effort, Memory& memory, Model& model, Random random) {
  const Problem& problem = objective.problem();
  const auto value_on = [&](const StateGrid& states) {
    return penalized_value(objective, penalty, model, states) - objective.null_value();
  };
  Landmarks landmarks{
      activations != nullptr ? *activations : problem.hidden_means(model, objective.workers()),
      problem.data.share(), memory.landmarks};
  StateGrid states = redraw(objective, expectation, model, nullptr, landmarks, random);
  Minimum best{{false, 0}, value_on(states), landmarks.means, {}};
  Model best_model = model;
  // Units that are given their features are not on trial.
  const bool has_new_units = activations != nullptr && !penalty.has_support();
  const DrawRules rules = draw_rules(effort, has_new_units, model.has_weights());
  const double start = best.objective;
  double last_fitted = start;
  if (activations != nullptr) {
    seed_dead_units(problem, penalty, *activations, model, objective.workers());
    last_fitted = kInfinity;
  }
  bool was_close = false;
  Index untrusted = 0;
  for (Index draw = 0; draw < rules.most_draws && !best.outcome.converged; ++draw) {
    const Descent descent =
        descend(objective.em_surrogate(landmarks.means, model, states), states, penalty,
                rules.threshold, std::min(effort.most_iterations, kIterationsPerDraw), model);
    const double fitted = value_on(states);
    landmarks.means = problem.hidden_means(model, objective.workers());
    states = redraw(objective, expectation, model, &states, landmarks, random);
    const double value = value_on(states);
    const double scale = std::abs(value) + kLeastScale;
    // One draw can be lucky, so a growing model needs two in a row.
    const bool is_close = value - fitted < rules.trusted_gap * scale;
    const bool is_trusted = (std::exchange(was_close, is_close) || !rules.is_growing) && is_close;
    const double progress = std::exchange(last_fitted, fitted) - fitted;
    const bool has_stalled = std::max(progress, best.objective - value) < kSampledNoise * scale;
    best.outcome = {is_trusted && (has_stalled || descent.outcome.converged),
                    best.outcome.passes + descent.outcome.passes};
    if (value < best.objective && (is_trusted || !rules.is_growing)) {
      best = {best.outcome, value, landmarks.means, descent.last.model.node_sums};
      best_model = model;
    }
    if (!is_trusted && ++untrusted == kMostUntrustedDraws) break;
    // New units are given up if one more such draw would not make them pay on their own sample.
    const double hoped = fitted - std::max(progress, 0.0);
    if (draw >= rules.sure_draws && hoped > start - kSampledNoise * scale) break;
  }
  // An earlier sample may have lacked a mode that is known by now.
  model = std::move(best_model);
  landmarks.means = best.activations;
  best.objective = std::max(
      best.objective, value_on(redraw(objective, expectation, model, nullptr, landmarks, random)));
  best.error = kSampledShare * std::abs(best.objective) + kSampledNats;
  memory.landmarks = landmarks.states;
  return best;
}

// The rounds can circle a solution without settling, so they also end once its value has stalled.
Minimum minimize_relaxed(const Objective& objective, const Expectation& expectation,
                         const ElasticNet& penalty, const Matrix* activations, const Effort& effort,
                         Memory& memory, Model& model, Random random) {
  const Problem& problem = objective.problem();
  const auto valued = [&](Model& own, const Matrix& means) -> Minimum {
    Landmarks landmarks{means, problem.data.share(), Matrix(own.binary_units(), 0)};
    const StateGrid states = redraw(objective, expectation, own, nullptr, landmarks, random);
    objective.calibrate(own, states);
    return {
        {}, penalized_value(objective, penalty, own, states) - objective.null_value(), means, {}};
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
    outcome.converged =
        outcome.converged || (has_stalled && allowed == kRoundsPerValue &&
                              std::max(-gain, result.slack_loss) < kTrustedGap * scale);
    best->outcome = outcome;
    if (outcome.converged || has_stalled) break;
  }
  return *best;
}

}  // namespace rbmnet
