#include "core/description.h"

#include <cmath>

#include "core/kernels/elementwise.h"

namespace rbmnet {
namespace {

constexpr Index kFeatureGrain = 32;

// Twice the log loss of predicting each value by itself, which is zero for 0 and 1.
double saturated_deviance(const Data& data, Index feature) {
  const StoredColumn cells = data.stored(feature);
  double total = 0;
  for (Index at = 0; at < cells.size; ++at) {
    const double value = cells.values[at];
    if (value <= 0 || value >= 1) continue;
    total -= 2 * data.share()[cells.row(at)] *
             (value * std::log(value) + (1 - value) * std::log1p(-value));
  }
  return total;
}

double binomial_deviance(const Data& data, Index feature, Eigen::Ref<Vector> logits) {
  const StoredColumn cells = data.stored(feature);
  double agreement = 0;
  for (Index at = 0; at < cells.size; ++at) {
    agreement += data.share()[cells.row(at)] * cells.values[at] * logits[cells.row(at)];
  }
  softplus_in_place(logits.data(), logits.size());
  for (const int row : data.missing_rows(feature)) logits[row] = 0;
  return 2 * (logits.dot(data.share()) - agreement);
}

double gaussian_deviance(const Data& data, Index feature, Eigen::Ref<Vector> means) {
  const StoredColumn cells = data.stored(feature);
  const double inverse_scale = 1 / data.scale()[feature];
  means.array() += data.center()[feature] * inverse_scale;
  if (cells.rows == nullptr)
    means -= inverse_scale * Eigen::Map<const Vector>(cells.values, cells.size);
  for (Index at = 0; cells.rows != nullptr && at < cells.size; ++at)
    means[cells.rows[at]] -= inverse_scale * cells.values[at];
  for (const int row : data.missing_rows(feature)) means[row] = 0;
  return means.cwiseAbs2().dot(data.share());
}

}  // namespace

Describer::Describer(const Problem& problem, Workers& workers)
    : problem_(problem),
      objective_(problem, workers),
      saturated_deviances_(Vector::Zero(problem.data.features())) {
  const Data& data = problem.data;
  null_deviances_ = deviances(problem.null_model, first_indices(data.features()),
                              Matrix::Zero(problem.hidden.units, data.samples()));
  for (const Index i : objective_.visible().all.binomial)
    saturated_deviances_[i] = saturated_deviance(data, i);
}

Vector Describer::deviances(const Model& model, const Indices& features,
                            const Matrix& means) const {
  const Data& data = problem_.data;
  const VisibleLayer& visible = objective_.visible();
  const Matrix by_sample = means.transpose();
  Vector result(length(features));
  objective_.workers().for_ranges(length(features), kFeatureGrain, [&](Range part) {
    const Indices tile = slice(features, part.begin, part.size);
    Matrix linear = times(
        by_sample, pick_columns(model.weights, tile) * pick(model.variance, tile).asDiagonal());
    for (Index at = 0; at < part.size; ++at) {
      const Index i = tile[at];
      linear.col(at).array() += model.visible_bias[i];
      if (visible.offset_gain[i] != 0) linear.col(at) += visible.offset_gain[i] * data.offset();
      result[part.begin + at] = visible.family[i] == FamilyId::kBinomial
                                    ? binomial_deviance(data, i, linear.col(at))
                                    : gaussian_deviance(data, i, linear.col(at));
    }
  });
  return result;
}

Description Describer::describe(const Model& model) const {
  const Data& data = problem_.data;
  const Posterior& posterior = objective_.posterior();
  Workers& workers = objective_.workers();
  const Inference inference =
      posterior.predict(model, posterior.observed_inputs(model, workers), workers);
  Description description{times(inference.means, data.share()), Vector(length(data.blocks())),
                          Vector::Zero(model.units() + 1), 0};

  const Indices used = model.features_in_use();
  const Vector of_used = deviances(model, used, inference.means);
  Vector by_feature = null_deviances_;
  for (Index at = 0; at < length(used); ++at) by_feature[used[at]] = of_used[at];
  by_feature -= saturated_deviances_;
  for (Index block = 0; block < length(data.blocks()); ++block) {
    const Range features = data.blocks()[block].features;
    description.deviance[block] = by_feature.segment(features.begin, features.size).sum();
  }

  const Vector is_live = (model.unit_strength().array() > 0).cast<double>();
  for (Index sample = 0; sample < data.samples(); ++sample) {
    const auto on = static_cast<Index>(inference.modes.col(sample).dot(is_live));
    description.units_on[on] += 1;
    if (on == 0) description.dead_examples += data.share()[sample];
  }
  return description;
}

}  // namespace rbmnet
