#include "core/solvers/ml/descent.h"

#include <optional>

#include "core/solvers/ml/centering.h"

namespace rbmnet {
namespace {

// The centering is redone as the model moves, often at first and then seldom.
constexpr Index kFirstLeg = 25;
constexpr Index kLongestLeg = 400;
// A leg goes a little past the threshold, since the next centering changes the scales.
constexpr double kLegThreshold = 0.9;
constexpr Index kStallSteps = 10;
// A step's gain, as a share of what it would gain if every slope were at the threshold.
constexpr double kStalledGain = 0.2;
// With fewer variables steps are cheap, and worth more patience.
constexpr double kManyVariables = 1e5;
// Rough fits are compared by their objectives, so they must not stall sooner than full ones.
constexpr double kCoarsestStall = 1e-3;
// In the stiff directions, where a slope moves next to nothing, slopes stay large long after the
// objective has stalled. Their root mean square may then be this many thresholds.
constexpr double kStalledSlopes = 10;

bool is_within(const QuasiNewton& search, double threshold, bool has_stalled) {
  const Vector& slopes = search.slopes();
  const double size = has_stalled ? std::sqrt(slopes.cwiseAbs2().mean()) / kStalledSlopes
                                  : slopes.cwiseAbs().maxCoeff();
  return search.point().gradient.allFinite() && size <= threshold;
}

struct Leg {
  Index steps;
  bool has_stalled;
};

// Takes steps until the slopes are within `threshold`, or no step goes down.
Leg take_steps(QuasiNewton& search, double threshold, Index most_steps) {
  const auto size = static_cast<double>(search.slopes().size());
  const double least_gain = kStallSteps * stalled_gain(size, threshold);
  std::vector<double> values;
  for (Index steps = 0;; ++steps) {
    values.push_back(search.value());
    const bool has_stalled =
        steps >= kStallSteps && values[steps - kStallSteps] - values[steps] < least_gain;
    if (is_within(search, threshold, has_stalled)) return {steps, has_stalled};
    if (steps == most_steps || !search.step()) return {steps, false};
  }
}

// The smooth part of the objective in a centering's variables. It leaves each evaluation in
// `descent`.
class CenteredObjective {
 public:
  // `descent` holds the evaluation at `origin`.
  CenteredObjective(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
                    const Centering& centering, const Model& origin, const DataProducts* near,
                    Descent& descent)
      : objective_(objective),
        states_(states),
        penalty_(penalty),
        centering_(centering),
        descent_(descent),
        near_(near),
        position_(centering.origin_position()),
        model_(origin),
        shift_(Vector::Zero(origin.units())),
        least_value_(penalized_value()) {}

  double evaluate(const Vector& position, Vector& gradient) {
    position_ = position;
    model_ = centering_.model_at(position);
    const Vector centered_bias = model_.hidden_bias;
    model_.hidden_bias += shift_;
    descent_.last = objective_.evaluate(model_, states_, near_);
    ++descent_.outcome.passes;
    if (objective_.problem().sparsity && penalized_value() < least_value_) {
      least_value_ = penalized_value();
      shift_ = model_.hidden_bias - centered_bias;
    }
    return centering_.pull_back(model_, descent_.last, gradient);
  }

  // The model at a point, whose evaluation `descent` then holds.
  Model take_model(const Point& point) {
    Vector gradient;
    if (position_ != point.position) evaluate(point.position, gradient);
    return std::move(model_);
  }

 private:
  double penalized_value() const { return descent_.last.value + penalty_.value(model_.weights); }

  const Objective& objective_;
  const StateGrid& states_;
  const ElasticNet& penalty_;
  const Centering& centering_;
  Descent& descent_;
  const DataProducts* near_;
  Vector position_;
  Model model_;
  // How far evaluate() moved the hidden biases at the best point so far. They have many local
  // optima, and beginning there keeps the function continuous.
  Vector shift_;
  double least_value_;
};

}  // namespace

double stalled_gain(double variables, double threshold) {
  return kStalledGain * std::min(1.0, std::sqrt(variables / kManyVariables)) * variables *
         square(std::min(threshold, kCoarsestStall)) / 2;
}

Descent descend(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
                double threshold, Index most_steps, Model& model) {
  DataProducts products;
  const DataProducts* near = threshold >= kFinestInSingle ? &products : nullptr;
  Descent descent{{false, 1}, objective.evaluate(model, states, near)};
  Workers& workers = objective.workers();
  Leg last_leg{0, false};

  for (Index steps = 0, leg = kFirstLeg;; leg = std::min(2 * leg, kLongestLeg)) {
    const Centering centering(objective, penalty, model, descent.last);
    Composite function = centering.bounds();
    Point point{centering.origin_position(), {}, 0};
    point.smooth_value = centering.pull_back(model, descent.last, point.gradient);
    QuasiNewton search(function, std::move(point), workers);
    descent.outcome.converged = is_within(search, threshold, last_leg.has_stalled);
    if (descent.outcome.converged || steps >= most_steps) return descent;

    if (near != nullptr) objective.move_products(model, descent.last.data.activations, products);
    CenteredObjective centered(objective, states, penalty, centering, model, near, descent);
    function.smooth = [&](const Vector& position, Vector& gradient) {
      return centered.evaluate(position, gradient);
    };
    std::optional<CouplingCurvature> couplings =
        centering.coupling_curvature(states, descent.last.model);
    function.is_coupled = couplings.has_value();
    function.precondition = [&](const auto& free, auto& columns) {
      if (couplings) couplings->divide(free, columns, workers);
    };
    last_leg = take_steps(search, threshold * kLegThreshold, std::min(leg, most_steps - steps));
    model = centered.take_model(search.point());
    if (last_leg.steps == 0) return descent;
    steps += last_leg.steps;
  }
}

}  // namespace rbmnet
