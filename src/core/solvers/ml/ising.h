// The hidden half of the splitting: an Ising model that is drawn to the couplings of the weights.
#ifndef RBMNET_CORE_SOLVERS_ML_ISING_H
#define RBMNET_CORE_SOLVERS_ML_ISING_H

#include "core/support/states.h"

namespace rbmnet {

// Asks for a change of the fields and couplings after which h has the given mean, and a covariance
// that differs from the given one by -slack / stiffness, where the change is added to the slack.
struct IsingTarget {
  const Vector& mean;
  const Matrix& covariance;
  const Matrix& slack;
  const Matrix& stiffness;
};

// `log_weights` are those of the states now.
Quadratic adjust_ising(const StateGrid& states, const Matrix& log_weights,
                       const IsingTarget& target);

// The whole Ising model for the target, from each pair's moments and no sum over states. The field
// that gives independent units the mean is left to add. `current` are the weights' couplings.
Quadratic relaxed_ising(const IsingTarget& target, const Matrix& current);

// h'coupling h / 2 and field'h, with h measured from `center`.
Quadratic centered_quadratic(const Vector& field, const Matrix& coupling, const Vector& center);

}  // namespace rbmnet

#endif
