#include "core/ml/chains.h"

namespace rbmnet {

ChainPopulation::ChainPopulation(const HiddenLayer& hidden, const Matrix& codes,
                                 const Vector& share, Index count, Random random, Workers& workers)
    : hidden_(hidden), random_(random), workers_(workers) {
  // Each sample gets chains in proportion to its share.
  Eigen::ArrayXXd on(hidden.units, count);
  Index sample = 0;
  double covered = share[0];
  for (Index at = 0; at < count; ++at) {
    const double position = (static_cast<double>(at) + 0.5) / static_cast<double>(count);
    while (covered < position && sample + 1 < share.size()) covered += share[++sample];
    on.col(at) = codes.col(sample).array().max(1e-4).min(1 - 1e-4);
  }
  states_ = hidden.sample((on / (1 - on)).log(), random_.split(), workers);
}

StateGrid ChainPopulation::advance(const HiddenEnergy& energy, int sweeps) {
  const Vector no_base = Vector::Zero(hidden_.units);
  const Indices all_units = first_indices(hidden_.units);
  const Random streams = random_.split();
  workers_.for_ranges(states_.cols(), 16, [&](Range part) {
    for (Index at = part.begin; at < part.end(); ++at) {
      Random random = streams.stream(at);
      GibbsChain chain(energy, hidden_, states_.col(at));
      for (int sweep = 0; sweep < sweeps; ++sweep) chain.sweep(1, no_base, all_units, random);
      states_.col(at) = chain.state();
    }
  });
  return StateGrid::listing(states_);
}

}  // namespace rbmnet
