// Fixes the origin and the scale of the linear units.
#ifndef RBMNET_CORE_MODEL_CALIBRATION_H
#define RBMNET_CORE_MODEL_CALIBRATION_H

#include "core/model/model.h"
#include "core/model/nodes.h"
#include "core/support/states.h"

namespace rbmnet {

// Sets their biases and precisions so that each has mean 0 and variance 1 under the model, over the
// offsets. `states` are those of the binary units.
void calibrate(Model& model, const VisibleLayer& visible, const OffsetNodes& offsets,
               const StateGrid& states, Workers& workers);

}  // namespace rbmnet

#endif
