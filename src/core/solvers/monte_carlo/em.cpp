#include "core/solvers/monte_carlo/em.h"

#include <utility>

#include "core/model/units.h"
#include "core/solvers/monte_carlo/state_sample.h"

namespace rbmnet {
namespace {

// More steps on one sample of states would fit its noise.
constexpr Index kStepsPerDraw = 20;
// New units gain slowly, so they get many draws whatever the effort. They can be given up after the
// first few.
constexpr Index kDrawsForNewUnits = 15;
constexpr Index kDrawsOnTrial = 3;
constexpr Index kMostUntrustedDraws = 20;  // bounds the time spent on a fit that may never hold
// The best of several draws is too low, by up to this share of itself plus these nats.
constexpr double kSelectionShare = 0.005;
constexpr double kSelectionNats = 1;

struct DrawRules {
  Index most_draws;
  Index sure_draws;  // after these, a model that is no better than its start is given up
  double threshold;
  double trusted_gap;
  bool is_growing;  // new units are joining old ones
};

// A growing model gets half of the usual gap, which leaves room for that to vary at later lambdas.
DrawRules draw_rules(const Task& task, bool has_old_units) {
  const Index draws = std::max<Index>(task.effort.most_iterations / kStepsPerDraw, 1);
  if (!task.has_activations()) return {draws, draws, task.effort.threshold, kTrustedGap, false};
  return {kDrawsForNewUnits, kDrawsOnTrial, 0, kTrustedGap / (has_old_units ? 2 : 1),
          has_old_units};
}

}  // namespace

Minimum monte_carlo_em(const Task& task, DescentMethod method, Memory& memory, Model& model) {
  const Objective& objective = task.objective;
  const Problem& problem = task.problem();
  Workers& workers = objective.workers();
  Random random = task.random;
  Landmarks landmarks{
      task.has_activations() ? task.activations : problem.hidden_means(model, workers),
      problem.data.share(), memory.landmarks};
  StateGrid states = sample_states(objective, model, nullptr, landmarks, random);
  const double start = task.value(model, states);
  const DrawRules rules = draw_rules(task, model.has_weights());
  Minimum minimum{{{}, start, landmarks.means}};
  Solution& best = minimum.solution;
  Model best_model = model;
  if (task.has_activations())
    seed_dead_units(problem, task.penalty, task.activations, model, workers);

  double last_fitted = task.has_activations() ? kInfinity : start;
  bool was_close = false;
  Index untrusted = 0;
  for (Index draw = 0; draw < rules.most_draws && !best.outcome.converged; ++draw) {
    const Descent descent =
        method(objective.em_surrogate(landmarks.means, model, states), states, task.penalty,
               rules.threshold, std::min(task.effort.most_iterations, kStepsPerDraw), model);
    const double fitted = task.value(model, states);
    landmarks.means = problem.hidden_means(model, workers);
    states = sample_states(objective, model, &states, landmarks, random);
    const double fresh = task.value(model, states);
    const double scale = objective_scale(fresh);
    // One draw can be lucky, so a growing model needs two in a row.
    const bool is_close = fresh - fitted < rules.trusted_gap * scale;
    const bool is_trusted = (std::exchange(was_close, is_close) || !rules.is_growing) && is_close;
    const double progress = std::exchange(last_fitted, fitted) - fitted;
    const bool has_stalled = std::max(progress, best.objective - fresh) < kSampledNoise * scale;
    best.outcome = {is_trusted && (has_stalled || descent.outcome.converged),
                    best.outcome.passes + descent.outcome.passes};
    if (fresh < best.objective && (is_trusted || !rules.is_growing)) {
      minimum = {{best.outcome, fresh, landmarks.means}, descent.last.model.node_sums};
      best_model = model;
    }
    if (!is_trusted && ++untrusted == kMostUntrustedDraws) break;
    // New units are given up if one more such draw would not make them pay on their own sample.
    const double hoped = fitted - std::max(progress, 0.0);
    if (draw >= rules.sure_draws && hoped > start - kSampledNoise * scale) break;
  }

  // The sample that valued the best model may have lacked a mode that is known by now.
  model = std::move(best_model);
  landmarks.means = best.activations;
  states = sample_states(objective, model, nullptr, landmarks, random);
  best.objective = std::max(best.objective, task.value(model, states));
  best.error = kSelectionShare * std::abs(best.objective) + kSelectionNats;
  memory.landmarks = landmarks.states;
  return minimum;
}

}  // namespace rbmnet
