#include "core/path/search.h"

#include <cmath>

#include "core/inference/expectation.h"
#include "core/model/units.h"
#include "core/path/starts.h"

namespace rbmnet {
namespace {

constexpr Index kFirstGuess = 1;  // the only one, where objectives cannot be compared
// A larger layer begins as one of this many units does, where exact sums are quick.
constexpr Index kFirstUnits = 14;
// It then grows by half at a time, but by at least this many.
constexpr Index kLeastAdded = 4;
// One more unit among this many gains less than the error of a sampled objective.
constexpr Index kLivePerAdded = 24;
constexpr Index kMostFailures = 2;  // in a row, before exchanges stop
// A candidate must win by this share of the objective, which is the accuracy of a rough fit.
constexpr double kLeastImprovement = 1e-3;
// A guess keeps this chance of each state, so that competing units can change it.
constexpr double kGuessMargin = 1e-3;
constexpr double kLeastGuessVariance = 1e-6;

struct SearchEffort {
  Index guesses;
  Index exchanges;
};

// With very many features each candidate is dear, and the components are sharper.
SearchEffort search_effort(const Problem& problem) {
  constexpr Index kManyFeatures = 10000;
  return problem.data.features() > kManyFeatures ? SearchEffort{2, 1} : SearchEffort{4, 4};
}

// Activations for all units from the log odds of the first few; the others keep their null
// activity.
Matrix activations_from(const Fitter& fitter, const Matrix& log_odds) {
  const Problem& problem = fitter.problem();
  Matrix inputs = repeat(problem.null_model.hidden_bias, log_odds.cols());
  if (problem.hidden->is_limited() && can_drop_units(problem))
    inputs.topRows(problem.hidden->binary_units()).setConstant(kOffBias);
  inputs.topRows(log_odds.rows()) = log_odds;
  return problem.hidden->marginals(inputs, fitter.workers()).means;
}

StartMaker start_maker(const Fitter& fitter, Components components, Index binary) {
  return {fitter.problem(), std::move(components), fitter.penalties().preferred_sign(), binary,
          fitter.workers()};
}

Components random_components(const Fitter& fitter, Random& random) {
  const Problem& problem = fitter.problem();
  const Matrix loadings =
      scale_columns(random_normals(problem.hidden->units, problem.data.features(), random),
                    fitter.penalties().emphasis().cwiseSqrt());
  const Matrix scores = problem.data.project(loadings, fitter.workers());
  return {centered_rows(scores, problem.data.share()), loadings};
}

// What each unit's weights would gain if the activations were its posterior, to second order.
Vector promised_gains(const Fitter& fitter, double lambda, const Matrix& activations) {
  const Problem& problem = fitter.problem();
  const ElasticNet penalty = fitter.penalties().at(lambda);
  const Matrix scores = entry_scores(problem, activations, {}, fitter.workers());
  const Eigen::ArrayXd on = times(activations, problem.data.share());
  const Eigen::ArrayXd variance = problem.hidden->variances(on).max(kLeastGuessVariance);
  Vector gains = Vector::Zero(activations.rows());
  for (Index i = 0; i < scores.cols(); ++i) {
    if (penalty.lower[i] == penalty.upper[i]) continue;
    for (Index unit = 0; unit < gains.size(); ++unit) {
      gains[unit] += square(std::max(std::abs(scores(unit, i)) - penalty.l1[i], 0.0)) /
                     (2 * (variance[unit] * problem.null_variance[i] + penalty.l2[i]));
    }
  }
  return gains;
}

// As lambda rises, a unit narrows to the long tail of its inputs. This is about how far its
// activity then falls, on average over a path.
Vector narrowing(const Fitter& fitter, const Model& model) {
  constexpr double kPerSkewness = 0.1;
  constexpr double kFurthest = 0.25;
  const Data& data = fitter.problem().data;
  const Matrix inputs = centered_rows(
      data.project(model.weights, fitter.workers(), Precision::kSingle), data.share());
  const Vector second = mean_squares(inputs, data.share());
  const Vector third = times(mapped(inputs, cube), data.share());
  return tabulate(model.units(), [&](Index unit) {
    const double skewness = third[unit] / (std::pow(second[unit], 1.5) + kTiny);
    return std::clamp(kPerSkewness * skewness, -kFurthest, kFurthest);
  });
}

struct Candidate {
  Model model;
  double value;
};

// The prior on the biases favours units that are mostly on, by more than a real unit may gain. They
// are not reported so, and must not be compared so.
Candidate try_activations(Fitter& fitter, double lambda, Model model, const Matrix& activations) {
  fitter.fit(lambda, Accuracy::kRough, model, activations.size() > 0 ? &activations : nullptr);
  if (fitter.has_objective() && !fitter.problem().visible.all.non_gaussian.empty() &&
      orient_units(fitter, first_indices(model.units()), true, model))
    fitter.fit(lambda, Accuracy::kRough, model);
  return {std::move(model), fitter.value()};
}

// The dead units among the first `count`.
Indices next_slots(const Model& model, Index count) {
  const auto is_live = model.is_live();
  return which(count, [&](Index unit) { return !is_live[unit]; });
}

bool improves(const Candidate& trial, const Candidate& best) {
  return trial.value < best.value - kLeastImprovement * std::abs(best.value);
}

// Replaces the weakest units, one at a time, by guesses from the residuals.
void exchange_units(Fitter& fitter, double lambda, Index count, Candidate& best, Random& random) {
  const Problem& problem = fitter.problem();
  Index failures = 0;
  for (Index attempt = 0; attempt < search_effort(problem).exchanges && failures < kMostFailures;
       ++attempt) {
    Model model = best.model;
    Indices slots = next_slots(model, count);
    const Vector on = fitter.activity(model);
    if (slots.empty()) {
      if (failures >= count) return;

      slots = {ranked(unit_importance(problem, model, on))[model.units() - count + failures]};
    }
    const Matrix activations = revival_activations(fitter, lambda, model, slots, random.split());
    if (activations.size() == 0) return;
    for (const Index unit : slots) retire_unit(problem, unit, on[unit], model);
    Candidate trial = try_activations(fitter, lambda, std::move(model), activations);
    if (improves(trial, best)) {
      best = std::move(trial);
      failures = 0;
    } else {
      ++failures;
    }
  }
}

// With few samples a unit can live on noise at the anchor, and keep a real one out. At a larger
// lambda it dies, and its slot can be filled from the residuals there.
void replace_noise_units(Fitter& fitter, double lambda, Index count, Candidate& best,
                         Random& random) {
  constexpr double kStricter = 2.2;
  Candidate trial = try_activations(fitter, kStricter * lambda, best.model, {});
  if (trial.model.dead_units() == best.model.dead_units()) return;
  for (const double level : {kStricter * lambda, kStricter * lambda, lambda}) {
    const Indices slots = next_slots(trial.model, count);
    const Matrix activations =
        slots.empty() ? Matrix()
                      : revival_activations(fitter, level, trial.model, slots, random.split());
    trial = try_activations(fitter, level, std::move(trial.model), activations);
  }
  if (trial.value < best.value) best = std::move(trial);
}

// The best of several starts for the first `count` units.
Candidate best_guess(Fitter& fitter, double lambda, Index count, Random& random) {
  const Problem& problem = fitter.problem();
  StartMaker maker = start_maker(
      fitter,
      leading_components(problem, fitter.penalties().emphasis(), Matrix(0, problem.data.samples()),
                         count, random.split(), fitter.workers()),
      std::min(count, problem.hidden->binary_units()));
  if (maker.count() == 0) return {problem.null_model, 0};
  const auto try_guess = [&](Index number) {
    return try_activations(fitter, lambda, problem.null_model,
                           activations_from(fitter, maker.guess(number, random.split())));
  };
  Candidate best = try_guess(kFirstGuess);
  for (Index number = 0;
       fitter.has_objective() && number < search_effort(problem).guesses && maker.count() > 1;
       ++number) {
    // Linear units have no levels to round to, so the guess before that is the same.
    if (number == kFirstGuess || (number == 0 && problem.hidden->binary_units() == 0)) continue;
    Candidate trial = try_guess(number);
    if (improves(trial, best)) best = std::move(trial);
  }
  return best;
}

}  // namespace

Model search_start(Fitter& fitter, double lambda, bool at_random, Random random) {
  const Problem& problem = fitter.problem();
  const Index units = problem.hidden->units;
  if (at_random) {
    const Matrix activations = activations_from(
        fitter,
        start_maker(fitter, random_components(fitter, random), problem.null_model.binary_units())
            .unrotated());
    return try_activations(fitter, lambda, problem.null_model, activations).model;
  }
  const Index count = grows_in_stages(fitter) ? kFirstUnits : units;
  Candidate best = best_guess(fitter, lambda, count, random);
  if (!fitter.has_objective()) return best.model;
  exchange_units(fitter, lambda, count, best, random);
  replace_noise_units(fitter, lambda, count, best, random);
  if (count == units) return best.model;

  while (add_units(fitter, lambda, best.model.dead_units(), best.model, best.value, random.split()))
    continue;
  // Gaussian features make a whole layer cheap to try, and one rotation of it is often the better.
  if (!problem.is_quadratic()) return best.model;
  const Candidate whole = best_guess(fitter, lambda, units, random);
  return improves(whole, best) ? whole.model : best.model;
}

bool grows_in_stages(const Fitter& fitter) {
  const Problem& problem = fitter.problem();
  return fitter.has_objective() && can_drop_units(problem) && problem.hidden->linear == 0 &&
         problem.hidden->enumeration_cost() > std::exp2(kFirstUnits);
}

bool add_units(Fitter& fitter, double lambda, Indices slots, Model& model, double& value,
               Random random) {
  const Index live = length(model.live_units());
  slots.resize(std::min(length(slots), std::max(live / 2, kLeastAdded)));
  // Exact sums are used to the full before any are sampled.
  const Problem& problem = fitter.problem();
  while (is_enumerable(live + 1, *problem.hidden) &&
         !is_enumerable(live + length(slots), *problem.hidden) && !problem.is_quadratic())
    slots.pop_back();
  if (length(slots) <= (fitter.error() > 0 ? live / kLivePerAdded : 0)) return false;
  const Matrix activations = revival_activations(fitter, lambda, model, slots, random);
  if (activations.size() == 0) return false;
  Candidate trial = try_activations(fitter, lambda, model, activations);
  const Index grown = length(trial.model.live_units());
  if (!improves(trial, {{}, value - fitter.error()})) return false;
  model = std::move(trial.model);
  value = trial.value;
  return grown > live;
}

Indices untried_slots(const Fitter& fitter, const Model& model, Indices slots) {
  if (!grows_in_stages(fitter)) return slots;
  const auto is_live = model.is_live();
  slots.erase(std::remove_if(slots.begin(), slots.end(), [&](Index unit) { return is_live[unit]; }),
              slots.end());
  slots.resize(std::clamp<Index>(kFirstUnits - is_live.count(), 0, length(slots)));
  return slots;
}

Matrix revival_activations(const Fitter& fitter, double lambda, const Model& model,
                           const Indices& slots, Random random) {
  const Problem& problem = fitter.problem();
  Matrix activations = problem.hidden_means(model, fitter.workers());
  const Index binary_slots = length(model.binary_among(slots));
  StartMaker maker =
      start_maker(fitter,
                  leading_components(problem, fitter.penalties().emphasis(),
                                     pick_rows(activations, model.live_units()), length(slots),
                                     random.split(), fitter.workers()),
                  binary_slots);
  if (maker.count() == 0) return {};
  const Indices filled = slice(slots, 0, maker.count());
  Matrix guesses = Matrix::Zero(model.units(), activations.cols());
  put_rows(maker.guess(0, random.split()), filled, guesses);
  guesses = make_hidden_layer(model.units(), 0, model.binary_units(), model.linear_units())
                ->marginals(guesses, fitter.workers())
                .means;
  const Vector gains = pick(promised_gains(fitter, lambda, guesses), filled);
  const double least_gain = 2 / problem.data.total_weight();
  if (gains.maxCoeff() < least_gain) return {};
  for (Index at = 0; at < maker.count(); ++at) {
    if (gains[at] >= least_gain) activations.row(slots[at]) = guesses.row(slots[at]);
  }
  if (!problem.hidden->is_limited()) return activations;

  auto of_binary = activations.topRows(model.binary_units());
  of_binary = clipped_logit(of_binary, kGuessMargin);
  return problem.hidden->marginals(activations, fitter.workers()).means;
}

bool orient_units(const Fitter& fitter, const Indices& units, bool looks_up, Model& model) {
  if (!fitter.may_flip() || units.empty()) return false;
  Vector on = fitter.activity(model);
  if (looks_up) on -= narrowing(fitter, model);
  bool has_flipped = false;
  for (const Index unit : units) {
    if (on[unit] <= 0.5 + kTieMargin || model.weights.row(unit).isZero(0)) continue;
    model.flip(unit);
    has_flipped = true;
  }
  return has_flipped;
}

}  // namespace rbmnet
