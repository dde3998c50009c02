// A weighted sample of hidden states, which stands in for all where they are too many to sum over.
#ifndef RBMNET_CORE_SOLVERS_MONTE_CARLO_STATE_SAMPLE_H
#define RBMNET_CORE_SOLVERS_MONTE_CARLO_STATE_SAMPLE_H

#include "core/inference/expectation.h"
#include "core/objective/objective.h"

namespace rbmnet {

// Draws a sample for the model. First the landmarks gain the modes of p(h) that ascent finds, and
// the states of the `last` sample, if any, that the model now makes most probable.
StateGrid sample_states(const Objective& objective, const Model& model, const StateGrid* last,
                        Landmarks& landmarks, Random& random);

// Sampled values of the objective are compared as shares of this: its size, plus a few nats.
inline double objective_scale(double value) {
  constexpr double kLeastScale = 10;
  return std::abs(value) + kLeastScale;
}
// A smaller gain is within the Monte Carlo error.
constexpr double kSampledNoise = 0.003;
// A fit is trusted if its value on a fresh sample exceeds what it believed by less than this.
constexpr double kTrustedGap = 0.02;

}  // namespace rbmnet

#endif
