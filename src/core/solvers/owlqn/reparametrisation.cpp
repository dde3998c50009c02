#include "core/solvers/owlqn/reparametrisation.h"

#include <cmath>

namespace rbmnet {
namespace {

constexpr double kLongestStep = 2;
// A zero weight this close to entering joins the variables.
constexpr double kNearlyFree = 0.8;

}  // namespace

Reparametrisation::Reparametrisation(const Objective& objective, const ElasticNet& penalty,
                                     const Model& origin, const Evaluation& at_origin)
    : objective_(objective),
      penalty_(penalty),
      origin_(origin),
      gaussian_(objective.visible().all.gaussian),
      activity_(at_origin.model.moments.first),
      midway_(0.5 - activity_.array()) {
  midway_.tail(origin.linear_units()).setZero();
  const Curvature curvature(objective, origin, at_origin.data.statistics,
                            at_origin.model.statistics, at_origin.model.moments);
  loadings_ = curvature.loadings;
  choose_weights(curvature, at_origin);
  scale_.resize(units_begin() + origin.units());
  // A weight also moves the couplings of its unit with the feature's other units. That adds
  // curvature in proportion to the variance that they explain in the feature.
  const Vector explained = tabulate(origin.features(), [&](Index i) {
    return sum_of(origin.units(),
                  [&](Index j) { return square(loadings_(j, i)) * curvature.unit_variance[j]; });
  });
  for (Index at = 0; at < length(weights_); ++at) {
    const Weight& weight = weights_[at];
    scale_[at] = curvature.weights(weight.unit, weight.feature) + penalty.l2[weight.feature] +
                 explained[weight.feature] * curvature.unit_variance[weight.unit];
  }
  scale_.segment(inputs_begin(), origin.features()) = curvature.input + explained / 2;
  for (Index at = 0; at < length(gaussian_); ++at) {
    const Index i = gaussian_[at];
    scale_[variances_begin() + at] = 0.5 + explained[i] / origin.variance[i];
  }
  scale_.tail(origin.units()) = curvature.unit_variance;
  scale_ = scale_.cwiseSqrt();
}

Composite Reparametrisation::bounds() const {
  const Index size = scale_.size();
  Composite function{{},
                     Vector::Zero(size),
                     Vector::Constant(size, -kInfinity),
                     Vector::Constant(size, kInfinity),
                     kLongestStep * scale_,
                     {}};
  for (Index at = 0; at < length(weights_); ++at) {
    const Index i = weights_[at].feature;
    function.l1[at] = penalty_.l1[i] / scale_[at];
    function.lower[at] = penalty_.lower[i] * scale_[at];
    function.upper[at] = penalty_.upper[i] * scale_[at];
  }
  for (Index at = 0; at < length(gaussian_); ++at) {
    const Index i = gaussian_[at];
    const Index variable = variances_begin() + at;
    function.lower[variable] =
        std::log(objective_.problem().variance_floor[i] / origin_.variance[i]) * scale_[variable];
  }
  return function;
}

Vector Reparametrisation::origin_position() const {
  Vector position = Vector::Zero(scale_.size());
  for (Index at = 0; at < length(weights_); ++at) {
    position[at] = origin_.weights(weights_[at].unit, weights_[at].feature) * scale_[at];
  }
  return position;
}

Model Reparametrisation::model_at(const Vector& position) const {
  const Vector plain = position.cwiseQuotient(scale_);
  Model model = origin_;
  model.hidden_bias += plain.tail(model.units());
  Vector bias_shift = plain.segment(inputs_begin(), model.features());
  model.hidden_bias -= times(loadings_, bias_shift);
  for (Index at = 0; at < length(weights_); ++at) {
    const auto [unit, i, center, field] = weights_[at];
    const double value = std::clamp(plain[at], penalty_.lower[i], penalty_.upper[i]);
    const double change = value - std::exchange(model.weights(unit, i), value);
    bias_shift[i] -= center * change;
    model.hidden_bias[unit] -= field * change;
  }
  Vector variance_field = Vector::Zero(model.units());
  for (Index at = 0; at < length(gaussian_); ++at) {
    const Index i = gaussian_[at];
    const double change = plain[variances_begin() + at];
    model.variance[i] =
        std::max(model.variance[i] * std::exp(change), objective_.problem().variance_floor[i]);
    bias_shift[i] -= change * origin_.weights.col(i).dot(activity_);
    variance_field += change * loadings_.col(i).cwiseProduct(origin_.weights.col(i));
  }
  model.hidden_bias.array() -= variance_field.array() * midway_.array();
  model.visible_bias += origin_.variance.cwiseProduct(bias_shift);
  return model;
}

double Reparametrisation::pull_back(const Model& model, const Evaluation& evaluation,
                                    Vector& gradient) const {
  const Model& natural = evaluation.gradient;
  const Vector by_bias = origin_.variance.cwiseProduct(natural.visible_bias);

  const Vector by_field = natural.hidden_bias.array() * midway_.array();
  double value = evaluation.value;
  gradient.resize(scale_.size());
  for (Index at = 0; at < length(weights_); ++at) {
    const auto [unit, i, center, field] = weights_[at];
    const double weight = model.weights(unit, i);
    gradient[at] = natural.weights(unit, i) + penalty_.l2[i] * weight - center * by_bias[i] -
                   field * natural.hidden_bias[unit];
    value += penalty_.l2[i] * weight * weight / 2;
  }
  for (Index i = 0; i < model.features(); ++i)
    gradient[inputs_begin() + i] = by_bias[i] - loadings_.col(i).dot(natural.hidden_bias);
  for (Index at = 0; at < length(gaussian_); ++at) {
    const Index i = gaussian_[at];
    gradient[variances_begin() + at] =
        natural.variance[i] - by_bias[i] * origin_.weights.col(i).dot(activity_) -
        loadings_.col(i).cwiseProduct(origin_.weights.col(i)).dot(by_field);
  }
  gradient.tail(model.units()) = natural.hidden_bias;
  gradient.array() /= scale_.array();
  return value;
}

void Reparametrisation::choose_weights(const Curvature& curvature, const Evaluation& at_origin) {
  const Model& natural = at_origin.gradient;
  const Index binary = origin_.binary_units();
  weights_.reserve((origin_.weights.array() != 0).count() * 5 / 4);
  for (Index i = 0; i < origin_.features(); ++i) {
    const double mean = at_origin.model.statistics.v[i];
    const double by_bias = origin_.variance[i] * natural.visible_bias[i];
    const Index reached = objective_.visible().family(i).is_gaussian() ? origin_.units() : binary;
    for (Index unit = 0; unit < reached; ++unit) {
      const double center = curvature.centers(unit, i);
      const double field =
          mean + (unit < binary ? loadings_(unit, i) * (1 - activity_[unit] - center) : 0);
      const double slope =
          natural.weights(unit, i) - center * by_bias - field * natural.hidden_bias[unit];
      const bool may_enter = std::abs(slope) > kNearlyFree * penalty_.l1[i] &&
                             (slope < 0 ? penalty_.upper[i] : penalty_.lower[i]) != 0;
      if (origin_.weights(unit, i) != 0 || (may_enter && penalty_.allows(unit, i))) {
        weights_.push_back({unit, i, center, field});
      }
    }
  }
}

}  // namespace rbmnet
