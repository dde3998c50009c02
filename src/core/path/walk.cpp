#include "core/path/walk.h"

#include "core/path/growth.h"
#include "core/path/seeds.h"

namespace rbmnet {
namespace {

// Lambda changes by at most this factor between fits. Longer steps lose units that shorter ones
// keep.
constexpr double kLargestLambdaRatio = 1.6;

}  // namespace

// A failure must not spread to the later lambdas, as it would through the null model, which no
// solver can leave. So the walk keeps the model that it had, and marks it as not converged. Losing
// all units is a failure too if lambda has not risen and the model was beating the null model.
void Walk::refit(double lambda, Accuracy accuracy, Matrix seeds) {
  const CompactModel before(estimate_.model);
  const bool must_survive = lambda <= estimate_.lambda && estimate_.upper_bound() < 0;
  const double bound = must_survive ? estimate_.solution.objective : kNotANumber;
  fitter_.fit(lambda, accuracy, estimate_, std::move(seeds));
  const Outcome outcome = estimate_.solution.outcome;
  const bool has_failed = !model().has_weights() && (!outcome.converged || must_survive);
  if (has_failed) estimate_ = {before.expand(), lambda, {{false, outcome.passes}, bound}};
  reports_null_ = has_failed && !must_survive;
}

void Walk::step(double lambda, Accuracy accuracy) {
  Matrix seeds;
  if (grows_ && lambda < estimate_.lambda) {
    if (!model().has_weights()) unborn_ = model().dead_units();
    if (!unborn_.empty() && !fitter_.has_objective()) {
      seeds = residual_seeds(fitter_, lambda, model(), unborn_);
    } else if (!unborn_.empty() && (lambda <= next_growth_ || !model().has_weights())) {
      refit(lambda, Accuracy::kRough);
      // A trial costs as much as a fit, so it is not repeated until lambda has moved on.
      add_units(fitter_, unborn_, estimate_);
      next_growth_ = lambda / kLargestLambdaRatio;
    }
  }
  refit(lambda, accuracy, std::move(seeds));
  const auto is_live = model().is_live();
  unborn_.erase(
      std::remove_if(unborn_.begin(), unborn_.end(), [&](Index unit) { return is_live[unit]; }),
      unborn_.end());
}

// Each fit by contrastive divergence costs the same, so it takes no steps in between.
PathPoint Walk::go_to(double lambda) {
  if (fitter_.has_objective()) {
    while (lambda > estimate_.lambda * kLargestLambdaRatio && estimate_.lambda > 0 &&
           !fitter_.penalties().is_null(model()))
      step(estimate_.lambda * kLargestLambdaRatio, Accuracy::kRough);
    const double lowest = std::max(lambda, fitter_.penalties().smallest_lambda());
    while (lowest < estimate_.lambda / kLargestLambdaRatio)
      step(estimate_.lambda / kLargestLambdaRatio, Accuracy::kRough);
  }
  step(lambda, Accuracy::kFull);
  return report();
}

PathPoint Walk::go_to_null(double lambda) {
  for (Index i = 0; i < model().features(); ++i) {
    if (fitter_.penalties().is_penalized(i))
      estimate_.model.reset_feature(i, fitter_.problem().null_model);
  }
  estimate_.solution = {};
  refit(lambda, Accuracy::kFull);
  return report();
}

PathPoint Walk::report() const {
  Outcome outcome = estimate_.solution.outcome;
  CompactModel reported =
      fitter_.report(reports_null_ ? fitter_.problem().null_model : model(), outcome);
  return {estimate_.lambda, std::move(reported), {}, outcome, fitter_.activity(estimate_)};
}

}  // namespace rbmnet
