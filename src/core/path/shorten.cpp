#include "core/path/shorten.h"

namespace rbmnet {
namespace {

// A weight's strength is the sd that its feature adds to the unit's input.
Matrix strongest_weights(const Problem& problem, Matrix weights, const Vector& sizes) {
  const Vector sd = problem.null_variance.cwiseSqrt();
  for (Index unit = 0; unit < weights.rows(); ++unit) {
    const Indices order =
        ranked(tabulate(sd.size(), [&](Index i) { return -sd[i] * std::abs(weights(unit, i)); }));
    for (auto at = static_cast<Index>(sizes[unit]); at < length(order); ++at)
      weights(unit, order[at]) = 0;
  }
  return weights;
}

}  // namespace

Path shorten(Prepared& prepared, const PathSettings& settings, const Vector& sizes, Random random,
             Workers& workers) {
  const Problem& problem = prepared.problem;
  const Method method = choose_method(problem, settings.solver.method);
  prepare_data(method, prepared.problem, workers);
  const auto& [full, lambda] = *settings.start;
  const ElasticNet penalty = PenaltyPath(prepared, settings.penalty)
                                 .relaxed(lambda, strongest_weights(problem, full.weights, sizes));
  // The cut weights make no valid model, so the refit begins from the full one's activations.
  const Matrix activations = problem.hidden_means(full, workers);
  Model model = problem.null_model;
  const Solution solution = make_solver(problem, settings.solver, random, workers)
                                ->solve({penalty, Accuracy::kFull, activations}, model);
  return {{{lambda, CompactModel(model), {}, solution.outcome}}, method};
}

}  // namespace rbmnet
