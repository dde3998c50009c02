// The visible layer, summed out: what its features add to log p(h), and their expectations.
#ifndef RBMNET_CORE_VISIBLE_LAYER_H
#define RBMNET_CORE_VISIBLE_LAYER_H

#include "core/data/data.h"
#include "core/model/model.h"
#include "core/support/states.h"

namespace rbmnet {

struct FeatureSet {
  Indices gaussian;
  Indices binomial;

  void add(FamilyId family, Index feature) {
    (family == FamilyId::kGaussian ? gaussian : binomial).push_back(feature);
  }
};

struct VisibleLayer {
  VisibleLayer(const Blocks& blocks, const Vector& scale);
  explicit VisibleLayer(const Data& data) : VisibleLayer(data.blocks(), data.scale()) {}

  // Gaussian features with no variance are no part of a model.
  void leave_out_constants(const Model& model);

  std::vector<FamilyId> family;
  FeatureSet all;
  Vector offset_gain;  // how far a unit of offset moves each bias
};

// A model at one value of the offset.
struct Machine {
  const Model& model;
  const VisibleLayer& visible;
  double offset;

  double bias(Index feature) const {
    return model.visible_bias[feature] + offset * visible.offset_gain[feature];
  }
  // Of a feature, given its input w'h.
  double mean(Index feature, double input) const;
};

// Weighted sums of the sufficient statistics. For a Gaussian feature, `v` and `vv` are those of the
// value less its offset.
struct Statistics {
  Statistics() = default;
  Statistics(Index units, Index features);
  Statistics& operator+=(const Statistics& other);

  Matrix vh;
  Vector v;
  Vector vv;
  Vector h;
};

// sum_i A_i(w_i'h) over some features, for each state.
Matrix visible_energy(const Machine& machine, const FeatureSet& features, const StateGrid& states,
                      Workers& workers);

// log p(h) + log Z, for each state.
Matrix hidden_energy(const Machine& machine, const StateGrid& states, Workers& workers);

// Adds the expected statistics of some features, under a weight for each state. Leaves `total.h`.
void add_visible_statistics(const Machine& machine, const FeatureSet& features,
                            const StateGrid& states, const Matrix& state_weights, Statistics& total,
                            Workers& workers);

// What the visible layer adds to each unit's log odds, with the other units held at `activity`.
Vector visible_field(const Machine& machine, const Vector& activity);

}  // namespace rbmnet

#endif
