// A weighted set of states, on which a solver has a deterministic objective. The samples' own
// states and the landmarks count once. The others are drawn from a proposal that approximates the
// model, and each counts as one over its chance of being drawn (Horvitz and Thompson, 1952).
#ifndef RBMNET_CORE_INFERENCE_SAMPLED_H
#define RBMNET_CORE_INFERENCE_SAMPLED_H

#include <array>

#include "core/inference/autoregressive.h"
#include "core/inference/expectation.h"
#include "core/inference/gibbs.h"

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
    // A solver can fit the noise of a sample once for each coupling.
    const Index each = std::clamp(hidden.units * hidden.units / 2, kFewestDraws, kMostDraws);
    Matrix all(hidden.units, certain + each * kBatches);
    all.leftCols(length(samples)) = pick_columns(typical, samples);
    all.middleCols(length(samples), landmarks.states.cols()) = landmarks.states;

    const Autoregressive proposal(
        hidden, visited_states(marginal, all.leftCols(certain), random.split(), workers));
    Index filled = certain;
    for (const auto& [beta, batches] : kTempering) {
      all.middleCols(filled, batches * each) =
          proposal.sample(batches * each, beta, random.split(), workers);
      filled += batches * each;
    }
    const Indices kept = distinct_states(all);
    const Matrix states = pick_columns(all, kept);
    const Matrix inputs = proposal.inputs(states);
    const Vector expected = workers.sum_ranges(
        length(kTempering), 1, Vector(Vector::Zero(length(kept))), [&](Range part, Vector& total) {
          const auto& [beta, batches] = kTempering[part.begin];
          total += static_cast<double>(batches * each) * proposal.chances(states, inputs, beta);
        });
    Vector log_weights = Vector::Zero(length(kept));
    for (Index at = 0; at < length(kept); ++at) {
      if (kept[at] >= certain) log_weights[at] = -std::log(-std::expm1(-expected[at]) + kTiny);
    }
    return StateGrid::listing(states, log_weights);
  }

 private:
  static constexpr Index kMostSamples = 1024;
  // The model moves while a sample is in use, so half of the draws are spread wider than it is.
  struct Tempering {
    double beta;
    Index batches;
  };
  static constexpr std::array<Tempering, 3> kTempering{{{1, 2}, {0.8, 1}, {0.5, 1}}};
  static constexpr Index kBatches = 4;        // in all
  static constexpr Index kFewestDraws = 256;  // in a batch
  static constexpr Index kMostDraws = 600;
  static constexpr Index kChains = 512;
  static constexpr Index kSweeps = 4;
  static constexpr double kMargin = 1e-4;

  // Short chains show the model's shape around the starts, though not how it weighs them.
  static Matrix visited_states(const Marginal& marginal, const Matrix& starts, const Random& random,
                               Workers& workers) {
    const LocalEnergy energy(marginal);
    const Vector no_base = Vector::Zero(starts.rows());
    Matrix visited(starts.rows(), kChains * kSweeps);
    workers.run(kChains, [&](Index at) {
      Random stream = random.stream(at);
      GibbsChain chain(energy, starts.col(stream.below(starts.cols())));
      for (Index sweep = 0; sweep < kSweeps; ++sweep) {
        chain.sweep(1, no_base, stream);
        visited.col(at * kSweeps + sweep) = chain.state();
      }
    });
    return visited;
  }
};

}  // namespace rbmnet

#endif
