#include "core/solvers/cd/ascent.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace rbmnet::cd {
namespace {

// Single precision needs bounds. Larger penalties and limits are as good as infinite, and products
// of them stay finite. The floors keep products from being subnormal, which is slow.
constexpr double kLargestPenalty = 1e12;
constexpr double kLargestVariance = 1e30;
constexpr float kLeastVariance = 1e-9F;
constexpr double kLeastCenter = 1e-6;
// No optimum has a variance far above the null model's, but a mostly imputed feature can wander.
constexpr float kMostVarianceRatio = 4;
// A zero weight's gradient is averaged over at least this many times 1 / (1 - momentum) steps.
constexpr double kLeastMomentumSpans = 4;
// Persistent chains answer a change of bias later than the data do, so a full step would run away.
constexpr double kPersistentBiasStep = 0.2;
// The running activity lags behind the biases, so L covers this many times its memory.
constexpr double kLagSpans = 3;

SingleArray as_singles(const Vector& values, double largest = kLargestVariance) {
  return tabulate<SingleArray>(values.size(),
                               [&](Index i) { return std::clamp(values[i], -largest, largest); });
}

}  // namespace

// What all tiles share in one step.
struct Ascent::Move {
  PaddedMatrix units;  // as WeightStep::by_unit
  float rate;
  float rate_factor;
  float momentum;
  float prior_weight;  // the batch's share of the binomial biases' prior
};

// The part of a feature's step that depends on its family.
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
               const SolverSettings& settings, double averaging_steps, Parameters& parameters)
    : problem_(problem),
      parameters_(parameters),
      settings_(settings),
      tracks_means_(settings.proximal && !problem.sparsity),
      prox_multiple_(static_cast<float>(
          std::max(averaging_steps, kLeastMomentumSpans / (1 - settings.momentum)) /
          (1 - settings.momentum))),
      center_(as_singles(problem.null_mean * (settings.proximal ? 1 : 0))),
      null_variance_(as_singles(problem.null_variance)),
      variance_floor_(as_singles(problem.variance_floor)),
      subgradient_(problem.hidden->units, settings.proximal ? problem.data.features() : 0),
      sparsity_slope_(Vector::Zero(problem.hidden->units)) {
  if (problem.null_variance.maxCoeff() > kLargestVariance) {
    throw std::runtime_error(
        "A Gaussian feature varies too little beside the offset for contrastive divergence. "
        "Rescale the feature or the offset.");
  }

  // One draw of a rare feature would throw its weights far, unless it counts in the curvature.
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
  l1_ = as_singles(penalty.l1, kLargestPenalty);
  l2_ = as_singles(penalty.l2, kLargestPenalty);
  lower_ = as_singles(penalty.lower, kLargestPenalty);
  upper_ = as_singles(penalty.upper, kLargestPenalty);
  support_.assign(mapped(penalty.support, [](double entry) { return entry != 0 ? 1 : 0; }));

  velocity_.reset(units, model.features());
  hidden_velocity_.setZero(units);
  if (!sparsity_slope_.allFinite()) sparsity_slope_.setZero();
  visible_velocity_.setZero(model.features());
  variance_velocity_.setZero(model.features());

  // The subgradient d of a zero weight, its mean gradient, carries over from the last penalty.
  for (Index i = 0; i < subgradient_.cols(); ++i) {
    for (Index j = 0; j < subgradient_.rows(); ++j) {
      const float weight = parameters_.weights.col(i)[j];
      float& slope = subgradient_.col(i)[j];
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

Vector Ascent::unit_steps(const RunningMoments& moments) const {
  const double rate = settings_.learning_rate;
  const double shared = rate / moments.top_eigenvalue();
  return mapped(moments.variance(),
                [&](double own) { return settings_.proximal ? shared / own : rate; });
}

// The curvature in a hidden bias is the response r, which is far below var(h) in a saturated unit.
Vector Ascent::bias_steps(const RunningMoments& moments) const {
  if (!settings_.proximal) return unit_steps(moments);
  if (settings_.is_persistent()) return kPersistentBiasStep * unit_steps(moments);
  const double shared = settings_.learning_rate / moments.top_eigenvalue();
  return mapped(moments.response(), [&](double own) { return shared / own; });
}

// K'' is taken as K'(q) / (q - target), with which a stiff term aims at the target from any q.
const Vector& Ascent::add_sparsity(const RunningMoments& moments, Vector& bias_gradient) {
  const double lag = kLagSpans * moments.memory();
  const Vector explicit_slope = problem_.sparsity->slope(moments.activity());
  const Vector secant = problem_.sparsity->secant(moments.activity());
  const Vector response = moments.response();
  // How far a unit of gradient moves a sample's input in a step, through c and through the weights.
  const Vector by_bias = bias_steps(moments);
  const Vector steps = feature_steps();
  const Vector by_weights =
      unit_steps(moments) * sum_of(steps.size(), [&](Index i) {
        const bool is_used = !parameters_.weights_of({i, 1}).isZero(0);
        return is_used ? (null_variance_[i] + square(problem_.null_mean[i] - center_[i])) * steps[i]
                       : 0;
      });
  for (Index j = 0; j < bias_gradient.size(); ++j) {
    const double gain = secant[j] * response[j] * by_bias[j] * lag / (1 - settings_.momentum);
    const double slope = (explicit_slope[j] + gain * bias_gradient[j]) / (1 + gain * response[j]);
    bias_gradient[j] -= response[j] * slope;
    sparsity_slope_[j] += (slope - sparsity_slope_[j]) / (1 + lag * by_weights[j] / by_bias[j]);
  }
  return sparsity_slope_;
}

// `sum` and `squares` are the contrasts in v and in (v - center)^2. This also takes the step in the
// log variance.
Ascent::FeatureMove Ascent::move_gaussian(Index i, float sum, float center, float squares,
                                          const Move& move) {
  const float old = parameters_.variance[i];
  // The model's variance of v is s + s^2 var(w'h) for s = var(v | h). Where that equals the null
  // variance, its derivative in log s is 2 null - s.
  const float gradient =
      settings_.proximal ? squares / std::max(2 * null_variance_[i] - old, old) : squares;
  variance_velocity_[i] = move.momentum * variance_velocity_[i] + gradient;
  const float factor = std::exp(std::clamp(move.rate * variance_velocity_[i], -1.0F, 1.0F));
  parameters_.variance[i] =
      std::max(std::min(old * factor, kMostVarianceRatio * null_variance_[i]), variance_floor_[i]);
  return {sum,
          1,
          settings_.proximal ? 1 / old : 1,
          tracks_means_ ? center : 0,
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
  // The paper's step is explicit in l2. Above this l2 it would carry a weight past zero, and is
  // cut.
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
  step.rate_factor = move.rate_factor;
  step.prox_multiple = prox_multiple_;
  step.gradient = contrast.products.col(0);
  step.gradient_stride = contrast.products.rows();
  step.support = support_.cols() > 0 ? support_.col(first) : nullptr;
  step.weights = parameters_.weights.col(first);
  step.velocity = velocity_.col(first);
  step.subgradient = settings_.proximal ? subgradient_.col(first) : nullptr;
  step.by_unit = move.units.col(0);
  step.unit_shifts = shifts;
  step.by_feature = by_feature.data();
  step.feature_shift = shift.data();
  step_weights(step);

  // Centring: the visible biases take back the change that the weights make to E[v | h = q].
  for (Index at = 0; at < features.size; ++at)
    parameters_.visible_bias[first + at] -=
        shift[at] / (is_gaussian ? 1 : cell(WeightStep::kOldVariance, at));
}

void Ascent::step(VisibleSampler& sampler, const Batch& batch, const RunningMoments& moments,
                  const Matrix& data_means, const Matrix& chain_means, const Vector& bias_gradient,
                  double rate_factor) {
  const Index units = problem_.hidden->units;
  const Vector center = moments.activity().cwiseMax(kLeastCenter) * (settings_.proximal ? 1 : 0);
  const Vector gradient = times(data_means - chain_means, batch.weights);
  Matrix columns(units, static_cast<Index>(WeightStep::kUnitColumns));
  columns.col(WeightStep::kUnitStep) = unit_steps(moments);
  columns.col(WeightStep::kUnitCenter) = center;
  columns.col(WeightStep::kUnitGradient) = gradient;
  Move move{{},
            static_cast<float>(rate_factor * settings_.learning_rate),
            static_cast<float>(rate_factor),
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
  parameters_.hidden_bias += rate_factor * bias_steps(moments).cwiseProduct(hidden_velocity_);
  if (!settings_.proximal) return;
  // Centring: with the other units at q, unit j has the log odds
  //     c_j + sum_i w_ij u_i + (1/2 - q_j) sum_i w_ij^2 var(v_i | h).
  // The chain cannot see them in a saturated unit, so c_j takes back the change that the step made.
  for (const PaddedMatrix& lane : shifts) {
    for (Index j = 0; j < units; ++j)
      parameters_.hidden_bias[j] -= lane.col(0)[j] + lane.col(1)[j] * (0.5 - center[j]);
  }
}

}  // namespace rbmnet::cd
