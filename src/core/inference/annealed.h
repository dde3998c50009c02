// Annealed importance sampling over the hidden states.
#ifndef RBMNET_CORE_INFERENCE_ANNEALED_H
#define RBMNET_CORE_INFERENCE_ANNEALED_H

#include "core/inference/gibbs.h"

namespace rbmnet {

struct AnnealingPlan {
  Index chains;
  Index temperatures;
  // The log odds of the independent units that the chains start from. Those of a unit that is not
  // free decide its state.
  Vector base;
  Indices free;
};

struct Annealed {
  Matrix states;  // units x chains
  // The mean of their exponentials is an unbiased estimate of Z, when all units are free.
  Vector log_weights;
};

// As many temperatures as `budget` operations allow, within reason.
AnnealingPlan plan_annealing(const HiddenEnergy& energy, const Vector& activity, Index chains,
                             double budget);

Annealed anneal(const HiddenEnergy& energy, const HiddenLayer& hidden, const AnnealingPlan& plan,
                Random random, Workers& workers);

}  // namespace rbmnet

#endif
