// The parameters of one machine.
#ifndef RBMNET_CORE_MODEL_MODEL_H
#define RBMNET_CORE_MODEL_MODEL_H

#include "core/visible/layer.h"

namespace rbmnet {

// p(v, h) is proportional to exp(hidden_bias'h + h'weights v + sum_i B_i(v_i)), where B_i is
// -(v - b)^2 / (2 variance) for a Gaussian feature, and otherwise b v + log base(v). A linear
// unit adds -precision h^2 / 2, and has weights to Gaussian features only.
struct Model : VisibleParameters {
  Vector hidden_bias;
  Vector precision{};  // of the linear units, which are the last

  Index linear_units() const { return precision.size(); }
  Index binary_units() const { return hidden_bias.size() - linear_units(); }
  // Those of some increasing units that are binary.
  Indices binary_among(Indices units) const;

  Model subset(const Indices& features) const;
  // The inverse of subset() and given().
  void assign(const Indices& units, const Indices& features, const Model& part);
  // The model of some of the units, with the others held in their entries of `state`.
  Model given(const Indices& units, const Vector& state) const;

  void reset_feature(Index feature, const Model& source);

  Indices features_in_use() const;
  // The squared size of each unit's weights, which is zero for a dead unit.
  Vector unit_strength() const { return unit_strength(variance); }
  Vector unit_strength(const Vector& variances) const;
  Eigen::Array<bool, Eigen::Dynamic, 1> is_live() const;
  Indices live_units() const;
  Indices dead_units() const;
  // Swaps on and off, or the sign of a linear unit, leaving p(v) as it is.
  void flip(Index unit);
};

}  // namespace rbmnet

#endif
