// A weighted set of states, on which a solver has a deterministic objective. The samples' own
// states and the landmarks count once. The others are drawn from a known mixture around them, and
// each counts as one over its chance of being drawn (Horvitz and Thompson, 1952).
#ifndef RBMNET_CORE_INFERENCE_SAMPLED_H
#define RBMNET_CORE_INFERENCE_SAMPLED_H

#include "core/inference/expectation.h"
#include "core/inference/gibbs.h"

#include "core/kernels/elementwise.h"

namespace rbmnet {

class Sampled final : public Expectation {
 public:
  StateGrid states(const Marginal& marginal, const Landmarks& landmarks, Random random,
                   Workers& workers) const override {
    const HiddenLayer& hidden = marginal.hidden;
    const Matrix typical = hidden.mode(clipped_logit(landmarks.means, kMargin));
    Indices samples = distinct_states(typical);
    random.shuffle(samples);
    samples.resize(std::min(length(samples), kMostSamples));
    const Index certain = length(samples) + landmarks.states.cols();
    Matrix centers(hidden.units, certain);
    centers.leftCols(length(samples)) = pick_columns(landmarks.means, samples);
    centers.rightCols(landmarks.states.cols()) = landmarks.states;

    Indices chosen = first_indices(certain);
    random.shuffle(chosen);
    chosen.resize(std::min(certain, kMostCenters));
    const Matrix inputs =
        mixture_inputs(pick_columns(centers, chosen), times(landmarks.means, landmarks.share));
    const Index draws = kDraws / inputs.cols();
    Matrix all(hidden.units, certain + draws * inputs.cols());
    all << pick_columns(typical, samples), landmarks.states,
        hidden.sample(inputs.replicate(1, draws), random.split(), workers);
    const Indices kept = distinct_states(all);
    const Matrix states = pick_columns(all, kept);

    const Vector log_normalizer = hidden.marginals(inputs, workers).log_normalizer;
    const Matrix by_component = inputs.transpose();
    Vector log_weights = Vector::Zero(length(kept));
    workers.for_ranges(length(kept), kGrain, [&](Range part) {
      Matrix chances =
          times(by_component, states.middleCols(part.begin, part.size)).colwise() - log_normalizer;
      exp_in_place(chances.data(), chances.size());
      for (Index at = 0; at < part.size; ++at) {
        if (kept[part.begin + at] < certain) continue;
        const double expected = static_cast<double>(draws) * chances.col(at).sum();
        log_weights[part.begin + at] = -std::log(-std::expm1(-expected) + kTiny);
      }
    });
    return StateGrid::listing(states, log_weights);
  }

 private:
  static constexpr Index kDraws = 2048;
  static constexpr Index kMostSamples = 1024;
  // Each state's chance is a sum over the mixture, which must not cost more than its energy.
  static constexpr Index kMostCenters = 200;
  static constexpr Index kGrain = 32;
  // Keeps every unit able to flip.
  static constexpr double kMargin = 1e-4;

  // Each centre is blended with the mean activity: a little, to cover its neighbours, and wholly,
  // to cover the bulk.
  static Matrix mixture_inputs(const Matrix& centers, const Vector& activity) {
    constexpr double kBlends[] = {0.03, 0.1, 0.25, 0.5, 1};
    const Index count = centers.cols();
    Matrix means(centers.rows(), count * static_cast<Index>(std::size(kBlends)));
    Index first = 0;
    for (const double blend : kBlends) {
      means.middleCols(first, count) = ((1 - blend) * centers).colwise() + blend * activity;
      first += count;
    }
    return clipped_logit(means, kMargin);
  }
};

}  // namespace rbmnet

#endif
