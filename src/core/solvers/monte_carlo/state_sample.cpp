#include "core/solvers/monte_carlo/state_sample.h"

#include "core/inference/gibbs.h"

namespace rbmnet {
namespace {

// So many states of each sample become landmarks, and so many of the newest landmarks are kept.
constexpr Index kLikeliestStates = 32;
constexpr Index kMostLandmarks = 512;

}  // namespace

StateGrid sample_states(const Objective& objective, const Model& model, const StateGrid* last,
                        Landmarks& landmarks, Random& random) {
  const Problem& problem = objective.problem();
  Workers& workers = objective.workers();
  Matrix found = landmarks.states;
  for (const Index node : problem.offsets.ends()) {
    const Marginal marginal(model, problem.visible, *problem.hidden, problem.offsets.nodes[node],
                            workers, problem.offsets.strata[node]);
    Matrix likely(model.binary_units(), 0);
    if (last != nullptr) {
      const Indices order = ranked(-marginal.energy(*last, workers));
      likely =
          pick_columns(last->low(), slice(order, 0, std::min(kLikeliestStates, length(order))));
    }
    const Matrix modes = find_modes(LocalEnergy(marginal), likely, random.split(), workers);
    Matrix all(model.binary_units(), modes.cols() + likely.cols() + found.cols());
    all << modes, likely, found;
    const Indices distinct = distinct_states(all);
    found = pick_columns(all, slice(distinct, 0, std::min(length(distinct), kMostLandmarks)));
  }
  landmarks.states = found;
  return expectation_by(Summation::kSampled)
      .states({model, problem.visible, *problem.hidden, 0, workers},
              {landmarks.means.topRows(found.rows()), landmarks.share, found}, random.split(),
              workers);
}

}  // namespace rbmnet
