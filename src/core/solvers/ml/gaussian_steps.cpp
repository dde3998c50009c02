#include <cmath>

#include "core/solvers/ml/feature_steps.h"
#include "core/solvers/ml/packing.h"

namespace rbmnet {
namespace {

using Floats = PackedVector<float>;
using Singles = Table<float>;

// Stops a ridge from shrinking a weight until it is subnormal, which is slow.
constexpr float kLeastL1 = 1e-12F;
constexpr float kTinyFloat = 1e-30F;
constexpr double kFloatRounding = 1e-6;
// Of coordinate descent in a step. The covariance moves too, so more would be wasted.
constexpr int kGaussianSweeps = 2;

template <typename Dense>
Packed<float> as_packed(const Dense& table) {
  return {table.data(), table.rows(), table.cols()};
}

}  // namespace

// Features are in rows here, padded for the kernels.
struct GaussianSteps::Tile {
  Indices features;
  Singles loadings;
  Singles weights;  // after a step, until they are kept
  Singles l1;
  Floats data_mean, data_variance, variance, kept_variance, floor, l2, lower, upper;
  bool has_limits;

  // `anchored` is the covariance of h with `anchoring`, if any, added to its diagonal.
  void step(const Singles& data_covariance, const Singles& covariance, const Singles& anchored,
            const Eigen::VectorXf& anchoring, const float* const (&ahead)[2]);
  void fit_variances(LassoBatch<float> batch);
};

void GaussianSteps::Tile::step(const Singles& data_covariance, const Singles& covariance,
                               const Singles& anchored, const Eigen::VectorXf& anchoring,
                               const float* const (&ahead)[2]) {
  const Floats ridge = l2 / variance;
  // Zero and infinity need no scaling.
  const Floats least = has_limits ? Floats(lower * variance) : Floats();
  const Floats most = has_limits ? Floats(upper * variance) : Floats();
  const LassoBatch<float> plain{loadings.rows(),
                                loadings.cols(),
                                covariance.data(),
                                data_covariance.data(),
                                lasso_array(l1),
                                lasso_array(ridge),
                                lasso_array(has_limits ? least : lower),
                                lasso_array(has_limits ? most : upper),
                                {ahead[0], ahead[1]}};
  LassoBatch<float> batch = plain;
  Singles linear;
  if (anchoring.size() > 0) {
    linear.resizeLike(loadings);
    for (Index unit = 0; unit < loadings.cols(); ++unit)
      linear.col(unit) = data_covariance.col(unit) + anchoring[unit] * loadings.col(unit);
    batch.gram = anchored.data();
    batch.linear = linear.data();
  }
  descend_coordinates(batch, kGaussianSweeps, loadings.data());
  fit_variances(plain);
}

// The best variance for fixed loadings. Limits bind the weights, so with them it is the best
// variance for fixed weights, which converges more slowly.
void GaussianSteps::Tile::fit_variances(LassoBatch<float> batch) {
  Floats loss(variance.size());
  Floats squares(variance.size());
  if (!has_limits) {
    lasso_losses(batch, loadings.data(), loss.data(), squares.data());
    loss += data_variance;
    variance = ((loss + (loss.square() + 8 * l2 * squares + kTinyFloat).sqrt()) / 2).max(floor);
    return;
  }
  const Singles zeros = Singles::Zero(loadings.rows(), loadings.cols());
  batch.linear = zeros.data();
  batch.l1 = lasso_array(zeros);
  lasso_losses(batch, loadings.data(), loss.data(), squares.data());
  for (Index at = 0; at < variance.size(); ++at) {
    const float old = variance[at];
    const float total = std::max(data_variance[at], 0.0F);
    const float explained = std::max(loss[at] / (old * old), 0.0F);
    variance[at] = std::max(2 * total / (1 + std::sqrt(1 + 4 * explained * total)), floor[at]);
    for (Index unit = 0; unit < loadings.cols(); ++unit) loadings(at, unit) *= variance[at] / old;
  }
}

GaussianSteps::GaussianSteps(const Objective& objective, const ElasticNet& penalty,
                             const Model& model)
    : objective_(objective), penalty_(penalty) {
  const Problem& problem = objective.problem();
  reads_data_ = problem.visible.all.non_gaussian.empty() && !problem.data.has_missing() &&
                problem.observed.v.isZero(kFloatRounding);
  std::vector<Range> runs;
  for (const auto& [features, has_offset] : problem.data.blocks()) {
    if (features.size == 0 || !problem.visible.family(features.begin).is_gaussian()) continue;
    reads_data_ = reads_data_ && problem.data.has_singles(features.begin);
    for (Index first = features.begin; first < features.end(); first += kPanelWidth)
      runs.push_back({first, std::min(kPanelWidth, features.end() - first)});
  }
  tiles_.resize(runs.size());
  data_covariances_.resize(runs.size());
  kept_weights_.resize(runs.size());
  objective.workers().run(length(runs), [&](Index number) {
    Tile& tile = tiles_[number];
    tile.features.resize(runs[number].size);
    std::iota(tile.features.begin(), tile.features.end(), runs[number].begin);
    tile.variance = pack<float>(model.variance, tile.features, 1);
    kept_weights_[number] = pack_rows<float>(model.weights, tile.features, 0);
    tile.loadings = tabulate<Singles>(
        tile.variance.size(), model.units(),
        [&](Index at, Index unit) { return kept_weights_[number](at, unit) * tile.variance[at]; });
    data_covariances_[number].setZero(tile.loadings.rows(), model.units());
    tile.data_mean = pack<float>(problem.observed.v, tile.features, 0);
    tile.data_variance =
        pack<float>(problem.observed.vv, tile.features, 1) - tile.data_mean.square();
    tile.l1 = packed_l1(penalty, tile.features, kLeastL1);
    tile.l2 = pack<float>(penalty.l2, tile.features, 0);
    tile.floor = pack<float>(problem.variance_floor, tile.features, 1);
    tile.lower = pack<float>(penalty.lower, tile.features, 0);
    tile.upper = pack<float>(penalty.upper, tile.features, 0);
    const auto is_finite = [](double limit) {
      return limit != 0 && std::abs(limit) < kBeyondReach;
    };
    tile.has_limits = std::any_of(tile.features.begin(), tile.features.end(), [&](Index i) {
      return is_finite(penalty.lower[i]) || is_finite(penalty.upper[i]);
    });
  });
}

GaussianSteps::~GaussianSteps() = default;

Matrix GaussianSteps::inputs(const Indices& rows) const {
  return objective_.problem().data.project(kept_weights_, rows, objective_.workers());
}

void GaussianSteps::add_data(const Matrix& change) {
  objective_.problem().data.add_correlation(change, objective_.workers(), data_covariances_);
}

void GaussianSteps::set_data(const Statistics& seen) {
  objective_.workers().run(length(tiles_), [&](Index number) {
    Tile& tile = tiles_[number];
    // Only missing cells can change these.
    if (objective_.problem().data.has_missing()) {
      tile.data_mean = pack<float>(seen.v, tile.features, 0);
      tile.data_variance = pack<float>(seen.vv, tile.features, 1) - tile.data_mean.square();
    }
    const Index units = seen.h.size();
    const Index height = tile.loadings.rows();
    for (Index at = 0; at < length(tile.features); ++at) {
      const double* products = &seen.vh(0, tile.features[at]);
      const double mean = seen.v[tile.features[at]];
      float* covariances = &data_covariances_[number](at, 0);
      for (Index unit = 0; unit < units; ++unit) {
        covariances[unit * height] = static_cast<float>(products[unit] - mean * seen.h[unit]);
      }
    }
  });
}

StepReport GaussianSteps::step(const AssumedMoments& assumed, bool is_detailed) {
  const Index units = assumed.mean.size();
  const Singles covariance = assumed.covariance.cast<float>();
  const auto anchoring = tabulate<Eigen::VectorXf>(
      assumed.anchoring != 0 ? units : 0,
      [&](Index unit) { return assumed.anchoring * covariance(unit, unit); });
  const Eigen::VectorXf variances = covariance.diagonal();
  Singles anchored = covariance;
  for (Index unit = 0; unit < anchoring.size(); ++unit) anchored(unit, unit) += anchoring[unit];
  const auto step_tile = [&](Index number, StepReport& report) {
    Tile& tile = tiles_[number];
    Singles scratch = is_detailed ? tile.loadings : Singles();
    const Floats old_variance = is_detailed ? tile.variance : Floats();
    // The last tile may be shorter.
    const Index next =
        number + 1 < length(tiles_) && tiles_[number + 1].loadings.size() >= tile.loadings.size()
            ? number + 1
            : number;
    tile.step(data_covariances_[number], covariance, anchored, anchoring,
              {data_covariances_[next].data(), tiles_[next].loadings.data()});
    const Floats precision = tile.variance.inverse();
    const LassoChange change{precision.size(), units,
                             scratch.data(),   tile.loadings.data(),
                             precision.data(), variances.data()};
    Singles& weights = tile.weights;
    weights.resize(precision.size(), units);
    scale_loadings(change, weights.data());
    add_inner_products(as_packed(weights), as_packed(tile.loadings), report.energy.coupling.data());
    // Data that it reads itself are centred.
    if (!reads_data_)
      add_inner_products(as_packed(weights), as_packed(tile.data_mean), report.energy.field.data());
    if (!is_detailed) return;
    Singles squares(precision.size(), units);
    const ChangeSums sums = measure_change(change, squares.data(), scratch.data());
    report.largest_change = std::max(report.largest_change, std::sqrt(sums.largest));
    report.nonzero += sums.nonzero;
    // The curvature in a log variance is a half.
    report.squared_change += sums.total + (old_variance * precision - 1).square().sum() / 2;
    add_inner_products(as_packed(squares), as_packed(scratch), report.stiffness.data());
  };
  StepReport report = objective_.workers().sum_ranges(
      length(tiles_), 1, StepReport(units),
      [&](Range part, StepReport& partial) { step_tile(part.begin, partial); });
  Matrix& coupling = report.energy.coupling;
  coupling = symmetric_part(coupling);
  report.energy.field -= times(coupling, assumed.mean);
  report.energy.fold_diagonal();
  return report;
}

// There is a step between any two calls.
void GaussianSteps::keep(const Vector& mean) {
  unsaved_mean_ = mean;
  for (Index number = 0; number < length(tiles_); ++number) {
    tiles_[number].kept_variance = tiles_[number].variance;
    kept_weights_[number].swap(tiles_[number].weights);
  }
}

void GaussianSteps::save(Model& model) {
  if (!unsaved_mean_) return;
  const Vector mean = *std::exchange(unsaved_mean_, std::nullopt);
  const Vector& floor = objective_.problem().variance_floor;
  objective_.workers().run(length(tiles_), [&](Index number) {
    const Tile& tile = tiles_[number];
    const Index units = mean.size();
    const Index height = tile.loadings.rows();
    for (Index at = 0; at < length(tile.features); ++at) {
      const Index i = tile.features[at];
      const float* kept = &kept_weights_[number](at, 0);
      double* __restrict own = &model.weights(0, i);
      double input = 0;
      for (Index unit = 0; unit < units; ++unit) {
        own[unit] = kept[unit * height];
        input += own[unit] * mean[unit];
      }
      model.visible_bias[i] = tile.data_mean[at] - tile.kept_variance[at] * input;
      model.variance[i] = std::max<double>(tile.kept_variance[at], floor[i]);
      if (!tile.has_limits) continue;
      // Rounding must not move a weight off its limit.
      for (Index unit = 0; unit < units; ++unit) {
        if (own[unit] > penalty_.upper[i] * (1 - kFloatRounding)) own[unit] = penalty_.upper[i];
        if (own[unit] < penalty_.lower[i] * (1 - kFloatRounding)) own[unit] = penalty_.lower[i];
      }
    }
  });
}

}  // namespace rbmnet
