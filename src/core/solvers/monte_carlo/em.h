// Monte Carlo EM, for hidden states that are too many to sum over. Each iteration
//
//   1. draws states h_s with importance weights w_s, so that Z is about sum_s w_s exp(energy(h_s));
//   2. takes some steps of a descent on Objective::em_surrogate(), with Z so estimated;
//   3. updates the posterior, and values the result on a fresh sample.
//
// A descent lowers the states that it sees, and so can raise others. Those are found by ascent and
// counted exactly in later samples, as in a cutting-plane method.
#ifndef RBMNET_CORE_SOLVERS_MONTE_CARLO_EM_H
#define RBMNET_CORE_SOLVERS_MONTE_CARLO_EM_H

#include "core/solvers/stage.h"

namespace rbmnet {

using DescentMethod = Descent (*)(const Objective& objective, const StateGrid& states,
                                  const ElasticNet& penalty, double threshold, Index most_steps,
                                  Model& model);

// Leaves the model that did best on a fresh sample.
Minimum monte_carlo_em(const Task& task, DescentMethod method, Memory& memory, Model& model);

}  // namespace rbmnet

#endif
