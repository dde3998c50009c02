#include "core/solvers/admm/activity_step.h"

#include "core/kernels/elementwise.h"

namespace rbmnet::admm {
namespace {

constexpr int kHalvings = 12;
constexpr double kSigmoidWidth = 4;
// Under a cardinality limit the units compete, and their shifts are found in this many passes.
constexpr int kCompetingPasses = 8;
// Odds far below one are still told apart, but rounding ends those far above.
constexpr double kNearlyOne = 1 - 1e-15;

// As a function of the shift, the activity is a staircase with a step at each sample. So the search
// halves an interval by comparing values at its quartiles, and never looks at a derivative.
Vector best_shifts(const Problem& problem, const Matrix& log_odds, const Vector& model_mean,
                   Vector radius) {
  const Vector& share = problem.data.share();
  const auto values_at = [&](const Vector& shift) {
    Matrix means = shift_rows(log_odds, shift);
    Matrix normalizers = means;
    sigmoid_in_place(means.data(), means.size());
    softplus_in_place(normalizers.data(), normalizers.size());
    Vector values = problem.sparsity->terms(times(means, share)) - times(normalizers, share);
    for (Index j = 0; j < values.size(); ++j)
      values[j] += softplus(logit(model_mean[j]) + shift[j]);
    return values;
  };
  Vector middle = Vector::Zero(radius.size());
  for (int halving = 0; halving < kHalvings; ++halving) {
    radius /= 2;
    const Vector rise = values_at(middle + radius) - values_at(middle - radius);
    for (Index j = 0; j < middle.size(); ++j) middle[j] += rise[j] > 0 ? -radius[j] : radius[j];
  }
  return middle;
}

}  // namespace

Vector activity_shift(const Objective& objective, const Model& model, const Matrix& inputs,
                      const Vector& model_mean) {
  const Problem& problem = objective.problem();
  const HiddenLayer& hidden = problem.hidden->binary();
  const Vector& share = problem.data.share();
  Workers& workers = objective.workers();
  const Matrix links =
      (problem.data.has_missing() ? objective.posterior().predict(model, inputs, workers).inputs
                                  : inputs)
          .topRows(hidden.units);
  Vector radius = mapped(mean_squares(centered_rows(links, share), share),
                         [](double variance) { return 2 * (std::sqrt(variance) + kSigmoidWidth); });
  if (!hidden.is_limited()) return best_shifts(problem, links, model_mean, radius);

  // A weak unit's bias has to move as far as its rivals' inputs do. All move at once, so each goes
  // half of the way.
  radius = radius.cwiseMax(radius.mean());
  Vector shift = Vector::Zero(hidden.units);
  for (int pass = 0; pass < kCompetingPasses; ++pass) {
    const Matrix log_odds =
        mapped(hidden.marginals(shift_rows(links, shift), workers).means,
               [](double on) { return logit(std::clamp(on, kTiny, kNearlyOne)); });
    shift += (best_shifts(problem, shift_rows(log_odds, -shift), model_mean, radius) - shift) / 2;
  }
  return shift;
}

}  // namespace rbmnet::admm
