#include "core/model/prepare.h"

#include <cmath>

#include "core/kernels/elementwise.h"
#include "core/model/summary.h"

namespace rbmnet {
namespace {

constexpr Index kNullModelGrain = 256;

// Copies of a two-valued feature would drive their residual sd to zero.
constexpr double kOwnSdFloor = 0.2;
// A feature that is nearly all ties has a tiny sd, and one new value would swamp any score.
constexpr double kMedianSdFloor = 0.25;

double median_sd(const std::vector<Summary>& summaries, Range features) {
  std::vector<double> sds;
  for (Index feature = features.begin; feature < features.end(); ++feature) {
    if (summaries[feature].sd > 0) sds.push_back(summaries[feature].sd);
  }
  if (sds.empty()) return 0;
  std::sort(sds.begin(), sds.end());
  return (sds[(sds.size() - 1) / 2] + sds[sds.size() / 2]) / 2;
}

void fit_gaussian_null(Problem& problem, Index feature, double offset_gain, bool varies) {
  ObservedSums& observed = problem.observed;
  const double mass = observed.mass[feature];
  observed.vv[feature] = varies ? mass : 0;
  if (!varies) return;
  if (offset_gain != 0) {
    const Data& data = problem.data;
    Eigen::ArrayXd residual = data.column(feature) - offset_gain * data.offset();
    for (const int row : data.missing_rows(feature)) residual[row] = 0;
    observed.v[feature] = (residual * data.share().array()).sum();
    observed.vv[feature] = (residual.square() * data.share().array()).sum();
  }
  const double bias = observed.v[feature] / mass;
  const double variance =
      std::max(observed.vv[feature] / mass - bias * bias, problem.variance_floor[feature]);
  problem.null_model.visible_bias[feature] = problem.null_mean[feature] = bias;
  problem.null_model.variance[feature] = problem.null_variance[feature] = variance;
}

// Newton's method on the bias, where the offset or the strata leave no closed form.
double shifted_null_bias(const Problem& problem, Index feature, double bias) {
  constexpr int kMostSteps = 100;
  constexpr double kTolerance = 1e-10;
  const Data& data = problem.data;
  const Family& family = problem.visible.family(feature);
  const double prior = 1 / data.total_weight();
  for (int iteration = 0; iteration < kMostSteps; ++iteration) {
    double slope = -problem.observed.v[feature] - prior * family.prior_value();
    double curvature = 0;
    // The null model's own bias is still zero, so a machine's is the shift.
    const auto add = [&](double shift, double weight) {
      const double mean = family.mean(bias + shift);
      slope += weight * mean;
      curvature += weight * family.variance(mean);
    };
    add(0, prior);
    for (Index node = 0; node < problem.offsets.nodes.size(); ++node) {
      add(problem.at_node(problem.null_model, node).bias(feature), problem.offsets.weights[node]);
    }
    for (const int row : data.missing_rows(feature))
      add(problem.at_sample(problem.null_model, row).bias(feature), -data.share()[row]);
    const double step = std::clamp(slope / std::max(curvature, kTiny), -1.0, 1.0);
    bias -= step;
    if (std::abs(step) < kTolerance) break;
  }
  return bias;
}

void fit_non_gaussian_null(Problem& problem, Index feature, double mean) {
  // Under huge sample weights, the prior alone would round away.
  constexpr double kMargin = 1e-15;
  const Family& family = problem.visible.family(feature);
  const double prior = 1 / problem.data.total_weight();
  const double mass = problem.observed.mass[feature];
  problem.observed.v[feature] = mass * mean;
  const double rate = std::clamp((mass * mean + prior * family.prior_value()) / (mass + prior),
                                 family.lowest_value() + kMargin, family.highest_value() - kMargin);
  problem.null_mean[feature] = rate;
  problem.null_variance[feature] = family.variance(rate);
  const bool is_shifted =
      problem.visible.offset_gain[feature] != 0 || problem.data.covariates().has_strata();
  problem.null_model.visible_bias[feature] =
      is_shifted ? shifted_null_bias(problem, feature, family.link(rate)) : family.link(rate);
}

}  // namespace

Prepared prepare(Data data, const std::vector<const Family*>& families, const Hidden& hidden,
                 const Sparsity& sparsity, Workers& workers) {
  const Index features = data.features();
  const std::vector<Summary> summaries = summarize_features(data, workers);

  const Vector zeros = Vector::Zero(features);
  const Vector ones = Vector::Ones(features);
  Vector mean = zeros, sd = zeros, mass = zeros, center = zeros, scale = ones, floor = ones;
  for (Index number = 0; number < length(families); ++number) {
    const Block& block = data.blocks()[number];
    const double tied_floor = kMedianSdFloor * median_sd(summaries, block.features);
    for (Index at = block.features.begin; at < block.features.end(); ++at) {
      const Summary& summary = summaries[at];
      mass[at] = summary.mass;
      mean[at] = summary.mean;
      sd[at] = summary.sd;
      if (!families[number]->is_gaussian()) continue;
      center[at] = summary.mean;
      if (summary.sd == 0) continue;
      scale[at] = summary.sd;
      const double by_ties = summary.is_tied ? tied_floor / summary.sd : 0;
      floor[at] = std::pow(std::max(kOwnSdFloor, by_ties), 2);
    }
  }
  data.standardize(center, scale);
  const double offset_mean = data.center_offset();
  const OffsetNodes offsets = offset_nodes(data);
  const double hidden_bias = sparsity ? logit(sparsity->target()) : 0;
  Model null_model{{Matrix::Zero(hidden->units, features), zeros, ones},
                   Vector::Zero(hidden->units),
                   Vector::Ones(hidden->linear)};
  null_model.hidden_bias.head(hidden->binary_units()).setConstant(hidden_bias);
  const VisibleLayer visible(data.blocks(), families, scale, data.covariates());
  Problem problem{std::move(data),      visible, hidden, sparsity, null_model, floor, zeros, ones,
                  {mass, zeros, zeros}, offsets};

  workers.for_ranges(features, kNullModelGrain, [&](Range part) {
    for (Index at = part.begin; at < part.end(); ++at) {
      if (visible.family(at).is_gaussian()) {
        fit_gaussian_null(problem, at, visible.offset_gain[at], sd[at] > 0);
      } else {
        fit_non_gaussian_null(problem, at, mean[at]);
      }
    }
  });
  problem.find_missing_patterns();
  return {std::move(problem), mean, sd, offset_mean};
}

bool Prepared::is_left_out(Index feature) const {
  return sd[feature] == 0 && problem.visible.family(feature).is_gaussian();
}

Model Prepared::to_data_scale(Model model) const {
  const Data& data = problem.data;
  model.weights = scale_columns(std::move(model.weights), data.scale().cwiseInverse());
  model.hidden_bias -= times(model.weights, data.center());
  for (Index feature = 0; feature < model.features(); ++feature) {
    model.visible_bias[feature] =
        data.center()[feature] + data.scale()[feature] * model.visible_bias[feature];
    model.variance[feature] *= square(data.scale()[feature]);
    if (is_left_out(feature)) {
      model.visible_bias[feature] = mean[feature];
      model.variance[feature] = 0;
    } else if (data.block_of(feature).has_offset) {
      model.visible_bias[feature] -= offset_mean;
    }
  }
  return model;
}

Model Prepared::to_problem_scale(Model model) const {
  const Data& data = problem.data;
  for (Index feature = 0; feature < model.features(); ++feature) {
    if (data.block_of(feature).has_offset) model.visible_bias[feature] += offset_mean;
  }
  model.hidden_bias += times(model.weights, data.center());
  model.weights = scale_columns(std::move(model.weights), data.scale());
  for (Index feature = 0; feature < model.features(); ++feature) {
    const double scale = data.scale()[feature];
    model.visible_bias[feature] = (model.visible_bias[feature] - data.center()[feature]) / scale;
    model.variance[feature] =
        std::max(model.variance[feature] / square(scale), problem.variance_floor[feature]);
    if (is_left_out(feature)) model.reset_feature(feature, problem.null_model);
  }
  return model;
}

}  // namespace rbmnet
