#include "core/path/fitter.h"

#include <limits>
#include <stdexcept>

#include "core/seed.h"
#include "core/knob.h"

namespace rbmnet {
namespace {

// A ridge shrinks a useless unit towards zero but never to it.
constexpr double kFaintStrength = 1e-2;

Method choose_method(const Problem& problem, Method asked) {
  const bool ml_is_possible = can_enumerate(problem) || !problem.data.has_offset();
  if (asked == Method::kAuto) return ml_is_possible ? Method::kMl : Method::kPcd;
  if (asked == Method::kMl && !ml_is_possible) {
    throw std::runtime_error(
        "With an offset, method \"ml\" has to enumerate the hidden states, and there are too many. "
        "Use method \"pcd\" or fewer hidden units.");
  }
  return asked;
}

}  // namespace

Fitter::Fitter(const Problem& problem, const PenaltyFamily& penalties, const PathSettings& settings,
               Random random, Workers& workers)
    : problem_(problem),
      penalties_(penalties),
      settings_(settings),
      workers_(workers),
      method_(choose_method(problem, settings.method)),
      enumerates_(method_ == Method::kMl && can_enumerate(problem)),
      value_(std::numeric_limits<double>::quiet_NaN()) {
  if (method_ == Method::kMl) {
    ml_ = std::make_unique<MlSolver>(problem, enumerates_, settings.effort, random, workers);
    return;
  }
  CdSettings cd = settings.cd;
  cd.persistent = method_ == Method::kPcd;
  cd_ = make_cd_solver(problem, cd, random, workers);
}

bool Fitter::may_flip() const {
  return !problem_.sparsity.is_on() && !problem_.hidden.is_limited() && penalties_.is_symmetric();
}

Vector Fitter::activity(const Model& model) const {
  return times(posterior_means(problem_, model, workers_), problem_.data.share());
}

Outcome Fitter::run(const Penalty& penalty, Finish finish, Model& model, const Matrix* codes) {
  if (cd_) {
    if (codes != nullptr) seed_dead_units(problem_, penalty, *codes, model, workers_);
    return cd_->solve(penalty, model);
  }
  const MlEffort rough{knob("RT", 0.03), Index(knob("RI", 30))};
  const Outcome outcome = ml_->solve(penalty, codes, finish == Finish::kRough ? rough : settings_.effort, model);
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

Outcome Fitter::fit(double lambda, Finish finish, Model& model, const Matrix* codes) {
  const bool stays_null = codes == nullptr && model.weights.isZero(0);
  Outcome outcome{true, 0};
  if (!stays_null) {
    const Penalty penalty = penalties_.at(lambda);
    outcome = run(penalty, finish, model, codes);
    if (ml_ && retire_faint_units(model)) {
      const Outcome again = run(penalty, finish, model, nullptr);
      outcome = {again.converged, outcome.passes + again.passes};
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

Outcome Fitter::relax(double lambda, Model& model) {
  if (model.weights.isZero(0)) return {true, 0};
  return run(penalties_.relaxed(lambda, model.weights), Finish::kFull, model, nullptr);
}

}  // namespace rbmnet
