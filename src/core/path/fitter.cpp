#include "core/path/fitter.h"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "core/model/units.h"

namespace rbmnet {
namespace {

constexpr Index kRoughIterations = 30;
constexpr Index kCoarseIterations = 8;
// A ridge shrinks a useless unit towards zero but never to it.
constexpr double kFaintStrength = 1e-2;

// Summed-out binomial features grow exponentially with the units that are on. Among sampled states
// the splitting's long steps would not notice that in time, so there the steps are stochastic.
bool can_split(const Problem& problem) {
  return can_enumerate(problem) ||
         (!problem.data.has_offset() && problem.visible.all.binomial.empty());
}

Method choose_method(const Problem& problem, Method asked) {
  if (asked == Method::kAuto) return can_split(problem) ? Method::kMl : Method::kPcd;
  if (asked == Method::kMl && problem.data.has_offset() && !can_enumerate(problem)) {
    throw std::runtime_error(
        "With an offset, method \"ml\" has to enumerate the hidden states, and there are too many. "
        "Use method \"pcd\" or fewer hidden units.");
  }
  return asked;
}

}  // namespace

Fitter::Fitter(const Problem& problem, const PenaltyPath& penalties, const PathSettings& settings,
               Random random, Workers& workers)
    : problem_(problem),
      penalties_(penalties),
      settings_(settings),
      workers_(workers),
      method_(choose_method(problem, settings.method)),
      enumerates_(method_ == Method::kMl && can_enumerate(problem)),
      value_(std::numeric_limits<double>::quiet_NaN()) {
  if (method_ == Method::kMl && can_split(problem)) {
    ml_ = std::make_unique<MlSolver>(problem, enumerates_, random, workers);
    return;
  }
  CdSettings cd = settings.cd;
  cd.persistent = method_ != Method::kCd;
  cd.sweeps_hidden = method_ == Method::kMl;
  cd_ = make_cd_solver(problem, cd, random, workers);
}

bool Fitter::may_flip() const {
  return !problem_.sparsity.is_on() && !problem_.hidden.is_limited() && penalties_.is_symmetric();
}

Vector Fitter::activity(const Model& model) const {
  return times(problem_.hidden_means(model, workers_), problem_.data.share());
}

Outcome Fitter::run(const ElasticNet& penalty, Accuracy accuracy, Model& model,
                    const Matrix* activations) {
  if (cd_) {
    if (activations != nullptr) seed_dead_units(problem_, penalty, *activations, model, workers_);
    // A fixed number of epochs is spent once at each lambda, and not on its start.
    if (activations != nullptr && accuracy != Accuracy::kFull && settings_.cd.epochs > 0)
      return {true, 0};
    return cd_->solve(penalty, model);
  }
  const bool is_coarse = accuracy == Accuracy::kCoarse;
  const MlEffort rough{std::min(0.03, 0.3 / std::sqrt(problem_.data.total_weight())),
                       is_coarse ? kCoarseIterations : kRoughIterations, true, !is_coarse};
  const Outcome outcome = ml_->solve(penalty, activations,
                                     accuracy == Accuracy::kFull ? settings_.effort : rough, model);
  value_ = ml_->value();
  return outcome;
}

bool Fitter::retire_faint_units(Model& model) const {
  const Eigen::ArrayXd strength = model.unit_strength();
  const auto is_faint = strength > 0 && strength < kFaintStrength;
  if (!is_faint.any()) return false;
  const Vector on = activity(model);
  for (Index unit = 0; unit < model.units(); ++unit) {
    if (is_faint[unit]) retire_unit(problem_, unit, on[unit], model);
  }
  return true;
}

// A unit can be a local optimum and still cost more than it gains. It gains about half its
// importance, and costs the information in its states.
bool Fitter::retire_losing_unit(const ElasticNet& penalty, Model& model) {
  if (!enumerates_ || problem_.sparsity.is_on() || model.weights.isZero(0)) return false;
  const auto entropy = [](const Eigen::ArrayXXd& chance) -> Matrix {
    const Eigen::ArrayXXd on = chance.max(1e-12).min(1 - 1e-12);
    return -on * on.log() - (1 - on) * (1 - on).log();
  };
  const Matrix& means = ml_->activations();
  const Vector on = times(means, problem_.data.share());
  const Vector importance = unit_importance(problem_, model, on);
  const Vector gain = importance / 2 - entropy(on) + times(entropy(means), problem_.data.share());
  Index unit = 0;
  if ((importance.array() > 0).select(gain, 1.0).minCoeff(&unit) > 0) return false;

  const double before = value_;
  Model trial = model;
  retire_unit(problem_, unit, on[unit], trial);
  const VisibleLayer& visible = problem_.visible;
  trial.hidden_bias +=
      visible_field({model, visible, 0}, on) - visible_field({trial, visible, 0}, on);
  trial.hidden_bias[unit] = problem_.null_model.hidden_bias[unit];
  run(penalty, Accuracy::kCoarse, trial, nullptr);
  if (value_ < before) {
    model = std::move(trial);
    return true;
  }
  value_ = before;
  return false;
}

Outcome Fitter::fit(double lambda, Accuracy accuracy, Model& model, const Matrix* activations) {
  const bool stays_null = activations == nullptr && model.weights.isZero(0);
  Outcome outcome{true, 0};
  if (!stays_null) {
    const ElasticNet penalty = penalties_.at(lambda);
    outcome = run(penalty, accuracy, model, activations);
    bool has_lost_units = ml_ && retire_faint_units(model);
    while (retire_losing_unit(penalty, model)) has_lost_units = true;
    if (has_lost_units) {
      outcome = outcome.then(run(penalty, accuracy, model, nullptr));
    }
  }
  // A local optimum can be worse than no weights at all.
  const bool loses_to_null = value_ > 0 && outcome.converged && !problem_.sparsity.is_on();
  if (model.weights.isZero(0) || loses_to_null) {
    model = problem_.null_model;
    outcome.converged = true;
    if (enumerates_) value_ = 0;
  }
  return outcome;
}

Model Fitter::reported(Model model) const {
  if (cd_) cd_->settle(model);
  return model;
}

Outcome Fitter::relax(double lambda, Model& model) {
  if (model.weights.isZero(0)) return {true, 0};
  return run(penalties_.relaxed(lambda, model.weights), Accuracy::kFull, model, nullptr);
}

}  // namespace rbmnet
