// Every choice of an algorithm for fitting is made here.
#include <stdexcept>

#include "core/inference/expectation.h"
#include "core/solvers/active_set.h"
#include "core/solvers/admm/stages.h"
#include "core/solvers/cd/solver.h"
#include "core/solvers/monte_carlo/em.h"
#include "core/solvers/newton/newton.h"
#include "core/solvers/owlqn/descent.h"
#include "core/solvers/scales/descent.h"

namespace rbmnet {
namespace {

enum Trait : unsigned {
  kOnlyScales = 1U << 0U,   // the request is for Unknowns::kScales
  kEnumerable = 1U << 1U,   // the states are few enough to sum over
  kQuadratic = 1U << 2U,    // p(h) is one Ising model: Gaussian features, and no offset
  kNoSparsity = 1U << 3U,   // there is no KL term
  kLooseThresh = 1U << 4U,  // single precision can reach the threshold
  kSuitsNewton = 1U << 5U,  // see suits_newton()
  kCostlySums = 1U << 6U,   // a sum over all states costs more than the largest grid
};

unsigned traits_of(const Task& task) {
  const Problem& problem = task.problem();
  const auto when = [](bool holds, Trait trait) { return holds ? unsigned{trait} : 0U; };
  return when(task.unknowns == Unknowns::kScales, kOnlyScales) |
         when(task.states.has_value(), kEnumerable) | when(problem.is_quadratic(), kQuadratic) |
         when(!problem.sparsity, kNoSparsity) |
         when(task.effort.threshold >= kFinestInSingle, kLooseThresh) |
         when(suits_newton(problem), kSuitsNewton) |
         when(problem.hidden->enumeration_cost() > kLargestFitGrid, kCostlySums);
}

Minimum scales_stage(const Task& task, Memory& /*memory*/, Model& model) {
  Descent descent = descend_scales(task.objective, *task.states, task.penalty,
                                   task.effort.threshold, task.effort.most_iterations, model);
  return minimum_of(task, model, std::move(descent));
}

Minimum sampled_scales_stage(const Task& task, Memory& memory, Model& model) {
  return monte_carlo_em(task, descend_scales, memory, model);
}

Minimum sampled_owlqn_stage(const Task& task, Memory& memory, Model& model) {
  return monte_carlo_em(task, descend, memory, model);
}

// The gradient vanishes at a unit with no weights, so a descent cannot bring it to life. Given
// activations, this takes a rough M-step of EM from them, which can.
Minimum first_m_step(const Task& task, Memory& memory, Model& model) {
  if (!task.has_activations()) return {{}, {}, 0, false};
  const Objective complete = task.objective.complete_data(task.activations, model);
  const Effort effort{task.effort.threshold,
                      std::min(task.effort.most_iterations, kRoughIterations / 2), true};
  const Minimum step =
      minimize({complete, task.penalty, {}, task.unknowns, effort, task.random}, memory, model);
  return {{step.solution.outcome}, {}, 0, false};
}

struct Rule {
  unsigned needs;
  std::vector<Stage> stages;
};

// The first row whose traits all hold.
const std::vector<Stage>& choose_stages(unsigned traits) {
  static const std::vector<Rule> table{
      {kOnlyScales | kEnumerable, {scales_stage}},
      {kOnlyScales, {sampled_scales_stage}},
      {kCostlySums | kQuadratic | kLooseThresh, {mean_field_admm_stage}},
      {kEnumerable | kQuadratic | kNoSparsity | kLooseThresh, {admm_stage, owlqn_stage}},
      {kEnumerable | kQuadratic, {opening_admm_stage, owlqn_stage}},
      {kEnumerable | kSuitsNewton, {first_m_step, newton_stage, owlqn_stage}},
      {kEnumerable, {first_m_step, owlqn_stage}},
      {kQuadratic, {mean_field_admm_stage}},
      {0, {sampled_owlqn_stage}},
  };
  const auto applies = [&](const Rule& rule) { return (rule.needs & traits) == rule.needs; };
  return std::find_if(table.begin(), table.end(), applies)->stages;
}

}  // namespace

Minimum minimize(Task task, Memory& memory, Model& model) {
  const HiddenLayer& hidden = *task.problem().hidden;
  if (is_enumerable(hidden.binary_units(), hidden)) task.states = hidden.all_states();
  Minimum minimum;
  for (const Stage stage : choose_stages(traits_of(task))) {
    const Outcome before = minimum.solution.outcome;
    minimum = stage(task, memory, model);
    minimum.solution.outcome = before.then(minimum.solution.outcome);
    if (minimum.is_final) break;
    task.activations = task.inputs = Matrix();
    task.effort.most_iterations -= minimum.iterations;
  }
  return minimum;
}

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
