#include "core/solvers/ml/solver.h"

#include <limits>

#include "core/model/units.h"
#include "core/solvers/ml/descent.h"

namespace rbmnet {
namespace {

constexpr double kAlwaysEnumerated = 0x1p10;
constexpr double kMostEnumerated = 0x1p14;
constexpr double kBinomialBudget = 4e7;  // states times binomial features

// The splitting goes first, for as long as it is the faster of the two.
constexpr Index kBinomialRounds = 8;
constexpr Index kGaussianRounds = 60;
constexpr Index kFinishingRounds = 200;  // where it may do without the descent
// A round with chains counts as this many iterations, but a few dozen are always allowed.
constexpr Index kIterationsPerSampledRound = 10;

// A feature this close to entering is worked on from the start.
constexpr double kNearEntry = 0.85;
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

Indices features_near_entry(const Vector& scores, const ElasticNet& penalty, const Model& model,
                            double nearness) {
  Indices features;
  for (Index i = 0; i < model.features(); ++i) {
    const bool is_allowed = penalty.support.size() == 0 || !penalty.support.col(i).isZero(0);
    if (!model.weights.col(i).isZero(0) || (is_allowed && scores[i] > nearness * penalty.l1[i])) {
      features.push_back(i);
    }
  }
  return features;
}

}  // namespace

bool can_enumerate(const Problem& problem) {
  const auto binomials = static_cast<double>(problem.visible.all.binomial.size());
  const double affordable =
      std::clamp(kBinomialBudget / (binomials + 1), kAlwaysEnumerated, kMostEnumerated);
  return grid_size(problem.hidden) <= affordable;
}

MlSolver::MlSolver(const Problem& problem, bool enumerates, Random random, Workers& workers)
    : problem_(problem),
      random_(random),
      workers_(workers),
      multipliers_{Matrix::Zero(problem.hidden.units, problem.hidden.units),
                   Vector::Zero(problem.hidden.units)},
      value_(kNotANumber) {
  if (!enumerates) return;
  states_ = StateGrid::all_allowed(problem.hidden);
  null_value_ = Objective(problem, workers).value(problem.null_model, *states_);
}

MlSolver::Solution MlSolver::solve_active(const Problem& problem, const ElasticNet& penalty,
                                          const Matrix* activations, const MlEffort& effort,
                                          Model& model) {
  const Objective objective(problem, workers_);
  SplittingTask task{objective,      penalty,          states_ ? &*states_ : nullptr,
                     activations,    effort.threshold, effort.most_iterations,
                     random_.split()};
  if (!states_) {
    task.most_rounds = std::max(task.most_rounds / kIterationsPerSampledRound,
                                std::min<Index>(task.most_rounds, 30));
    Split result = split(task, multipliers_, model);
    return {result.outcome, std::move(result.activations), {}, kNotANumber};
  }
  Index rounds = 0;
  const FeatureSet& features = objective.visible().all;
  const double baseline =
      &problem == &problem_ ? null_value_ : objective.value(problem.null_model, *states_);
  if (problem.data.has_offset()) {
    if (activations != nullptr) seed_dead_units(problem, penalty, *activations, model, workers_);
  } else if (!features.gaussian.empty() || activations != nullptr) {
    // The splitting's fixed points are the objective's, unless it has to smooth the KL term.
    const bool may_finish = features.binomial.empty() && !problem.sparsity.is_on() &&
                            effort.threshold >= kFinestInSingle;
    const Index rounds_allowed = features.gaussian.empty() ? kBinomialRounds
                                 : may_finish              ? kFinishingRounds
                                                           : kGaussianRounds;
    task.most_rounds = std::min(effort.most_iterations, rounds_allowed);
    task.threshold = std::max(effort.threshold, kFinestInSingle);
    Split result = split(task, multipliers_, model);
    if (may_finish && (result.outcome.converged || (effort.is_rough && result.is_consistent))) {
      const double value = objective.value(model, *states_) + penalty.value(model.weights);
      return {result.outcome, std::move(result.activations), {}, value - baseline};
    }
    rounds = result.outcome.passes;
  }
  Descent descent = descend(objective, *states_, penalty, effort.threshold,
                            effort.most_iterations - rounds, model);
  descent.outcome.passes += rounds;
  const double gain = descent.last.value + penalty.value(model.weights) - baseline;
  return {descent.outcome, std::move(descent.last.data.activations), descent.last.model.node_sums,
          gain};
}

Outcome MlSolver::solve(const ElasticNet& penalty, const Matrix* activations,
                        const MlEffort& effort, Model& model) {
  const Vector is_live = (model.unit_strength().array() > 0).cast<double>();
  multipliers_.correlation = is_live.asDiagonal() * multipliers_.correlation * is_live.asDiagonal();
  multipliers_.surplus.array() *= is_live.array();
  const auto is_most = [&](const Indices& features) {
    return 2 * length(features) > model.features();
  };
  const auto scores_of = [&](const Matrix& hidden, const Matrix& node_sums) {
    return strongest_scores(entry_scores(problem_, hidden, node_sums, workers_), penalty);
  };
  Outcome outcome;
  Indices active = model.features_in_use();
  if (!is_most(active) && effort.admits_features) {
    const Vector scores = scores_of(
        activations != nullptr ? *activations : problem_.hidden_means(model, workers_), {});
    active = features_near_entry(scores, penalty, model, kNearEntry);
    ++outcome.passes;
  }
  for (;; activations = nullptr) {
    if (is_most(active)) {
      const Solution solution = solve_active(problem_, penalty, activations, effort, model);
      value_ = solution.value;
      activations_ = solution.activations;
      return {solution.outcome.converged, outcome.passes + solution.outcome.passes};
    }
    if (active.empty()) {
      model = problem_.null_model;
      value_ = states_ ? 0 : kNotANumber;
      return {true, outcome.passes};
    }
    Model part = model.subset(active);
    const Solution solution = solve_active(problem_.subset(active, workers_),
                                           penalty.subset(active), activations, effort, part);
    model.copy_features(problem_.null_model);
    model.assign(active, part);
    value_ = solution.value;
    activations_ = solution.activations;
    outcome = {solution.outcome.converged, outcome.passes + solution.outcome.passes + 1};
    if (!effort.admits_features) return outcome;

    const Vector scores = scores_of(solution.activations, solution.node_sums);
    const Vector slack = effort.threshold / 4 * problem_.null_variance.cwiseSqrt();
    const Indices wanted = features_near_entry(scores - slack, penalty, model, 1);
    if (std::includes(active.begin(), active.end(), wanted.begin(), wanted.end())) return outcome;
    const Indices near = features_near_entry(scores, penalty, model, kNearEntry);
    Indices merged;
    std::set_union(active.begin(), active.end(), near.begin(), near.end(),
                   std::back_inserter(merged));
    active = std::move(merged);
  }
}

}  // namespace rbmnet
