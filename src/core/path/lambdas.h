// Finds the range of lambda from the data, as there is no closed form for either end.
#ifndef RBMNET_CORE_PATH_LAMBDAS_H
#define RBMNET_CORE_PATH_LAMBDAS_H

#include "core/path/fitter.h"

namespace rbmnet {

// Where the search for a start takes place.
double anchor_lambda(const Fitter& fitter, const PathSettings& settings);

// From where the anchor's last unit dies, downwards.
std::vector<double> find_lambdas(Fitter& fitter, const PathSettings& settings,
                                 const WarmStart& anchor);

}  // namespace rbmnet

#endif
