#include "core/path/fitter.h"

#include <cmath>

#include "core/inference/expectation.h"
#include "core/model/units.h"

namespace rbmnet {
namespace {

// A ridge shrinks a useless unit towards zero but never to it.
constexpr double kFaintStrength = 1e-2;

// One unit in this many is shed at a time.
constexpr Index kUnitsPerShed = 5;

}  // namespace

bool Fitter::may_flip() const {
  return !problem_.sparsity && !problem_.hidden->is_limited() && penalties_.is_symmetric();
}

Vector Fitter::activity(const Model& model) const {
  return times(problem_.hidden_means(model, workers_), problem_.data.share());
}

Vector Fitter::last_activity() const {
  return last_.activations.size() > 0 ? times(last_.activations, problem_.data.share())
                                      : Matrix(0, 1);
}

bool Fitter::retire_faint_units(Model& model) const {
  const Vector strength = model.unit_strength();
  const Indices faint = which(
      model.units(), [&](Index j) { return 0 < strength[j] && strength[j] < kFaintStrength; });
  if (faint.empty()) return false;
  const Vector on = activity(model);
  for (const Index unit : faint) retire_unit(problem_, unit, on[unit], model);
  return true;
}

// The other units keep their log odds. `on` are the units' activities.
Model Fitter::without_units(const Model& model, const Indices& units, const Vector& on) const {
  Model trial = model;
  for (const Index unit : units) retire_unit(problem_, unit, on[unit], trial);
  const VisibleLayer& visible = problem_.visible;
  trial.hidden_bias +=
      visible_field({model, visible, 0}, on) - visible_field({trial, visible, 0}, on);
  for (const Index unit : units) trial.hidden_bias[unit] = problem_.null_model.hidden_bias[unit];
  return trial;
}

// As lambda rises, a layer too large for exact sums holds on to units that no longer pay, and they
// can keep it from converging. Its weakest go if what converges without them is the better.
bool Fitter::shed_units(double lambda, Model& model) {
  const auto has_few_units = [&](const Model& own) {
    return is_enumerable(length(own.binary_among(own.live_units())), *problem_.hidden);
  };
  if (!problem_.is_quadratic() || !can_drop_units(problem_) || has_few_units(model) ||
      (lambda <= kept_units_at_ && last_.outcome.converged))
    return false;
  Model trial = model;
  Solution smaller;
  while (!smaller.outcome.converged) {
    if (has_few_units(trial)) return false;
    const Indices live = trial.binary_among(trial.live_units());
    const Vector on = activity(trial);
    // Exact sums can judge the units one by one.
    Index count = length(live) / kUnitsPerShed;
    while (is_enumerable(length(live) - count + 1, *problem_.hidden)) --count;
    Indices weakest = slice(ranked(pick(unit_importance(problem_, trial, on), live)), 0, count);
    for (Index& unit : weakest) unit = live[unit];
    trial = without_units(trial, weakest, on);
    smaller = solver_->solve({penalties_.at(lambda)}, trial);
    if (last_.outcome.converged && !(smaller.objective < value())) {
      kept_units_at_ = lambda;
      return false;
    }
  }
  model = std::move(trial);
  last_ = std::move(smaller);
  return true;
}

// A unit can be a local optimum and still cost more than it gains. It gains about half its
// importance, and costs the information in its states.
bool Fitter::retire_losing_unit(const ElasticNet& penalty, Model& model) {
  if (problem_.sparsity || !model.has_weights()) return false;
  const Matrix& means = last_.activations;
  const Vector on = times(means, problem_.data.share());
  const Vector importance = unit_importance(problem_, model, on);
  const Vector information = unit_information(problem_, means);
  const Vector gain = tabulate(model.units(), [&](Index j) {
    return importance[j] > 0 ? importance[j] / 2 - information[j] : 1;
  });
  const Index unit = ranked(gain)[0];
  if (gain[unit] > -error()) return false;

  Model trial = without_units(model, {unit}, on);
  Solution without = solver_->solve({penalty, Accuracy::kCoarse}, trial);
  if (!(without.objective + without.error < last_.objective)) return false;
  model = std::move(trial);
  last_ = std::move(without);
  return true;
}

Outcome Fitter::fit(double lambda, Accuracy accuracy, Model& model, const Matrix* activations) {
  Outcome outcome{true, 0};
  if (activations != nullptr || model.has_weights()) {
    const ElasticNet penalty = penalties_.at(lambda);
    last_ = solver_->solve({penalty, accuracy, activations != nullptr ? *activations : Matrix()},
                           model);
    outcome = last_.outcome;
    bool has_lost_units = has_objective() && retire_faint_units(model);
    while (has_objective() && retire_losing_unit(penalty, model)) has_lost_units = true;
    if (has_lost_units) {
      last_ = solver_->solve({penalty, accuracy}, model);
      outcome = outcome.then(last_.outcome);
    }
    while (has_objective() && accuracy == Accuracy::kFull && shed_units(lambda, model))
      outcome = outcome.then(last_.outcome);
  }
  // A local optimum can be worse than no weights at all.
  const bool loses_to_null = value() > 0 && outcome.converged && !problem_.sparsity;
  if (!model.has_weights()) outcome.converged = true;
  // Nor is a model reported whose likelihood is below the null model's, converged or not.
  const bool has_failed = accuracy == Accuracy::kFull && value() > 0 &&
                          value() > penalties_.at(lambda).value(model.weights);
  if (!model.has_weights() || loses_to_null || has_failed) {
    model = problem_.null_model;
    if (has_objective()) last_.objective = last_.error = 0;
  }
  return outcome;
}

Outcome Fitter::relax(double lambda, Model& model) {
  if (!model.has_weights()) return {true, 0};
  return solver_->solve({penalties_.relaxed(lambda, model.weights)}, model).outcome;
}

}  // namespace rbmnet
