// Fits a model at one lambda. The solver finds a local minimum for the units that are alive; the
// fitter then retires those that are not worth keeping, and compares the rest with the null model.
#ifndef RBMNET_CORE_PATH_FITTER_H
#define RBMNET_CORE_PATH_FITTER_H

#include <functional>

#include "core/path/penalties.h"
#include "core/solvers/solver.h"

namespace rbmnet {

// A model, the lambda at which it was last fitted, and what the solver said of it there.
struct Estimate {
  Model model;
  double lambda;
  Solution solution{};

  // The number of live units.
  Index size() const { return length(model.live_units()); }
  // Of its objective less the null model's, which a sample of states may put too low.
  double upper_bound() const { return solution.objective + solution.error; }
};

// Whether a solution is less likely than the null model, whose objective counts as zero. No such
// model is reported. It needs a solver with an objective, and is true if that is NaN.
inline bool falls_below_null(const Solution& solution, const ElasticNet& penalty,
                             const Model& model) {
  return !(solution.objective <= 0 || solution.objective <= penalty.value(model.weights));
}

using SolverMaker =
    std::function<std::unique_ptr<Solver>(const Problem&, const SolverSettings&, Random, Workers&)>;

class Fitter {
 public:
  Fitter(const Problem& problem, const PenaltyPath& penalties, const SolverSettings& settings,
         SolverMaker maker, Random random, Workers& workers)
      : problem_(problem),
        penalties_(penalties),
        settings_(settings),
        maker_(std::move(maker)),
        workers_(workers),
        solver_(maker_(problem, settings, random, workers)) {}

  // For the same problem, with no memory of earlier fits. It can work beside this one.
  Fitter fresh(Random random) const {
    return {problem_, penalties_, settings_, maker_, random, workers_};
  }

  const Problem& problem() const { return problem_; }
  const PenaltyPath& penalties() const { return penalties_; }
  Workers& workers() const { return workers_; }
  bool has_objective() const { return solver_->has_objective(); }
  // Whether swapping a binary unit's on and off gives a model of the same kind.
  bool may_flip() const {
    return !problem_.sparsity && !problem_.hidden->is_limited() && penalties_.is_symmetric();
  }
  // Whether the states of the live units are few enough to be summed over.
  bool has_exact_sums(const Model& model) const;
  // Each unit's mean over the samples.
  Vector activity(const Estimate& estimate) const;

  // Moves the estimate to `lambda`. `seeds` (see seeds.h) bring dead units to life. A fit that
  // fails leaves the null model, and an outcome that has not converged.
  void fit(double lambda, Accuracy accuracy, Estimate& estimate, Matrix seeds = {});
  // Refits the non-zero weights without the L1 term. If that fails, they stay as they are.
  Outcome relax(double lambda, Model& model);
  // Readies a model for reporting, which may overturn its outcome.
  CompactModel report(const Model& model, Outcome& outcome) const {
    return solver_->report(model, outcome);
  }

 private:
  Estimate without(const Indices& units, const Estimate& estimate, Accuracy accuracy);
  void prune(Accuracy accuracy, Estimate& estimate);
  void shrink_until_sound(Accuracy accuracy, Estimate& estimate);

  const Problem& problem_;
  const PenaltyPath& penalties_;
  SolverSettings settings_;
  SolverMaker maker_;
  Workers& workers_;
  std::unique_ptr<Solver> solver_;
};

}  // namespace rbmnet

#endif
