#include "core/solvers/owlqn/descent.h"

#include <optional>

#include "core/solvers/owlqn/reparametrisation.h"

namespace rbmnet {
namespace {

// The steps between restarts double from the first number to the second.
constexpr Index kFirstRestart = 25;
constexpr Index kLongestRestart = 400;
// The steps go a little past the threshold, since a restart changes the variables' scales.
constexpr double kThresholdMargin = 0.9;
constexpr Index kStallSteps = 10;
// With every slope at the threshold, a step would gain variables * threshold^2 / 2. The objective
// has stalled at this share of that.
constexpr double kStalledGain = 0.2;
// With fewer variables steps are cheap, and worth more patience.
constexpr double kManyVariables = 1e5;
// Rough fits are compared by their objectives, so they must not stall sooner than full ones.
constexpr double kCoarsestStall = 1e-3;
// Along a direction of huge curvature, a large slope is worth almost nothing. Such slopes remain
// after the objective has stalled, and their root mean square may then be this many thresholds.
constexpr double kStalledSlopes = 10;

bool is_within(const QuasiNewton& search, double threshold, bool has_stalled) {
  const Vector& slopes = search.slopes();
  const double size = has_stalled ? std::sqrt(slopes.cwiseAbs2().mean()) / kStalledSlopes
                                  : slopes.cwiseAbs().maxCoeff();
  return search.point().gradient.allFinite() && size <= threshold;
}

struct StepsTaken {
  Index steps;
  bool has_stalled;
};

// Takes steps until the slopes are within `threshold`, or no step goes down.
StepsTaken take_steps(QuasiNewton& search, double threshold, Index most_steps) {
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

// The smooth part of the objective in the new variables. It leaves each evaluation in `descent`.
class SmoothPart {
 public:
  // `descent` holds the evaluation at `origin`.
  SmoothPart(const Objective& objective, const StateGrid& states, const ElasticNet& penalty,
             const Reparametrisation& variables, const Model& origin, const DataProducts* reference,
             Descent& descent)
      : objective_(objective),
        states_(states),
        penalty_(penalty),
        variables_(variables),
        descent_(descent),
        reference_(reference),
        position_(variables.origin_position()),
        model_(origin),
        shift_(Vector::Zero(origin.units())),
        least_value_(penalized_value()) {}

  double evaluate(const Vector& position, Vector& gradient) {
    position_ = position;
    model_ = variables_.model_at(position);
    const Vector plain_bias = model_.hidden_bias;
    model_.hidden_bias += shift_;
    descent_.last = objective_.evaluate(model_, states_, reference_);
    ++descent_.outcome.passes;
    if (objective_.problem().sparsity && penalized_value() < least_value_) {
      least_value_ = penalized_value();
      shift_ = model_.hidden_bias - plain_bias;
    }
    return variables_.pull_back(model_, descent_.last, gradient);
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
  const Reparametrisation& variables_;
  Descent& descent_;
  const DataProducts* reference_;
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
  const DataProducts* reference = threshold >= kFinestInSingle ? &products : nullptr;
  Descent descent{{false, 1}, objective.evaluate(model, states, reference)};
  Workers& workers = objective.workers();
  StepsTaken taken{0, false};

  for (Index steps = 0, allowed = kFirstRestart;;
       allowed = std::min(2 * allowed, kLongestRestart)) {
    const Reparametrisation variables(objective, penalty, model, descent.last);
    Composite function = variables.bounds();
    Point point{variables.origin_position(), {}, 0};
    point.smooth_value = variables.pull_back(model, descent.last, point.gradient);
    QuasiNewton search(function, std::move(point), workers);
    descent.outcome.converged = is_within(search, threshold, taken.has_stalled);
    if (descent.outcome.converged || steps >= most_steps) return descent;

    if (reference != nullptr)
      objective.move_products(model, descent.last.data.activations, products);
    SmoothPart smooth(objective, states, penalty, variables, model, reference, descent);
    function.smooth = [&](const Vector& position, Vector& gradient) {
      return smooth.evaluate(position, gradient);
    };
    std::optional<Preconditioner> preconditioner =
        variables.preconditioner(states, descent.last.model);
    function.is_coupled = preconditioner.has_value();
    function.precondition = [&](const auto& free, auto& columns) {
      if (preconditioner) preconditioner->apply(free, columns, workers);
    };
    taken = take_steps(search, threshold * kThresholdMargin, std::min(allowed, most_steps - steps));
    model = smooth.take_model(search.point());
    if (taken.steps == 0) return descent;
    steps += taken.steps;
  }
}

Minimum owlqn_stage(const Task& task, Memory& /*memory*/, Model& model) {
  Descent descent = descend(task.objective, *task.states, task.penalty, task.effort.threshold,
                            task.effort.most_iterations, model);
  return minimum_of(task, model, std::move(descent));
}

}  // namespace rbmnet
