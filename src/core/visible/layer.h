// The features, their families and their parameters.
#ifndef RBMNET_CORE_VISIBLE_LAYER_H
#define RBMNET_CORE_VISIBLE_LAYER_H

#include "core/data/data.h"
#include "core/visible/family.h"

namespace rbmnet {

// Both lists increase.
struct FeatureSet {
  Indices gaussian;
  Indices non_gaussian;

  void add(const Family& family, Index feature) {
    (family.is_gaussian() ? gaussian : non_gaussian).push_back(feature);
  }
};

// On the scale of the standardised z of a Data. An offset o adds o / scale_i to a bias.
struct VisibleParameters {
  Matrix weights;  // units x features
  Vector visible_bias;
  Vector variance;  // the dispersion, which is one unless the feature is Gaussian

  Index units() const { return weights.rows(); }
  Index features() const { return weights.cols(); }
  bool uses(Index feature) const { return !are_zeros(weights.data() + feature * units(), units()); }
  bool has_weights() const { return !are_zeros(weights.data(), weights.size()); }
};

struct VisibleLayer {
  VisibleLayer() = default;
  // There is a family for each block.
  VisibleLayer(const Blocks& blocks, const std::vector<const Family*>& block_families,
               const Vector& scale, const Covariates& covariates = {});

  const Family& family(Index feature) const { return *families[feature]; }
  VisibleLayer subset(const Indices& features) const;
  // Gaussian features with no variance are no part of a model.
  void leave_out_constants(const VisibleParameters& model);

  // Calls `visit` for each run of positions in `features` that share a family.
  void by_family(const Indices& features,
                 const std::function<void(const Family&, Range)>& visit) const;
  // `thetas` has an entry for each of the features, or a column if it has more than one.
  Matrix means(const Indices& features, Matrix thetas) const;
  Matrix cumulants(const Indices& features, Matrix thetas) const;

  std::vector<const Family*> families;  // of each feature
  FeatureSet all;
  Vector offset_gain;     // how far a unit of offset moves each bias
  Matrix stratum_shifts;  // strata x features: what the covariates add to each bias
};

// A model at one value of the offset, in one stratum.
struct Machine {
  const VisibleParameters& model;
  const VisibleLayer& visible;
  double offset;
  Index stratum = kNoStratum;

  double bias(Index feature) const {
    return model.visible_bias[feature] + offset * visible.offset_gain[feature] +
           (stratum == kNoStratum ? 0 : visible.stratum_shifts(stratum, feature));
  }
  Vector biases(const Indices& features) const {
    Vector values(length(features));
    for (Index at = 0; at < values.size(); ++at) values[at] = bias(features[at]);
    return values;
  }
  // Of a feature, given its input w'h.
  double theta(Index feature, double input) const {
    return bias(feature) + model.variance[feature] * input;
  }
  double mean(Index feature, double input) const {
    return visible.family(feature).mean(theta(feature, input));
  }
};

// One model at several offsets or strata.
using Machines = std::vector<Machine>;

}  // namespace rbmnet

#endif
