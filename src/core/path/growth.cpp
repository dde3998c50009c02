#include "core/path/growth.h"

#include "core/inference/expectation.h"
#include "core/model/units.h"
#include "core/path/identity.h"
#include "core/path/seeds.h"

namespace rbmnet {
namespace {

// So many binary units may always be seeded at once. It is the most whose states can all be summed.
constexpr Index kFirstUnits = 15;
// With fewer samples for each binary unit, the covariance of the seeds is too near singular for
// mean field.
constexpr double kSamplesPerSeed = 3;

// The dead units among `slots` to seed at once. A trial with many new units is slow, and Monte
// Carlo EM fits them badly. So a layer goes straight to kFirstUnits, and then grows by half at a
// time. A step stops at the largest layer that can be summed exactly, before the next passes it.
Indices next_slots(const Problem& problem, const Model& model, const Indices& slots) {
  const Index live = length(model.binary_among(model.live_units()));
  Index room = 0;
  const Index most = std::max(live / 2, kFirstUnits - live);
  while (room < most && is_enumerable(live + room + 1, *problem.hidden)) ++room;
  if (room == 0) room = live / 2;
  if (!can_drop_units(problem)) room = model.units();

  const auto is_live = model.is_live();
  Indices chosen;
  for (const Index unit : slots) {
    if (!is_live[unit] && (unit >= model.binary_units() || length(chosen) < room))
      chosen.push_back(unit);
  }
  return chosen;
}

// All units, or as many of the binary ones as the samples support.
Indices supported_slots(const Problem& problem) {
  const double most = std::max<double>(problem.data.total_weight() / kSamplesPerSeed, kFirstUnits);
  return which(problem.hidden->units, [&](Index unit) {
    return static_cast<double>(unit) < most || unit >= problem.hidden->binary_units() ||
           !can_drop_units(problem);
  });
}

Estimate seeded_fit(Fitter& fitter, Estimate estimate, Matrix seeds) {
  const Indices dead = estimate.model.dead_units();
  fitter.fit(estimate.lambda, Accuracy::kRough, estimate, std::move(seeds));
  orient_new_units(fitter, dead, estimate);
  return estimate;
}

}  // namespace

bool add_units(Fitter& fitter, const Indices& slots, Estimate& estimate) {
  for (bool has_grown = false;; has_grown = true) {
    const Indices chosen = next_slots(fitter.problem(), estimate.model, slots);
    if (chosen.empty()) return has_grown;
    Matrix seeds = residual_seeds(fitter, estimate.lambda, estimate.model, chosen);
    if (seeds.size() == 0) return has_grown;
    Estimate trial = seeded_fit(fitter, estimate, std::move(seeds));
    if (!(trial.upper_bound() < estimate.solution.objective)) return has_grown;
    const bool is_larger = trial.size() > estimate.size();
    estimate = std::move(trial);
    if (!is_larger) return has_grown;
  }
}

// With Gaussian features, or by contrastive divergence, a large layer can be seeded at once. If all
// its units die, half as many are tried.
Estimate spectral_start(Fitter& fitter, double lambda) {
  const Problem& problem = fitter.problem();
  const Model& null = problem.null_model;
  const Indices all = first_indices(null.units());
  const auto start_with = [&](const Indices& slots) {
    return seeded_fit(fitter, {null, lambda}, residual_seeds(fitter, lambda, null, slots));
  };
  if (!fitter.has_objective()) return start_with(all);
  const Indices few = next_slots(problem, null, all);
  const Indices first = problem.is_quadratic() ? supported_slots(problem) : few;
  Estimate estimate = start_with(first);
  for (Index count = length(first) / 2; count > length(few) && !estimate.model.has_weights();
       count /= 2)
    estimate = start_with(first_indices(count));
  add_units(fitter, all, estimate);
  return estimate;
}

Estimate random_start(Fitter& fitter, double lambda, Random random) {
  const Model& null = fitter.problem().null_model;
  const Components components = random_components(fitter.problem(), fitter.penalties().emphasis(),
                                                  null.units(), random, fitter.workers());
  return seeded_fit(fitter, {null, lambda},
                    seeds_from(components, fitter, lambda, null, first_indices(null.units())));
}

}  // namespace rbmnet
