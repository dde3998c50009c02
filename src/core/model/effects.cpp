#include "core/model/effects.h"

#include "core/kernels/elementwise.h"
#include "core/model/nodes.h"

namespace rbmnet {
namespace {

// An effect's prior is worth this many observations, half of them ones. It then has unit variance
// near its centre, but leaves at most two of a level's ones unexplained, however large the effect.
constexpr double kEffectPrior = 4;
constexpr Index kRegressionGrain = 64;

// The weight of some samples that have one stratum and offset. That of a missing cell is negative.
struct Exposure {
  Index stratum;
  double offset;
  double weight;
};

struct Regression {
  std::vector<Exposure> exposures;
  Vector totals;  // the weighted sum of the values, in each stratum
};

// Newton's method, from the prior's centre. No step moves a natural parameter by more than one,
// within which the curvature changes too little for the step to overshoot.
Vector regress(const Regression& task, const Matrix& design, const Family& family,
               const Vector& center) {
  constexpr int kMostSteps = 200;
  constexpr double kLastStep = 1e-6;  // which leaves an error of about its square
  double mass = 1;
  for (const Exposure& exposure : task.exposures) mass += exposure.weight;
  Vector effects = center;
  const double rate = (task.totals.sum() + family.prior_value()) / mass;
  effects[0] = std::clamp(family.link(rate), -30.0, 30.0);
  const Matrix transposed = design.transpose();
  for (int iteration = 0; iteration < kMostSteps; ++iteration) {
    const Vector thetas = times(transposed, effects);
    Vector residuals = task.totals;
    Vector variances = Vector::Zero(thetas.size());
    for (const auto& [stratum, offset, weight] : task.exposures) {
      const double mean = family.mean(thetas[stratum] + offset);
      residuals[stratum] -= weight * mean;
      variances[stratum] += weight * family.variance(mean);
    }
    Vector slope = times(design, residuals);
    Matrix curvature = times(scale_columns(design, variances.cwiseMax(0.0)), transposed);
    slope[0] += family.prior_value() - family.mean(effects[0]);
    curvature(0, 0) += family.variance(family.mean(effects[0]));
    for (Index term = 1; term < effects.size(); ++term) {
      const double chance = sigmoid(effects[term] - center[term]);
      slope[term] += kEffectPrior * (0.5 - chance);
      curvature(term, term) += kEffectPrior * chance * (1 - chance);
    }
    const Vector step = solve_symmetric(curvature, slope);
    const double size =
        std::max(step.cwiseAbs().maxCoeff(), times(transposed, step).cwiseAbs().maxCoeff());
    effects += step / std::max(size, 1.0);
    if (size < kLastStep) break;
  }
  return effects;
}

}  // namespace

Matrix bias_effects(Data data, const Family& family, Workers& workers) {
  data.center_offset();
  const Matrix design = data.covariates().stratum_design();
  const Vector weights = data.share() * data.total_weight();
  const OffsetNodes nodes = offset_nodes(data);
  Regression complete{{}, Vector::Zero(design.cols())};
  Vector sizes = complete.totals;
  for (Index node = 0; node < nodes.nodes.size(); ++node) {
    const double weight = nodes.weights[node] * data.total_weight();
    complete.exposures.push_back({nodes.strata[node], nodes.nodes[node], weight});
    sizes[nodes.strata[node]] += weight;
  }
  const auto add_totals = [&](Index feature, Vector& totals) {
    const StoredColumn cells = data.stored(feature);
    for (Index at = 0; at < cells.size; ++at)
      totals[data.stratum_of(cells.row(at))] += weights[cells.row(at)] * cells.value(at);
  };

  Regression pooled = complete;
  Vector observed = sizes * static_cast<double>(data.features());
  for (Index feature = 0; feature < data.features(); ++feature) {
    add_totals(feature, pooled.totals);
    for (const int row : data.missing_rows(feature)) observed[data.stratum_of(row)] -= weights[row];
    workers.poll();
  }
  for (Exposure& exposure : pooled.exposures)
    exposure.weight *= observed[exposure.stratum] / sizes[exposure.stratum];
  const Vector center = regress(pooled, design, family, Vector::Zero(design.rows()));

  Matrix effects(design.rows(), data.features());
  workers.for_ranges(data.features(), kRegressionGrain, [&](Range part) {
    for (Index feature = part.begin; feature < part.end(); ++feature) {
      Regression own = complete;
      add_totals(feature, own.totals);
      for (const int row : data.missing_rows(feature))
        own.exposures.push_back({data.stratum_of(row), data.offset_of(row), -weights[row]});
      effects.col(feature) = regress(own, design, family, center);
    }
  });
  return effects;
}

}  // namespace rbmnet
