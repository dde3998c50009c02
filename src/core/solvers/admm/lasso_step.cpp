#include "core/solvers/admm/lasso_step.h"

#include <cmath>

#include "core/solvers/packing.h"

namespace rbmnet::admm {
namespace {

using Floats = PackedVector<float>;
using Singles = Table<float>;

// Stops a ridge from shrinking a weight until it is subnormal, which is slow.
constexpr float kLeastL1 = 1e-12F;
constexpr float kTinyFloat = 1e-30F;
constexpr double kFloatRounding = 1e-6;
// Sweeps of coordinate descent in a step. S changes after each step, so more would be wasted.
constexpr int kSweeps = 2;

template <typename Dense>
Packed<float> as_packed(const Dense& table) {
  return {table.data(), table.rows(), table.cols()};
}

}  // namespace

// Features are in rows here, padded for the kernels.
struct Lassos::Tile {
  Indices features;
  Singles loadings;
  Singles weights;  // after a step, until they are accepted
  Singles l1;
  Floats data_mean, data_variance, variance, accepted_variance, floor, l2, lower, upper;
  bool has_limits;

  // `gram` is S with the proximal weights, if any, added to its diagonal. `ahead` are the tables
  // that the next tile will need in the cache.
  void step(const Singles& data_covariance, const Singles& covariance, const Singles& gram,
            const Eigen::VectorXf& proximal, const float* const (&ahead)[2]);
  void fit_variances(LassoBatch<float> batch);
};

void Lassos::Tile::step(const Singles& data_covariance, const Singles& covariance,
                        const Singles& gram, const Eigen::VectorXf& proximal,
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
  if (proximal.size() > 0) {
    linear.resizeLike(loadings);
    for (Index unit = 0; unit < loadings.cols(); ++unit)
      linear.col(unit) = data_covariance.col(unit) + proximal[unit] * loadings.col(unit);
    batch.gram = gram.data();
    batch.linear = linear.data();
  }
  descend_coordinates(batch, kSweeps, loadings.data());
  fit_variances(plain);
}

// The best variance for fixed loadings. Limits bind the weights, so with them it is the best
// variance for fixed weights, which converges more slowly.
void Lassos::Tile::fit_variances(LassoBatch<float> batch) {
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

Lassos::Lassos(const Objective& objective, const ElasticNet& penalty, const Model& model)
    : objective_(objective), penalty_(penalty) {
  const Problem& problem = objective.problem();
  reads_data_ = !problem.data.has_missing() && problem.observed.v.isZero(kFloatRounding);
  std::vector<Range> runs;
  for (const auto& [features, has_offset] : problem.data.blocks()) {
    if (features.size == 0) continue;
    reads_data_ = reads_data_ && problem.data.has_singles(features.begin);
    for (Index first = features.begin; first < features.end(); first += kPanelWidth)
      runs.push_back({first, std::min(kPanelWidth, features.end() - first)});
  }
  tiles_.resize(runs.size());
  data_covariances_.resize(runs.size());
  accepted_weights_.resize(runs.size());
  objective.workers().run(length(runs), [&](Index number) {
    Tile& tile = tiles_[number];
    tile.features.resize(runs[number].size);
    std::iota(tile.features.begin(), tile.features.end(), runs[number].begin);
    tile.variance = pack<float>(model.variance, tile.features, 1);
    accepted_weights_[number] = pack_rows<float>(model.weights, tile.features, 0);
    tile.loadings =
        tabulate<Singles>(tile.variance.size(), model.units(), [&](Index at, Index unit) {
          return accepted_weights_[number](at, unit) * tile.variance[at];
        });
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

Lassos::~Lassos() = default;

Matrix Lassos::inputs() const {
  return objective_.problem().data.project(accepted_weights_, objective_.workers());
}

void Lassos::add_data(const Matrix& change) {
  objective_.problem().data.add_correlation(change, objective_.workers(), data_covariances_);
}

void Lassos::set_data(const Statistics& observed) {
  objective_.workers().run(length(tiles_), [&](Index number) {
    Tile& tile = tiles_[number];
    // Only missing cells can change these.
    if (objective_.problem().data.has_missing()) {
      tile.data_mean = pack<float>(observed.v, tile.features, 0);
      tile.data_variance = pack<float>(observed.vv, tile.features, 1) - tile.data_mean.square();
    }
    const Index units = observed.h.size();
    const Index height = tile.loadings.rows();
    for (Index at = 0; at < length(tile.features); ++at) {
      const double* products = &observed.vh(0, tile.features[at]);
      const double mean = observed.v[tile.features[at]];
      float* covariances = &data_covariances_[number](at, 0);
      for (Index unit = 0; unit < units; ++unit) {
        covariances[unit * height] = static_cast<float>(products[unit] - mean * observed.h[unit]);
      }
    }
  });
}

LassoReport Lassos::step(const Matrix& dual, const Vector& mean, double weight, bool is_detailed) {
  const Index units = mean.size();
  const Singles covariance = dual.cast<float>();
  const auto proximal = tabulate<Eigen::VectorXf>(
      weight != 0 ? units : 0, [&](Index unit) { return weight * covariance(unit, unit); });
  const Eigen::VectorXf variances = covariance.diagonal();
  Singles gram = covariance;
  for (Index unit = 0; unit < proximal.size(); ++unit) gram(unit, unit) += proximal[unit];
  const auto step_tile = [&](Index number, LassoReport& report) {
    Tile& tile = tiles_[number];
    Singles scratch = is_detailed ? tile.loadings : Singles();
    const Floats old_variance = is_detailed ? tile.variance : Floats();
    // The last tile may be shorter.
    const Index next =
        number + 1 < length(tiles_) && tiles_[number + 1].loadings.size() >= tile.loadings.size()
            ? number + 1
            : number;
    tile.step(data_covariances_[number], covariance, gram, proximal,
              {data_covariances_[next].data(), tiles_[next].loadings.data()});
    const Floats precision = tile.variance.inverse();
    const LassoChange change{precision.size(), units,
                             scratch.data(),   tile.loadings.data(),
                             precision.data(), variances.data()};
    Singles& weights = tile.weights;
    weights.resize(precision.size(), units);
    scale_loadings(change, weights.data());
    add_inner_products(as_packed(weights), as_packed(tile.loadings),
                       report.induced.coupling.data());
    // The field is zero for centred data, which are all that it reads itself.
    if (!reads_data_)
      add_inner_products(as_packed(weights), as_packed(tile.data_mean),
                         report.induced.field.data());
    if (!is_detailed) return;
    Singles squares(precision.size(), units);
    const ChangeSums sums = measure_change(change, squares.data(), scratch.data());
    report.largest_change = std::max(report.largest_change, std::sqrt(sums.largest));
    report.nonzero += sums.nonzero;
    // The curvature in a log variance is a half.
    report.squared_change += sums.total + (old_variance * precision - 1).square().sum() / 2;
    add_inner_products(as_packed(squares), as_packed(scratch), report.overlaps.data());
  };
  LassoReport report = objective_.workers().sum_ranges(
      length(tiles_), 1, LassoReport(units),
      [&](Range part, LassoReport& partial) { step_tile(part.begin, partial); });
  Matrix& coupling = report.induced.coupling;
  coupling = symmetric_part(coupling);
  report.induced.field -= times(coupling, mean);
  report.induced.fold_diagonal();
  return report;
}

// It swaps the tables, so there must be a step between any two calls.
void Lassos::accept(const Vector& mean) {
  unwritten_mean_ = mean;
  for (Index number = 0; number < length(tiles_); ++number) {
    tiles_[number].accepted_variance = tiles_[number].variance;
    accepted_weights_[number].swap(tiles_[number].weights);
  }
}

void Lassos::write(Model& model) {
  if (!unwritten_mean_) return;
  const Vector mean = *std::exchange(unwritten_mean_, std::nullopt);
  const Vector& floor = objective_.problem().variance_floor;
  objective_.workers().run(length(tiles_), [&](Index number) {
    const Tile& tile = tiles_[number];
    const Index units = mean.size();
    const Index height = tile.loadings.rows();
    for (Index at = 0; at < length(tile.features); ++at) {
      const Index i = tile.features[at];
      const float* accepted = &accepted_weights_[number](at, 0);
      double* __restrict own = &model.weights(0, i);
      double input = 0;
      for (Index unit = 0; unit < units; ++unit) {
        own[unit] = accepted[unit * height];
        input += own[unit] * mean[unit];
      }
      model.visible_bias[i] = tile.data_mean[at] - tile.accepted_variance[at] * input;
      model.variance[i] = std::max<double>(tile.accepted_variance[at], floor[i]);
      if (!tile.has_limits) continue;
      // Rounding must not move a weight off its limit.
      for (Index unit = 0; unit < units; ++unit) {
        if (own[unit] > penalty_.upper[i] * (1 - kFloatRounding)) own[unit] = penalty_.upper[i];
        if (own[unit] < penalty_.lower[i] * (1 - kFloatRounding)) own[unit] = penalty_.lower[i];
      }
    }
  });
}

}  // namespace rbmnet::admm
