// Maximum likelihood, with the model's expectations taken in the hidden space.
#ifndef RBMNET_CORE_SOLVERS_ML_SOLVER_H
#define RBMNET_CORE_SOLVERS_ML_SOLVER_H

#include <optional>

#include "core/solvers/ml/splitting.h"

namespace rbmnet {

// Whether a fit can afford to sum over all hidden states at every step.
bool can_enumerate(const Problem& problem);

struct MlEffort {
  double threshold;
  Index most_iterations;
  bool is_rough;  // the result need not be optimal
  bool admits_features = true;
};

// Works on the features that have weights or are close to it, and then checks the optimality
// conditions of the others.
class MlSolver {
 public:
  MlSolver(const Problem& problem, bool enumerates, Random random, Workers& workers);

  // `activations`, unless null, stand in for the model's posterior at first.
  Outcome solve(const ElasticNet& penalty, const Matrix* activations, const MlEffort& effort,
                Model& model);

  // The objective at the last solution less the null model's; NaN when the states are sampled.
  double value() const { return value_; }
  // The samples' hidden means there.
  const Matrix& activations() const { return activations_; }

 private:
  struct Solution {
    Outcome outcome;
    Matrix activations;
    Matrix node_sums;
    double value;
  };
  Solution solve_active(const Problem& problem, const ElasticNet& penalty,
                        const Matrix* activations, const MlEffort& effort, Model& model);

  const Problem& problem_;
  std::optional<StateGrid> states_;
  Random random_;
  Workers& workers_;
  Multipliers multipliers_;
  double null_value_ = 0;
  double value_;
  Matrix activations_;
};

}  // namespace rbmnet

#endif
