#include "core/model/model.h"

#include "core/kernels/product.h"

namespace rbmnet {

Indices Model::binary_among(Indices units) const {
  units.erase(std::lower_bound(units.begin(), units.end(), binary_units()), units.end());
  return units;
}

Model Model::subset(const Indices& features) const {
  return {{pick_columns(weights, features), pick(visible_bias, features), pick(variance, features)},
          hidden_bias,
          precision};
}

Model Model::given(const Indices& units, const Vector& state) const {
  Matrix held = state.transpose();
  for (const Index unit : units) held(unit) = 0;
  Vector biases = visible_bias;
  if (!held.isZero(0)) biases += variance.cwiseProduct(times(held, weights).transpose());
  Indices linear;
  for (const Index unit : units) {
    if (unit >= binary_units()) linear.push_back(unit - binary_units());
  }
  return {{pick_rows(weights, units), std::move(biases), variance},
          pick(hidden_bias, units),
          pick(precision, linear)};
}

void Model::assign(const Indices& units, const Indices& features, const Model& part) {
  put_rows(part.hidden_bias, units, hidden_bias);
  for (Index at = 0; at < part.linear_units(); ++at)
    precision[units[part.binary_units() + at] - binary_units()] = part.precision[at];
  for (Index at = 0; at < length(features); ++at) {
    for (Index row = 0; row < length(units); ++row)
      weights(units[row], features[at]) = part.weights(row, at);
    visible_bias[features[at]] = part.visible_bias[at];
    variance[features[at]] = part.variance[at];
  }
}

void Model::reset_feature(Index feature, const Model& source) {
  weights.col(feature) = source.weights.col(feature);
  visible_bias[feature] = source.visible_bias[feature];
  variance[feature] = source.variance[feature];
}

Indices Model::features_in_use() const {
  return which(features(), [&](Index feature) { return uses(feature); });
}

Vector Model::unit_strength(const Vector& variances) const {
  Vector strength(units());
  sum_row_squares(weights.data(), units(), features(), variances.data(), strength.data());
  return strength;
}

Eigen::Array<bool, Eigen::Dynamic, 1> Model::is_live() const {
  Eigen::Array<bool, Eigen::Dynamic, 1> flags(units());
  flags.setConstant(false);
  for (Index feature = 0, live = 0; feature < features() && live < units(); ++feature) {
    if (!uses(feature)) continue;
    for (Index unit = 0; unit < units(); ++unit) flags[unit] |= weights(unit, feature) != 0;
    live = flags.count();
  }
  return flags;
}

Indices Model::live_units() const {
  const auto flags = is_live();
  return which(units(), [&](Index unit) { return flags[unit]; });
}
Indices Model::dead_units() const {
  const auto flags = is_live();
  return which(units(), [&](Index unit) { return !flags[unit]; });
}

// With h = 1 - g, the term h w'v leaves w'v behind for the visible biases. For a Gaussian feature
// that completes a square, which changes only a constant.
void Model::flip(Index unit) {
  if (unit < binary_units()) visible_bias += variance.cwiseProduct(weights.row(unit).transpose());
  weights.row(unit) *= -1;
  hidden_bias[unit] *= -1;
}

}  // namespace rbmnet
