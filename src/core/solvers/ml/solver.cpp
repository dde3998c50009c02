#include "core/solvers/ml/solver.h"

#include "core/inference/expectation.h"
#include "core/model/units.h"
#include "core/solvers/ml/minimize.h"

namespace rbmnet {
namespace {

// A feature this close to entering is worked on from the start.
constexpr double kNearEntry = 0.85;
constexpr Index kCoarseIterations = 8;
// A rough solution is well within the sampling noise of the gradient, which is one over sqrt(N).
constexpr double kRoughShareOfNoise = 0.3;
constexpr double kRoughestThreshold = 0.03;
// A guess at a unit's activations that varies less than this is no guess.
constexpr double kLeastSpread = 0.01;

// The largest score that each feature's limits allow it to follow.
Vector strongest_scores(const Matrix& scores, const ElasticNet& penalty, Workers& workers) {
  constexpr Index kGrain = 1024;
  Vector strongest(scores.cols());
  workers.for_ranges(scores.cols(), kGrain, [&](Range part) {
    for (Index feature = part.begin; feature < part.end(); ++feature) {
      const double upward = penalty.upper[feature] > 0 ? scores.col(feature).maxCoeff() : 0;
      const double downward = penalty.lower[feature] < 0 ? -scores.col(feature).minCoeff() : 0;
      strongest[feature] = std::max({upward, downward, 0.0});
    }
  });
  return strongest;
}

Indices features_near_entry(const Vector& scores, const ElasticNet& penalty, double nearness) {
  return which(scores.size(), [&](Index i) {
    const bool is_allowed = !penalty.has_support() || !penalty.support.col(i).isZero(0);
    return is_allowed && scores[i] > nearness * penalty.l1[i];
  });
}

Indices united(const Indices& some, const Indices& others) {
  Indices all;
  all.reserve(some.size() + others.size());
  std::set_union(some.begin(), some.end(), others.begin(), others.end(), std::back_inserter(all));
  return all;
}

// The inverse of pick_rows(), with zeros in the other rows.
Matrix spread_rows(const Matrix& part, const Indices& rows, Index height) {
  Matrix whole = Matrix::Zero(height, part.cols());
  if (part.size() > 0) put_rows(part, rows, whole);
  return whole;
}

// Tells whether a solve starts from the last solution, of which the solver keeps no copy.
Vector fingerprint_of(const Model& model) {
  return model.hidden_bias + times(model.weights, model.variance);
}

// Works on the live units, and on the features that have weights or are close to it. It then checks
// the optimality conditions of the other features.
class MlSolver final : public Solver {
 public:
  MlSolver(const Problem& problem, const SolverSettings& settings, Random random, Workers& workers)
      : problem_(problem),
        full_{settings.threshold, settings.epochs > 0 ? settings.epochs : settings.most_iterations,
              false},
        random_(random),
        workers_(workers),
        units_(problem.hidden->units),
        memory_{{Matrix::Zero(units_, units_), Vector::Zero(units_)}, Matrix(units_, 0)},
        fingerprint_(Vector::Zero(units_)) {}

  bool has_objective() const override { return true; }

  Solution solve(const Request& request, Model& model) override {
    const ElasticNet& penalty = request.penalty;
    const Accuracy accuracy = request.accuracy;
    const Matrix* activations = request.has_activations() ? &request.activations : nullptr;
    const Effort effort = effort_for(accuracy);
    const bool admits_features = accuracy != Accuracy::kCoarse;
    const auto is_most = [&](const Indices& features) {
      return 2 * length(features) > model.features();
    };
    const auto scores_of = [&](const Matrix& hidden, const Matrix& node_sums) {
      return strongest_scores(entry_scores(problem_, hidden, node_sums, workers_), penalty,
                              workers_);
    };
    if (activations != nullptr || fingerprint_of(model) != fingerprint_) {
      scores_ = Vector();
      memory_.inputs = Matrix();
    }
    Outcome outcome;
    Indices active = model.features_in_use();
    if (!is_most(active) && admits_features) {
      if (scores_.size() == 0) {
        scores_ = scores_of(
            activations != nullptr ? *activations : problem_.hidden_means(model, workers_), {});
        ++outcome.passes;
      }
      active = united(active, features_near_entry(scores_, penalty, kNearEntry));
    }
    for (;; activations = nullptr) {
      const bool takes_all = is_most(active);
      if (takes_all) active = first_indices(model.features());
      const Indices units = working_units(model, activations);
      if (active.empty() || units.empty()) {
        model = problem_.null_model;
        return {{true, outcome.passes}, 0};
      }
      Minimum minimum = solve_part(units, active, penalty, activations, effort, model);
      outcome = outcome.then(minimum.outcome);
      if (accuracy == Accuracy::kFull && has_become_enumerable(units, model)) continue;
      if (takes_all || !admits_features)
        return {outcome, minimum.objective, std::move(minimum.activations), minimum.error};

      ++outcome.passes;
      scores_ = scores_of(minimum.activations, minimum.node_sums);
      const Vector slack = effort.threshold / 4 * problem_.null_variance.cwiseSqrt();
      const Indices wanted = features_near_entry(scores_ - slack, penalty, 1);
      if (std::includes(active.begin(), active.end(), wanted.begin(), wanted.end())) {
        return {outcome, minimum.objective, std::move(minimum.activations), minimum.error};
      }
      active = united(active, features_near_entry(scores_, penalty, kNearEntry));
    }
  }

 private:
  Effort effort_for(Accuracy accuracy) const {
    if (accuracy == Accuracy::kFull) return full_;
    return {
        std::min(kRoughestThreshold, kRoughShareOfNoise / std::sqrt(problem_.data.total_weight())),
        accuracy == Accuracy::kCoarse ? kCoarseIterations : kRoughIterations, true};
  }

  Indices working_units(const Model& model, const Matrix* activations) const {
    if (!can_drop_units(problem_)) return first_indices(units_);
    if (activations == nullptr) return model.live_units();
    const auto is_live = model.is_live();
    return which(units_, [&](Index unit) {
      const Vector guess = activations->row(unit);
      return is_live[unit] || guess.maxCoeff() - guess.minCoeff() > kLeastSpread;
    });
  }

  // Whether so many of `units` have died that the states of the rest can be summed over.
  bool has_become_enumerable(const Indices& units, const Model& model) const {
    const auto are_few = [&](const Indices& some) {
      return is_enumerable(length(model.binary_among(some)), *problem_.hidden);
    };
    const Indices left = working_units(model, nullptr);
    return !are_few(units) && !left.empty() && are_few(left);
  }

  // The other units and features are left as in the null model.
  Minimum solve_part(const Indices& units, const Indices& features, const ElasticNet& penalty,
                     const Matrix* activations, const Effort& effort, Model& model) {
    const bool is_whole = length(units) == units_ && length(features) == model.features();
    Model part = is_whole ? Model() : model.subset(features);
    const Vector is_live = (is_whole ? model : part).is_live().cast<double>();
    const Multipliers& kept = memory_.multipliers;
    const Indices binary = model.binary_among(units);
    Memory memory{{pick_rows(pick_columns(scale_both(kept.correlation, is_live), units), units),
                   pick(kept.surplus.cwiseProduct(is_live), binary)},
                  pick_rows(memory_.landmarks, binary)};
    if (memory_.inputs.size() > 0) memory.inputs = pick_rows(memory_.inputs, units);
    const Matrix own = activations != nullptr ? pick_rows(*activations, units) : Matrix();
    const auto minimize_part = [&](const Objective& objective, const ElasticNet& terms,
                                   Model& start) {
      // A unit that was off for good comes back at even odds.
      std::replace(start.hidden_bias.data(), start.hidden_bias.data() + start.units(), kOffBias,
                   0.0);
      return minimize(objective, terms, activations != nullptr ? &own : nullptr, effort, memory,
                      start, random_.split());
    };
    Minimum minimum;
    if (is_whole) {
      if (!whole_) whole_.emplace(problem_, workers_);
      minimum = minimize_part(*whole_, penalty, model);
    } else {
      part = part.given(units, Vector::Zero(units_));
      minimum = minimize_part({problem_.subset(units, features, workers_), workers_},
                              penalty.subset(units, features), part);
      model = problem_.null_model;
      if (problem_.hidden->is_limited())
        model.hidden_bias.head(model.binary_units()).setConstant(kOffBias);
      model.assign(units, features, part);
    }
    const auto spread = [&](const Matrix& rows) { return spread_rows(rows, units, units_); };
    memory_ = {{spread(spread(memory.multipliers.correlation).transpose()),
                spread_rows(memory.multipliers.surplus, binary, units_)},
               spread_rows(memory.landmarks, binary, units_),
               spread(memory.inputs)};
    fingerprint_ = fingerprint_of(model);
    scores_ = Vector();
    return {minimum.outcome, minimum.objective, spread(minimum.activations),
            spread(minimum.node_sums), minimum.error};
  }

  const Problem& problem_;
  Effort full_;
  Random random_;
  Workers& workers_;
  Index units_;
  Memory memory_;
  // Of the last solution. The features' scores are empty unless it was checked with them.
  Vector fingerprint_;
  Vector scores_;
  std::optional<Objective> whole_;  // of all units and features, once it has been needed
};

}  // namespace

std::unique_ptr<Solver> make_ml_solver(const Problem& problem, const SolverSettings& settings,
                                       Random random, Workers& workers) {
  return std::make_unique<MlSolver>(problem, settings, random, workers);
}

}  // namespace rbmnet
