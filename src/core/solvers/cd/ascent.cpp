#include "core/solvers/cd/ascent.h"

#include <algorithm>
#include <stdexcept>

namespace rbmnet::cd {
namespace {

using TileArray = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, kTileWidth, 1>;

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
  return values.cwiseMax(-largest).cwiseMin(largest).cast<float>();
}

template <typename Values>
auto part(Values& values, Range features) {
  return values.segment(features.begin, features.size);
}

}  // namespace

struct Ascent::Move {
  PaddedMatrix units;  // as WeightStep::by_unit
  float rate;
  float cooling;
  float momentum;
  double mass;
};

// What a family makes of a tile's contrast.
struct Ascent::FeatureMove {
  TileArray bias_gradient;
  TileArray bias_step;
  TileArray weight_step;
  TileArray center;
  // Of the feature given h, before and after the step.
  TileArray old_variance;
  TileArray new_variance;
};

Ascent::Ascent(const Problem& problem, const std::vector<Batch>& batches,
               const SolverSettings& settings, double patience, Parameters& parameters)
    : problem_(problem),
      parameters_(parameters),
      settings_(settings),
      tracks_means_(!problem.sparsity),
      reach_(static_cast<float>(std::max(patience, kLeastMomentumSpans / (1 - settings.momentum)) /
                                (1 - settings.momentum))),
      is_gaussian_(SingleArray::Zero(problem.data.features())),
      center_(as_singles(problem.null_mean * (settings.proximal ? 1 : 0))),
      null_variance_(as_singles(problem.null_variance)),
      variance_floor_(as_singles(problem.variance_floor)),
      penalty_slope_(problem.hidden->units, settings.proximal ? problem.data.features() : 0) {
  if ((problem.null_variance.array() > kLargestVariance).any()) {
    throw std::runtime_error(
        "A Gaussian feature varies too little beside the offset for contrastive divergence. "
        "Rescale the feature or the offset.");
  }
  for (const Index i : problem.visible.all.gaussian) is_gaussian_[i] = 1;
  // The last term keeps one draw of a rare feature from throwing its weights far.
  binomial_curvature_ = null_variance_ * static_cast<float>(1 + 1 / problem.data.total_weight()) +
                        static_cast<float>(1 / effective_rows(batches));
}

void Ascent::load(const ElasticNet& penalty, const Model& model) {
  const Index units = model.units();
  parameters_.weights.assign(model.weights);
  parameters_.hidden_bias = model.hidden_bias;
  parameters_.visible_bias = as_singles(model.visible_bias);
  parameters_.variance = as_singles(model.variance);
  l1_ = as_singles(penalty.l1, kHuge);
  l2_ = as_singles(penalty.l2, kHuge);
  lower_ = as_singles(penalty.lower, kHuge);
  upper_ = as_singles(penalty.upper, kHuge);
  support_.assign((penalty.support.array() != 0).matrix());
  if (support_.cols() > 0) parameters_.weights.all().array() *= support_.all().array();

  velocity_.reset(units, model.features());
  hidden_velocity_.setZero(units);
  visible_velocity_.setZero(model.features());
  variance_velocity_.setZero(model.features());
  if (!penalty_slope_.all().allFinite()) penalty_slope_.all().setZero();
  // A zero weight keeps its mean gradient from the last penalty.
  for (Index i = 0; i < penalty_slope_.cols(); ++i) {
    const auto weights = parameters_.weights.all().col(i).array();
    auto slopes = penalty_slope_.all().col(i).array();
    slopes =
        (weights == 0)
            .select(slopes.max(-l1_[i]).min(l1_[i]), l1_[i] * weights.sign() + l2_[i] * weights);
  }
}

void Ascent::save(const ElasticNet& penalty, Model& model) const {
  const Model& null = problem_.null_model;
  model.hidden_bias = parameters_.hidden_bias;
  for (Index i = 0; i < model.features(); ++i) {
    // Limits and floors are applied again, since single precision rounds them.
    const auto weights = parameters_.weights.all().col(i).head(model.units()).cast<double>();
    model.weights.col(i) = weights.cwiseMax(penalty.lower[i]).cwiseMin(penalty.upper[i]);
    const bool is_null = settings_.proximal && weights.isZero(0);
    model.visible_bias[i] = is_null ? null.visible_bias[i] : parameters_.visible_bias[i];
    if (is_gaussian_[i] == 0) continue;
    model.variance[i] = is_null
                            ? null.variance[i]
                            : std::max<double>(parameters_.variance[i], problem_.variance_floor[i]);
  }
}

SingleArray Ascent::curvature() const {
  return (is_gaussian_ > 0).select(parameters_.variance, binomial_curvature_);
}

SingleArray Ascent::feature_steps() const {
  if (settings_.proximal) return curvature().inverse();
  return SingleArray::Ones(center_.size());
}

Vector Ascent::unit_steps(const Activity& activity) const {
  if (settings_.proximal)
    return settings_.learning_rate / activity.overlap() * activity.variance().cwiseInverse();
  return Vector::Constant(problem_.hidden->units, settings_.learning_rate);
}

// Saturated units respond little to their biases, which can then move that much further. Persistent
// chains respond later than the data do, so there a long step would run away.
Vector Ascent::bias_steps(const Activity& activity) const {
  if (!settings_.proximal) return unit_steps(activity);
  if (settings_.is_persistent()) return kPersistentBiasStep * unit_steps(activity);
  return settings_.learning_rate * activity.response().cwiseInverse() / activity.overlap();
}

Vector Ascent::bias_leverage(const Activity& activity) const {
  return bias_steps(activity) / (1 - settings_.momentum);
}

Vector Ascent::weight_leverage(const Activity& activity) const {
  const SingleArray squares = null_variance_ + (as_singles(problem_.null_mean) - center_).square();
  const Eigen::VectorXf is_moving =
      (parameters_.weights.all().cwiseAbs().colwise().sum().array() > 0).cast<float>().transpose();
  const double reach = is_moving.dot((squares * feature_steps()).matrix());
  return unit_steps(activity) * reach / (1 - settings_.momentum);
}

// It moves the log variances too.
Ascent::FeatureMove Ascent::move_gaussian(Range features, const Contrast& contrast,
                                          const Move& move) {
  auto variance = part(parameters_.variance, features);
  auto velocity = part(variance_velocity_, features);
  const TileArray old = variance;
  const TileArray ones = TileArray::Ones(features.size);
  FeatureMove result{contrast.sums(problem_.hidden->units), ones, ones, 0 * ones, old, old};
  TileArray gradient = contrast.squares;
  if (settings_.proximal) {
    result.weight_step = old.inverse();
    if (tracks_means_) result.center = contrast.centers;
    // At fixed weights, the variance that the units explain grows with the square of this one.
    gradient /= (2 * part(null_variance_, features) - old).max(old);
  }
  velocity = move.momentum * velocity + gradient;
  // No optimum lies far above the null variance, but a feature that is mostly imputed can wander.
  variance = (old * (move.rate * velocity).max(-1).min(1).exp())
                 .min(kMostVarianceRatio * part(null_variance_, features))
                 .max(part(variance_floor_, features));
  result.new_variance = variance;
  return result;
}

Ascent::FeatureMove Ascent::move_binomial(Range features, const Contrast& contrast,
                                          const Move& move) {
  const TileArray mean = (1 + (-part(parameters_.visible_bias, features)).exp()).inverse();
  const auto prior_weight = static_cast<float>(move.mass / problem_.data.total_weight());
  TileArray step = TileArray::Ones(features.size);
  if (settings_.proximal) step = part(binomial_curvature_, features).inverse();
  const TileArray variance = part(null_variance_, features).max(kLeastVariance);
  return {contrast.sums(problem_.hidden->units) - prior_weight * (mean - 0.5F),
          step,
          step,
          part(center_, features),
          variance,
          variance};
}

void Ascent::step_tile(const Tile& tile, const Contrast& contrast, const Move& move,
                       float* shifts) {
  const Range features = tile.features();
  const FeatureMove own = tile.is_gaussian() ? move_gaussian(features, contrast, move)
                                             : move_binomial(features, contrast, move);
  auto velocity = part(visible_velocity_, features);
  velocity = move.momentum * velocity + own.bias_gradient;
  const TileArray bias_move = move.rate * own.bias_step * velocity;
  const TileArray center_move = bias_move * (tracks_means_ && tile.is_gaussian() ? 1.0F : 0.0F);

  const Index first = features.begin;
  const Index height = parameters_.weights.rows();
  TileArray shift(features.size);
  Eigen::Array<float, kTileWidth, WeightStep::kFeatureColumns> by_feature;
  const auto set = [&](WeightStep::FeatureColumn column, const TileArray& values) {
    by_feature.col(column).head(features.size) = values;
  };
  // The paper's step is explicit in the ridge too, and a stiff one would throw weights past zero.
  const auto stiffest = static_cast<float>((1 - settings_.momentum) / settings_.learning_rate);
  set(WeightStep::kFeatureStep, settings_.proximal
                                    ? own.weight_step
                                    : TileArray(stiffest / part(l2_, features).max(stiffest)));
  set(WeightStep::kFeatureCenter, own.center);
  set(WeightStep::kCenterMove, center_move);
  set(WeightStep::kFeatureGradient, own.bias_gradient);
  set(WeightStep::kOldVariance, own.old_variance);
  set(WeightStep::kNewVariance, own.new_variance);
  set(WeightStep::kL1, part(l1_, features));
  set(WeightStep::kL2, part(l2_, features));
  set(WeightStep::kLower, part(lower_, features));
  set(WeightStep::kUpper, part(upper_, features));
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
  if (!tile.is_gaussian()) shift /= own.old_variance;
  part(parameters_.visible_bias, features) += bias_move - shift;
}

void Ascent::step(VisibleSampler& sampler, const Batch& batch, const Activity& activity,
                  const Matrix& data_means, const Matrix& chain_means, const Vector& bias_gradient,
                  double cooling) {
  const Index units = problem_.hidden->units;
  const Vector center = activity.mean().cwiseMax(kLeastCenter) * (settings_.proximal ? 1 : 0);
  const Vector gradient = times(data_means - chain_means, batch.weights);
  Matrix columns(units, static_cast<Index>(WeightStep::kUnitColumns));
  columns << unit_steps(activity), center, gradient;
  Move move{{},
            static_cast<float>(cooling * settings_.learning_rate),
            static_cast<float>(cooling),
            static_cast<float>(settings_.momentum),
            batch.weights.sum()};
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
    const Matrix sums = lane.all().topRows(units).cast<double>();
    parameters_.hidden_bias -=
        sums.col(0) + sums.col(1).cwiseProduct((0.5 - center.array()).matrix());
  }
}

}  // namespace rbmnet::cd
