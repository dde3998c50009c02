// Zhang's elastic contrastive divergence, eCD-k, and its persistent form.
#ifndef RBMNET_CORE_SOLVERS_CD_SOLVER_H
#define RBMNET_CORE_SOLVERS_CD_SOLVER_H

#include <memory>

#include "core/model/problem.h"
#include "core/support/random.h"

namespace rbmnet {

struct CdSettings {
  bool persistent;
  bool proximal;         // otherwise the paper's subgradient step
  Index steps;           // of the Gibbs chain, for each update
  Index epochs;          // 0: to convergence
  Index batch_size;      // 0: choose
  double learning_rate;  // NaN: choose
  double momentum;       // NaN: choose
  double threshold;
  Index most_epochs;
  // Persistent chains also move in the hidden space, with the visible layer summed out.
  bool sweeps_hidden = false;
};

// Improves a model in place, from a warm start.
class CdSolver {
 public:
  virtual ~CdSolver() = default;
  virtual Outcome solve(const ElasticNet& penalty, Model& model) = 0;
  // Takes the batches' noise out of the last solution's activities. The result is for reporting:
  // as a warm start it would jolt the steps.
  virtual void settle(Model& model) const = 0;
};

// `problem` and `workers` must outlive the solver.
std::unique_ptr<CdSolver> make_cd_solver(const Problem& problem, const CdSettings& settings,
                                         Random random, Workers& workers);

}  // namespace rbmnet

#endif
