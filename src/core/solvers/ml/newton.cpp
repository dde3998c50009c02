#include "core/solvers/ml/newton.h"

#include <cmath>
#include <optional>

#include "core/kernels/grams.h"
#include "core/solvers/ml/feature_models.h"

namespace rbmnet {
namespace {

// A step is refined until what is left to gain is this share of its squared length.
constexpr double kStepSlack = 0.15;
constexpr int kMostRefinements = 12;
// The features may answer this much more than was foreseen, before the forces are taken back.
constexpr double kMostOvershoot = 1.7;
// The features' models hold near the chances of the states that they assume. They are made anew
// for a step that would take those this far, in nats.
constexpr double kFarShift = 0.2;
constexpr int kMostAssumptions = 5;
constexpr double kShortenedShare = 1.0 / 3;
// A true Newton step gains half of its squared length or more.
constexpr double kLeastYield = 0.2;
// EM is slow once a step gains this share of the one before, and still this many stalled gains.
constexpr double kSlowRate = 0.85;
constexpr double kFarFromStalled = 30;
constexpr Index kFewestToJudge = 4;  // steps

struct Trial {
  Model model;
  std::vector<Matrix> energies;
};

// One step, found by Newton's method on the forces between the features and log Z.
class NewtonStep {
 public:
  // `at_origin` is the evaluation under the `assumed` energies.
  NewtonStep(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
             const Trial& origin, const std::vector<Matrix>& assumed, const Evaluation& at_origin,
             double least_gain)
      : objective_(objective),
        states_(states),
        least_gain_(least_gain),
        energy_(objective, states, origin.model, origin.energies, assumed),
        features_(objective, penalty, origin.model, at_origin, energy_),
        move_(features_.respond(Vector::Zero(energy_.terms().size()))) {
    update_compliance();
  }

  const EnergyModel& energy() const { return energy_; }
  double squared_length() const { return features_.squared_length(); }

  Trial trial(double share) const {
    Model model = features_.model(share);
    std::vector<Matrix> energies = objective_.energies(model, states_);
    return {std::move(model), std::move(energies)};
  }

  Trial refine() {
    double last_gain = kInfinity;
    for (int round = 0; round < kMostRefinements; ++round) {
      if (!follow_forces() || !(aim_.gain < last_gain / 2)) update_compliance();
      last_gain = aim_.gain;
      if (aim_.gain > slack()) continue;
      Trial result = trial(1);
      energy_.measure(move_.terms, result.energies);
      rebalance();
      if (!(aim_.gain > slack())) return result;
      last_gain = aim_.gain;
    }
    return trial(1);
  }

 private:
  double slack() const { return kStepSlack * std::max(squared_length(), least_gain_); }
  void rebalance() { aim_ = energy_.balance(move_, slack() / 4); }

  void update_compliance() {
    energy_.set_compliance(features_.compliance());
    rebalance();
  }

  // False if weights that leave zero on the way take it too far.
  bool follow_forces() {
    const TermMove from = std::exchange(move_, features_.respond(aim_.move.forces));
    const Vector change = aim_.move.forces - from.forces;
    const double overshoot =
        change.dot(from.terms - move_.terms) / change.dot(from.terms - aim_.move.terms);
    if (overshoot > kMostOvershoot) {
      move_ = features_.respond(from.forces + change / std::sqrt(overshoot));
      return false;
    }
    rebalance();
    return true;
  }

  const Objective& objective_;
  const StateGrid& states_;
  double least_gain_;
  EnergyModel energy_;
  FeatureModels features_;
  TermMove move_;
  Equilibrium aim_{};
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
    for (int count = 0; count < kMostAssumptions && step->energy().shift() > kFarShift; ++count) {
      const std::vector<Matrix> assumed = step->energy().aims();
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

NewtonSteps take_newton_steps(const Objective& objective, const StateGrid& states,
                              const ElasticNet& penalty, double threshold, Index most_steps,
                              Model& model) {
  NewtonSearch search(objective, states, penalty, model);
  Index taken = 0;
  for (double last_gain = kInfinity; taken < most_steps;) {
    const Index variables = (search.model().weights.array() != 0).count() + model.features();
    const double least_gain = stalled_gain(static_cast<double>(variables), threshold);
    const auto [gain, squared_length] = search.step(least_gain);
    taken += gain > 0 ? 1 : 0;
    const bool has_converged = std::abs(gain) < least_gain && squared_length < 2 * least_gain;
    const bool is_slow = taken > kFewestToJudge && gain > kSlowRate * last_gain &&
                         gain > kFarFromStalled * least_gain;
    search.descent().outcome.converged = has_converged;
    if (has_converged || is_slow || !(gain > kLeastYield * squared_length)) break;
    last_gain = gain;
  }
  model = std::move(search.model());
  return {std::move(search.descent()), taken};
}

}  // namespace rbmnet
