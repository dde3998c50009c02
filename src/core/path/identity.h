// The order of the units and their directions are symmetries of the model. They are fixed once for
// a whole path, so that a unit keeps its name and its meaning along it.
#ifndef RBMNET_CORE_PATH_IDENTITY_H
#define RBMNET_CORE_PATH_IDENTITY_H

#include "core/path/path.h"

namespace rbmnet {

// Puts the units in order of importance, the binary ones first. Where a flip gives a model of the
// same kind, a binary unit's "on" becomes its rarer state, and a linear unit rises with its
// strongest features. Each is judged on average over the lambdas.
void fix_identities(const Fitter& fitter, Random random, std::vector<PathPoint>& points);

// The prior on the biases of non-Gaussian features is not symmetric, so with those a flip moves the
// optimum a little. New binary units are then turned at once, which spares a refit of each lambda.
void orient_new_units(Fitter& fitter, const Indices& units, Estimate& estimate);

}  // namespace rbmnet

#endif
