// Makes a pre-trained stack able to learn from gradients.
#ifndef RBMNET_CORE_NETWORK_SOFTEN_H
#define RBMNET_CORE_NETWORK_SOFTEN_H

#include "core/network/network.h"
#include "core/support/random.h"

namespace rbmnet {

// Inputs in the hundreds leave a unit no slope, so each unit's are scaled down, which keeps the
// side of its threshold that a sample is on. Units that pre-training left unconnected get random
// weights between the hidden layers; those to the features stay as they are.
Network soften(Network stack, const Data& data, Random random, Workers& workers);

}  // namespace rbmnet

#endif
