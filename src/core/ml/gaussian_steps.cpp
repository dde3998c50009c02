#include <cmath>

#include "core/kernels/lasso.h"
#include "core/ml/feature_steps.h"
#include "core/visible/gaussian.h"

namespace rbmnet {
namespace {

using Array = Eigen::ArrayXf;
using Table = Eigen::MatrixXf;

// Penalties, limits and variances beyond this are as good as infinite, and their products finite.
constexpr double kHuge = 1e15;
// Stops a ridge from shrinking a weight until it is subnormal, which is slow.
constexpr float kLeastL1 = 1e-12F;

Array strip_of(const Vector& values, const Indices& features, float padding) {
  Array strip = Array::Constant(strip_length(length(features)), padding);
  for (Index at = 0; at < length(features); ++at) {
    strip[at] = static_cast<float>(std::clamp(values[features[at]], -kHuge, kHuge));
  }
  return strip;
}

Table strips_of(const Matrix& by_feature, const Indices& features) {
  Table strips = Table::Zero(strip_length(length(features)), by_feature.rows());
  for (Index at = 0; at < length(features); ++at) {
    strips.row(at) = by_feature.col(features[at]).cast<float>();
  }
  return strips;
}

// One column if all of a feature's weights have the same L1 term.
Table l1_strips(const Penalty& penalty, const Indices& features) {
  Table l1 = strip_of(penalty.l1, features, 0).max(kLeastL1);
  if (penalty.support.size() == 0) return l1;
  return (strips_of(penalty.support, features).array() != 0)
      .select(l1.replicate(1, penalty.support.rows()), static_cast<float>(kHuge));
}

template <typename Dense>
LassoArray<float> lasso_array(const Dense& values) {
  return {values.data(), values.cols() == 1 ? 0 : values.rows()};
}

template <typename Dense>
Strips<float> as_strips(const Dense& table) {
  return {table.data(), table.rows(), table.cols()};
}

}  // namespace

// Features are in rows here, padded for the kernels.
struct GaussianSteps::Tile {
  Indices features;
  Table loadings;
  Table data_covariance;
  Table l1;
  Array data_mean, data_variance, variance, floor, l2, lower, upper;
  bool has_limits;

  // `anchored` is the covariance of h with `anchoring` added to its diagonal.
  void step(const Table& covariance, const Table& anchored, const Eigen::VectorXf& anchoring,
            int sweeps);
  void fit_variances(LassoBatch<float> batch);
};

void GaussianSteps::Tile::step(const Table& covariance, const Table& anchored,
                               const Eigen::VectorXf& anchoring, int sweeps) {
  const Array ridge = l2 / variance;
  const Array least = lower * variance;
  const Array most = upper * variance;
  const LassoBatch<float> plain{loadings.rows(),        loadings.cols(),  covariance.data(),
                                data_covariance.data(), lasso_array(l1),  lasso_array(ridge),
                                lasso_array(least),     lasso_array(most)};
  LassoBatch<float> batch = plain;
  Table linear;
  if (!anchoring.isZero(0)) {
    linear = data_covariance + loadings * anchoring.asDiagonal();
    batch.gram = anchored.data();
    batch.linear = linear.data();
  }
  descend_coordinates(batch, sweeps, loadings.data());
  fit_variances(plain);
}

// The best variance for fixed loadings. Limits bind the weights, so with them it is the best
// variance for fixed weights, which converges more slowly.
void GaussianSteps::Tile::fit_variances(LassoBatch<float> batch) {
  Array loss(variance.size());
  Array squares(variance.size());
  if (!has_limits) {
    lasso_losses(batch, loadings.data(), loss.data(), squares.data());
    loss += data_variance;
    variance = ((loss + (loss.square() + 8 * l2 * squares + 1e-30F).sqrt()) / 2).max(floor);
    return;
  }
  const Table zeros = Table::Zero(loadings.rows(), loadings.cols());
  batch.linear = zeros.data();
  batch.l1 = lasso_array(zeros);
  lasso_losses(batch, loadings.data(), loss.data(), squares.data());
  const Array old = variance;
  const Array total = data_variance.max(0);
  variance = (2 * total / (1 + (1 + 4 * (loss / old.square()).max(0) * total).sqrt())).max(floor);
  loadings.array().colwise() *= variance / old;
}

GaussianSteps::GaussianSteps(const Objective& objective, const Penalty& penalty, const Model& model,
                             int sweeps)
    : objective_(objective),
      penalty_(penalty),
      sweeps_(sweeps),
      tiles_((length(objective.visible().all.gaussian) + kLongestStrip - 1) / kLongestStrip) {
  const Indices& all = objective.visible().all.gaussian;
  objective.workers().for_ranges(length(all), kLongestStrip, [&](Range part) {
    Tile& tile = tiles_[part.begin / kLongestStrip];
    tile.features = slice(all, part.begin, part.size);
    tile.variance = strip_of(model.variance, tile.features, 1);
    tile.loadings = strips_of(model.weights, tile.features).array().colwise() * tile.variance;
    tile.data_covariance.setZero(tile.loadings.rows(), model.units());
    tile.l1 = l1_strips(penalty, tile.features);
    tile.l2 = strip_of(penalty.l2, tile.features, 0);
    tile.floor = strip_of(objective.problem().variance_floor, tile.features, 1);
    tile.lower = strip_of(penalty.lower, tile.features, 0);
    tile.upper = strip_of(penalty.upper, tile.features, 0);
    const auto is_finite_limit = [](const Array& limit) {
      return (limit != 0 && limit.abs() < static_cast<float>(kHuge)).any();
    };
    tile.has_limits = is_finite_limit(tile.lower) || is_finite_limit(tile.upper);
  });
}

GaussianSteps::~GaussianSteps() = default;

void GaussianSteps::set_data(const Statistics& seen) {
  objective_.workers().run(length(tiles_), [&](Index number) {
    Tile& tile = tiles_[number];
    tile.data_mean = strip_of(seen.v, tile.features, 0);
    tile.data_variance = strip_of(seen.vv, tile.features, 1) - tile.data_mean.square();
    for (Index unit = 0; unit < seen.h.size(); ++unit) {
      for (Index at = 0; at < length(tile.features); ++at) {
        const Index i = tile.features[at];
        tile.data_covariance(at, unit) =
            static_cast<float>(seen.vh(unit, i) - seen.v[i] * seen.h[unit]);
      }
    }
  });
}

StepReport GaussianSteps::step(const AssumedMoments& assumed, bool is_detailed) {
  const Index units = assumed.mean.size();
  const Table covariance = assumed.covariance.cast<float>();
  const Eigen::VectorXf anchoring = static_cast<float>(assumed.anchoring) * covariance.diagonal();
  const Table anchored = covariance + Table(anchoring.asDiagonal());
  const auto step_tile = [&](Tile& tile, StepReport& report) {
    Table scratch = is_detailed ? tile.loadings : Table();
    tile.step(covariance, anchored, anchoring, sweeps_);
    const Array precision = tile.variance.inverse();
    Table weights = tile.loadings.array().colwise() * precision;
    add_inner_products(as_strips(weights), as_strips(tile.loadings), report.energy.coupling.data());
    add_inner_products(as_strips(weights), as_strips(tile.data_mean), report.energy.field.data());
    if (!is_detailed) return;
    Array squares(precision.size());
    for (Index unit = 0; unit < units; ++unit) {
      squares = (tile.loadings.col(unit) - scratch.col(unit)).array().square() * precision *
                covariance(unit, unit);
      report.largest_change =
          std::max<double>(report.largest_change, std::sqrt(squares.maxCoeff()));
      report.squared_change += squares.sum();
    }
    // One where a loading is not zero, without a branch.
    scratch = (tile.loadings.array().abs() * static_cast<float>(kHuge)).min(1);
    weights.array() *= tile.loadings.array();
    add_inner_products(as_strips(weights), as_strips(scratch), report.stiffness.data());
  };
  StepReport report = objective_.workers().sum_ranges(
      length(tiles_), 1, StepReport(units),
      [&](Range part, StepReport& partial) { step_tile(tiles_[part.begin], partial); });
  Matrix& coupling = report.energy.coupling;
  coupling = (coupling + coupling.transpose()).eval() / 2;
  report.energy.field -= times(coupling, assumed.mean);
  fold_diagonal(report.energy);
  return report;
}

void GaussianSteps::save(const Vector& mean, Model& model) const {
  const Vector& floor = objective_.problem().variance_floor;
  objective_.workers().run(length(tiles_), [&](Index number) {
    const Tile& tile = tiles_[number];
    for (Index at = 0; at < length(tile.features); ++at) {
      const Index i = tile.features[at];
      const double precision = 1 / static_cast<double>(tile.variance[at]);
      double bias = tile.data_mean[at];
      for (Index unit = 0; unit < mean.size(); ++unit) {
        const double loading = tile.loadings(at, unit);
        model.weights(unit, i) = precision * loading;
        bias -= loading * mean[unit];
      }
      model.visible_bias[i] = bias;
      model.variance[i] = std::max<double>(tile.variance[at], floor[i]);
      if (!tile.has_limits) continue;
      // Rounding must not move a weight off its limit.
      auto weights = model.weights.col(i).array();
      weights = (weights > penalty_.upper[i] * (1 - 1e-6)).select(penalty_.upper[i], weights);
      weights = (weights < penalty_.lower[i] * (1 - 1e-6)).select(penalty_.lower[i], weights);
    }
  });
}

}  // namespace rbmnet
