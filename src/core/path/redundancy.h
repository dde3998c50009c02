// Which live units a model would be better without. A solver cannot tell, since each is at a local
// minimum.
#ifndef RBMNET_CORE_PATH_REDUNDANCY_H
#define RBMNET_CORE_PATH_REDUNDANCY_H

#include "core/path/fitter.h"

namespace rbmnet {

// Units whose weights are all but zero, or that repeat a more important unit.
Indices redundant_units(const Fitter& fitter, const Estimate& estimate, Accuracy accuracy);

// Of the units that seem to raise the objective, the worst. A sampled objective cannot tell the
// effect of one, so with that they are given all at once.
Indices unprofitable_units(const Fitter& fitter, const Estimate& estimate);

// The least important few of the binary units.
Indices weakest_units(const Fitter& fitter, const Estimate& estimate);

}  // namespace rbmnet

#endif
