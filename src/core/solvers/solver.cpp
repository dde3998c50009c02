#include "core/solvers/solver.h"

#include <stdexcept>

#include "core/solvers/cd/solver.h"
#include "core/solvers/ml/solver.h"

namespace rbmnet {

Method choose_method(const Problem& problem, Method asked) {
  // Maximum likelihood has the higher held-out likelihood in every benchmark.
  if (asked == Method::kAuto || asked == Method::kMl) return Method::kMl;
  if (problem.hidden->linear > 0)
    throw std::runtime_error("Contrastive divergence cannot fit linear units. Use method \"ml\".");
  for (const Family* family : problem.visible.families) {
    if (family->is_gaussian() || family->is_bernoulli()) continue;
    throw std::runtime_error("Contrastive divergence cannot fit the " + family->name() +
                             " family. Use maximum likelihood.");
  }
  return asked;
}

// Contrastive divergence indexes the non-zeros by batch, so it has no use for sparse columns.
void prepare_data(Method method, Problem& problem, Workers& workers) {
  problem.data.make_working_copy(method == Method::kMl, workers);
}

std::unique_ptr<Solver> make_solver(const Problem& problem, const SolverSettings& settings,
                                    Random random, Workers& workers) {
  if (choose_method(problem, settings.method) == Method::kMl)
    return make_ml_solver(problem, settings, random, workers);
  return make_cd_solver(problem, settings, random, workers);
}

}  // namespace rbmnet
