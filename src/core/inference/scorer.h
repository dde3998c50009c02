// The log-likelihood of samples under fitted models, all on the scale of the data.
#ifndef RBMNET_CORE_INFERENCE_SCORER_H
#define RBMNET_CORE_INFERENCE_SCORER_H

#include "core/inference/partition.h"

namespace rbmnet {

struct Score {
  Vector loglik;         // of each sample
  LogPartition worst;    // has the largest error and the least effective size behind them
  Indices approximated;  // the samples for which mean field gave a lower bound
};

// Several threads may use it at once. Every model gets the same random numbers.
class Scorer {
 public:
  // There is a family for each block.
  Scorer(const Data& data, const std::vector<const Family*>& families, Likelihood likelihood,
         Random random, Workers& workers);

  // `activity` gives the units' mean activity in training, where annealing may need it.
  Score score(Model model, const Hidden& hidden, const std::function<Vector()>& activity) const;

 private:
  const Data& data_;
  VisibleLayer visible_;
  VisibleLayer unshifted_;  // without the strata
  std::vector<Indices> strata_;
  Likelihood likelihood_;
  Random random_;
  Workers& workers_;
};

}  // namespace rbmnet

#endif
