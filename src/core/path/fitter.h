// Moves a model to one lambda, by whichever solver the path uses.
#ifndef RBMNET_CORE_PATH_FITTER_H
#define RBMNET_CORE_PATH_FITTER_H

#include <memory>

#include "core/path/penalties.h"

namespace rbmnet {

// A rough solution is only a stepping stone, or a candidate to be compared. A coarse fit is shorter
// still, and looks at no feature that is not in use.
enum class Accuracy : std::uint8_t { kCoarse, kRough, kFull };

class Fitter {
 public:
  Fitter(const Problem& problem, const PenaltyPath& penalties, const PathSettings& settings,
         Random random, Workers& workers);

  const Problem& problem() const { return problem_; }
  const PenaltyPath& penalties() const { return penalties_; }
  Workers& workers() const { return workers_; }
  Method method() const { return method_; }
  bool enumerates() const { return enumerates_; }
  bool is_stochastic() const { return cd_ != nullptr; }
  // Whether on and off may swap their meanings.
  bool may_flip() const;

  // Non-null `activations` bring dead units to life.
  Outcome fit(double lambda, Accuracy accuracy, Model& model, const Matrix* activations = nullptr);
  Outcome relax(double lambda, Model& model);
  // The last fit's model, as a path reports it.
  Model reported(Model model) const;

  // The last fit's objective less the null model's; NaN where that is out of reach.
  double value() const { return value_; }

  Vector activity(const Model& model) const;

 private:
  Outcome run(const ElasticNet& penalty, Accuracy accuracy, Model& model,
              const Matrix* activations);
  bool retire_faint_units(Model& model) const;
  bool retire_losing_unit(const ElasticNet& penalty, Model& model);

  const Problem& problem_;
  const PenaltyPath& penalties_;
  const PathSettings& settings_;
  Workers& workers_;
  Method method_;
  bool enumerates_;
  std::unique_ptr<MlSolver> ml_;
  std::unique_ptr<CdSolver> cd_;
  double value_;
};

}  // namespace rbmnet

#endif
