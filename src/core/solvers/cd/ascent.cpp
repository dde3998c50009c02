#include "core/solvers/cd/ascent.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace rbmnet::cd {
namespace {

// Penalties and limits beyond this are as good as infinite, and products of them stay finite.
constexpr double kHuge = 1e12;
constexpr double kLargestVariance = 1e30;
constexpr float kLeastVariance = 1e-9F;
constexpr float kMostVarianceRatio = 4;
constexpr double kLeastCenter = 1e-6;  // keeps products with it from being subnormal
// A zero weight's gradient is averaged over at least this many spans of the momentum.
constexpr double kLeastMomentumSpans = 4;
constexpr double kPersistentBiasStep = 0.2;

SingleArray as_singles(const Vector& values, double largest = kLargestVariance) {
  return tabulate<SingleArray>(values.size(),
                               [&](Index i) { return std::clamp(values[i], -largest, largest); });
}

}  // namespace

struct Ascent::Move {
  PaddedMatrix units;  // as WeightStep::by_unit
  float rate;
  float cooling;
  float momentum;
  float prior_weight;
};

// What a family makes of a feature's contrast.
struct Ascent::FeatureMove {
  float bias_gradient;
  float bias_step;
  float weight_step;
  float center;
  // Of the feature given h, before and after the step.
  float old_variance;
  float new_variance;
};

Ascent::Ascent(const Problem& problem, const std::vector<Batch>& batches,
               const SolverSettings& settings, double patience, Parameters& parameters)
    : problem_(problem),
      parameters_(parameters),
      settings_(settings),
      tracks_means_(!problem.sparsity),
      reach_(static_cast<float>(std::max(patience, kLeastMomentumSpans / (1 - settings.momentum)) /
                                (1 - settings.momentum))),

      center_(as_singles(problem.null_mean * (settings.proximal ? 1 : 0))),
      null_variance_(as_singles(problem.null_variance)),
      variance_floor_(as_singles(problem.variance_floor)),
      penalty_slope_(problem.hidden->units, settings.proximal ? problem.data.features() : 0) {
  if (problem.null_variance.maxCoeff() > kLargestVariance) {
    throw std::runtime_error(
        "A Gaussian feature varies too little beside the offset for contrastive divergence. "
        "Rescale the feature or the offset.");
  }

  // The last term keeps one draw of a rare feature from throwing its weights far.
  const double least = 1 / effective_rows(batches);
  binomial_curvature_ = tabulate<SingleArray>(null_variance_.size(), [&](Index i) {
    return null_variance_[i] * (1 + 1 / problem.data.total_weight()) + least;
  });
}

void Ascent::load(const ElasticNet& penalty, const Model& model) {
  const Index units = model.units();
  parameters_.weights.assign(tabulate(units, model.features(), [&](Index j, Index i) {
    return penalty.allows(j, i) ? model.weights(j, i) : 0;
  }));
  parameters_.hidden_bias = model.hidden_bias;
  parameters_.visible_bias = as_singles(model.visible_bias);
  parameters_.variance = as_singles(model.variance);
  l1_ = as_singles(penalty.l1, kHuge);
  l2_ = as_singles(penalty.l2, kHuge);
  lower_ = as_singles(penalty.lower, kHuge);
  upper_ = as_singles(penalty.upper, kHuge);
  support_.assign(mapped(penalty.support, [](double entry) { return entry != 0 ? 1 : 0; }));

  velocity_.reset(units, model.features());
  hidden_velocity_.setZero(units);
  visible_velocity_.setZero(model.features());
  variance_velocity_.setZero(model.features());

  // A zero weight keeps its mean gradient from the last penalty.
  for (Index i = 0; i < penalty_slope_.cols(); ++i) {
    for (Index j = 0; j < penalty_slope_.rows(); ++j) {
      const float weight = parameters_.weights.col(i)[j];
      float& slope = penalty_slope_.col(i)[j];
      if (!std::isfinite(slope)) slope = 0;
      slope = weight == 0 ? std::clamp(slope, -l1_[i], l1_[i])
                          : std::copysign(l1_[i], weight) + l2_[i] * weight;
    }
  }
}

void Ascent::save(const ElasticNet& penalty, Model& model) const {
  const Model& null = problem_.null_model;
  model.hidden_bias = parameters_.hidden_bias;
  for (Index i = 0; i < model.features(); ++i) {
    // Limits and floors are applied again, since single precision rounds them.
    for (Index j = 0; j < model.units(); ++j)
      model.weights(j, i) =
          std::clamp<double>(parameters_.weights.col(i)[j], penalty.lower[i], penalty.upper[i]);
    const bool is_null = settings_.proximal && !model.uses(i);
    model.visible_bias[i] = is_null ? null.visible_bias[i] : parameters_.visible_bias[i];
    if (!problem_.visible.family(i).is_gaussian()) continue;
    model.variance[i] = is_null
                            ? null.variance[i]
                            : std::max<double>(parameters_.variance[i], problem_.variance_floor[i]);
  }
}

Vector Ascent::curvature() const {
  Vector result = binomial_curvature_.cast<double>();
  for (const Index i : problem_.visible.all.gaussian) result[i] = parameters_.variance[i];
  return result;
}

Vector Ascent::feature_steps() const {
  return mapped(curvature(), [&](double own) { return settings_.proximal ? 1 / own : 1; });
}

Vector Ascent::unit_steps(const Activity& activity) const {
  const double rate = settings_.learning_rate;
  const double shared = rate / activity.overlap();
  return mapped(activity.variance(),
                [&](double own) { return settings_.proximal ? shared / own : rate; });
}

// Saturated units respond little to their biases, which can then move that much further. Persistent
// chains respond later than the data do, so there a long step would run away.
Vector Ascent::bias_steps(const Activity& activity) const {
  if (!settings_.proximal) return unit_steps(activity);
  if (settings_.is_persistent()) return kPersistentBiasStep * unit_steps(activity);
  const double shared = settings_.learning_rate / activity.overlap();
  return mapped(activity.response(), [&](double own) { return shared / own; });
}

Vector Ascent::bias_leverage(const Activity& activity) const {
  return bias_steps(activity) / (1 - settings_.momentum);
}

Vector Ascent::weight_leverage(const Activity& activity) const {
  const Vector steps = feature_steps();
  const double reach = sum_of(steps.size(), [&](Index i) {
    const float* weights = parameters_.weights.col(i);
    const bool is_moving = std::any_of(weights, weights + problem_.hidden->units,
                                       [](float weight) { return weight != 0; });
    return is_moving ? (null_variance_[i] + square(problem_.null_mean[i] - center_[i])) * steps[i]
                     : 0;
  });
  return unit_steps(activity) * (reach / (1 - settings_.momentum));
}

// It moves the log variance too.
Ascent::FeatureMove Ascent::move_gaussian(Index i, float sum, float center, float squares,
                                          const Move& move) {
  const float old = parameters_.variance[i];
  // At fixed weights, the variance that the units explain grows with the square of this one.
  const float gradient =
      settings_.proximal ? squares / std::max(2 * null_variance_[i] - old, old) : squares;
  variance_velocity_[i] = move.momentum * variance_velocity_[i] + gradient;
  const float factor = std::exp(std::clamp(move.rate * variance_velocity_[i], -1.0F, 1.0F));
  // No optimum lies far above the null variance, but a feature that is mostly imputed can wander.
  parameters_.variance[i] =
      std::max(std::min(old * factor, kMostVarianceRatio * null_variance_[i]), variance_floor_[i]);
  return {sum,
          1,
          settings_.proximal ? 1 / old : 1,
          settings_.proximal && tracks_means_ ? center : 0,
          old,
          parameters_.variance[i]};
}

Ascent::FeatureMove Ascent::move_binomial(Index i, float sum, float mean, const Move& move) const {
  const float step = settings_.proximal ? 1 / binomial_curvature_[i] : 1;
  const float variance = std::max(null_variance_[i], kLeastVariance);
  return {sum - move.prior_weight * (mean - 0.5F), step, step, center_[i], variance, variance};
}

void Ascent::step_tile(const Tile& tile, const Contrast& contrast, const Move& move,
                       float* shifts) {
  const Range features = tile.features();
  const Index first = features.begin;
  const Index height = parameters_.weights.rows();
  const bool is_gaussian = tile.is_gaussian();
  // The paper's step is explicit in the ridge too, and a stiff one would throw weights past zero.
  const auto stiffest = static_cast<float>((1 - settings_.momentum) / settings_.learning_rate);
  std::array<float, kTileWidth * WeightStep::kFeatureColumns> by_feature;
  const auto cell = [&](WeightStep::FeatureColumn column, Index at) -> float& {
    return by_feature[column * kTileWidth + at];
  };
  const TileMeans means = is_gaussian ? TileMeans() : parameters_.plain_means(features);
  for (Index at = 0; at < features.size; ++at) {
    const Index i = first + at;
    const float sum = contrast.products.col(at)[problem_.hidden->units];
    const FeatureMove own =
        is_gaussian ? move_gaussian(i, sum, contrast.centers[at], contrast.squares[at], move)
                    : move_binomial(i, sum, static_cast<float>(means[at]), move);
    visible_velocity_[i] = move.momentum * visible_velocity_[i] + own.bias_gradient;
    const float bias_move = move.rate * own.bias_step * visible_velocity_[i];
    parameters_.visible_bias[i] += bias_move;
    cell(WeightStep::kFeatureStep, at) =
        settings_.proximal ? own.weight_step : stiffest / std::max(l2_[i], stiffest);
    cell(WeightStep::kFeatureCenter, at) = own.center;
    cell(WeightStep::kCenterMove, at) = tracks_means_ && is_gaussian ? bias_move : 0;
    cell(WeightStep::kFeatureGradient, at) = own.bias_gradient;
    cell(WeightStep::kOldVariance, at) = own.old_variance;
    cell(WeightStep::kNewVariance, at) = own.new_variance;
    cell(WeightStep::kL1, at) = l1_[i];
    cell(WeightStep::kL2, at) = l2_[i];
    cell(WeightStep::kLower, at) = lower_[i];
    cell(WeightStep::kUpper, at) = upper_[i];
  }
  std::array<float, kTileWidth> shift;
  WeightStep step;
  step.height = height;
  step.features = features.size;
  step.proximal = settings_.proximal;
  step.momentum = move.momentum;
  step.cooling = move.cooling;
  step.reach = reach_;
  step.gradient = contrast.products.col(0);
  step.gradient_stride = contrast.products.rows();
  step.support = support_.cols() > 0 ? support_.col(first) : nullptr;
  step.weights = parameters_.weights.col(first);
  step.velocity = velocity_.col(first);
  step.penalty_slope = settings_.proximal ? penalty_slope_.col(first) : nullptr;
  step.by_unit = move.units.col(0);
  step.unit_shifts = shifts;
  step.by_feature = by_feature.data();
  step.feature_shift = shift.data();
  step_weights(step);

  // A Gaussian bias is on the scale of the feature, and a binomial one on that of the weights.
  for (Index at = 0; at < features.size; ++at)
    parameters_.visible_bias[first + at] -=
        shift[at] / (is_gaussian ? 1 : cell(WeightStep::kOldVariance, at));
}

void Ascent::step(VisibleSampler& sampler, const Batch& batch, const Activity& activity,
                  const Matrix& data_means, const Matrix& chain_means, const Vector& bias_gradient,
                  double cooling) {
  const Index units = problem_.hidden->units;
  const Vector center = activity.mean().cwiseMax(kLeastCenter) * (settings_.proximal ? 1 : 0);
  const Vector gradient = times(data_means - chain_means, batch.weights);
  Matrix columns(units, static_cast<Index>(WeightStep::kUnitColumns));
  columns.col(WeightStep::kUnitStep) = unit_steps(activity);
  columns.col(WeightStep::kUnitCenter) = center;
  columns.col(WeightStep::kUnitGradient) = gradient;
  Move move{{},
            static_cast<float>(cooling * settings_.learning_rate),
            static_cast<float>(cooling),
            static_cast<float>(settings_.momentum),
            static_cast<float>(batch.weights.sum() / problem_.data.total_weight())};
  move.units.assign(columns);

  std::vector<PaddedMatrix> shifts(sampler.lanes());
  for (PaddedMatrix& lane : shifts) lane.reset(units, 2);
  sampler.contrast(data_means, chain_means, center,
                   [&](const Tile& tile, const Contrast& contrast, Index lane) {
                     step_tile(tile, contrast, move, shifts[lane].col(0));
                   });

  hidden_velocity_ = settings_.momentum * hidden_velocity_ + bias_gradient;
  parameters_.hidden_bias += cooling * bias_steps(activity).cwiseProduct(hidden_velocity_);
  if (!settings_.proximal) return;
  // The chain cannot see where a saturated unit's threshold lies between its two groups of samples.
  // Taking out what the new weights add to the unit's prior log odds keeps it in place.
  for (const PaddedMatrix& lane : shifts) {
    for (Index j = 0; j < units; ++j)
      parameters_.hidden_bias[j] -= lane.col(0)[j] + lane.col(1)[j] * (0.5 - center[j]);
  }
}

}  // namespace rbmnet::cd
