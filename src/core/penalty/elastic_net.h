// The penalty and the limits on the weights.
#ifndef RBMNET_CORE_PENALTY_ELASTIC_NET_H
#define RBMNET_CORE_PENALTY_ELASTIC_NET_H

#include "core/support/tables.h"

namespace rbmnet {

// sum_ij l1_i |w_ij| + l2_i w_ij^2 / 2, with each weight held between its feature's limits.
struct ElasticNet {
  Vector l1;
  Vector l2;
  Vector lower;
  Vector upper;
  // Units x features; a weight whose entry is zero stays zero. Empty when all weights are free.
  Matrix support;

  bool has_support() const { return support.size() > 0; }
  bool allows(Index unit, Index feature) const {
    return !has_support() || support(unit, feature) != 0;
  }
  double value(const Matrix& weights) const {
    return sum_of(weights.cols(), [&](Index i) {
      double sizes = 0;
      double squares = 0;
      for (Index j = 0; j < weights.rows(); ++j) {
        sizes += std::abs(weights(j, i));
        squares += square(weights(j, i));
      }
      return l1[i] * sizes + l2[i] * squares / 2;
    });
  }
  ElasticNet subset(const Indices& units, const Indices& features) const {
    return {pick(l1, features), pick(l2, features), pick(lower, features), pick(upper, features),
            has_support() ? pick_rows(pick_columns(support, features), units) : Matrix()};
  }
};

}  // namespace rbmnet

#endif
