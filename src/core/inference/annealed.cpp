#include "core/inference/annealed.h"

#include <cmath>

namespace rbmnet {

AnnealingPlan plan_annealing(const HiddenEnergy& energy, const Vector& activity, Index chains,
                             double budget) {
  const double affordable = budget / (energy.sweep_cost() * static_cast<double>(chains));
  const Eigen::ArrayXd on = activity.array().max(0.02).min(0.98);
  return {chains, static_cast<Index>(std::clamp(affordable, 100.0, 1000.0)), (on / (1 - on)).log(),
          first_indices(activity.size())};
}

Annealed anneal(const HiddenEnergy& energy, const HiddenLayer& hidden, const AnnealingPlan& plan,
                Random random, Workers& workers) {
  const double base_log_partition = hidden.marginals(plan.base, workers).log_normalizer[0];
  Annealed result{hidden.sample(plan.base.replicate(1, plan.chains), random.split(), workers),
                  Vector::Constant(plan.chains, base_log_partition)};
  workers.run(plan.chains, [&](Index at) {
    Random stream = random.stream(at);
    GibbsChain chain(energy, hidden, result.states.col(at));
    double beta = 0;
    for (Index step = 1; step <= plan.temperatures; ++step) {
      // Energies differ by hundreds between states, so the early steps are the short ones.
      const double next =
          std::pow(static_cast<double>(step) / static_cast<double>(plan.temperatures), 2);
      result.log_weights[at] += (next - beta) * (chain.energy() - plan.base.dot(chain.state()));
      beta = next;
      chain.sweep(beta, plan.base, plan.free, stream);
      if (step % 64 == 0) workers.poll();
    }
    result.states.col(at) = chain.state();
  });
  return result;
}

}  // namespace rbmnet
