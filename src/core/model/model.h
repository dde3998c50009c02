// The parameters of one machine.
#ifndef RBMNET_CORE_MODEL_MODEL_H
#define RBMNET_CORE_MODEL_MODEL_H

#include "core/support/linalg.h"

namespace rbmnet {

// p(v, h) is proportional to exp(hidden_bias'h + h'weights v + sum_i B_i(v_i)), where v is the
// standardised z of a Data. B_i is b v for a binomial feature and -(v - b)^2 / (2 variance) for a
// Gaussian one. An offset o adds o / scale_i to b.
struct Model {
  Matrix weights;  // units x features
  Vector hidden_bias;
  Vector visible_bias;
  Vector variance;  // one for binomial features

  Index units() const { return weights.rows(); }
  Index features() const { return weights.cols(); }

  Model subset(const Indices& features) const;
  // The inverse of subset().
  void assign(const Indices& features, const Model& part);
  void copy_features(const Model& source);
  void reset_feature(Index feature, const Model& source);

  Indices features_in_use() const;
  // The squared size of each unit's weights, which is zero for a dead unit.
  Vector unit_strength() const;
  // Swaps the meanings of on and off, leaving p(v) as it is.
  void flip(Index unit);
};

}  // namespace rbmnet

#endif
