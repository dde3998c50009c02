// The parameters of one machine.
#ifndef RBMNET_CORE_MODEL_H
#define RBMNET_CORE_MODEL_H

#include "core/linalg.h"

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
};

}  // namespace rbmnet

#endif
