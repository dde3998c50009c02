// A model's own distribution over the binary units' states, at one offset and stratum.
#ifndef RBMNET_CORE_MODEL_MARGINAL_H
#define RBMNET_CORE_MODEL_MARGINAL_H

#include "core/hidden/layer.h"
#include "core/model/linear_part.h"
#include "core/model/model.h"
#include "core/visible/sums.h"

namespace rbmnet {

// What the hidden biases and the Gaussian features add to log p(h), over all units.
inline Quadratic quadratic_energy(const Model& model, const Machine& machine, Workers& workers) {
  Quadratic energy = gaussian_energy(machine, machine.visible.all.gaussian, workers);
  energy.field += model.hidden_bias;
  return energy;
}

struct Marginal {
  Marginal(const Model& model, const VisibleLayer& visible, const HiddenLayer& hidden,
           double offset, Workers& workers, Index stratum = kNoStratum)
      : machine{model, visible, offset, stratum},
        hidden(hidden.binary()),
        linear(quadratic_energy(model, machine, workers), model.precision),
        quadratic(linear.binary) {}

  // log p(h) + log Z, plus the state's own log weight.
  Matrix energy(const StateGrid& states, Workers& workers) const {
    return non_gaussian_energy(machine, machine.visible.all.non_gaussian, states, workers) +
           states.table(quadratic) + states.log_weights();
  }

  Machine machine;
  const HiddenLayer& hidden;
  LinearPart linear;
  Quadratic quadratic;  // all of the energy but the features that are not Gaussian
};

}  // namespace rbmnet

#endif
