// Moves a model to one lambda, and retires the units that do not pay their way there.
#ifndef RBMNET_CORE_PATH_FITTER_H
#define RBMNET_CORE_PATH_FITTER_H

#include <optional>

#include "core/model/compact_model.h"
#include "core/path/penalties.h"
#include "core/solvers/solver.h"

namespace rbmnet {

struct WarmStart {
  Model model;
  double lambda;
};

struct PathSettings {
  PenaltySettings penalty;
  SolverSettings solver;
  std::vector<double> lambdas;  // decreasing; empty to find them
  Index count = 1;
  double smallest_ratio = kNotANumber;  // NaN to find it
  double most_features = kInfinity;
  bool relaxes = false;
  bool starts_at_random = false;
  bool fixes_identities = true;  // the order of the units, and which state is "on"
  std::optional<WarmStart> start;
};

class Fitter {
 public:
  Fitter(const Problem& problem, const PenaltyPath& penalties, const SolverSettings& settings,
         Random random, Workers& workers)
      : problem_(problem),
        penalties_(penalties),
        settings_(settings),
        workers_(workers),
        solver_(make_solver(problem, settings, random, workers)) {}

  // For the same problem, with no memory of earlier fits. It can work beside this one.
  Fitter fresh(Random random) const { return {problem_, penalties_, settings_, random, workers_}; }

  const Problem& problem() const { return problem_; }
  const PenaltyPath& penalties() const { return penalties_; }
  Workers& workers() const { return workers_; }
  bool has_objective() const { return solver_->has_objective(); }
  // Whether on and off may swap their meanings.
  bool may_flip() const;

  // Non-null `activations` bring dead units to life.
  Outcome fit(double lambda, Accuracy accuracy, Model& model, const Matrix* activations = nullptr);
  Outcome relax(double lambda, Model& model);
  // Readies the last fit's model for reporting, which may overturn its outcome.
  CompactModel report(const Model& model, Outcome& outcome) const {
    return solver_->report(model, outcome);
  }

  // The last fit's objective less the null model's; NaN if the solver has none.
  double value() const { return last_.objective; }
  double error() const { return last_.error; }
  // The last fit's mean activations; empty if the solver does not tell them.
  Vector last_activity() const;

  Vector activity(const Model& model) const;

 private:
  Model without_units(const Model& model, const Indices& units, const Vector& on) const;
  bool shed_units(double lambda, Model& model);
  bool retire_faint_units(Model& model) const;
  bool retire_losing_unit(const ElasticNet& penalty, Model& model);

  const Problem& problem_;
  const PenaltyPath& penalties_;
  SolverSettings settings_;
  Workers& workers_;
  std::unique_ptr<Solver> solver_;
  Solution last_;
  double kept_units_at_ = 0;  // the lambda at which shedding last failed
};

}  // namespace rbmnet

#endif
