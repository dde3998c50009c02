// Persistent chains in the hidden space, whose states stand in for an enumeration.
#ifndef RBMNET_CORE_ML_CHAINS_H
#define RBMNET_CORE_ML_CHAINS_H

#include "core/gibbs.h"

namespace rbmnet {

class ChainPopulation {
 public:
  // The chains begin at the samples' own codes, so that they cover the modes that the data has.
  ChainPopulation(const HiddenLayer& hidden, const Matrix& codes, const Vector& share, Index count,
                  Random random, Workers& workers);

  StateGrid advance(const HiddenEnergy& energy, int sweeps);

 private:
  HiddenLayer hidden_;
  Random random_;
  Workers& workers_;
  Matrix states_;
};

}  // namespace rbmnet

#endif
