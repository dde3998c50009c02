// Expectation-maximisation whose maximisation is split between the layers.
//
// p(h) depends on the weights through couplings that are differences of huge sums, which makes the
// likelihood very stiff. So p(h) is given couplings of its own, and a multiplier draws them and
// those of the weights together. The multiplier is the covariance of h. Given it, the features
// separate; given the weights, what is left is a small Ising model.
#ifndef RBMNET_CORE_SOLVERS_ML_SPLITTING_H
#define RBMNET_CORE_SOLVERS_ML_SPLITTING_H

#include "core/objective/objective.h"

namespace rbmnet {

// The most steps of a rough fit. Under a sparsity target, no split settles in fewer rounds.
constexpr Index kRoughIterations = 30;

struct SplittingTask {
  const Objective& objective;
  const ElasticNet& penalty;
  // Null to use relaxed_ising(), for which all features must be Gaussian.
  const StateGrid* states;
  const Matrix* activations;  // to begin from, in place of the model's posterior; or null
  double threshold;
  Index most_rounds;
  Matrix inputs{};  // of the hidden units under the first model, if they are known
};

struct Split {
  Outcome outcome;
  Matrix activations;
  // What it costs, in nats, that the weights' couplings are not quite those of the Ising model.
  double slack_loss;
  Matrix inputs;  // of the hidden units under the final model, if a step has found them

  bool is_consistent() const;
};

// What one solution hands on to the next.
struct Multipliers {
  Matrix correlation;  // of h: the model's less the data's
  // The mean of the binary units: the data's less the model's, which only a sparsity target allows.
  Vector surplus;
};

Split split(const SplittingTask& task, Multipliers& multipliers, Model& model);

}  // namespace rbmnet

#endif
