#include "core/solvers/active_set.h"

#include "core/inference/expectation.h"
#include "core/model/units.h"
#include "core/solvers/stage.h"

namespace rbmnet {
namespace {

// A feature whose score is above this share of its L1 term is active from the start.
constexpr double kNearEntry = 0.85;
constexpr Index kCoarseIterations = 8;
// A rough solution is well within the sampling noise of the gradient, which is one over sqrt(N).
constexpr double kRoughShareOfNoise = 0.3;
constexpr double kRoughestThreshold = 0.03;
// A dead unit is revived only by activations that differ between samples by more than this.
constexpr double kLeastSpread = 0.01;

// Each feature's largest score, in the directions that its limits allow.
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

// `active`, and the features whose score is above `share` of their L1 term.
Indices with_entering(const Indices& active, const Vector& scores, const ElasticNet& penalty,
                      double share) {
  const Indices entering = which(scores.size(), [&](Index i) {
    const bool is_allowed = !penalty.has_support() || !penalty.support.col(i).isZero(0);
    return is_allowed && scores[i] > share * penalty.l1[i];
  });
  Indices all;
  std::set_union(active.begin(), active.end(), entering.begin(), entering.end(),
                 std::back_inserter(all));
  return all;
}

// The inverse of pick_rows(), with zeros in the other rows.
Matrix spread_rows(const Matrix& part, const Indices& rows, Index height) {
  Matrix whole = Matrix::Zero(height, part.cols());
  if (part.size() > 0) put_rows(part, rows, whole);
  return whole;
}

// Tells whether a fit starts from the last solution, of which the solver keeps no copy.
Vector fingerprint_of(const Model& model) {
  return model.hidden_bias + times(model.weights, model.variance);
}

class ActiveSetSolver final : public Solver {
 public:
  ActiveSetSolver(const Problem& problem, const SolverSettings& settings, Random random,
                  Workers& workers)
      : problem_(problem),
        full_{settings.threshold, settings.epochs > 0 ? settings.epochs : settings.most_iterations,
              false},
        random_(random),
        workers_(workers),
        units_(problem.hidden->units),
        memory_{Matrix::Zero(units_, units_), Vector::Zero(units_), Matrix(units_, 0)},
        fingerprint_(Vector::Zero(units_)) {}

  bool has_objective() const override { return true; }

  Solution solve(const Request& request, Model& model) override {
    const ElasticNet& penalty = request.penalty;
    const bool admits_features =
        request.accuracy != Accuracy::kCoarse && request.unknowns == Unknowns::kAll;
    // Screening out fewer than half of the features would not repay the copy of the rest.
    const auto is_most = [&](const Indices& features) {
      return 2 * length(features) > model.features();
    };
    Outcome outcome;
    const auto score_features = [&](const Matrix& hidden, const Matrix& node_sums) {
      scores_ =
          strongest_scores(entry_scores(problem_, hidden, node_sums, workers_), penalty, workers_);
      ++outcome.passes;
    };
    if (request.has_activations() || fingerprint_of(model) != fingerprint_) {
      scores_ = Vector();
      inputs_ = Matrix();
    }
    Indices active = model.features_in_use();
    if (!is_most(active) && admits_features) {
      if (scores_.size() == 0) {
        score_features(request.has_activations() ? request.activations
                                                 : problem_.hidden_means(model, workers_),
                       {});
      }
      active = with_entering(active, scores_, penalty, kNearEntry);
    }
    for (Request next = request;; next.activations = Matrix()) {
      const bool takes_all = is_most(active);
      if (takes_all) active = first_indices(model.features());
      const Indices units = active_units(model, next.activations);
      if (active.empty() || units.empty()) {
        model = problem_.null_model;
        return {{true, outcome.passes}, 0};
      }
      Minimum minimum = solve_subset(units, active, next, model);
      outcome = outcome.then(minimum.solution.outcome);
      if (request.accuracy == Accuracy::kFull && has_become_enumerable(units, model)) continue;
      if (admits_features && !takes_all) {
        score_features(minimum.solution.activations, minimum.node_sums);
        const Vector tolerance =
            effort_for(request.accuracy).threshold / 4 * problem_.null_variance.cwiseSqrt();
        if (with_entering(active, scores_ - tolerance, penalty, 1) != active) {
          active = with_entering(active, scores_, penalty, kNearEntry);
          continue;
        }
      }
      minimum.solution.outcome = outcome;
      return std::move(minimum.solution);
    }
  }

 private:
  Effort effort_for(Accuracy accuracy) const {
    if (accuracy == Accuracy::kFull) return full_;
    return {
        std::min(kRoughestThreshold, kRoughShareOfNoise / std::sqrt(problem_.data.total_weight())),
        accuracy == Accuracy::kCoarse ? kCoarseIterations : kRoughIterations, true};
  }

  // The live units, and the dead ones that any `activations` revive.
  Indices active_units(const Model& model, const Matrix& activations) const {
    if (!can_drop_units(problem_)) return first_indices(units_);
    if (activations.size() == 0) return model.live_units();
    const auto is_live = model.is_live();
    return which(units_, [&](Index unit) {
      const Vector guess = activations.row(unit);
      return is_live[unit] || guess.maxCoeff() - guess.minCoeff() > kLeastSpread;
    });
  }

  // Whether so many of `units` have died that the states of the rest can be summed over.
  bool has_become_enumerable(const Indices& units, const Model& model) const {
    const auto are_few = [&](const Indices& some) {
      return is_enumerable(length(model.binary_among(some)), *problem_.hidden);
    };
    const Indices left = active_units(model, {});
    return !are_few(units) && !left.empty() && are_few(left);
  }

  // The other units and features are left as in the null model.
  Minimum solve_subset(const Indices& units, const Indices& features, const Request& request,
                       Model& model) {
    const bool is_whole = length(units) == units_ && length(features) == model.features();
    Model part = is_whole ? Model() : model.subset(features);
    const Vector is_live = (is_whole ? model : part).is_live().cast<double>();
    const Indices binary = model.binary_among(units);
    const auto own_rows = [&](const Matrix& rows) {
      return rows.size() > 0 ? pick_rows(rows, units) : Matrix();
    };
    Memory memory{own_rows(pick_columns(scale_both(memory_.dual_excess, is_live), units)),
                  pick(memory_.multipliers.cwiseProduct(is_live), binary),
                  pick_rows(memory_.landmarks, binary)};
    const auto fit = [&](const Objective& objective, const ElasticNet& penalty, Model& start) {
      // A unit that was switched off for good comes back at even odds.
      std::replace(start.hidden_bias.data(), start.hidden_bias.data() + start.units(), kOffBias,
                   0.0);
      return minimize({objective, penalty, own_rows(request.activations), request.unknowns,
                       effort_for(request.accuracy), random_.split(), own_rows(inputs_)},
                      memory, start);
    };
    Minimum minimum;
    if (is_whole) {
      if (!whole_) whole_.emplace(problem_, workers_);
      minimum = fit(*whole_, request.penalty, model);
    } else {
      part = part.given(units, Vector::Zero(units_));
      minimum = fit({problem_.subset(units, features, workers_), workers_},
                    request.penalty.subset(units, features), part);
      model = problem_.null_model;
      if (problem_.hidden->is_limited())
        model.hidden_bias.head(model.binary_units()).setConstant(kOffBias);
      model.assign(units, features, part);
    }
    const auto spread = [&](const Matrix& rows) { return spread_rows(rows, units, units_); };
    memory_ = {spread(spread(memory.dual_excess).transpose()),
               spread_rows(memory.multipliers, binary, units_),
               spread_rows(memory.landmarks, binary, units_)};
    inputs_ = minimum.solution.inputs = spread(minimum.solution.inputs);
    fingerprint_ = fingerprint_of(model);
    scores_ = Vector();
    minimum.solution.activations = spread(minimum.solution.activations);
    minimum.node_sums = spread(minimum.node_sums);
    return minimum;
  }

  const Problem& problem_;
  Effort full_;
  Random random_;
  Workers& workers_;
  Index units_;
  Memory memory_;
  // Of the last solution. The units' inputs and the features' scores are empty unless it found
  // them.
  Vector fingerprint_;
  Matrix inputs_;
  Vector scores_;
  std::optional<Objective> whole_;  // of all units and features, once it has been needed
};

}  // namespace

std::unique_ptr<Solver> make_ml_solver(const Problem& problem, const SolverSettings& settings,
                                       Random random, Workers& workers) {
  return std::make_unique<ActiveSetSolver>(problem, settings, random, workers);
}

}  // namespace rbmnet
