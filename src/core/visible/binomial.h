// Binomial features, whose part of log p(h) has to be summed state by state.
#ifndef RBMNET_CORE_VISIBLE_BINOMIAL_H
#define RBMNET_CORE_VISIBLE_BINOMIAL_H

#include "core/visible/layer.h"

namespace rbmnet {

Matrix binomial_energy(const Machine& machine, const Indices& features, const StateGrid& states,
                       Workers& workers);

Vector binomial_field(const Machine& machine, const Indices& features, const Vector& activity);

void add_binomial_statistics(const Machine& machine, const Indices& features,
                             const StateGrid& states, const Matrix& state_weights,
                             Statistics& total, Workers& workers);

}  // namespace rbmnet

#endif
