// Annealed importance sampling over the hidden states (Neal, 2001).
#ifndef RBMNET_CORE_INFERENCE_ANNEALED_H
#define RBMNET_CORE_INFERENCE_ANNEALED_H

#include "core/inference/expectation.h"
#include "core/inference/gibbs.h"

namespace rbmnet {

class Annealed final : public Expectation {
 public:
  StateGrid states(const Marginal& marginal, const Landmarks& landmarks, Random random,
                   Workers& workers) const override {
    const Chains chains =
        anneal(LocalEnergy(marginal), landmarks, kChainsForStates, random, workers);
    return StateGrid::listing(chains.states, chains.log_weights.array() - chains.energies.array() -
                                                 std::log(kChainsForStates));
  }

  // Annealing can miss the heaviest mode, and its spread does not show that. So the modes that
  // ascent finds are summed exactly, and the chains estimate only the remainder.
  LogPartition log_partition(const Marginal& marginal, const Landmarks& landmarks, Random random,
                             Workers& workers) const override {
    const LocalEnergy energy(marginal);
    const Matrix modes = find_modes(energy, {}, random.split(), workers);
    const double of_modes = log_sum_exp(
        marginal.energy(StateGrid::listing(modes, Vector::Zero(modes.cols())), workers));
    const Chains chains = anneal(energy, landmarks, kBatches * kBatchChains, random, workers);

    Vector batches = Vector::Constant(kBatches, of_modes);
    for (Index at = 0; at < chains.states.cols(); ++at) {
      const auto is_it = [&](Index mode) {
        return std::equal(modes.col(mode).data(), modes.col(mode).data() + modes.rows(),
                          chains.states.col(at).data());
      };
      if (!which(modes.cols(), is_it).empty()) continue;
      double& batch = batches[at / kBatchChains];
      batch = log_add_exp(batch, chains.log_weights[at] - std::log(kBatchChains));
    }
    // Where one batch dominates, the estimate is as uncertain as that batch alone.
    const double mean = batches.sum() / kBatches;
    const double variance =
        sum_of(kBatches, [&](Index at) { return square(batches[at] - mean); }) / (kBatches - 1);
    const double chains_alone = log_sum_exp(chains.log_weights) - std::log(kBatches * kBatchChains);
    const double size = effective_size(chains.log_weights);
    return {log_sum_exp(batches) - std::log(kBatches),
            std::sqrt(variance / effective_size(batches)), size,
            size >= kLeastEffectiveSize && of_modes < chains_alone + kMostShortfall};
  }

 private:
  static constexpr Index kBatches = 8;
  static constexpr Index kBatchChains = 16;
  static constexpr Index kChainsForStates = 2048;
  // As many temperatures as this many operations allow, within reason.
  static constexpr double kBudget = 2e9;
  static constexpr double kFewestTemperatures = 100;
  static constexpr double kMostTemperatures = 1000;
  // The start keeps this chance of each unit's rarer state.
  static constexpr double kMargin = 0.02;
  // With fewer chains carrying the weight, or with the modes this many nats above the chains' whole
  // estimate, the mass may well lie where no chain went.
  static constexpr double kLeastEffectiveSize = 5;
  static constexpr double kMostShortfall = 1;

  struct Chains {
    Matrix states;
    Vector energies;
    Vector log_weights;  // the mean of their exponentials is an unbiased estimate of Z
  };

  static double effective_size(Matrix log_weights) {
    normalize_log_weights(log_weights);
    return 1 / log_weights.squaredNorm();
  }

  static Chains anneal(const LocalEnergy& energy, const Landmarks& landmarks, Index count,
                       Random random, Workers& workers) {
    const HiddenLayer& hidden = energy.hidden;
    const Vector base = clipped_logit(times(landmarks.means, landmarks.share), kMargin);
    const double affordable = kBudget / (energy.sweep_cost() * static_cast<double>(count));
    const auto temperatures =
        static_cast<int>(std::clamp(affordable, kFewestTemperatures, kMostTemperatures));
    Chains chains{hidden.sample(repeat(base, count), random.split(), workers), Vector(count),
                  Vector::Constant(count, hidden.marginals(base, workers).log_normalizer[0])};
    workers.run(count, [&](Index at) {
      Random stream = random.stream(at);
      GibbsChain chain(energy, chains.states.col(at));
      double beta = 0;
      for (int step = 1; step <= temperatures; ++step) {
        // Energies differ by hundreds between states, so the early steps are the short ones.
        const double next = std::pow(static_cast<double>(step) / temperatures, 2);
        chains.log_weights[at] += (next - beta) * (chain.energy() - base.dot(chain.state()));
        beta = next;
        chain.sweep(beta, base, stream);
        workers.poll();
      }
      chains.states.col(at) = chain.state();
      chains.energies[at] = chain.energy();
    });
    return chains;
  }
};

}  // namespace rbmnet

#endif
