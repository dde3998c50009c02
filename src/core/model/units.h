// The birth, worth and death of units.
#ifndef RBMNET_CORE_MODEL_UNITS_H
#define RBMNET_CORE_MODEL_UNITS_H

#include "core/model/problem.h"

namespace rbmnet {

// The downhill gradient in the weights of features that have none, units x features. `node_sums` is
// the weighted mean of h at each node of the offsets; where it is empty, the model's h is taken to
// follow the activations.
Matrix entry_scores(const Problem& problem, const Matrix& activations, Matrix node_sums,
                    Workers& workers);

// Whether a dead unit can be left out of every sum. Under a cardinality limit it is then off for
// good, by this bias, so that it takes no other's place.
bool can_drop_units(const Problem& problem);
constexpr double kOffBias = -50;

// About twice what each unit adds to the log-likelihood.
Vector unit_importance(const Problem& problem, const Model& model, const Vector& activity);

// What the samples' hidden means say about each unit, in nats.
Vector unit_information(const Problem& problem, const Matrix& means);

// Regresses the features on each dead unit's row of `activations`, under the penalty, and sets the
// biases so that the features keep their means and the unit has the activations' activity.
void seed_dead_units(const Problem& problem, const ElasticNet& penalty, const Matrix& activations,
                     Model& model, Workers& workers);

// Takes a unit's weights away, and leaves their mean effect in the visible biases.
void retire_unit(const Problem& problem, Index unit, double activity, Model& model);

}  // namespace rbmnet

#endif
