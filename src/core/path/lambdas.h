// Finds the range of lambda from the data, as there is no closed form for either end.
#ifndef RBMNET_CORE_PATH_LAMBDAS_H
#define RBMNET_CORE_PATH_LAMBDAS_H

#include "core/path/path.h"

namespace rbmnet {

// The lambda at which a path is started.
double start_lambda(const Fitter& fitter, const PathSettings& settings);

// From where the start's last unit dies, downwards.
std::vector<double> find_lambdas(Fitter& fitter, const PathSettings& settings,
                                 const Estimate& start);

}  // namespace rbmnet

#endif
