// What a solver is asked to minimise, and what it answers.
#ifndef RBMNET_CORE_MODEL_PROBLEM_H
#define RBMNET_CORE_MODEL_PROBLEM_H

#include "core/data/data.h"
#include "core/hidden/layer.h"
#include "core/model/model.h"
#include "core/model/posterior.h"
#include "core/support/quadrature.h"
#include "core/visible/layer.h"

namespace rbmnet {

// weight * sum_j KL(target || mean activity of unit j); absent when the weight is zero.
struct Sparsity {
  double target = 0.5;
  double weight = 0;

  bool is_on() const { return weight > 0; }
  double value(const Vector& activity) const;
  // The first and second derivatives of value() in each unit's mean activity.
  Vector slope(const Vector& activity) const;
  Vector curvature(const Vector& activity) const;
};

// The likelihood's stake in a unit grows with the number of features, and so must the weight.
inline double default_sparsity_weight(Index features) {
  return static_cast<double>(std::max<Index>(features, 100));
}

// sum_ij l1_i |w_ij| + l2_i w_ij^2 / 2, with each weight held between its feature's limits.
struct ElasticNet {
  Vector l1;
  Vector l2;
  Vector lower;
  Vector upper;
  // Units x features; a weight whose entry is zero stays zero. Empty when all weights are free.
  Matrix support;

  bool allows(Index unit, Index feature) const {
    return support.size() == 0 || support(unit, feature) != 0;
  }
  double value(const Matrix& weights) const;
  ElasticNet subset(const Indices& features) const;
};

// Weighted sums over each feature's observed cells: of 1, and as in Statistics.
struct ObservedSums {
  Vector mass;
  Vector v;
  Vector vv;
};

// The objective is -sum_n share_n log p(z_n) + penalty + sparsity + the binomial biases' prior,
// which is (softplus(b) - b / 2) / total_weight for each.
struct Problem {
  Data data;  // Gaussian features standardised, binomial ones as they are
  VisibleLayer visible;
  HiddenLayer hidden;
  Sparsity sparsity;
  Model null_model;       // the optimum with no weights
  Vector variance_floor;  // for Gaussian features
  // Each feature's mean z, and its variance, under the null model.
  Vector null_mean;
  Vector null_variance;
  ObservedSums observed;
  Quadrature offsets;  // stands in for the samples' offsets in the mean of log Z

  Problem subset(const Indices& features, Workers& workers) const;
  // It refers to `data`, and spends on missing cells only what every iteration can afford.
  Posterior posterior() const;
  // The samples' hidden means, units x samples, from the data in single precision.
  Matrix hidden_means(const Model& model, Workers& workers) const;
};

struct Outcome {
  bool converged = false;
  Index passes = 0;  // over the data

  Outcome then(const Outcome& next) const { return {next.converged, passes + next.passes}; }
};

}  // namespace rbmnet

#endif
