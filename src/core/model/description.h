// How a fitted model treats its training data.
#ifndef RBMNET_CORE_MODEL_DESCRIPTION_H
#define RBMNET_CORE_MODEL_DESCRIPTION_H

#include "core/model/problem.h"

namespace rbmnet {

struct Description {
  Vector activity;
  Matrix correlation;  // of the units' inputs; zero where one is constant
  Index features;      // that have weights
  Index units;         // the same
  Vector deviance;     // of the reconstruction: for each block, the mean over samples
  Vector units_on;     // how many samples have 0, 1, ... live units on in their most probable state
  double dead_examples;  // the weighted share of those with none
};

// The first part of that alone.
Vector mean_activity(const Problem& problem, const Model& model, Workers& workers);

class Describer {
 public:
  Describer(const Problem& problem, Workers& workers);
  Description describe(const Model& model) const;

 private:
  // Sets the deviance of each of `features`, less a term that no model changes.
  void set_deviances(const Model& model, const Matrix& means, const Indices& features,
                     Vector& deviances) const;

  const Problem& problem_;
  Posterior posterior_;
  Workers& workers_;
  Precision precision_;
  Vector fixed_deviances_;  // that term
  Vector null_deviances_;
};

}  // namespace rbmnet

#endif
