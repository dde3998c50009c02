#include "core/visible/layer.h"

#include "core/kernels/elementwise.h"
#include "core/visible/binomial.h"
#include "core/visible/gaussian.h"

namespace rbmnet {

VisibleLayer::VisibleLayer(const Blocks& blocks, const Vector& scale)
    : offset_gain(Vector::Zero(scale.size())) {
  for (const Block& block : blocks) {
    for (Index feature = block.features.begin; feature < block.features.end(); ++feature) {
      family.push_back(block.family);
      all.add(block.family, feature);
      if (block.has_offset) offset_gain[feature] = 1 / scale[feature];
    }
  }
}

void VisibleLayer::leave_out_constants(const Model& model) {
  const auto is_constant = [&](Index feature) { return model.variance[feature] == 0; };
  all.gaussian.erase(std::remove_if(all.gaussian.begin(), all.gaussian.end(), is_constant),
                     all.gaussian.end());
  for (Index feature = 0; feature < model.features(); ++feature) {
    if (is_constant(feature)) offset_gain[feature] = 0;
  }
}

double Machine::mean(Index feature, double input) const {
  if (visible.family[feature] == FamilyId::kBinomial) return sigmoid(bias(feature) + input);
  return bias(feature) + model.variance[feature] * input;
}

Statistics::Statistics(Index units, Index features)
    : vh(Matrix::Zero(units, features)),
      v(Vector::Zero(features)),
      vv(Vector::Zero(features)),
      h(Vector::Zero(units)) {}

Statistics& Statistics::operator+=(const Statistics& other) {
  vh += other.vh;
  v += other.v;
  vv += other.vv;
  h += other.h;
  return *this;
}

Matrix visible_energy(const Machine& machine, const FeatureSet& features, const StateGrid& states,
                      Workers& workers) {
  Matrix energy = binomial_energy(machine, features.binomial, states, workers);
  if (!features.gaussian.empty()) {
    energy += states.table(gaussian_energy(machine, features.gaussian, workers));
  }
  return energy;
}

Matrix hidden_energy(const Machine& machine, const StateGrid& states, Workers& workers) {
  return visible_energy(machine, machine.visible.all, states, workers) +
         states.table(machine.model.hidden_bias) + states.log_allowed();
}

void add_visible_statistics(const Machine& machine, const FeatureSet& features,
                            const StateGrid& states, const Matrix& state_weights, Statistics& total,
                            Workers& workers) {
  if (!features.gaussian.empty()) {
    add_gaussian_statistics(machine, features.gaussian, states.moments(state_weights), total,
                            workers);
  }
  if (!features.binomial.empty()) {
    add_binomial_statistics(machine, features.binomial, states, state_weights, total, workers);
  }
}

Vector visible_field(const Machine& machine, const Vector& activity) {
  const FeatureSet& features = machine.visible.all;
  return gaussian_field(machine, features.gaussian, activity) +
         binomial_field(machine, features.binomial, activity);
}

}  // namespace rbmnet
