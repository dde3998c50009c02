// How a model gets its units: at the start, and whenever there is room for more.
#ifndef RBMNET_CORE_PATH_GROWTH_H
#define RBMNET_CORE_PATH_GROWTH_H

#include "core/path/fitter.h"

namespace rbmnet {

// The start of a path: a rough fit at `lambda`, grown from the null model by add_units().
Estimate spectral_start(Fitter& fitter, double lambda);

// The same from random projections of the data, with no later growth.
Estimate random_start(Fitter& fitter, double lambda, Random random);

// Seeds dead units among `slots` from the residuals and refits roughly, for as long as that adds
// live units and lowers the objective. It needs a solver with an objective. Returns whether it
// added any.
bool add_units(Fitter& fitter, const Indices& slots, Estimate& estimate);

}  // namespace rbmnet

#endif
