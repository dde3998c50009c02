// The hidden layer: binary units, of which between `least` and `most` are on at once.
#ifndef RBMNET_CORE_HIDDEN_LAYER_H
#define RBMNET_CORE_HIDDEN_LAYER_H

#include "core/support/linalg.h"
#include "core/support/parallel.h"
#include "core/support/random.h"

namespace rbmnet {

struct Marginals {
  Matrix means;           // units x samples
  Vector log_normalizer;  // for each sample
};

// Inference in p(h | a), which is proportional to exp(a'h) over the allowed states. Inputs are
// units x samples, finite and of any size.
struct HiddenLayer {
  Index units;
  Index least;
  Index most;

  bool is_limited() const { return least > 0 || most < units; }
  bool allows(Index units_on) const { return least <= units_on && units_on <= most; }

  Marginals marginals(const Matrix& inputs, Workers& workers) const;
  // Exact draws; sample n uses random.stream(n).
  Matrix sample(const Matrix& inputs, const Random& random, Workers& workers) const;
  // Cov(h | a) times each sample's direction, which is the derivative of the means along it.
  Matrix jacobian_product(const Matrix& inputs, const Matrix& directions, Workers& workers) const;
  // The same by a central difference of the means.
  Matrix difference_product(const Matrix& inputs, const Matrix& directions, Workers& workers) const;
  // The most probable allowed state.
  Matrix mode(const Matrix& inputs) const;
};

}  // namespace rbmnet

#endif
