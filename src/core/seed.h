// The birth, worth and death of units.
#ifndef RBMNET_CORE_SEED_H
#define RBMNET_CORE_SEED_H

#include "core/problem.h"

namespace rbmnet {

// About twice what each unit adds to the log-likelihood.
Vector unit_importance(const Problem& problem, const Model& model, const Vector& activity);

// Regresses the features on each dead unit's row of `codes`, under the penalty, and sets the biases
// so that the features keep their means and the unit has the codes' activity.
void seed_dead_units(const Problem& problem, const Penalty& penalty, const Matrix& codes,
                     Model& model, Workers& workers);

// Takes a unit's weights away, and leaves their mean effect in the visible biases.
void retire_unit(const Problem& problem, Index unit, double activity, Model& model);

}  // namespace rbmnet

#endif
