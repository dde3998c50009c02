#include "core/model/problem.h"

namespace rbmnet {
namespace {

// States times binomial features, for the samples with missing cells.
constexpr double kMissingBudget = 4e7;
// Keeps the divergence finite for a unit that is always off or always on.
constexpr double kActivityMargin = 1e-12;

Eigen::ArrayXd off_the_edges(const Vector& activity) {
  return kActivityMargin + (1 - 2 * kActivityMargin) * activity.array().max(0.0).min(1.0);
}

}  // namespace

double Sparsity::value(const Vector& activity) const {
  const Eigen::ArrayXd on = off_the_edges(activity);
  return weight *
         (target * (target / on).log() + (1 - target) * ((1 - target) / (1 - on)).log()).sum();
}

Vector Sparsity::slope(const Vector& activity) const {
  const Eigen::ArrayXd on = off_the_edges(activity);
  return weight * (on - target) / (on * (1 - on));
}

Vector Sparsity::curvature(const Vector& activity) const {
  const Eigen::ArrayXd on = off_the_edges(activity);
  return weight * (target / on.square() + (1 - target) / (1 - on).square());
}

double ElasticNet::value(const Matrix& weights) const {
  return weights.cwiseAbs().colwise().sum().dot(l1.transpose()) +
         weights.colwise().squaredNorm().dot(l2.transpose()) / 2;
}

ElasticNet ElasticNet::subset(const Indices& features) const {
  return {pick(l1, features), pick(l2, features), pick(lower, features), pick(upper, features),
          support.size() == 0 ? Matrix() : pick_columns(support, features)};
}

Problem Problem::subset(const Indices& features, Workers& workers) const {
  Data part = data.subset(features, workers);
  VisibleLayer layer(part);
  return {std::move(part),
          std::move(layer),
          hidden,
          sparsity,
          null_model.subset(features),
          pick(variance_floor, features),
          pick(null_mean, features),
          pick(null_variance, features),
          {pick(observed.mass, features), pick(observed.v, features), pick(observed.vv, features)},
          offsets};
}

Posterior Problem::posterior() const { return {data, hidden, kMissingBudget, null_model}; }

Matrix Problem::hidden_means(const Model& model, Workers& workers) const {
  const Posterior given = posterior();
  const Matrix inputs = given.observed_inputs(model, workers, Precision::kSingle);
  return given.expect(model, inputs, {}, nullptr, workers).means;
}

}  // namespace rbmnet
