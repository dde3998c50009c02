// Gaussian features. Their part of log p(h) is quadratic in h, so two moments of h are enough.
#ifndef RBMNET_CORE_VISIBLE_GAUSSIAN_H
#define RBMNET_CORE_VISIBLE_GAUSSIAN_H

#include <cmath>

#include "core/visible/layer.h"

namespace rbmnet {

inline double gaussian_log_normalizer(double variance) {
  return std::log(6.283185307179586 * variance) / 2;
}

// Moves the diagonal of a coupling into the field, since h * h = h.
void fold_diagonal(Quadratic& quadratic);

Quadratic gaussian_energy(const Machine& machine, const Indices& features, Workers& workers);

Vector gaussian_field(const Machine& machine, const Indices& features, const Vector& activity);

void add_gaussian_statistics(const Machine& machine, const Indices& features,
                             const HiddenMoments& moments, Statistics& total, Workers& workers);

}  // namespace rbmnet

#endif
