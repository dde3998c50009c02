// Proximal Newton steps on the maximisation step of EM, for features that are not all Gaussian.
//
// A step that gains one nat can raise the log chance of a heavily mutated state by tens, at second
// order, so quasi-Newton steps stay short. These steps measure that rise and make up for it.
#ifndef RBMNET_CORE_SOLVERS_ML_NEWTON_H
#define RBMNET_CORE_SOLVERS_ML_NEWTON_H

#include "core/solvers/ml/descent.h"

namespace rbmnet {

bool suits_newton(const Problem& problem);

struct NewtonSteps {
  Descent descent;
  Index taken;
};

// They have converged when one is as short, and gains as little, as stalled_gain() allows. They end
// unconverged where they stop paying, and descend() would do better.
NewtonSteps take_newton_steps(const Objective& objective, const StateGrid& states,
                              const ElasticNet& penalty, double threshold, Index most_steps,
                              Model& model);

}  // namespace rbmnet

#endif
