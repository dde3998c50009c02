// Draws from a model's own distribution: first h in the hidden space, then v given h.
#ifndef RBMNET_CORE_INFERENCE_SIMULATION_H
#define RBMNET_CORE_INFERENCE_SIMULATION_H

#include "core/inference/factorised.h"

namespace rbmnet {

// One state for each offset, units x draws. `clamp` holds the value of a fixed unit and NaN for a
// free one. The draws are exact where the states can be enumerated.
Matrix draw_hidden(const Fitted& fitted, const Vector& offsets, const Vector& clamp, Random random,
                   Workers& workers);

// Features x draws.
Matrix draw_visible(const Fitted& fitted, const Vector& offsets, const Matrix& hidden,
                    const Random& random, Workers& workers);

}  // namespace rbmnet

#endif
