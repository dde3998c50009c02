#include "core/path/path.h"

#include <atomic>
#include <cmath>
#include <mutex>

#include "core/path/growth.h"
#include "core/path/identity.h"
#include "core/path/lambdas.h"
#include "core/path/walk.h"

namespace rbmnet {
namespace {

// Zhang's algorithm starts from normal weights of this sd.
constexpr double kPaperStartSd = 0.01;

bool is_subgradient(const Fitter& fitter, const PathSettings& settings) {
  return !fitter.has_objective() && !settings.solver.proximal;
}

Estimate paper_start(const Fitter& fitter, double lambda, Random random) {
  Model model = fitter.problem().null_model;
  const ElasticNet penalty = fitter.penalties().at(lambda);
  model.weights = tabulate(model.units(), model.features(), [&](Index, Index i) {
    return std::clamp(kPaperStartSd * random.normal(), penalty.lower[i], penalty.upper[i]);
  });
  return {model, lambda};
}

// A start without live units is tried again lower down. Contrastive divergence spends no passes
// outside the lambdas asked for.
Estimate find_start(Fitter& fitter, const PathSettings& settings, Random random) {
  if (settings.start) return {settings.start->model, settings.start->lambda};
  for (double lambda = start_lambda(fitter, settings);; lambda /= 2) {
    Estimate start = settings.starts_at_random ? random_start(fitter, lambda, random.split())
                                               : spectral_start(fitter, lambda);
    if (start.model.has_weights() || (!fitter.has_objective() && !settings.lambdas.empty()) ||
        lambda / 2 <= fitter.penalties().smallest_lambda())
      return start;
  }
}

// The subgradient step gives no zeros, so its lambdas are those of the proximal step.
std::vector<double> proximal_lambdas(const Fitter& fitter, PathSettings settings, Random random) {
  settings.solver.proximal = true;
  settings.solver.epochs = 0;
  settings.solver.learning_rate = settings.solver.momentum = kNotANumber;
  settings.starts_at_random = false;
  Fitter proximal(fitter.problem(), fitter.penalties(), settings.solver, settings.solver_maker,
                  random.split(), fitter.workers());
  return find_lambdas(proximal, settings, find_start(proximal, settings, random.split()));
}

// The points at `lambdas`, up to the first that has too many features. `count` is called for each.
std::vector<PathPoint> walk_both_ways(Fitter& fitter, const PathSettings& settings,
                                      const Estimate& start, const std::vector<double>& lambdas,
                                      const Random& random, const std::function<void()>& count) {
  const bool tops_at_null =
      settings.lambdas.empty() && settings.count > 1 && !is_subgradient(fitter, settings);
  const bool grows = !settings.start && settings.solver.proximal;
  std::vector<PathPoint> points(lambdas.size());
  // Returns whether the point has few enough features.
  const auto visit = [&](Walk& walk, Index at) {
    points[at] = at == 0 && tops_at_null ? walk.go_to_null(lambdas[at]) : walk.go_to(lambdas[at]);
    count();
    return static_cast<double>(walk.model().features()) <= settings.most_features ||
           static_cast<double>(walk.model().features_in_use().size()) <= settings.most_features;
  };
  const Index first_below = std::count_if(lambdas.begin(), lambdas.end(),
                                          [&](double lambda) { return lambda >= start.lambda; });
  std::atomic<Index> end_above = length(lambdas);
  Index end_below = first_below;
  const auto walk_up = [&] {
    Walk walk(fitter, start, false);
    for (Index at = first_below - 1; at >= 0; --at) {
      if (!visit(walk, at)) end_above = at;
    }
  };
  const auto walk_down = [&](Fitter& own) {
    Walk walk(own, start, grows);
    while (end_below < end_above && visit(walk, end_below)) ++end_below;
  };
  // Contrastive divergence keeps all threads busy, and a second solver would index the data again.
  if (!fitter.has_objective()) {
    walk_up();
    walk_down(fitter);
  } else {
    Fitter second = fitter.fresh(random);
    fitter.workers().run(2, [&](Index side) { side == 0 ? walk_up() : walk_down(second); });
  }
  points.resize(std::min<Index>(end_above, end_below));
  return points;
}

void relax_point(Fitter& fitter, PathPoint& point) {
  Model model = point.model.expand();
  Outcome outcome = fitter.relax(point.lambda, model);
  point.relaxed = fitter.report(model, outcome);
  point.outcome = {point.outcome.converged && outcome.converged,
                   point.outcome.passes + outcome.passes};
}

}  // namespace

Path fit_path(Prepared& prepared, const PathSettings& settings, Random random, Workers& workers,
              const Progress& progress) {
  const PenaltyPath penalties(prepared, settings.penalty);
  const Method method = choose_method(prepared.problem, settings.solver.method);
  prepare_data(method, prepared.problem, workers);
  Fitter fitter(prepared.problem, penalties, settings.solver, settings.solver_maker, random.split(),
                workers);

  std::vector<double> lambdas = settings.lambdas;
  if (lambdas.empty() && is_subgradient(fitter, settings))
    lambdas = proximal_lambdas(fitter, settings, random.stream(0));
  const Estimate start =
      is_subgradient(fitter, settings) && settings.starts_at_random && !settings.start
          ? paper_start(fitter, lambdas.back(), random.stream(1))
          : find_start(fitter, settings, random.stream(1));
  if (lambdas.empty()) lambdas = find_lambdas(fitter, settings, start);

  double done = 0;
  std::mutex counting;
  const auto count = [&] {
    const std::lock_guard<std::mutex> lock(counting);
    progress(++done / static_cast<double>(length(lambdas) * (settings.relaxes ? 2 : 1)));
  };
  Path path{walk_both_ways(fitter, settings, start, lambdas, random.stream(2), count), method};
  if (!settings.start && settings.fixes_identities)
    fix_identities(fitter, random.stream(3), path.points);
  for (Index at = 0; settings.relaxes && at < length(path.points); ++at) {
    relax_point(fitter, path.points[at]);
    count();
  }
  progress(1);
  return path;
}

}  // namespace rbmnet
