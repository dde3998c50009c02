// A model's own distribution over the hidden states, at one offset and stratum.
#ifndef RBMNET_CORE_MODEL_MARGINAL_H
#define RBMNET_CORE_MODEL_MARGINAL_H

#include "core/hidden/layer.h"
#include "core/model/model.h"
#include "core/visible/sums.h"

namespace rbmnet {

struct Marginal {
  Marginal(const Model& model, const VisibleLayer& visible, const HiddenLayer& hidden,
           double offset, Workers& workers, Index stratum = kNoStratum)
      : machine{model, visible, offset, stratum},
        hidden(hidden),
        quadratic(gaussian_energy(machine, visible.all.gaussian, workers)) {
    quadratic.field += model.hidden_bias;
  }

  // log p(h) + log Z, plus the state's own log weight.
  Matrix energy(const StateGrid& states, Workers& workers) const {
    return non_gaussian_energy(machine, machine.visible.all.non_gaussian, states, workers) +
           states.table(quadratic) + states.log_weights();
  }

  Machine machine;
  const HiddenLayer& hidden;
  Quadratic quadratic;  // all of the energy but the features that are not Gaussian
};

}  // namespace rbmnet

#endif
