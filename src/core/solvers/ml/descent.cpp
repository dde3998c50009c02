#include "core/solvers/ml/descent.h"

#include <optional>

#include "core/solvers/ml/centering.h"

namespace rbmnet {
namespace {

// The smooth part of the objective in a centering's variables. It leaves each evaluation in
// `descent`.
class CenteredObjective {
 public:
  // `descent` holds the evaluation at `origin`.
  CenteredObjective(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
                    const Centering& centering, const Model& origin, double threshold,
                    Descent& descent)
      : objective_(objective),
        states_(states),
        penalty_(penalty),
        centering_(centering),
        descent_(descent),
        position_(centering.origin_position()),
        model_(origin),
        shift_(Vector::Zero(origin.units())),
        least_value_(penalized_value()) {
    if (threshold >= kFinestInSingle && objective.problem().data.has_singles()) {
      near_ = objective.products(origin, descent.last.data.activations);
    }
  }

  double evaluate(const Vector& position, Vector& gradient) {
    position_ = position;
    model_ = centering_.model_at(position);
    const Vector centered_bias = model_.hidden_bias;
    model_.hidden_bias += shift_;
    descent_.last = objective_.evaluate(model_, states_, near_ ? &*near_ : nullptr);
    ++descent_.outcome.passes;
    if (objective_.problem().sparsity.is_on() && penalized_value() < least_value_) {
      least_value_ = penalized_value();
      shift_ = model_.hidden_bias - centered_bias;
    }
    return centering_.pull_back(model_, descent_.last, gradient);
  }

  // The model at a point, whose evaluation `descent` then holds.
  Model take_model(Point& point) {
    if (position_ != point.position) evaluate(point.position, point.gradient);
    return std::move(model_);
  }

 private:
  double penalized_value() const { return descent_.last.value + penalty_.value(model_.weights); }

  const Objective& objective_;
  const StateGrid& states_;
  const ElasticNet& penalty_;
  const Centering& centering_;
  Descent& descent_;
  std::optional<DataProducts> near_;
  Vector position_;
  Model model_;
  // How far evaluate() moved the hidden biases at the best point so far. They have many local
  // optima, and beginning there keeps the function continuous.
  Vector shift_;
  double least_value_;
};

}  // namespace

Descent descend(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
                double threshold, Index most_steps, Model& model) {
  Descent descent{{false, 1}, objective.evaluate(model, states)};
  Workers& workers = objective.workers();
  Leg last_leg{0, false};
  // The centering is redrawn as the model moves, often at first and then seldom.
  for (Index steps = 0, leg = 25;; leg = std::min<Index>(2 * leg, 400)) {
    const Centering centering(objective, penalty, model, descent.last);
    Composite function = centering.bounds();
    Point point{centering.origin_position(), {}, 0};
    point.smooth_value = centering.pull_back(model, descent.last, point.gradient);
    descent.outcome.converged =
        residual_of(function, point, workers).is_within(threshold, last_leg.has_stalled);
    if (descent.outcome.converged || steps >= most_steps) return descent;

    CenteredObjective centered(objective, states, penalty, centering, model, threshold, descent);
    function.smooth = [&](const Vector& position, Vector& gradient) {
      return centered.evaluate(position, gradient);
    };
    CouplingCurvature couplings = centering.coupling_curvature(descent.last.model.moments);
    function.precondition = [&](const auto& free, auto& columns) {
      couplings.divide(free, columns, workers);
    };
    last_leg =
        minimize(function, point, threshold * 0.9, std::min(leg, most_steps - steps), workers);
    model = centered.take_model(point);
    if (last_leg.steps == 0) return descent;
    steps += last_leg.steps;
  }
}

}  // namespace rbmnet
