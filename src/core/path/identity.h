// Fixes the model's symmetries once for a whole path.
#ifndef RBMNET_CORE_PATH_IDENTITY_H
#define RBMNET_CORE_PATH_IDENTITY_H

#include "core/path/fitter.h"
#include "core/path/path.h"

namespace rbmnet {

// Makes "on" the rarer state where that is free, and puts the units in order of importance.
void fix_identities(const Fitter& fitter, Random random, std::vector<PathPoint>& points);

}  // namespace rbmnet

#endif
