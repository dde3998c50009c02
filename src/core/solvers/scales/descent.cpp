#include "core/solvers/scales/descent.h"

#include <cmath>

#include "core/support/quasi_newton.h"

namespace rbmnet {
namespace {

// The centre q and the curvatures are those of one model, so they are renewed this often.
constexpr Index kStepsPerCentre = 100;
// Progress is judged over this many steps.
constexpr Index kStepsPerCheck = 10;
// Of any variable in one step. Most of them are logarithms.
constexpr double kLargestChange = 1;
// Stands in for the curvature of a unit that is always off or has no weights.
constexpr double kSmallestCurvature = 1e-4;

// The variables of descent.h, in the order t, u, m, log sigma^2. Each is measured from its value at
// the origin and multiplied by the square root of its curvature there, as L-BFGS expects.
class ScaleVariables {
 public:
  ScaleVariables(const Problem& problem, const Model& origin, Vector activity)
      : problem_(problem),
        origin_(origin),
        activity_(std::move(activity)),
        units_(origin.units()),
        features_(origin.features()),
        centred_bias_(origin.visible_bias + mean_inputs(origin)),
        log_odds_(origin.hidden_bias + fields(origin, centred_bias_)),
        root_curvature_(curvatures().cwiseMax(kSmallestCurvature).cwiseSqrt()) {}

  Index size() const { return 2 * (units_ + features_); }

  // The limits on the weights bound t, and the floors bound the variances.
  Composite bounds(const ElasticNet& penalty) const {
    Vector lower = Vector::Constant(size(), -kInfinity);
    Vector upper = Vector::Constant(size(), kInfinity);
    for (Index i = 0; i < features_; ++i) {
      for (Index j = 0; j < units_; ++j) {
        const double weight = origin_.weights(j, i);
        if (weight == 0) continue;
        const double limit = weight > 0 ? penalty.upper[i] : penalty.lower[i];
        upper[j] = std::min(upper[j], std::max(std::log(limit / weight), 0.0));
      }
      if (is_gaussian(i))
        lower[variance_at(i)] = std::log(problem_.variance_floor[i] / origin_.variance[i]);
    }
    return {{},
            Vector::Zero(size()),
            lower.cwiseProduct(root_curvature_),
            upper.cwiseProduct(root_curvature_),
            kLargestChange * root_curvature_,
            [](const auto&, auto&) {}};
  }

  // Sets all but the biases and precisions of the linear units.
  void set(const Vector& position, const ElasticNet& penalty, Model& model) const {
    const Vector change = position.cwiseQuotient(root_curvature_);
    const Vector factors = exponential(change.head(units_));
    for (Index i = 0; i < features_; ++i) {
      for (Index j = 0; j < units_; ++j) {
        model.weights(j, i) =
            std::clamp(factors[j] * origin_.weights(j, i), penalty.lower[i], penalty.upper[i]);
      }
      model.variance[i] = std::max(origin_.variance[i] * std::exp(change[variance_at(i)]),
                                   problem_.variance_floor[i]);
    }
    const Vector centred = centred_bias_ + change.segment(bias_at(0), features_);
    model.visible_bias = centred - mean_inputs(model);
    const Vector biases = log_odds_ + change.segment(units_, units_) - fields(model, centred);
    model.hidden_bias.head(model.binary_units()) = biases.head(model.binary_units());
  }

  // The chain rule, from the gradient of F in the model's own parameters. It adds the penalty's.
  Vector gradient(const Model& model, const Model& of_model, const ElasticNet& penalty) const {
    Vector total = Vector::Zero(size());
    total.segment(units_, units_) = of_model.hidden_bias;
    const Vector inputs = mean_inputs(model);
    for (Index i = 0; i < features_; ++i) {
      const Family& family = problem_.visible.family(i);
      const double variance = model.variance[i];
      const double centred = model.visible_bias[i] + inputs[i];
      double by_bias = of_model.visible_bias[i];
      double by_variance = of_model.variance[i] - of_model.visible_bias[i] * inputs[i];
      for (Index j = 0; j < units_; ++j) {
        const double weight = model.weights(j, i);
        if (weight == 0) continue;
        const double q = activity_[j];
        const double on = family.mean(centred + (1 - q) * variance * weight);
        const double off = family.mean(centred - q * variance * weight);
        const double by_field = -of_model.hidden_bias[j];
        const double by_weight = of_model.weights(j, i) - of_model.visible_bias[i] * variance * q +
                                 by_field * ((1 - q) * on + q * off) + penalty.l2[i] * weight;
        total[j] += by_weight * weight + penalty.l1[i] * std::abs(weight);
        by_bias += by_field * (on - off) / variance;
        by_variance += by_field * variance * square(weight) * (0.5 - q);
      }
      total[bias_at(i)] = by_bias;
      total[variance_at(i)] = is_gaussian(i) ? by_variance : 0;
    }
    return total.cwiseQuotient(root_curvature_);
  }

 private:
  Index bias_at(Index feature) const { return 2 * units_ + feature; }
  Index variance_at(Index feature) const { return 2 * units_ + features_ + feature; }
  bool is_gaussian(Index feature) const { return problem_.visible.family(feature).is_gaussian(); }

  // sigma_i^2 w_i'q for each feature.
  Vector mean_inputs(const Model& model) const {
    return tabulate(features_, [&](Index i) {
      return model.variance[i] * model.weights.col(i).dot(activity_);
    });
  }

  // u - c for each unit, given m.
  Vector fields(const Model& model, const Vector& centred) const {
    Vector total = Vector::Zero(units_);
    for (Index i = 0; i < features_; ++i) {
      const Family& family = problem_.visible.family(i);
      for (Index j = 0; j < model.binary_units(); ++j) {
        const double shift = model.variance[i] * model.weights(j, i);
        if (shift == 0) continue;
        const double off = centred[i] - activity_[j] * shift;
        total[j] += (family.cumulant(off + shift) - family.cumulant(off)) / model.variance[i];
      }
    }
    return total;
  }

  // The diagonal of the Fisher information, were the units observed and independent.
  Vector curvatures() const {
    const Vector unit_variance = problem_.hidden->variances(activity_);
    Vector total = Vector::Zero(size());
    total.segment(units_, units_) = unit_variance;
    for (Index i = 0; i < features_; ++i) {
      const double variance = origin_.variance[i];
      const double noise = is_gaussian(i) ? variance : problem_.null_variance[i];
      total[bias_at(i)] = noise / square(variance);
      total[variance_at(i)] = 0.5;
      for (Index j = 0; j < units_; ++j) {
        const double signal = square(origin_.weights(j, i)) * noise * unit_variance[j];
        total[j] += signal;
        total[variance_at(i)] += signal;
      }
    }
    return total;
  }

  const Problem& problem_;
  const Model origin_;
  const Vector activity_;
  const Index units_;
  const Index features_;
  const Vector centred_bias_;
  const Vector log_odds_;
  const Vector root_curvature_;
};

}  // namespace

Descent descend_scales(const Objective& objective, const StateGrid& states,
                       const ElasticNet& penalty, double threshold, Index most_steps,
                       Model& model) {
  const Problem& problem = objective.problem();
  Descent descent{{false, 1}, objective.evaluate(model, states)};
  for (Index steps = 0; steps < most_steps && !descent.outcome.converged;) {
    const ScaleVariables variables(problem, model, descent.last.data.statistics.h);
    const auto value_and_gradient = [&](Vector& gradient) {
      gradient = variables.gradient(model, descent.last.gradient, penalty);
      return descent.last.value + penalty.value(model.weights);
    };
    Composite function = variables.bounds(penalty);
    function.smooth = [&](const Vector& position, Vector& gradient) {
      variables.set(position, penalty, model);
      descent.last = objective.evaluate(model, states);
      ++descent.outcome.passes;
      return value_and_gradient(gradient);
    };
    Point start{Vector::Zero(variables.size()), {}, 0};
    start.smooth_value = value_and_gradient(start.gradient);
    QuasiNewton search(function, std::move(start), objective.workers());

    const double least_gain = static_cast<double>(variables.size()) * square(threshold) / 2;
    double checked = search.value();
    for (Index taken = 1; taken <= kStepsPerCentre && steps < most_steps; ++taken, ++steps) {
      descent.outcome.converged = search.slopes().cwiseAbs().maxCoeff() <= threshold;
      if (descent.outcome.converged) break;
      if (!search.step()) {
        // The last evaluation was of a step that failed.
        Vector gradient;
        function.smooth(search.point().position, gradient);
        return descent;
      }
      if (taken % kStepsPerCheck != 0) continue;
      descent.outcome.converged =
          std::exchange(checked, search.value()) - search.value() < least_gain;
      if (descent.outcome.converged) break;
    }
  }
  return descent;
}

}  // namespace rbmnet
