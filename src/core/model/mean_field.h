// A factorised posterior for samples with missing cells, where the states are too many to list.
#ifndef RBMNET_CORE_MODEL_MEAN_FIELD_H
#define RBMNET_CORE_MODEL_MEAN_FIELD_H

#include "core/hidden/layer.h"
#include "core/visible/sums.h"

namespace rbmnet {

// Maximises a lower bound of the likelihood. For Gaussian features and independent units the
// expected A_i is exact; otherwise it is replaced by the smaller A_i at the mean state.
class MeanField {
 public:
  struct Solution {
    Vector inputs;  // whose marginals are the means
    Vector means;
    double bound;
  };

  // `gaussian` is what the missing Gaussian features add to the energy of the binary units, and
  // `others` are the other missing features.
  MeanField(const Machine& machine, const Quadratic& gaussian, const Indices& others,
            const HiddenLayer& hidden, Workers& workers);

  Solution solve(const Vector& observed_inputs) const;
  // Of those others.
  void add_statistics(const Vector& means, double weight, Statistics& total) const;

 private:
  // The missing features' sum of w_i E[v_i] at the mean state.
  Vector missing_inputs(const Vector& means) const;
  // Of the features that are not Gaussian, at the mean state.
  Vector thetas(const Vector& means) const;
  Vector feature_means(const Vector& means) const;
  Vector sweep(const Vector& observed_inputs, const Vector& self_coupling, Vector& means) const;

  Machine machine_;
  const Indices& others_;
  const HiddenLayer& hidden_;
  Workers& workers_;
  const Quadratic& gaussian_;
  Matrix other_weights_;
  Matrix other_transposed_;
  Vector other_bias_;
};

}  // namespace rbmnet

#endif
