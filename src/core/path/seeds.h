// Seeds for new units. The gradient vanishes where a unit has no weights, so a solver cannot bring
// one to life by itself. It needs a guess at the unit's value in each sample, on which its first
// step regresses the features.
#ifndef RBMNET_CORE_PATH_SEEDS_H
#define RBMNET_CORE_PATH_SEEDS_H

#include "core/path/components.h"
#include "core/path/fitter.h"

namespace rbmnet {

// The samples' hidden means, units x samples: the model's own, but for the dead units in `slots`,
// which get one of the components each. A linear unit takes the standardised scores, and a binary
// unit is on above a threshold. Empty if no new unit would gain anything at `lambda`.
Matrix seeds_from(const Components& components, const Fitter& fitter, double lambda,
                  const Model& model, const Indices& slots);

// The same, from the varimax rotation of the leading components of the model's residuals.
Matrix residual_seeds(const Fitter& fitter, double lambda, const Model& model,
                      const Indices& slots);

}  // namespace rbmnet

#endif
