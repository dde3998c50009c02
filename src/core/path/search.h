// The likelihood is flat at zero weights and has many local optima, so units have to be found.
#ifndef RBMNET_CORE_PATH_SEARCH_H
#define RBMNET_CORE_PATH_SEARCH_H

#include "core/path/fitter.h"

namespace rbmnet {

// A unit that is on in half of the samples, give or take this rounding, is not flipped.
constexpr double kTieMargin = 1e-9;

// A good rough solution at `lambda`, from rotations of the principal components or at random.
Model search_start(Fitter& fitter, double lambda, bool at_random, Random random);

// Whether the layer is so large that units join a few at a time, and only where they pay. A larger
// layer then does at least about as well as a smaller one.
bool grows_in_stages(const Fitter& fitter);

// Tries new units in the first few of `slots`, and keeps the result if its objective is below
// `value`, which is the model's. Returns whether the model has grown.
bool add_units(Fitter& fitter, double lambda, Indices slots, Model& model, double& value,
               Random random);

// The dead units among `slots` that may be revived without a trial: as many as a layer that does
// not grow in stages would have.
Indices untried_slots(const Fitter& fitter, const Model& model, Indices slots);

// The model's posterior, with guesses from its residuals for the units in `slots`. Empty if no
// guess promises a gain at `lambda`.
Matrix revival_activations(const Fitter& fitter, double lambda, const Model& model,
                           const Indices& slots, Random random);

// Makes "on" the rarer state of each of the units: here or, if `looks_up`, on the way to larger
// lambdas, where a later flip would cost a second fit of each. Returns whether any was flipped.
bool orient_units(const Fitter& fitter, const Indices& units, bool looks_up, Model& model);

}  // namespace rbmnet

#endif
