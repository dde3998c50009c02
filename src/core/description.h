// How a fitted model treats its training data.
#ifndef RBMNET_CORE_DESCRIPTION_H
#define RBMNET_CORE_DESCRIPTION_H

#include "core/ml/objective.h"

namespace rbmnet {

struct Description {
  Vector activity;
  Vector deviance;  // of the reconstruction: for each block, the mean over samples
  Vector units_on;  // how many samples have 0, 1, ... live units on in their most probable state
  double dead_examples;  // the weighted share of those with none
};

class Describer {
 public:
  Describer(const Problem& problem, Workers& workers);
  Description describe(const Model& model) const;

 private:
  // Of each of the features, less a term that no model changes.
  Vector deviances(const Model& model, const Indices& features, const Matrix& means) const;

  const Problem& problem_;
  Objective objective_;
  Vector null_deviances_;
  Vector saturated_deviances_;
};

}  // namespace rbmnet

#endif
