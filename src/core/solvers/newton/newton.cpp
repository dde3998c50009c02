#include "core/solvers/newton/newton.h"

#include <cmath>
#include <optional>

#include "core/kernels/grams.h"
#include "core/solvers/newton/feature_models.h"
#include "core/solvers/owlqn/descent.h"

namespace rbmnet {
namespace {

// A step is refined until what is left to gain is this share of its squared length.
constexpr double kStepTolerance = 0.15;
constexpr int kMostRefinements = 12;
// If t moves this many times as far as its linear model said, the change in y is cut back.
constexpr double kMostOvershoot = 1.7;
// g and H are expectations under p(h). If a step would move that by this divergence, in nats, they
// are taken again under the p(h) that it aims at, up to so many times.
constexpr double kFarShift = 0.2;
constexpr int kMostReexpansions = 5;
constexpr double kShortenedShare = 1.0 / 3;  // of a step that failed
// A true Newton step gains half of its squared length or more.
constexpr double kLeastYield = 0.2;
// EM is slow if a step gains this share of the one before, and still this many times
// stalled_gain().
constexpr double kSlowRate = 0.85;
constexpr double kFarFromStalled = 30;
constexpr Index kFewestToJudge = 4;      // steps
constexpr Index kIterationsPerStep = 3;  // of those that a rough fit is allowed

struct Trial {
  Model model;
  std::vector<Matrix> energies;
};

// One step, found by Newton's method on the dual variables y.
class NewtonStep {
 public:
  // `at_origin` is the evaluation under the `assumed` energies.
  NewtonStep(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
             const Trial& origin, const std::vector<Matrix>& assumed, const Evaluation& at_origin,
             double least_gain)
      : objective_(objective),
        states_(states),
        least_gain_(least_gain),
        partition_(objective, states, origin.model, origin.energies, assumed),
        features_(objective, penalty, origin.model, at_origin, partition_),
        move_(features_.solve(Vector::Zero(partition_.terms().size()))) {
    update_inverse_hessian();
  }

  const PartitionModel& partition() const { return partition_; }
  double squared_length() const { return features_.squared_length(); }

  Trial trial(double share) const {
    Model model = features_.model(share);
    std::vector<Matrix> energies = objective_.energies(model, states_);
    return {std::move(model), std::move(energies)};
  }

  Trial refine() {
    double last_gain = kInfinity;
    for (int round = 0; round < kMostRefinements; ++round) {
      if (!follow_duals() || !(proposal_.gain < last_gain / 2)) update_inverse_hessian();
      last_gain = proposal_.gain;
      if (proposal_.gain > tolerance()) continue;
      Trial result = trial(1);
      partition_.measure(move_.terms, result.energies);
      propose();
      if (!(proposal_.gain > tolerance())) return result;
      last_gain = proposal_.gain;
    }
    return trial(1);
  }

 private:
  double tolerance() const { return kStepTolerance * std::max(squared_length(), least_gain_); }
  void propose() { proposal_ = partition_.solve_duals(move_, tolerance() / 4); }

  void update_inverse_hessian() {
    partition_.set_inverse_hessian(features_.inverse_hessian());
    propose();
  }

  // Moves the features to the proposed y. False if weights that leave zero make t overshoot.
  bool follow_duals() {
    const DualPoint from = std::exchange(move_, features_.solve(proposal_.move.duals));
    const Vector change = proposal_.move.duals - from.duals;
    const double overshoot =
        change.dot(from.terms - move_.terms) / change.dot(from.terms - proposal_.move.terms);
    if (overshoot > kMostOvershoot) {
      move_ = features_.solve(from.duals + change / std::sqrt(overshoot));
      return false;
    }
    propose();
    return true;
  }

  const Objective& objective_;
  const StateGrid& states_;
  double least_gain_;
  PartitionModel partition_;
  FeatureModels features_;
  DualPoint move_;
  DualProposal proposal_{};
};

// The best model so far, and its evaluation.
class NewtonSearch {
 public:
  NewtonSearch(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
               const Model& start)
      : objective_(objective),
        states_(states),
        penalty_(penalty),
        best_{start, objective.energies(start, states)},
        descent_{{false, 0}, {}} {
    descent_.last = evaluate(best_.model, best_.energies);
  }

  Model& model() { return best_.model; }
  Descent& descent() { return descent_; }

  struct Progress {
    double gain;
    double squared_length;
  };
  Progress step(double least_gain) {
    std::optional<NewtonStep> step;
    step.emplace(objective_, states_, penalty_, best_, best_.energies, descent_.last, least_gain);
    for (int count = 0; count < kMostReexpansions && step->partition().shift() > kFarShift;
         ++count) {
      const std::vector<Matrix> assumed = step->partition().aims();
      step.emplace(objective_, states_, penalty_, best_, assumed, evaluate(best_.model, assumed),
                   least_gain);
    }
    double gain = accept_if_better(step->refine());
    if (!(gain > -least_gain)) gain = accept_if_better(step->trial(kShortenedShare));
    return {gain, step->squared_length()};
  }

 private:
  Evaluation evaluate(Model& model, const std::vector<Matrix>& energies) {
    const DataProducts in_single;
    ++descent_.outcome.passes;
    return objective_.evaluate(model, states_, &in_single, energies);
  }

  // Returns its gain.
  double accept_if_better(Trial trial) {
    Evaluation reached = evaluate(trial.model, trial.energies);
    const double gain = descent_.last.value + penalty_.value(best_.model.weights) - reached.value -
                        penalty_.value(trial.model.weights);
    if (gain > 0) {
      best_ = std::move(trial);
      descent_.last = std::move(reached);
    }
    return gain;
  }

  const Objective& objective_;
  const StateGrid& states_;
  const ElasticNet& penalty_;
  Trial best_;
  Descent descent_;
};

}  // namespace

bool suits_newton(const Problem& problem) {
  return !problem.visible.all.non_gaussian.empty() && !problem.sparsity &&
         problem.hidden->linear == 0 && problem.hidden->units + 2 <= kLargestGram;
}

Minimum newton_stage(const Task& task, Memory& /*memory*/, Model& model) {
  const Effort& effort = task.effort;
  const double threshold = std::max(effort.threshold, kFinestInSingle);
  const Index cost = effort.is_rough ? kIterationsPerStep : 1;
  NewtonSearch search(task.objective, *task.states, task.penalty, model);
  Index taken = 0;
  for (double last_gain = kInfinity; cost * taken < effort.most_iterations;) {
    const Index variables = (search.model().weights.array() != 0).count() + model.features();
    const double least_gain = stalled_gain(static_cast<double>(variables), threshold);
    const auto [gain, squared_length] = search.step(least_gain);
    taken += gain > 0 ? 1 : 0;
    const bool has_converged = std::abs(gain) < least_gain && squared_length < 2 * least_gain;
    const bool is_slow = taken > kFewestToJudge && gain > kSlowRate * last_gain &&
                         gain > kFarFromStalled * least_gain;
    search.descent().outcome.converged = has_converged && effort.threshold >= kFinestInSingle;
    if (has_converged || is_slow || !(gain > kLeastYield * squared_length)) break;
    last_gain = gain;
  }
  model = std::move(search.model());
  Minimum minimum = minimum_of(task, model, std::move(search.descent()));
  minimum.iterations = cost * taken;
  minimum.is_final = minimum.solution.outcome.converged || cost * taken >= effort.most_iterations;
  return minimum;
}

}  // namespace rbmnet
