// Units that share no feature are independent, but for a limit on how many are on.
#ifndef RBMNET_CORE_INFERENCE_FACTORISED_H
#define RBMNET_CORE_INFERENCE_FACTORISED_H

#include "core/inference/expectation.h"

namespace rbmnet {

// A fitted model on the scale of the data, with what scoring and simulation need to know of it.
struct Fitted {
  Model model;
  VisibleLayer visible;
  Hidden hidden;
  Vector activity;

  Marginal marginal(double offset, Workers& workers) const {
    return {model, visible, *hidden, offset, workers};
  }
  Landmarks landmarks() const {
    return {activity.head(model.binary_units()), Vector::Ones(1), Matrix(model.binary_units(), 0)};
  }
  // The operations of one sum over all states.
  double enumeration_cost() const;
};

// The connected groups of units, each with its own features, and with the upper limit but not the
// lower. The features without weights go with the first.
std::vector<Fitted> factorise(const Fitted& fitted);

// The exact log Z of the whole, from those factors.
double log_partition_of_factors(const std::vector<Fitted>& factors, const HiddenLayer& whole,
                                double offset, Workers& workers);

}  // namespace rbmnet

#endif
