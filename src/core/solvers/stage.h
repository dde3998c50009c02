// A fit by maximum likelihood is a short list of stages, each of which starts where the last ended.
// choose.cpp holds the table that picks them.
#ifndef RBMNET_CORE_SOLVERS_STAGE_H
#define RBMNET_CORE_SOLVERS_STAGE_H

#include <optional>

#include "core/solvers/descent.h"
#include "core/solvers/solver.h"

namespace rbmnet {

struct Effort {
  double threshold;
  Index most_iterations;
  bool is_rough;  // the result is a warm start or a trial, and need not be optimal
};

// The most iterations of a rough fit.
constexpr Index kRoughIterations = 30;

// To minimise objective + penalty over all features and units of the objective's problem.
struct Task {
  const Objective& objective;
  const ElasticNet& penalty;
  Matrix activations;  // as in Request; only the first stage gets them
  Unknowns unknowns;
  Effort effort;  // with the iterations that earlier stages have left
  Random random;
  Matrix inputs{};  // c + W v under the starting model, or empty; also for the first stage only
  std::optional<StateGrid> states{};  // all states, if they are few enough to sum over

  const Problem& problem() const { return objective.problem(); }
  bool has_activations() const { return activations.size() > 0; }
  // The penalised objective less the null model's. `inputs` are c + W v, if they are known.
  double value(const Model& model, const StateGrid& over, Matrix inputs = {}) const {
    return objective.value(model, over, std::move(inputs)) + penalty.value(model.weights) -
           objective.null_value();
  }
};

// What a fit keeps for the next one on the path. Each matrix has a row for each unit.
struct Memory {
  Matrix dual_excess;  // of ADMM: the dual variable's correlations less the data's
  Vector multipliers;  // of ADMM under a sparsity target
  Matrix landmarks;    // of Monte Carlo EM: states that have had a high probability
};

struct Minimum {
  Solution solution;
  Matrix node_sums{};    // as in ModelSide, or empty
  Index iterations = 0;  // taken from the effort
  bool is_final = true;  // if not, the next stage goes on
};

using Stage = Minimum (*)(const Task& task, Memory& memory, Model& model);

// Of a descent over all states.
inline Minimum minimum_of(const Task& task, const Model& model, Descent descent) {
  Evaluation& last = descent.last;
  const double value = last.value + task.penalty.value(model.weights) - task.objective.null_value();
  return {{descent.outcome, value, std::move(last.data.activations)},
          std::move(last.model.node_sums)};
}

// Runs the stages that suit the task, until one is final.
Minimum minimize(Task task, Memory& memory, Model& model);

}  // namespace rbmnet

#endif
