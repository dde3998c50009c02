// A distribution over the hidden states that is easy both to draw from and to evaluate: each unit
// is a logistic regression on those before it.
#ifndef RBMNET_CORE_INFERENCE_AUTOREGRESSIVE_H
#define RBMNET_CORE_INFERENCE_AUTOREGRESSIVE_H

#include "core/hidden/layer.h"

namespace rbmnet {

class Autoregressive {
 public:
  // Fitted to the columns of `states`.
  Autoregressive(const HiddenLayer& hidden, const Matrix& states);

  // `beta` multiplies the log odds, so that less than one spreads the draws.
  Matrix sample(Index count, double beta, const Random& random, Workers& workers) const;
  // What the earlier units of each state add to the log odds of each unit.
  Matrix inputs(const Matrix& states) const { return times(weights_, states); }
  Vector chances(const Matrix& states, Matrix inputs, double beta) const;

 private:
  // Tempered and clipped, or certain where the cardinality limit leaves the unit no choice.
  double log_odds(double input, double beta, Index unit, Index on_before) const;

  const HiddenLayer& hidden_;
  Vector bias_;
  Matrix weights_;  // strictly lower triangular
};

}  // namespace rbmnet

#endif
