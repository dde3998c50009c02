#include "core/path/path.h"

#include <atomic>
#include <cmath>
#include <mutex>

#include "core/path/components.h"
#include "core/path/identity.h"
#include "core/path/lambdas.h"
#include "core/path/search.h"

namespace rbmnet {
namespace {

// Longer steps would lose units that shorter ones keep.
constexpr double kLongestStride = 1.6;
constexpr double kPaperStartSd = 0.01;  // the usual start of an RBM

bool is_subgradient(const Fitter& fitter, const PathSettings& settings) {
  return !fitter.has_objective() && !settings.solver.proximal;
}

class Walk {
 public:
  Walk(Fitter& fitter, const PathSettings& settings, WarmStart anchor, Random random)
      : fitter_(fitter),
        revives_(!settings.start && settings.solver.proximal),
        model_(std::move(anchor.model)),
        lambda_(anchor.lambda),
        random_(random),
        unused_slots_(model_.dead_units()) {}

  const Model& model() const { return model_; }
  PathPoint report(Outcome outcome) const {
    CompactModel model = fitter_.report(model_, outcome);
    return {lambda_, std::move(model), {}, outcome, fitter_.last_activity()};
  }

  Outcome go_to(double lambda) {
    const double floor = fitter_.penalties().smallest_lambda();
    const bool takes_short_steps = fitter_.has_objective();
    while (takes_short_steps && lambda > lambda_ * kLongestStride && lambda_ > 0 &&
           !fitter_.penalties().is_null(model_)) {
      step(lambda_ * kLongestStride, Accuracy::kRough);
    }
    while (takes_short_steps && std::max(lambda, floor) < lambda_ / kLongestStride) {
      step(lambda_ / kLongestStride, Accuracy::kRough);
    }
    return step(lambda, Accuracy::kFull);
  }

  // The top of a path is the null model, whatever the walk still holds.
  Outcome go_to_null(double lambda) {
    for (Index i = 0; i < model_.features(); ++i) {
      if (!fitter_.penalties().is_penalized(i)) continue;
      model_.reset_feature(i, fitter_.problem().null_model);
    }
    return step(lambda, Accuracy::kFull);
  }

 private:
  // A trial costs as much as a fit, so one that fails is not repeated until lambda has moved on.
  void grow(double lambda) {
    fitter_.fit(lambda, Accuracy::kRough, model_);
    double value = fitter_.value();
    const bool has_grown =
        add_units(fitter_, lambda, unused_slots_, model_, value, random_.split());
    next_growth_ = has_grown ? lambda : lambda / kLongestStride;
  }

  Outcome step(double lambda, Accuracy accuracy) {
    Matrix activations;
    if (revives_ && lambda < lambda_ && !unused_slots_.empty()) {
      if (grows_in_stages(fitter_) && lambda < next_growth_) grow(lambda);
      const Indices slots = untried_slots(fitter_, model_, unused_slots_);
      if (!slots.empty())
        activations = revival_activations(fitter_, lambda, model_, slots, random_.split());
    }
    lambda_ = lambda;
    Outcome outcome =
        fitter_.fit(lambda, accuracy, model_, activations.size() > 0 ? &activations : nullptr);
    const auto is_live = model_.is_live();
    const auto born = std::stable_partition(unused_slots_.begin(), unused_slots_.end(),
                                            [&](Index unit) { return !is_live[unit]; });
    if (orient_units(fitter_, {born, unused_slots_.end()}, false, model_) &&
        fitter_.has_objective()) {
      outcome = outcome.then(fitter_.fit(lambda, accuracy, model_));
    }
    unused_slots_.erase(born, unused_slots_.end());
    return outcome;
  }

  Fitter& fitter_;
  bool revives_;
  Model model_;
  double lambda_;
  double next_growth_ = kInfinity;
  Random random_;
  Indices unused_slots_;
};

WarmStart find_anchor(Fitter& fitter, const PathSettings& settings, Random random) {
  if (settings.start) return *settings.start;
  double lambda = anchor_lambda(fitter, settings);
  const double floor = settings.lambdas.empty() ? fitter.penalties().smallest_lambda() : lambda;
  for (;; lambda /= 2) {
    Model model = search_start(fitter, lambda, settings.starts_at_random, random.split());
    if (!model.has_weights() && lambda / 2 > floor) continue;
    const bool looks_up = settings.lambdas.empty() || settings.lambdas.front() > lambda;
    orient_units(fitter, first_indices(model.units()), looks_up && fitter.has_objective(), model);
    return {std::move(model), lambda};
  }
}

// The subgradient step gives no zeros, so its lambdas are those of the proximal step.
std::vector<double> borrowed_lambdas(const Problem& problem, const PenaltyPath& penalties,
                                     PathSettings settings, Random random, Workers& workers) {
  settings.solver.proximal = true;
  settings.solver.epochs = 0;
  settings.solver.learning_rate = settings.solver.momentum = kNotANumber;
  settings.starts_at_random = false;
  Fitter fitter(problem, penalties, settings.solver, random.split(), workers);
  return find_lambdas(fitter, settings, find_anchor(fitter, settings, random.split()));
}

WarmStart paper_start(const Fitter& fitter, double lambda, Random random) {
  Model model = fitter.problem().null_model;
  const ElasticNet penalty = fitter.penalties().at(lambda);
  model.weights = tabulate(model.units(), model.features(), [&](Index, Index i) {
    return std::clamp(kPaperStartSd * random.normal(), penalty.lower[i], penalty.upper[i]);
  });
  return {model, lambda};
}

// The points at `lambdas`, up to the first that has too many features. `step` is told of each.
std::vector<PathPoint> walk_both_ways(Fitter& fitter, const PathSettings& settings,
                                      const WarmStart& anchor, const std::vector<double>& lambdas,
                                      const Random& random, const std::function<void()>& step) {
  const bool tops_at_null =
      settings.lambdas.empty() && settings.count > 1 && !is_subgradient(fitter, settings);
  std::vector<PathPoint> points(lambdas.size());
  const auto visit = [&](Walk& walk, Index at) {
    points[at] = walk.report(at == 0 && tops_at_null ? walk.go_to_null(lambdas[at])
                                                     : walk.go_to(lambdas[at]));
    step();
    return static_cast<double>(walk.model().features()) <= settings.most_features ||
           static_cast<double>(walk.model().features_in_use().size()) <= settings.most_features;
  };
  const Index first_below = std::count_if(lambdas.begin(), lambdas.end(),
                                          [&](double lambda) { return lambda >= anchor.lambda; });
  std::atomic<Index> end_above = length(lambdas);
  Index end_below = first_below;
  const auto walk_up = [&] {
    Walk walk(fitter, settings, anchor, random.stream(2));
    for (Index at = first_below - 1; at >= 0; --at) {
      if (!visit(walk, at)) end_above = at;
    }
  };
  const auto walk_down = [&](Fitter& own) {
    Walk walk(own, settings, anchor, random.stream(3));
    while (end_below < end_above && visit(walk, end_below)) ++end_below;
  };
  // Contrastive divergence keeps all threads busy, and a second solver would index the data again.
  if (!fitter.has_objective()) {
    walk_up();
    walk_down(fitter);
  } else {
    Fitter second = fitter.fresh(random.stream(4));
    fitter.workers().run(2, [&](Index side) { side == 0 ? walk_up() : walk_down(second); });
  }
  points.resize(std::min<Index>(end_above, end_below));
  return points;
}

}  // namespace

Path fit_path(Prepared& prepared, const PathSettings& settings, Random random, Workers& workers,
              const Progress& progress) {
  const Problem& problem = prepared.problem;
  const PenaltyPath penalties(prepared, settings.penalty);
  const Method method = choose_method(problem, settings.solver.method);
  prepare_data(method, prepared.problem, workers);
  Fitter fitter(problem, penalties, settings.solver, random.split(), workers);
  std::vector<double> lambdas = settings.lambdas;

  if (lambdas.empty() && is_subgradient(fitter, settings)) {
    lambdas = borrowed_lambdas(problem, penalties, settings, random.stream(0), workers);
  }
  const WarmStart anchor =
      is_subgradient(fitter, settings) && settings.starts_at_random && !settings.start
          ? paper_start(fitter, lambdas.back(), random.stream(1))
          : find_anchor(fitter, settings, random.stream(1));
  if (lambdas.empty()) lambdas = find_lambdas(fitter, settings, anchor);

  double done = 0;
  std::mutex counting;
  const auto step = [&] {
    const std::lock_guard<std::mutex> lock(counting);
    progress(++done / static_cast<double>(length(lambdas) * (settings.relaxes ? 2 : 1)));
  };
  Path path{walk_both_ways(fitter, settings, anchor, lambdas, random, step), method};
  if (!settings.start && settings.fixes_identities)
    fix_identities(fitter, random.stream(5), path.points);
  for (PathPoint& point : path.points) {
    if (!settings.relaxes) break;
    Model model = point.model.expand();
    Outcome outcome = fitter.relax(point.lambda, model);
    point.relaxed = fitter.report(model, outcome);
    point.outcome = {point.outcome.converged && outcome.converged,
                     point.outcome.passes + outcome.passes};
    step();
  }
  progress(1);
  return path;
}

}  // namespace rbmnet
