// Minimises the objective over all features and units of a problem.
#ifndef RBMNET_CORE_SOLVERS_ML_MINIMIZE_H
#define RBMNET_CORE_SOLVERS_ML_MINIMIZE_H

#include "core/inference/expectation.h"
#include "core/solvers/ml/splitting.h"

namespace rbmnet {

struct Effort {
  double threshold;
  Index most_iterations;
  bool is_rough;  // the result need not be optimal
};

struct Minimum {
  Outcome outcome;
  double objective;  // less the null model's
  Matrix activations;
  Matrix node_sums;  // as in ModelSide, or empty
  double error = 0;  // as in Solution
};

// What one solution hands on to the next, with a row for each unit.
struct Memory {
  Multipliers multipliers;
  Matrix landmarks;  // states that have been heavy
  Matrix inputs{};   // of the hidden units under the model at hand, if they are known
};

// Non-null `activations` stand in for the model's posterior at first.
Minimum minimize(const Objective& objective, const ElasticNet& penalty, const Matrix* activations,
                 const Effort& effort, Memory& memory, Model& model, Random random);

inline double penalized_value(const Objective& objective, const ElasticNet& penalty,
                              const Model& model, const StateGrid& states, Matrix inputs = {}) {
  return objective.value(model, states, std::move(inputs)) + penalty.value(model.weights);
}

}  // namespace rbmnet

#endif
